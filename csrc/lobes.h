// The rounded parts of a ridged area: fingertips, lower joints and blots. Lengths are in ridge periods.
#pragma once

#include "masks.h"
#include "ridge_flow.h"

namespace edgefq {

struct FlowCell {
  Point at;    // the frame's x and y over the period
  Point flow;  // the ridges' normal at twice its angle, as long as they are coherent
  float contrast;  // their amplitude over the grey level
};

struct Span {
  double low, high;
  double length() const { return high - low; }
  double middle() const { return (low + high) / 2; }
};

struct Lobe {
  std::vector<FlowCell> cells;  // never empty
  double side;                  // of a cell
  double radius = 0;            // of the largest circle within it

  double area() const { return double(cells.size()) * side * side; }
  Point centre() const;
  Span span(Point direction) const;
  double spread(Point direction) const;  // the standard deviation
  Point elongation() const;              // its long axis at twice the angle; 0 long for a circle and 1 for a line
  double contrast() const;               // the median of its cells'
  double straightness() const;           // 1 if all ridges are parallel, as on a lower joint
};

// The whole of a shape of the map's cells.
Lobe whole_lobe(const FlowMap& flow, const Shape& shape, double period);

// Parts a shape at its waists, and drops thin things that hang on it, such as writing and ruled lines.
// Distances along `up` count `squeeze` times less, which makes oval fingers round and the waists between them deeper.
std::vector<Lobe> lobes(const FlowMap& flow, const Shape& shape, double period, Point up, double squeeze);

}  // namespace edgefq
