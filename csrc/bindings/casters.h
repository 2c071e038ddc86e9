// Python's arrays, regions, poses and frames as the kernels' own, checked so that no kernel need check.
// Dataclasses are read by their fields' names, and come back as tuples of those fields.
#pragma once

#include <cstring>
#include <unordered_map>

#include "../frame.h"
#include "arrays.h"

namespace edgefq::bindings {

// Arguments and results are converted with the GIL, and the call between them runs without it.
using Unlocked = py::call_guard<py::gil_scoped_release>;

constexpr double kFurthest = 1e9, kFinestStep = 1e-6;
constexpr size_t kMostValues = size_t(1) << 30;  // in an image, which keeps offsets within an int

inline void require(bool holds, const char* complaint) {
  if (!holds) throw py::value_error(complaint);
}

inline double checked_coordinate(double value) {
  require(std::abs(value) <= kFurthest, "a coordinate is out of range");
  return value;
}

inline double checked_step(double step) {
  require(kFinestStep <= step && step <= kFurthest, "a step or width is out of range");
  return step;
}

template <class T>
const RegionOf<T>& one_channel(const RegionOf<T>& region) {
  require(region.pixels.channels == 1, "expected one channel");
  return region;
}

// `name` is a literal. Python finds an interned name several times faster than a new string.
template <class T>
T field(py::handle object, const char* name) {
  static std::unordered_map<const char*, PyObject*> interned;  // guarded by the GIL
  PyObject*& key = interned[name];
  if (!key && !(key = PyUnicode_InternFromString(name))) throw py::error_already_set();
  return py::getattr(object, key).cast<T>();
}

// NumPy's own conversion is slow even where it has nothing to do.
template <class T>
Array<T> as_array(py::handle source) {
  if (Array<T>::check_(source)) return py::reinterpret_borrow<Array<T>>(source);
  return py::array_t<T, py::array::c_style | py::array::forcecast>(py::reinterpret_borrow<py::object>(source));
}

// Specialised with `read`, `write` or both.
template <class T>
struct Conversion;

template <class T>
struct Caster {
  PYBIND11_TYPE_CASTER(T, py::detail::const_name("object"));

  bool load(py::handle source, bool) {
    value = Conversion<T>::read(source);
    return true;
  }
  static py::handle cast(const T& from, py::return_value_policy, py::handle) { return Conversion<T>::write(from).release(); }
};

}  // namespace edgefq::bindings

namespace pybind11::detail {
template <> struct type_caster<edgefq::Point> : edgefq::bindings::Caster<edgefq::Point> {};
template <> struct type_caster<edgefq::Points> : edgefq::bindings::Caster<edgefq::Points> {};
template <> struct type_caster<edgefq::Size> : edgefq::bindings::Caster<edgefq::Size> {};
template <> struct type_caster<edgefq::Pose> : edgefq::bindings::Caster<edgefq::Pose> {};
template <> struct type_caster<edgefq::Frame> : edgefq::bindings::Caster<edgefq::Frame> {};
template <class T> struct type_caster<edgefq::Image<T>> : edgefq::bindings::Caster<edgefq::Image<T>> {};
template <class T> struct type_caster<edgefq::RegionOf<T>> : edgefq::bindings::Caster<edgefq::RegionOf<T>> {};
}  // namespace pybind11::detail

