#include "../filters.h"
#include "../kernels.h"
#include "../masks.h"
#include "casters.h"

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

struct LayoutEntry {
  std::string_view name;
  Layout layout;
  int channels, chroma_channels;
};

constexpr LayoutEntry kLayouts[] = {
    {"gray", Layout::gray, 1, 0}, {"rgb", Layout::rgb, 3, 0},   {"bgr", Layout::bgr, 3, 0},
    {"rgba", Layout::rgba, 4, 0}, {"bgra", Layout::bgra, 4, 0}, {"nv12", Layout::nv12, 1, 2},
    {"nv21", Layout::nv21, 1, 2}, {"yuyv", Layout::yuyv, 2, 4}, {"uyvy", Layout::uyvy, 2, 4},
};

Bytes rgb(const Frame& frame, const Pose& pose) {
  const Words words = rgba_view(frame, pose);
  Bytes pixels(words.size(), 3);
  for (size_t i = 0; i < words.count(); ++i) std::memcpy(pixels.data + 3 * i, words.data + i, 3);
  return pixels;
}

std::vector<std::pair<Polygon, Point>> outlines_and_centres(const Bytes& mask) {
  std::vector<std::pair<Polygon, Point>> found;
  for (const Shape& shape : shapes(one_channel(Region{mask}).pixels, Touching::corners)) {
    const Polygon outline = shape.outline();
    found.emplace_back(outline, centroid(outline));
  }
  return found;
}

}  // namespace

Frame Conversion<Frame>::read(py::handle source) {
  const auto [width, height] = field<Size>(source, "size");
  const auto name = field<std::string>(source, "layout");
  const auto entry = std::find_if(std::begin(kLayouts), std::end(kLayouts), [&](auto& each) { return each.name == name; });
  require(entry != std::end(kLayouts), "unknown layout");
  Frame frame{field<Region>(source, "plane"), {height, width}, entry->layout, field<std::optional<Region>>(source, "chroma")};
  require(frame.plane.pixels.channels == entry->channels &&
              (frame.chroma ? frame.chroma->pixels.channels : 0) == entry->chroma_channels,
          "the planes do not fit the layout");
  if (!field<py::object>(source, "finer").is_none())
    frame.finer = [source](int step) {
      py::gil_scoped_acquire locked;
      return Region(one_channel(source.attr("finer")(step).cast<Region>()));
    };
  return frame;
}

void bind_images(py::module_& module) {
  module.def("ridge_planes", ridge_planes, py::arg("gray"), py::arg("mask"));
  module.def("gray_around", gray_around, Unlocked());
  module.def("rgb_view", rgb, Unlocked());
  module.def("view", [](const Region& gray, const Pose& pose) { return view(one_channel(gray), pose); }, Unlocked());
  module.def("view_floats", [](const RegionOf<float>& values, const Pose& pose) { return view(one_channel(values), pose); }, Unlocked());
  module.def("reduced", [](const Region& gray, double step) { return reduced(one_channel(gray), step); }, Unlocked());
  module.def("box_around", [](const Region& region, const Points& points, double margin) {
    const Box box = region.box_around(points, margin);
    return std::tuple(box.left, box.top, box.right, box.bottom);
  });
  module.def("fill", fill, Unlocked());
  module.def("outlines_and_centres", outlines_and_centres, Unlocked());
}

}  // namespace edgefq::bindings
