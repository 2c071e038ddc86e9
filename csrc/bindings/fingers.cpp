#include "../crop.h"
#include "../kernels.h"
#include "casters.h"

namespace edgefq::bindings {
namespace {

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

std::tuple<Bytes, Bytes, Bytes> crop_pixels(const Region& gray, const Pose& pose, const Polygon& polygon, const Polygon& shown) {
  const CropPixels crop = edgefq::crop_pixels(one_channel(gray), pose, polygon, shown);
  return {crop.gray, crop.mask, crop.planes};
}

std::optional<double> measure_period(const Region& gray, const Points& centres, double low, double high) {
  require(centres.size() <= kMostPatches, "expected up to 16 patches");
  return edgefq::measure_period(one_channel(gray), centres, low, high);
}

}  // namespace

void bind_fingers(py::module_& module) {
  module.def("skin_log_odds", skin_log_odds, py::arg("rgb"), py::arg("prior"));
  module.def("crop_pixels", crop_pixels, Unlocked());
  module.def("measure_period", measure_period, Unlocked());
}

}  // namespace edgefq::bindings
