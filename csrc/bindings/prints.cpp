#include "../kernels.h"
#include "../prints.h"
#include "../tones.h"
#include "casters.h"

namespace edgefq::bindings {
namespace {

Array<uint8_t> block_quality(const Array<uint8_t>& gray) {
  const auto [height, width] = plane_size(gray);
  Array<uint8_t> grades({blocks_in(height), blocks_in(width)});
  uint8_t* out = grades.mutable_data();
  {
    py::gil_scoped_release unlocked;
    edgefq::block_quality(gray.data(), height, width, out);
  }
  return grades;
}

using PrintFields = std::tuple<Region, Pose, Polygon, Polygon, std::optional<double>, double, double>;

std::vector<PrintFields> find_prints(const Frame& frame, const Polygon& panel, double expected, Size crop, double crop_period) {
  std::vector<PrintFields> fields;
  for (const Print& print : edgefq::find_prints(frame, panel, checked_step(expected), crop, checked_step(crop_period)))
    fields.emplace_back(print.gray, print.pose, print.polygon, print.shown, print.period, print.contrast, print.area);
  return fields;
}

}  // namespace

void bind_prints(py::module_& module) {
  module.attr("BLOCK") = kBlock;
  module.def("block_quality", block_quality, py::arg("gray"));
  module.def("find_prints", find_prints, Unlocked());
  module.def("tones", [](const Frame& frame) {
    const Tones found = tones(frame);
    return std::tuple(found.shading, found.extremes, found.blank);
  }, Unlocked());
  module.def("tints", [](const Frame& frame) {
    const Tints found = tints(frame);
    return std::tuple(found.from_grey, found.from_lightest, found.from_blend);
  });
}

}  // namespace edgefq::bindings
