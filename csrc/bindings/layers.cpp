#include "../integer_layers.h"
#include "../panel_products.h"
#include "arrays.h"

namespace edgefq::bindings {
namespace {

std::unique_ptr<IntegerLayers> create(std::array<int, 3> shape, const std::array<uint8_t, 256>& levels, int zero) {
  return std::make_unique<IntegerLayers>(Extent{shape[0], shape[1], shape[2]}, levels, zero);
}

int convolve(IntegerLayers& layers, int input, const Array<int8_t>& weights, std::vector<int32_t> biases,
             std::vector<float> multipliers, int stride, int padding, int zero) {
  if (weights.ndim() != 4 || weights.shape(2) != weights.shape(3)) throw py::value_error("expected square filters");
  return layers.convolve(input, {int(weights.shape(1)), int(weights.shape(2)), stride, padding,
                                 {weights.data(), weights.data() + weights.size()}, std::move(biases), std::move(multipliers), zero});
}

std::vector<Array<uint8_t>> run(const IntegerLayers& layers, const Array<uint8_t>& image) {
  const auto [height, width, channels] = layers.image_extent();
  if (image.ndim() != 3 || image.shape(0) != height || image.shape(1) != width || image.shape(2) != channels)
    throw py::value_error("the image does not have the network's shape");
  std::vector<Array<uint8_t>> outputs;
  std::vector<uint8_t*> bytes;
  for (const Extent& extent : layers.output_extents())
    bytes.push_back(outputs.emplace_back(std::vector{1, extent.height, extent.width, extent.channels}).mutable_data());
  {
    const py::gil_scoped_release unlocked;
    layers.run(image.data(), bytes);
  }
  return outputs;
}

}  // namespace

void bind_layers(py::module_& module) {
  module.attr("PANEL_WIDTH") = kPanelWidth;
  module.attr("MOST_PADDING") = Activations::kMargin;
  py::class_<IntegerLayers>(module, "IntegerLayers")
      .def(py::init(&create))
      .def("convolve", convolve)
      .def("add", &IntegerLayers::add)
      .def("upsample", &IntegerLayers::upsample)
      .def("finish", &IntegerLayers::finish)
      .def("run", run);
}

}  // namespace edgefq::bindings
