#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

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

// Checked once and then private, so that comparisons need no checks of their own.
class OwnedCells {
 public:
  OwnedCells(const Array<int8_t>& descriptors, const Array<uint8_t>& places)
      : descriptors_(descriptors.data(), descriptors.data() + descriptors.size()),
        places_(places.data(), places.data() + places.size()) {
    const auto [count, size] = plane_size(descriptors);
    if (count > edgefq::kMostCells || size != edgefq::kDescriptorSize || places.size() != 2 * count)
      throw py::value_error("expected up to 512 descriptors of 64 values, and a place for each");
    int loudest = 0, furthest = 0;
    for (int8_t value : descriptors_) loudest = std::max(loudest, std::abs(value));
    for (uint8_t place : places_) furthest = std::max<int>(furthest, place);
    if (loudest > edgefq::kLargestLevel || furthest >= edgefq::kGridSide)
      throw py::value_error("a descriptor or a place is out of range");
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

}  // namespace

PYBIND11_MODULE(_kernels, module) {
  module.attr("BLOCK") = edgefq::kBlock;
  module.def("block_quality", block_quality, py::arg("gray"));
  module.def("ridge_planes", ridge_planes, py::arg("gray"), py::arg("mask"));
  module.def("skin_log_odds", skin_log_odds, py::arg("rgb"), py::arg("prior"));
  module.attr("LARGEST_LEVEL") = edgefq::kLargestLevel;
  py::class_<OwnedCells>(module, "Cells").def(py::init<const Array<int8_t>&, const Array<uint8_t>&>());
  module.def("mutual_best_pairs", mutual_best_pairs, py::call_guard<py::gil_scoped_release>());
  module.def("match_score", match_score, py::call_guard<py::gil_scoped_release>());
  module.def("instruction_sets", edgefq::instruction_sets);
  module.def("use_instruction_set", edgefq::use_instruction_set, py::arg("name"));
}
