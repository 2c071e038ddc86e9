// Where a grey image has contrast that runs one way, as ridges do.
#pragma once

#include <vector>

#include "block_moments.h"
#include "image.h"

namespace edgefq {

constexpr int kFlowCell = 4;
constexpr double kFlowPeriod = 4.5;  // pixels; the gradient filter responds best to ridges about this far apart

// A direction at twice its angle and the square of its length, which is the same for its opposite.
inline Point doubled(Point a) { return {a.x * a.x - a.y * a.y, 2 * a.x * a.y}; }

// One of the two unit directions that `doubled` takes to this one: that which does not point down.
inline Point halved(Point a) {
  const double angle = std::atan2(a.y, a.x) / 2, sign = angle > 0 ? -1 : 1;
  return Point{std::cos(angle), std::sin(angle)} * sign;
}

// One value for each cell of 4 x 4 pixels, row by row.
struct FlowMap {
  explicit FlowMap(const Region& gray);

  Grid grid;
  Region place;               // where the cells lie in the frame; it has no pixels
  std::vector<float> level;   // the mean grey level
  std::vector<float> energy;  // the mean squared gradient, less that of the shading
  // The ridges' normal at twice its angle, so that opposite ones add up, over 3 x 3 cells.
  std::vector<float> cosine, sine;
  std::vector<float> coherence;  // its length, from 0 to 1

  Point centre(size_t cell) const { return place.to_frame({double(cell % grid.columns), double(cell / grid.columns)}); }
};

struct Clearest {
  std::vector<size_t> cells;  // up to 16, spread over the parts that look most like ridges
  float clarity = 0;          // of the best part, up to 1
};

Clearest clearest_cells(const FlowMap& flow);

// The cells that a print covers, with its cores, smudges and punched holes. `clearest` set the contrast to expect.
Bytes ridged_cells(const FlowMap& flow, const std::vector<size_t>& clearest);

// White ridges on black: what lies next to the ridged cells is dark, and darker than they are.
bool is_inverted(const FlowMap& flow, const Bytes& ridged);

}  // namespace edgefq
