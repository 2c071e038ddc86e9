// A template's cells: as the network describes them, as they are stored, and as they are compared.
#pragma once

#include <cstdint>
#include <vector>

#include "descriptor_dots.h"

namespace edgefq {

constexpr int kMostCells = 512;
constexpr int kGridSide = 64;  // places are below this
constexpr int kCellBytes = 2 + kDescriptorSize / 2;  // x and y, then two values to a byte
constexpr int kStoredZero = 8;                       // a stored value is from -7 to 7, plus this

struct Description {
  std::vector<float> descriptors;  // a row for each kept cell
  std::vector<uint8_t> places;     // its x and y
  float evidence = 0;              // the sum of the usable cells' reliabilities
  float variety = 0;               // how much they differ from their neighbours, as minutiae do
};

// The network's maps, the descriptors as a plane for each value. Keeps up to `most` cells that lie
// on the finger and are more reliable than `least`.
Description describe(const float* descriptors, const float* reliability, const bool* on_finger, int rows,
                     int columns, float least, int most);

void pack_cells(const float* descriptors, const uint8_t* places, int count, uint8_t* stored);

// Stored cells under a projection that keeps what tells mates from impostors.
class Cells {
 public:
  static constexpr float kLength = 64;  // of every descriptor, so that a dot product is a cosine

  // From 1 to kMostCells rows, whose places are on the grid.
  Cells(const uint8_t* stored, int count, const Projection& projection);

  int count() const { return int(places_.size() / 2); }
  int x(int cell) const { return places_[2 * cell]; }
  int y(int cell) const { return places_[2 * cell + 1]; }
  const int8_t* descriptor(int cell) const { return &descriptors_[cell * kProjectedSize]; }
  const Panels<kProjectedSize>& panels() const { return panels_; }

  // -1 where there is none. x and y may lie one step off the grid.
  int cell_at(int x, int y) const { return grid_[y + 1][x + 1]; }

  int32_t dot(int cell, const Cells& other, int other_cell) const {
    const int8_t *first = descriptor(cell), *second = other.descriptor(other_cell);
    int32_t sum = 0;
    for (int k = 0; k < kProjectedSize; ++k) sum += int16_t(first[k]) * second[k];
    return sum;
  }
  static float cosine(int32_t dot) { return float(dot) * (1 / (kLength * kLength)); }

  // Both show blur: the mean cosine between neighbours, and the log of what the projection keeps.
  float smoothness() const { return smoothness_; }
  float kept_energy() const { return kept_energy_; }

  // Any fixed order, with fewer cells first.
  bool precedes(const Cells& other) const;

 private:
  void project(const uint8_t* stored, const Projection& projection);
  void measure_smoothness();

  std::vector<uint8_t> places_;
  std::vector<int8_t> descriptors_;
  Panels<kProjectedSize> panels_;
  int16_t grid_[kGridSide + 2][kGridSide + 2];
  float smoothness_ = 0, kept_energy_ = 0;
};

}  // namespace edgefq
