// Runs every kernel on fixed inputs of awkward sizes, and prints all that they give.
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

#include "comparison.h"
#include "cosine_index.h"
#include "crop.h"
#include "dispatch.h"
#include "following.h"
#include "integer_layers.h"
#include "kernels.h"
#include "measures.h"
#include "prints.h"
#include "thumbnail.h"
#include "tip_crop.h"
#include "wsq.h"

template <class Values>
void print(const char* name, const Values& values) {
  std::printf("%s", name);
  for (auto value : values) std::printf(" %g", double(value));
  std::printf("\n");
}

void print_levels(const char* name, const edgefq::Bytes& image) {
  print(name, std::vector<uint8_t>(image.data, image.data + image.count()));
}

// From a frame to a measured tip, with drawn maps in the finder's place.
void print_photo() {
  using namespace edgefq;
  const auto depth = [](double x, double y) { return 1 - std::hypot((x - 290) / 130, (y - 195) / 170); };
  Bytes bgr({384, 576}, 3);
  for (int y = 0; y < bgr.height; ++y)
    for (int i = 0; i < bgr.stride; ++i)
      bgr.row(y)[i] = uint8_t(depth(i / 3, y) > 0 ? 120 + 40 * (i % 3) + std::lround(20 * std::sin(std::hypot(i / 3, y))) : 70);
  const Frame frame{{bgr}, bgr.size(), Layout::bgr};
  const auto map = [](Size size, auto value) {
    Image<float> values(size);
    for (size_t i = 0; i < values.count(); ++i) values.data[i] = float(value(i % size.width, i / size.width));
    return values;
  };
  const auto odds = map({64, 96}, [&](double x, double y) { return 20 * depth(6 * x + 2.5, 6 * y + 2.5); });
  const auto everywhere = [&](double value) { return map({32, 48}, [=](double, double) { return value; }); };
  const FinderMaps maps{odds, odds, odds, everywhere(0.1), everywhere(-1), everywhere(4.45), 1 / 3.0, {0.68, 0.2, 1, -1.5, 16}};

  const Bytes small = thumbnail(frame, maps.scale, {128, 192});
  const Tip tip = follow_tips(trace_tips(frame, maps), small, small, frame.size, maps.scale).at(0);
  const PlacedCrop placed = place_tip_crop(frame, tip, {288, 224}, 5);
  const CropPixels crop = crop_pixels(placed.gray, placed.pose, tip.polygon, tip.polygon);
  const Measures measures = measure_tip(frame, tip, crop.planes, crop.mask);
  print_levels("thumbnail_levels", small);
  print_levels("crop_levels", crop.gray);
  print("tip", std::vector<double>{tip.centre.x, tip.centre.y, area(tip.polygon), placed.ridge_period.value()});
  print("measures", std::vector<double>{measures.brightness, *measures.edge_blur, *measure_print(crop.gray, crop.mask).ink});
}

// Two prints side by side on paper.
void print_contact() {
  using namespace edgefq;
  std::mt19937 random(3);
  Bytes paper({331, 517});
  for (int y = 0; y < paper.height; ++y)
    for (int x = 0; x < paper.width; ++x) {
      const double dx = x % 260 - 130, dy = y - 165;
      const long ink = 110 + std::lround(80 * std::sin(std::hypot(dx, dy - 30) / 1.5)) + long(random() % 40);
      paper.row(y)[x] = uint8_t(std::hypot(dx / 100, dy / 140) < 1 ? ink : 245);
    }
  std::vector<double> found;
  for (const Print& each : find_prints({{paper}, paper.size(), Layout::gray}, {{0, 0}, {516, 0}, {516, 330}, {0, 330}}, 9, {288, 224}, 6))
    found.insert(found.end(), {each.pose.centre.x, each.pose.centre.y, each.period.value(), each.contrast, area(each.polygon)});
  print("prints", found);
}

