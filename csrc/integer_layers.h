// The quantised layers of a network, which give the levels that ONNX's operators define.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>

#include "convolution.h"

namespace edgefq {

// Tensors are numbered as they are added, and the image is number 0. What does not fit throws
// std::invalid_argument. Once `finish` has been called, threads may share it.
class IntegerLayers {
 public:
  // `levels` holds the quantised level of each of the image's values.
  IntegerLayers(Extent image, const std::array<uint8_t, 256>& levels, int zero);

  int convolve(int input, ConvolutionWeights weights);
  // The ratios are each input's scale over the sum's.
  int add(int first, int second, float first_ratio, float second_ratio, int zero);
  int upsample(int input);  // to twice the size, by repeating pixels
  void finish(std::vector<int> outputs);

  Extent image_extent() const { return tensors_.front().extent; }
  std::vector<Extent> output_extents() const;
  // The image and the outputs are packed bytes, channels last.
  void run(const uint8_t* image, const std::vector<uint8_t*>& outputs) const;

 private:
  struct Workspace;
  struct Tensor {
    Extent extent;
    int zero;
    std::vector<int> inputs;
    std::function<void(Workspace&, Activations&)> compute;
    int buffer = -1;  // tensors of one extent take turns in a buffer, which keeps them in the cache
  };
  struct Workspace {
    const std::vector<Tensor>& tensors;
    std::vector<Activations> buffers;
    Convolution::Scratch scratch;

    Activations& operator[](int number) { return buffers[tensors[number].buffer]; }
  };

  const Tensor& tensor(int number) const;
  int append(Tensor tensor);
  std::unique_ptr<Workspace> take_workspace() const;

  std::array<int16_t, 256> image_levels_;
  std::vector<Tensor> tensors_;
  std::vector<int> outputs_;
  std::vector<Extent> buffers_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;  // as many as threads have run at once
};

}  // namespace edgefq
