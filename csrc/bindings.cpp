#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <mutex>
#include <shared_mutex>

#include "cosine_index.h"
#include "dispatch.h"
#include "kernels.h"

namespace py = pybind11;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;

constexpr py::ssize_t kLongestSide = 1 << 15;  // keeps pixel counts within an int

struct Size {
  int height, width;
};

Size plane_size(const py::array& plane) {
  if (plane.ndim() != 2 || plane.size() == 0) throw py::value_error("expected a non-empty 2-D array");
  if (plane.shape(0) > kLongestSide || plane.shape(1) > kLongestSide)
    throw py::value_error("an image's side may not exceed 32768 pixels");
  return {int(plane.shape(0)), int(plane.shape(1))};
}

Array<uint8_t> block_quality(const Array<uint8_t>& gray) {
  const auto [height, width] = plane_size(gray);
  Array<uint8_t> grades({edgefq::blocks_in(height), edgefq::blocks_in(width)});
  uint8_t* out = grades.mutable_data();
  {
    py::gil_scoped_release unlocked;
    edgefq::block_quality(gray.data(), height, width, out);
  }
  return grades;
}

Array<uint8_t> ridge_planes(const Array<uint8_t>& gray, const Array<uint8_t>& mask) {
  const auto [height, width] = plane_size(gray);
  const Size masked = plane_size(mask);
  if (masked.height != height || masked.width != width)
    throw py::value_error("the mask and the image differ in size");
  Array<uint8_t> planes({height, width, 2});
  uint8_t* out = planes.mutable_data();
  {
    py::gil_scoped_release unlocked;
    edgefq::ridge_planes(gray.data(), mask.data(), height, width, out);
  }
  return planes;
}

Array<float> skin_log_odds(const Array<uint8_t>& rgb, const Array<float>& prior) {
  const auto [height, width] = plane_size(prior);
  if (rgb.ndim() != 3 || rgb.shape(0) != height || rgb.shape(1) != width || rgb.shape(2) != 3)
    throw py::value_error("expected an RGB image of the prior's size");
  Array<float> posterior({height, width});
  float* out = posterior.mutable_data();
  {
    py::gil_scoped_release unlocked;
    edgefq::skin_log_odds(rgb.data(), prior.data(), size_t(height) * width, out);
  }
  return posterior;
}

std::vector<float> patch_periods(const py::array_t<uint8_t>& gray, const Array<int32_t>& corners, float low,
                                 float high) {
  const auto [height, width] = plane_size(gray);
  if (std::min(height, width) < edgefq::kPatchSide) throw py::value_error("the image is smaller than a patch");
  if (gray.strides(1) != 1 || gray.strides(0) < width)
    return patch_periods(Array<uint8_t>(gray), corners, low, high);
  const auto [count, columns] = plane_size(corners);
  if (count > edgefq::kMostPatches || columns != 2) throw py::value_error("expected up to 16 rows of x, y");
  const std::vector<int32_t> checked(corners.data(), corners.data() + corners.size());
  for (int i = 0; i < 2 * count; ++i)
    if (checked[i] < 0 || checked[i] > (i % 2 ? height : width) - edgefq::kPatchSide)
      throw py::value_error("a patch reaches past the image");
  std::vector<float> periods(count);
  const size_t stride = gray.strides(0);
  py::gil_scoped_release unlocked;
  edgefq::patch_periods(gray.data(), stride, checked.data(), count, low, high, periods.data());
  return periods;
}

// Checked once and then private, so that comparisons need no checks of their own.
class OwnedCells {
 public:
  OwnedCells(const Array<int8_t>& descriptors, const Array<uint8_t>& places)
      : descriptors_(descriptors.data(), descriptors.data() + descriptors.size()),
        places_(places.data(), places.data() + places.size()) {
    const auto [count, size] = plane_size(descriptors);
    if (count > edgefq::kMostCells || size != edgefq::kDescriptorSize || places.size() != 2 * count)
      throw py::value_error("expected up to 512 descriptors of 64 values, and a place for each");
    uint8_t highest = 0, furthest = 0;
    for (int8_t value : descriptors_) highest = std::max(highest, uint8_t(value + edgefq::kLargestLevel));
    for (uint8_t place : places_) furthest = std::max(furthest, place);
    if (highest > 2 * edgefq::kLargestLevel || furthest >= edgefq::kGridSide)
      throw py::value_error("a descriptor or a place is out of range");
  }

