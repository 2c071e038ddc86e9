#include "../dispatch.h"
#include "arrays.h"

namespace edgefq::bindings {

void bind_images(py::module_& module);
void bind_fingers(py::module_& module);
void bind_prints(py::module_& module);
void bind_matching(py::module_& module);
void bind_index(py::module_& module);
void bind_layers(py::module_& module);
void bind_wsq(py::module_& module);

PYBIND11_MODULE(_kernels, module) {
  bind_images(module);
  bind_fingers(module);
  bind_prints(module);
  bind_matching(module);
  bind_index(module);
  bind_layers(module);
  bind_wsq(module);
  module.def("instruction_sets", instruction_sets);
  module.def("use_instruction_set", use_instruction_set, py::arg("name"));
}

}  // namespace edgefq::bindings
