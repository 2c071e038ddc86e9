#include "../wsq.h"

#include "casters.h"

namespace edgefq::bindings {

void bind_wsq(py::module_& module) {
  module.def("wsq_header", [](const py::bytes& file) {
    const WsqHeader header = wsq_header(std::string_view(file));
    return std::pair(header.size, std::vector<py::bytes>(header.comments.begin(), header.comments.end()));
  });
  module.def("decode_wsq", [](const py::bytes& file) {
    const std::string_view bytes(file);
    py::gil_scoped_release unlocked;
    return decode_wsq(bytes);
  });
  module.def("encode_wsq", [](const Bytes& gray, double rate, const std::vector<std::string>& comments) {
    std::string file;
    {
      py::gil_scoped_release unlocked;
      file = encode_wsq(gray, rate, comments);
    }
    return py::bytes(file);
  });
}

}  // namespace edgefq::bindings