  // From a template's rows: a place, then two values to a byte.
  static OwnedCells unpacked(const Array<uint8_t>& rows) {
    constexpr int kHalf = edgefq::kDescriptorSize / 2, kZero = edgefq::kLargestLevel + 1;
    const auto [count, size] = plane_size(rows);
    if (size != 2 + kHalf) throw py::value_error("expected rows of 34 bytes");
    Array<int8_t> descriptors({count, 2 * kHalf});
    Array<uint8_t> places({count, 2});
    int8_t* __restrict values = descriptors.mutable_data();
    uint8_t* __restrict place = places.mutable_data();
    const uint8_t* row = rows.data();
    for (int cell = 0; cell < count; ++cell, row += size, values += 2 * kHalf, place += 2) {
      place[0] = row[0], place[1] = row[1];
      for (int k = 0; k < kHalf; ++k)
        values[k] = int8_t((row[2 + k] & 15) - kZero), values[kHalf + k] = int8_t((row[2 + k] >> 4) - kZero);
    }
    return {descriptors, places};
  }

  edgefq::Cells view() const { return {descriptors_.data(), places_.data(), int(places_.size() / 2)}; }

 private:
  std::vector<int8_t> descriptors_;
  std::vector<uint8_t> places_;
};

std::vector<std::tuple<int, int, float>> mutual_best_pairs(const OwnedCells& a, const OwnedCells& b) {
  std::vector<std::tuple<int, int, float>> pairs;
  for (const auto& pair : edgefq::mutual_best_pairs(a.view(), b.view()))
    pairs.emplace_back(pair.first, pair.second, pair.cosine);
  return pairs;
}

float match_score(const OwnedCells& a, const OwnedCells& b) {
  return edgefq::match_score(a.view(), b.view());
}

// The lock is taken without the GIL, so that neither waits for the other.
class SharedIndex {
 public:
  explicit SharedIndex(int dimensions) : index_(dimensions) {}

  size_t size() const {
    std::shared_lock lock(mutex_);
    return index_.size();
  }

  void add(const Array<float>& vectors) {
    const size_t count = rows(vectors);
    py::gil_scoped_release unlocked;
    std::unique_lock lock(mutex_);
    index_.add(vectors.data(), count);
  }

  void remove(size_t row) {
    std::unique_lock lock(mutex_);
    index_.remove(row);
  }

  std::pair<Array<int64_t>, Array<float>> search(const Array<float>& queries, size_t k, int threads) const {
    const size_t count = rows(queries);
    std::vector<edgefq::Neighbour> nearest;
    {
      py::gil_scoped_release unlocked;
      std::shared_lock lock(mutex_);
      k = std::min(k, index_.size());
      nearest = index_.search(queries.data(), count, k, threads);
    }
    Array<int64_t> found({count, k});
    Array<float> cosines({count, k});
    for (size_t i = 0; i < nearest.size(); ++i)
      found.mutable_data()[i] = nearest[i].row, cosines.mutable_data()[i] = nearest[i].cosine;
    return {found, cosines};
  }

 private:
  size_t rows(const Array<float>& vectors) const {
    if (vectors.ndim() != 2 || vectors.shape(1) != index_.dimensions())
      throw py::value_error("expected rows of " + std::to_string(index_.dimensions()) + " values");
    return vectors.shape(0);
  }

  edgefq::CosineIndex index_;
  mutable std::shared_mutex mutex_;
};

}  // namespace

PYBIND11_MODULE(_kernels, module) {
  module.attr("BLOCK") = edgefq::kBlock;
  module.def("block_quality", block_quality, py::arg("gray"));
  module.def("ridge_planes", ridge_planes, py::arg("gray"), py::arg("mask"));
  module.def("skin_log_odds", skin_log_odds, py::arg("rgb"), py::arg("prior"));
  module.attr("PATCH_SIDE") = edgefq::kPatchSide;
  module.def("patch_periods", patch_periods);
  module.attr("LARGEST_LEVEL") = edgefq::kLargestLevel;
  py::class_<OwnedCells>(module, "Cells")
      .def(py::init<const Array<int8_t>&, const Array<uint8_t>&>())
      .def_static("unpacked", OwnedCells::unpacked);
  py::class_<SharedIndex>(module, "CosineIndex")
      .def(py::init<int>())
      .def("__len__", &SharedIndex::size, py::call_guard<py::gil_scoped_release>())
      .def("add", &SharedIndex::add)
      .def("remove", &SharedIndex::remove, py::call_guard<py::gil_scoped_release>())
      .def("search", &SharedIndex::search);
  module.def("mutual_best_pairs", mutual_best_pairs, py::call_guard<py::gil_scoped_release>());
  module.def("match_score", match_score, py::call_guard<py::gil_scoped_release>());
  module.def("instruction_sets", edgefq::instruction_sets);
  module.def("use_instruction_set", edgefq::use_instruction_set, py::arg("name"));
}
