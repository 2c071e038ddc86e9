#include "../kernels.h"
#include "arrays.h"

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

std::vector<float> patch_periods(const py::array_t<uint8_t>& gray, const Array<int32_t>& corners, float low,
                                 float high) {
  const auto [height, width] = plane_size(gray);
  if (std::min(height, width) < kPatchSide) throw py::value_error("the image is smaller than a patch");
  if (gray.strides(1) != 1 || gray.strides(0) < width)
    return patch_periods(Array<uint8_t>(gray), corners, low, high);
  const auto [count, columns] = plane_size(corners);
  if (count > kMostPatches || columns != 2) throw py::value_error("expected up to 16 rows of x, y");
  const std::vector<int32_t> checked(corners.data(), corners.data() + corners.size());
  for (int i = 0; i < 2 * count; ++i)
    if (checked[i] < 0 || checked[i] > (i % 2 ? height : width) - kPatchSide)
      throw py::value_error("a patch reaches past the image");
  std::vector<float> periods(count);
  const size_t stride = gray.strides(0);
  py::gil_scoped_release unlocked;
  edgefq::patch_periods(gray.data(), stride, checked.data(), count, low, high, periods.data());
  return periods;
}

}  // namespace

void bind_fingers(py::module_& module) {
  module.def("skin_log_odds", skin_log_odds, py::arg("rgb"), py::arg("prior"));
  module.attr("PATCH_SIDE") = kPatchSide;
  module.def("patch_periods", patch_periods);
}

}  // namespace edgefq::bindings
