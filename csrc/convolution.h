// A quantised convolution, exact in integers. A 3 x 3 one takes a quarter of the products, by Winograd's method.
#pragma once

#include "activations.h"

namespace edgefq {

struct ConvolutionWeights {
  int inputs, side, stride, padding;
  std::vector<int8_t> weights;     // by output channel, input channel, row and column
  std::vector<int32_t> biases;     // one for each output channel
  std::vector<float> multipliers;  // from a channel's sum to its level
  int zero;                        // the output's zero point
};

class Convolution {
 public:
  struct Scratch {
    Aligned<int16_t> tiles;
    Aligned<uint32_t> sums;
  };

  // Both throw std::invalid_argument for what the loops cannot take.
  explicit Convolution(ConvolutionWeights given);
  Extent output_extent(Extent input) const;

  void run(const Activations& input, Activations& output, Scratch& scratch) const;

 private:
  int outputs() const { return int(given_.biases.size()); }
  int weight(int output, int input, int y, int x) const;
  bool suits_winograd() const;
  void pack_directly();
  void pack_transformed();
  void run_directly(const Activations& input, Activations& output) const;
  void run_by_tiles(const Activations& input, Activations& output, Scratch& scratch) const;
  void write_levels(const uint32_t* sums, int first_channel, int16_t* levels) const;

  ConvolutionWeights given_;
  bool is_winograd_;
  Aligned<int16_t> panels_;
};

}  // namespace edgefq
