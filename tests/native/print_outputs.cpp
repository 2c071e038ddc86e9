// Runs every kernel on fixed inputs of awkward sizes, and prints all that they give.
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include "comparison.h"
#include "cosine_index.h"
#include "dispatch.h"
#include "kernels.h"
#include "wsq.h"

template <class Values>
void print(const char* name, const Values& values) {
  std::printf("%s", name);
  for (auto value : values) std::printf(" %g", double(value));
  std::printf("\n");
}

int main(int count_of_arguments, char** arguments) {
  using namespace edgefq;
  if (count_of_arguments > 1) use_instruction_set(arguments[1]);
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
  const int32_t corners[] = {0, 0, 53, 27, 20, 9};
  std::vector<float> periods(3);
  patch_periods(gray.data(), width, corners, 3, 4, 16, periods.data());
  print("patch_periods", periods);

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
  const Panels projection(rows.data(), kDescriptorSize);
  const Cells a(stored.data(), count, projection), b(&stored[count * kCellBytes], count - 30, projection);
  std::vector<float> pairs;
  for (const auto& pair : mutual_best_pairs(a, b))
    pairs.insert(pairs.end(), {float(pair.first), float(pair.second), pair.cosine});
  print("mutual_best_pairs", pairs);
  print("compare", std::vector<float>{compare(a, b).similarity});
}
