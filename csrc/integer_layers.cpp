#include "integer_layers.h"

#include <stdexcept>

#include "dispatch.h"
#include "loops.h"

namespace edgefq {
namespace {

constexpr int kLongestSide = 4096, kMostChannels = 4096;
constexpr size_t kMostValues = 1 << 26;

void require(bool holds, const char* complaint) {
  if (!holds) throw std::invalid_argument(complaint);
}

struct Term {
  const Activations& levels;
  float ratio;
  int zero;
};

// In the order of ONNX Runtime's arithmetic, so that the two round alike.
void add_levels(const Term& a, const Term& b, int zero, Activations& sum) {
  const volatile float first_offset = a.ratio * float(a.zero), second_offset = b.ratio * float(b.zero);  // never fused
  const float offset = float(zero) - (first_offset + second_offset);
  const volatile float bounds[] = {0, 255};  // as constants, GCC would turn them into branches and blends
  dispatch([&] {
    const float first_ratio = a.ratio, second_ratio = b.ratio, lowest = bounds[0], highest = bounds[1];
    const int first_zero = a.zero, second_zero = b.zero, sum_zero = zero;
    for (int y = 0; y < sum.extent.height; ++y) {
      const int16_t *first = a.levels.at(y, 0), *second = b.levels.at(y, 0);
      int16_t* levels = sum.at(y, 0);
      for_each_x<64>(sum.extent.width * sum.extent.channels, [=](ptrdiff_t i) {
        const float value = float(first[i] + first_zero) * first_ratio + (float(second[i] + second_zero) * second_ratio + offset);
        levels[i] = int16_t(nearest_level(value, lowest, highest) - sum_zero);
      });
    }
  });
}

void repeat_pixels(const Activations& input, Activations& output) {
  const auto [height, width, channels] = output.extent;
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) std::copy_n(input.at(y / 2, x / 2), channels, output.at(y, x));
}

void write_bytes(const Activations& tensor, int zero, uint8_t* bytes) {
  const int count = tensor.extent.width * tensor.extent.channels;
  dispatch([&] {
    for (int y = 0; y < tensor.extent.height; ++y)
      for_each_x<32>(count, [zero, levels = tensor.at(y, 0), row = bytes + y * count](ptrdiff_t i) { row[i] = uint8_t(levels[i] + zero); });
  });
}

}  // namespace

IntegerLayers::IntegerLayers(Extent image, const std::array<uint8_t, 256>& levels, int zero) {
  append({image, zero, {}, {}});
  for (int value = 0; value < 256; ++value) image_levels_[value] = int16_t(levels[value] - zero);
}

const IntegerLayers::Tensor& IntegerLayers::tensor(int number) const {
  require(size_t(number) < tensors_.size(), "there is no such tensor");
  return tensors_[number];
}

int IntegerLayers::append(Tensor added) {
  const auto [height, width, channels] = added.extent;
  require(outputs_.empty(), "the layers are finished");
  require(0 <= added.zero && added.zero <= 255, "a zero point is out of range");
  require(std::min({height, width, channels}) > 0 && std::max(height, width) <= kLongestSide && channels <= kMostChannels &&
              added.extent.count() <= kMostValues, "a tensor's shape is out of range");
  tensors_.push_back(std::move(added));
  return int(tensors_.size()) - 1;
}

int IntegerLayers::convolve(int input, ConvolutionWeights weights) {
  const int zero = weights.zero;
  const auto layer = std::make_shared<const Convolution>(std::move(weights));
  return append({layer->output_extent(tensor(input).extent), zero, {input},
                 [=](Workspace& space, Activations& result) { layer->run(space[input], result, space.scratch); }});
}

int IntegerLayers::add(int first, int second, float first_ratio, float second_ratio, int zero) {
  require(tensor(first).extent == tensor(second).extent, "the terms of a sum differ in shape");
  const int first_zero = tensor(first).zero, second_zero = tensor(second).zero;
  return append({tensor(first).extent, zero, {first, second}, [=](Workspace& space, Activations& result) {
                   add_levels({space[first], first_ratio, first_zero}, {space[second], second_ratio, second_zero}, zero, result);
                 }});
}

int IntegerLayers::upsample(int input) {
  const auto [height, width, channels] = tensor(input).extent;
  return append({{2 * height, 2 * width, channels}, tensor(input).zero, {input},
                 [=](Workspace& space, Activations& result) { repeat_pixels(space[input], result); }});
}

void IntegerLayers::finish(std::vector<int> outputs) {
  require(outputs_.empty() && !outputs.empty(), "the layers are finished once, with at least one output");
  for (int output : outputs) tensor(output);
  const int count = int(tensors_.size());
  std::vector<int> last_read(count), taken_until;
  for (int number = 0; number < count; ++number)
    for (int input : tensors_[number].inputs) last_read[input] = number;
  for (int output : outputs) last_read[output] = count;
  for (int number = 0; number < count; ++number) {
    size_t buffer = 0;
    while (buffer < buffers_.size() && !(buffers_[buffer] == tensors_[number].extent && taken_until[buffer] < number)) ++buffer;
    if (buffer == buffers_.size()) buffers_.push_back(tensors_[number].extent), taken_until.emplace_back();
    tensors_[number].buffer = int(buffer), taken_until[buffer] = last_read[number];
  }
  outputs_ = std::move(outputs);
}

std::vector<Extent> IntegerLayers::output_extents() const {
  require(!outputs_.empty(), "the layers are not finished");
  std::vector<Extent> extents;
  for (int output : outputs_) extents.push_back(tensors_[output].extent);
  return extents;
}

std::unique_ptr<IntegerLayers::Workspace> IntegerLayers::take_workspace() const {
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    std::unique_ptr<Workspace> space = std::move(idle_.back());
    idle_.pop_back();
    return space;
  }
  return std::unique_ptr<Workspace>(new Workspace{tensors_, std::vector<Activations>(buffers_.begin(), buffers_.end()), {}});
}

void IntegerLayers::run(const uint8_t* image, const std::vector<uint8_t*>& outputs) const {
  std::unique_ptr<Workspace> taken = take_workspace();
  Workspace& space = *taken;
  const auto [height, width, channels] = image_extent();
  for (int y = 0, count = width * channels; y < height; ++y, image += count) {
    int16_t* levels = space[0].at(y, 0);
#pragma GCC unroll 8
    for (int i = 0; i < count; ++i) levels[i] = image_levels_[image[i]], keep_scalar();
  }
  for (int number = 1; number < int(tensors_.size()); ++number) tensors_[number].compute(space, space[number]);
  for (size_t k = 0; k < outputs_.size(); ++k) write_bytes(space[outputs_[k]], tensors_[outputs_[k]].zero, outputs[k]);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(taken));
}

}  // namespace edgefq
