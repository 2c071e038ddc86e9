#include "../kernels.h"
#include "arrays.h"

namespace edgefq::bindings {
namespace {

// Checked once and then private, so that comparisons need no checks of their own.
class OwnedCells {
 public:
  OwnedCells(const Array<int8_t>& descriptors, const Array<uint8_t>& places)
      : descriptors_(descriptors.data(), descriptors.data() + descriptors.size()),
        places_(places.data(), places.data() + places.size()) {
    const auto [count, size] = plane_size(descriptors);
    if (count > kMostCells || size != kDescriptorSize || places.size() != 2 * count)
      throw py::value_error("expected up to 512 descriptors of 64 values, and a place for each");
    uint8_t highest = 0, furthest = 0;
    for (int8_t value : descriptors_) highest = std::max(highest, uint8_t(value + kLargestLevel));
    for (uint8_t place : places_) furthest = std::max(furthest, place);
    if (highest > 2 * kLargestLevel || furthest >= kGridSide)
      throw py::value_error("a descriptor or a place is out of range");
  }

  // From a template's rows: a place, then two values to a byte.
  static OwnedCells unpacked(const Array<uint8_t>& rows) {
    constexpr int kHalf = kDescriptorSize / 2, kZero = kLargestLevel + 1;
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

  Cells view() const { return {descriptors_.data(), places_.data(), int(places_.size() / 2)}; }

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

void bind_matching(py::module_& module) {
  module.attr("LARGEST_LEVEL") = kLargestLevel;
  py::class_<OwnedCells>(module, "Cells")
      .def(py::init<const Array<int8_t>&, const Array<uint8_t>&>())
      .def_static("unpacked", OwnedCells::unpacked);
  module.def("mutual_best_pairs", mutual_best_pairs, py::call_guard<py::gil_scoped_release>());
  module.def("match_score", match_score, py::call_guard<py::gil_scoped_release>());
}

}  // namespace edgefq::bindings
