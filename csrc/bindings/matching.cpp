#include <algorithm>
#include <cmath>

#include "../comparison.h"
#include "arrays.h"

namespace edgefq::bindings {
namespace {

py::tuple described(const Array<float>& descriptors, const Array<float>& reliability,
                    const Array<bool>& on_finger, float least, int most) {
  const auto [rows, columns] = plane_size(reliability);
  if (std::max(rows, columns) > kGridSide || most < 0 || on_finger.size() != reliability.size() ||
      descriptors.size() != kDescriptorSize * reliability.size())
    throw py::value_error("expected 64 planes of descriptors and a mask, of the map's size");
  Description found;
  {
    py::gil_scoped_release unlocked;
    found = describe(descriptors.data(), reliability.data(), on_finger.data(), rows, columns, least, most);
  }
  const int count = int(found.places.size() / 2);
  return py::make_tuple(Array<float>({count, kDescriptorSize}, found.descriptors.data()),
                        Array<uint8_t>({count, 2}, found.places.data()), found.evidence, found.variety);
}

py::bytes packed(const Array<float>& descriptors, const Array<uint8_t>& places) {
  const auto [count, size] = plane_size(descriptors);
  if (size != kDescriptorSize || places.size() != 2 * count)
    throw py::value_error("expected descriptors of 64 values, and a place for each");
  std::string stored(size_t(count) * kCellBytes, 0);
  {
    py::gil_scoped_release unlocked;
    pack_cells(descriptors.data(), places.data(), count, reinterpret_cast<uint8_t*>(stored.data()));
  }
  return stored;
}

int count_cells(const py::bytes& bytes) {
  const std::string_view stored = bytes;
  const size_t count = stored.size() / kCellBytes;
  if (stored.size() % kCellBytes || count < 1 || count > kMostCells)
    throw py::value_error("expected from 1 to 512 cells of 34 bytes");
  for (size_t at = 0; at < stored.size(); at += kCellBytes)
    if (std::max(uint8_t(stored[at]), uint8_t(stored[at + 1])) >= kGridSide)
      throw py::value_error("a cell's place is out of range");
  return int(count);
}

Projection projection_of(const Array<int8_t>& rows) {
  const auto in_range = [](int8_t value) { return std::abs(value) <= kLargestLevel; };
  if (rows.size() != kProjectedSize * kDescriptorSize || !std::all_of(rows.data(), rows.data() + rows.size(), in_range))
    throw py::value_error("a projection has 32 rows of 64 values from -31 to 31");
  return {rows.data(), kProjectedSize};
}

Cells cells_of(const py::bytes& bytes, const Projection& projection) {
  const int count = count_cells(bytes);
  const auto* stored = reinterpret_cast<const uint8_t*>(std::string_view(bytes).data());
  py::gil_scoped_release unlocked;
  return {stored, count, projection};
}

ScoreCalibration calibration_of(const std::array<float, kContextSize * kContextSize>& impostor_level,
                                float least_level, const Context& lowest, const Context& highest,
                                const std::vector<float>& steps) {
  const auto finite = [](const auto& values) {
    return std::all_of(values.begin(), values.end(), [](float value) { return std::isfinite(value); });
  };
  const auto falls = [](float before, float after) { return !(after > before); };
  if (!(finite(impostor_level) && finite(lowest) && finite(highest) && finite(steps) && least_level > 1e-6f) ||
      steps.size() < 2 || std::adjacent_find(steps.begin(), steps.end(), falls) != steps.end())
    throw py::value_error("a calibration has finite weights, a positive level and rising steps");
  return {impostor_level, least_level, lowest, highest, steps};
}

std::vector<std::tuple<int, int, float>> listed(const std::vector<CellPair>& pairs) {
  std::vector<std::tuple<int, int, float>> rows;
  for (const CellPair& pair : pairs) rows.emplace_back(pair.first, pair.second, pair.cosine);
  return rows;
}

}  // namespace

void bind_matching(py::module_& module) {
  const auto unlocked = py::call_guard<py::gil_scoped_release>();
  module.attr("CELL_BYTES") = kCellBytes;
  module.attr("CONTEXT_SIZE") = kContextSize;
  module.attr("PROJECTED_SIZE") = kProjectedSize;
  module.attr("LARGEST_LEVEL") = kLargestLevel;
  module.def("describe", described);
  module.def("pack_cells", packed);
  module.def("count_cells", count_cells);
  py::class_<Projection>(module, "Projection").def(py::init(&projection_of));
  py::class_<Cells>(module, "Cells").def(py::init(&cells_of));
  module.def("mutual_best_pairs", [](const Cells& a, const Cells& b) { return listed(mutual_best_pairs(a, b)); });
  module.def("overlapping_pairs", [](const Cells& a, const Cells& b) {
    const auto motion = align(a, b, mutual_best_pairs(a, b));
    return listed(motion ? overlapping_pairs(a, b, *motion) : std::vector<CellPair>());
  });
  module.def("compare", [](const Cells& a, const Cells& b) {
    const Comparison found = compare(a, b);
    return std::pair(found.similarity, found.context);
  }, unlocked);
  py::class_<ScoreCalibration>(module, "ScoreCalibration")
      .def(py::init(&calibration_of))
      .def("decades", [](const ScoreCalibration& self, const Cells& a, const Cells& b) {
        return self.decades(compare(a, b));
      }, unlocked);
}

}  // namespace edgefq::bindings
