#include <algorithm>

#include "../crop.h"
#include "../following.h"
#include "../kernels.h"
#include "../measures.h"
#include "../thumbnail.h"
#include "../tip_crop.h"
#include "casters.h"

namespace pybind11::detail {
template <> struct type_caster<edgefq::Tip> : edgefq::bindings::Caster<edgefq::Tip> {};
template <> struct type_caster<edgefq::FinderMaps> : edgefq::bindings::Caster<edgefq::FinderMaps> {};
template <> struct type_caster<edgefq::Measures> : edgefq::bindings::Caster<edgefq::Measures> {};
}  // namespace pybind11::detail

namespace edgefq::bindings {

template <>
struct Conversion<Tip> {
  static Tip read(py::handle source) {
    return {field<Polygon>(source, "polygon"), field<Point>(source, "centre"), field<Point>(source, "up"),
            checked_step(field<double>(source, "width"))};
  }
  static py::object write(const Tip& tip) { return py::make_tuple(tip.polygon, tip.centre, tip.up, tip.width); }
};

template <>
struct Conversion<FinderMaps> {
  static std::array<Image<float>, 3> layers(py::handle source) {
    const auto stack = as_array<float>(source);
    require(stack.ndim() == 3 && stack.shape(0) == 3 && stack.size() > 0 &&
                std::max(stack.shape(1), stack.shape(2)) <= kLongestSide, "expected three maps");
    py::detail::loader_life_support::add_patient(stack);
    std::array<Image<float>, 3> maps;
    for (int k = 0; k < 3; ++k) {
      maps[k].data = const_cast<float*>(stack.data(k));
      maps[k].height = int(stack.shape(1)), maps[k].stride = maps[k].width = int(stack.shape(2));
    }
    return maps;
  }

  static FinderMaps read(py::handle source) {
    const auto [regions, poses, scale, levels] = source.cast<std::tuple<py::object, py::object, double, std::array<double, 5>>>();
    const auto [hand, tip, spine] = layers(regions);
    const auto [up_x, up_y, log_width] = layers(poses);
    require(hand.height <= 2 * up_x.height && hand.width <= 2 * up_x.width, "the poses do not cover the regions");
    return {hand, tip, spine, up_x, up_y, log_width, checked_step(scale), {levels[0], levels[1], levels[2], levels[3], levels[4]}};
  }
};

template <>
struct Conversion<Measures> {
  static py::object write(const Measures& m) {
    return py::make_tuple(m.brightness, m.local_quality_ratio, m.glare, m.edge_blur, m.cut_off, m.ink);
  }
};

namespace {

Image<float> skin_log_odds(const Bytes& rgb, const Image<float>& prior) {
  require(rgb.channels == 3 && prior.channels == 1 && rgb.height == prior.height && rgb.width == prior.width,
          "expected an RGB image of the prior's size");
  Words words(rgb.size());
  for (int y = 0; y < rgb.height; ++y) {
    const uint8_t* pixel = rgb.row(y);
    uint32_t* word = words.row(y);
    for (int x = rgb.width; x > 0; --x, pixel += 3) *word++ = pixel[0] | pixel[1] << 8 | pixel[2] << 16;
  }
  Image<float> posterior(prior.size());
  edgefq::skin_log_odds(words.data, prior.contiguous().data, words.count(), posterior.data);
  return posterior;
}

std::tuple<Bytes, Bytes, Bytes> crop_pixels(const Region& gray, const Pose& pose, const Polygon& polygon, const Polygon& shown) {
  const CropPixels crop = edgefq::crop_pixels(one_channel(gray), pose, polygon, shown);
  return {crop.gray, crop.mask, crop.planes};
}

std::optional<double> measure_period(const Region& gray, const Points& centres, double low, double high) {
  require(centres.size() <= kMostPatches, "expected up to 16 patches");
  return edgefq::measure_period(one_channel(gray), centres, low, high);
}

std::tuple<Region, Pose, std::optional<double>> place_tip_crop(const Frame& frame, const Tip& tip, Size shape, double period) {
  const PlacedCrop placed = edgefq::place_tip_crop(frame, tip, shape, checked_step(period));
  return {placed.gray, placed.pose, placed.ridge_period};
}

std::vector<Tip> follow_tips(const std::vector<Tip>& tips, const Bytes& before, const Bytes& now, Size frame, double scale) {
  require(before.channels == 4 && now.channels == 4 && before.height == now.height && before.width == now.width,
          "expected two thumbnails");
  return edgefq::follow_tips(tips, before, now, frame, checked_step(scale));
}

void check_crop(const Bytes& image, int channels, const Bytes& mask) {
  require(image.channels == channels && mask.channels == 1 && image.height == mask.height && image.width == mask.width,
          "expected a crop's image and its mask");
}

Measures measure_tip(const Frame& frame, const Tip& tip, const Bytes& planes, const Bytes& mask) {
  check_crop(planes, 2, mask);
  return edgefq::measure_tip(frame, tip, planes.contiguous(), mask);
}

Measures measure_print(const Bytes& gray, const Bytes& mask) {
  check_crop(gray, 1, mask);
  return edgefq::measure_print(gray.contiguous(), mask);
}

// A result's arrays, in one call because each of NumPy's would hold the GIL for longer than this does.
py::tuple finger_arrays(const Polygon& polygon, const Pose& pose, const Array<uint8_t>& mask, const Image<float>& map) {
  const auto [height, width] = plane_size(mask);
  require(map.channels == 1 && map.height * kBlock == height && map.width * kBlock == width, "expected a value for each cell");
  Array<float> outline({polygon.size(), size_t(2)}), on_finger({map.height, map.width});
  float* value = outline.mutable_data();
  for (Point corner : polygon) *value++ = float(corner.x), *value++ = float(corner.y);

  value = on_finger.mutable_data();
  for (int y = 0; y < map.height; ++y) {
    const uint8_t* centres = mask.data(y * kBlock + kBlock / 2) + kBlock / 2;
    for (int x = 0; x < map.width; ++x) *value++ = map.row(y)[x] * centres[x * kBlock];
  }

  const Point origin = pose.to_frame({0, 0}), across = pose.right() * pose.step, down = pose.up * -pose.step;
  const double matrix[] = {across.x, down.x, origin.x, across.y, down.y, origin.y};
  Array<double> crop_to_image({2, 3});
  std::copy_n(matrix, 6, crop_to_image.mutable_data());
  const Array<bool> is_finger({height, width}, reinterpret_cast<const bool*>(mask.data()), mask);
  return py::make_tuple(outline, is_finger, on_finger, crop_to_image);
}

}  // namespace

void bind_fingers(py::module_& module) {
  module.attr("RIDGES_ACROSS_A_FINGER") = kRidgesAcrossAFinger;
  module.def("thumbnail", thumbnail, Unlocked());
  module.def("small_tips", [](Size size, const FinderMaps& maps) { return small_tips({size.width, size.height}, maps); });
  module.def("trace_tips", trace_tips, Unlocked());
  module.def("follow_tips", follow_tips, Unlocked());
  module.def("skin_log_odds", skin_log_odds, Unlocked());
  module.def("measure_period", measure_period, Unlocked());
  module.def("place_tip_crop", place_tip_crop, Unlocked());
  module.def("crop_pixels", crop_pixels, Unlocked());
  module.def("measure_tip", measure_tip, Unlocked());
  module.def("measure_print", measure_print, Unlocked());
  module.def("finger_arrays", finger_arrays);
}

}  // namespace edgefq::bindings