namespace edgefq::bindings {

template <>
struct Conversion<Point> {
  static Point read(py::handle source) {
    const auto [x, y] = source.cast<std::pair<double, double>>();
    return {checked_coordinate(x), checked_coordinate(y)};
  }
  static py::object write(Point point) { return py::make_tuple(point.x, point.y); }
};

template <>
struct Conversion<Size> {
  static Size read(py::handle source) {
    const auto [height, width] = source.cast<std::pair<int, int>>();
    require(std::min(height, width) > 0 && std::max(height, width) <= kLongestSide &&
                size_t(height) * width <= kMostValues / 4, "a shape is out of range");
    return {height, width};
  }
  static py::object write(Size size) { return py::make_tuple(size.height, size.width); }
};

template <>
struct Conversion<Points> {
  static Points read(py::handle source) {
    const auto rows = as_array<double>(source);
    require(rows.ndim() == 2 && rows.shape(0) > 0 && rows.shape(1) == 2, "expected rows of x, y");
    Points points(rows.shape(0));
    std::memcpy(static_cast<void*>(points.data()), rows.data(), rows.nbytes());
    for (Point point : points) checked_coordinate(point.x), checked_coordinate(point.y);
    return points;
  }
  static py::object write(const Points& points) {
    Array<double> rows({points.size(), size_t(2)});
    double* value = rows.mutable_data();
    for (Point point : points) *value++ = point.x, *value++ = point.y;
    return std::move(rows);
  }
};

template <>
struct Conversion<Pose> {
  static Pose read(py::handle source) {
    return {field<Point>(source, "centre"), field<Point>(source, "up"), checked_step(field<double>(source, "step")),
            field<Size>(source, "shape")};
  }
  static py::object write(const Pose& pose) { return py::make_tuple(pose.centre, pose.up, pose.step, pose.shape); }
};

template <class T>
struct Conversion<Image<T>> {
  // Rows may have padding after them, as cameras leave it. Any other stride costs a copy.
  static Image<T> read(py::handle source) {
    require(py::isinstance<py::array_t<T>>(source), "expected an array of another type");
    const auto array = py::reinterpret_borrow<py::array>(source);
    const py::ssize_t channels = array.ndim() == 3 ? array.shape(2) : 1, item = sizeof(T);
    require((array.ndim() == 2 || array.ndim() == 3) && array.size() > 0 && channels <= 4, "expected an image");
    require(std::max(array.shape(0), array.shape(1)) <= kLongestSide && size_t(array.size()) <= kMostValues,
            "the image is too large");
    Image<T> image;
    image.height = int(array.shape(0)), image.width = int(array.shape(1)), image.channels = int(channels);
    image.stride = image.height == 1 ? image.width * channels : array.strides(0) / item;
    const bool is_packed = (image.width == 1 || array.strides(1) == channels * item) && (channels == 1 || array.strides(2) == item);
    const bool is_aligned = (uintptr_t(array.data()) | uintptr_t(array.strides(0))) % item == 0;
    if (!is_packed || !is_aligned || image.stride < image.width * channels || size_t(image.stride) > kMostValues / image.height)
      return read(array.attr("copy")());
    py::detail::loader_life_support::add_patient(array);
    image.data = const_cast<T*>(static_cast<const T*>(array.data()));
    return image;
  }

  // Never a view of the caller's memory, which a camera may reuse.
  static py::object write(const Image<T>& image) {
    if (!image.owner) return write(image.copy());
    using Owner = std::shared_ptr<T[]>;
    const py::capsule owner(new Owner(image.owner), [](void* held) { delete static_cast<Owner*>(held); });
    const py::ssize_t item = sizeof(T);
    std::vector<py::ssize_t> shape{image.height, image.width, image.channels};
    std::vector<py::ssize_t> strides{image.stride * item, image.channels * item, item};
    if (image.channels == 1) shape.pop_back(), strides.pop_back();
    return py::array_t<T>(std::move(shape), std::move(strides), image.data, owner);
  }
};

template <class T>
struct Conversion<RegionOf<T>> {
  static RegionOf<T> read(py::handle source) {
    return {field<Image<T>>(source, "pixels"), field<Point>(source, "corner"), checked_step(field<double>(source, "step"))};
  }
  static py::object write(const RegionOf<T>& region) { return py::make_tuple(region.pixels, region.corner, region.step); }
};

template <>
struct Conversion<Frame> {
  static Frame read(py::handle source);
};

}  // namespace edgefq::bindings
