#include "../kernels.h"
#include "arrays.h"

namespace edgefq::bindings {
namespace {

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

}  // namespace

void bind_images(py::module_& module) {
  module.def("ridge_planes", ridge_planes, py::arg("gray"), py::arg("mask"));
}

}  // namespace edgefq::bindings
