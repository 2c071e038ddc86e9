// From two templates' cells to a match score: pair like cells, align, verify, and calibrate.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "cells.h"

namespace edgefq {

constexpr int kAnchors = 160;  // cells of the first template that look for a partner anywhere

struct CellPair {
  int first, second;
  float cosine;
};

// The anchors and cells that are each other's nearest by cosine, where that is positive.
std::vector<CellPair> mutual_best_pairs(const Cells& first, const Cells& second);

struct Motion {
  float cos = 1, sin = 0, x = 0, y = 0;  // the cosine and sine carry the scale

  float moved_x(float from_x, float from_y) const { return cos * from_x - sin * from_y + x; }
  float moved_y(float from_x, float from_y) const { return sin * from_x + cos * from_y + y; }
};

// The turn, scaling and shift that most pairs agree on, if a finger can move so.
std::optional<Motion> align(const Cells& first, const Cells& second, std::vector<CellPair> pairs);

// Each cell that the motion carries onto the second print, with the most alike cell at that place.
std::vector<CellPair> overlapping_pairs(const Cells& first, const Cells& second, const Motion& motion);

constexpr int kContextSize = 8;
using Context = std::array<float, kContextSize>;

struct Comparison {
  float similarity = 0;  // from 0 to 1
  // What impostors' similarity depends on: a one, then the sizes and the blur of the two.
  Context context = {};
};

// The order of the two does not matter.
Comparison compare(const Cells& one, const Cells& other);

struct ScoreCalibration {
  // A quadratic form in the context: the log of what 1 such impostor pair in 1,000 reaches.
  std::array<float, kContextSize * kContextSize> impostor_level;
  float least_level;
  Context lowest, highest;  // of the pairs that the form was fitted on; it says nothing beyond them
  // Rising. The multiples of that level at false match rates of 1, 0.1, 0.01 and so on.
  std::vector<float> steps;

  // Minus the log to base 10 of the false match rate. Past the last step, that step repeats.
  float decades(const Comparison& comparison) const;
};

}  // namespace edgefq