// A strided convolution, one by Winograd's method, and a sum with a skip.
void print_layers() {
  using namespace edgefq;
  std::mt19937 random(2);
  const auto filters = [&](int stride) {
    std::vector<int8_t> weights(16 * 16 * 9);
    for (int8_t& weight : weights) weight = int8_t(random());
    return ConvolutionWeights{16, 3, stride, 1, weights, std::vector<int32_t>(16, 77), std::vector<float>(16, 7e-4f), 128};
  };
  std::array<uint8_t, 256> levels;
  std::iota(levels.begin(), levels.end(), 0);
  IntegerLayers layers({10, 14, 16}, levels, 128);
  const int coarse = layers.convolve(0, filters(2));
  layers.finish({layers.add(0, layers.upsample(layers.convolve(coarse, filters(1))), 0.5, 0.75, 120)});
  std::vector<uint8_t> image(10 * 14 * 16), output(image.size());
  for (uint8_t& value : image) value = uint8_t(random());
  layers.run(image.data(), {output.data()});
  print("integer_layers", output);
}

int main(int count_of_arguments, char** arguments) {
  using namespace edgefq;
  if (count_of_arguments > 1) use_instruction_set(arguments[1]);
  print_photo();
  print_contact();
  print_layers();
  std::mt19937 random(1);
  const int height = 91, width = 117, pixels = height * width;
  std::vector<uint8_t> gray(pixels), mask(pixels), planes(2 * pixels);
  std::vector<uint32_t> rgba(pixels);
  std::vector<float> prior(pixels), posterior(pixels);
  for (int i = 0; i < pixels; ++i) {
    const int x = i % width, y = i / width;
    gray[i] = uint8_t(100 + std::lround(x * 0.8 * std::sin(std::hypot(x - 70, y - 40) / 1.4)) + random() % 20);
    mask[i] = random() % 8 != 0;
    prior[i] = (60 - x) / 8.0f;
    for (int c = 0; c < 3; ++c) rgba[i] |= uint32_t((x < 55 ? 200 - 40 * c : 90) + random() % 30) << 8 * c;
  }
  std::vector<uint8_t> grades(blocks_in(height) * blocks_in(width));
  block_quality(gray.data(), height, width, grades.data());
  print("block_quality", grades);
  ridge_planes(gray.data(), mask.data(), height, width, planes.data());
  print("ridge_planes", planes);
  skin_log_odds(rgba.data(), prior.data(), pixels, posterior.data());
  print("skin_log_odds", posterior);
  Bytes picture(Size{height, width});
  std::copy(gray.begin(), gray.end(), picture.data);
  const Bytes decoded = decode_wsq(encode_wsq(picture, 2.25, {}));
  double error = 0;
  for (int i = 0; i < pixels; ++i) error += std::abs(decoded.data[i] - gray[i]) / 10.0 / pixels;
  print("wsq_error", std::vector<double>{error});

  std::vector<float> vectors(700 * 100), nearest;
  for (float& value : vectors) value = float(random() % 2001) - 1000;
  CosineIndex index(100);
  index.add(vectors.data(), 700);
  for (const Neighbour& each : index.search(vectors.data(), 11, 3, 1))
    nearest.insert(nearest.end(), {float(each.row), each.cosine});
  print("cosine_index", nearest);

  const int count = 331;
  std::vector<float> first(count * kDescriptorSize);
  for (auto& value : first) value = float(int(random() % 15) - 7);
  std::vector<float> second = first;
  for (auto& value : second) value = random() % 3 ? value : float(int(random() % 15) - 7);
  std::vector<uint8_t> places(2 * count), stored(2 * count * kCellBytes);
  for (int i = 0; i < count; ++i) places[2 * i] = i % 19, places[2 * i + 1] = i / 19;
  pack_cells(first.data(), places.data(), count, stored.data());
  pack_cells(second.data(), places.data(), count, &stored[count * kCellBytes]);
  std::vector<int8_t> rows(kDescriptorSize * kDescriptorSize);
  for (auto& value : rows) value = int8_t(int(random() % 43) - kLargestLevel);
  const Projection projection(rows.data(), kProjectedSize);
  const Cells a(stored.data(), count, projection), b(&stored[count * kCellBytes], count - 30, projection);
  std::vector<float> pairs;
  for (const auto& pair : mutual_best_pairs(a, b))
    pairs.insert(pairs.end(), {float(pair.first), float(pair.second), pair.cosine});
  print("mutual_best_pairs", pairs);
  print("compare", std::vector<float>{compare(a, b).similarity});
}
