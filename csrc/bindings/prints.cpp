#include "../kernels.h"
#include "arrays.h"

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

}  // namespace

void bind_prints(py::module_& module) {
  module.attr("BLOCK") = kBlock;
  module.def("block_quality", block_quality, py::arg("gray"));
}

}  // namespace edgefq::bindings
