// A watershed of the distance to the shape's edge.
#include "lobes.h"

#include <limits>
#include <numeric>

namespace edgefq {
namespace {

constexpr float kLeastRadius = 5, kThinnest = 2.5f;
constexpr float kWaist = 0.86f, kLeastDip = 1;  // of the smaller lobe's radius; ridges
constexpr float kCoreShare = 0.55f, kCoreDepth = 9;
constexpr float kFar = std::numeric_limits<float>::max() / 2;
constexpr size_t kContrastStride = 7;
constexpr int kBorder = 2, kNone = -1;

FlowCell flow_cell(const FlowMap& flow, int x, int y, double period) {
  const size_t i = size_t(y) * flow.grid.columns + x;
  const float contrast = std::sqrt(2 * flow.energy[i]) / (flow.level[i] + 1);
  return {flow.place.to_frame({double(x), double(y)}) * (1 / period), {flow.cosine[i], flow.sine[i]}, contrast};
}

// A shape's cells in a box of their own, with a border so that every cell has its neighbours.
class Island {
 public:
  Island(const Shape& shape, double side, Point up, double squeeze) {
    int left = shape.runs.front().left, right = left;
    for (const Run& run : shape.runs) left = std::min(left, run.left), right = std::max(right, run.right);
    left_ = left - kBorder, top_ = shape.runs.front().y - kBorder, width = right + kBorder - left_;
    size = size_t(width) * (shape.runs.back().y + 1 + kBorder - top_);
    for (const Run& run : shape.runs)
      for (int x = run.left; x < run.right; ++x) cells.push_back((run.y - top_) * width + x - left_);
    constexpr Point kMoves[] = {{1, 0}, {-2, 1}, {-1, 1}, {0, 1}, {1, 1}, {2, 1}, {-1, 2}, {1, 2}};
    for (Point move : kMoves)
      steps_.push_back({int(move.y) * width + int(move.x), float(side * std::hypot(cross(move, up), dot(move, up) / squeeze))});
  }

  int x(int cell) const { return left_ + cell % width; }
  int y(int cell) const { return top_ + cell / width; }

  // A chamfer transform. Each cell takes the least of a distance plus the way there, and the label from there.
  void spread(std::vector<float>& distances, std::vector<int>& labels) const {
    const auto relax = [&](int cell, int sign) {
      for (const auto& [offset, length] : steps_)
        if (const int from = cell + sign * offset; distances[from] + length < distances[cell])
          distances[cell] = distances[from] + length, labels[cell] = labels[from];
    };
    for (int cell : cells) relax(cell, -1);
    for (auto cell = cells.rbegin(); cell != cells.rend(); ++cell) relax(*cell, 1);
  }

  int width;
  size_t size;
  std::vector<int> cells;  // row by row

 private:
  int left_, top_;
  std::vector<std::pair<int, float>> steps_;
};

// Floods from the deepest cells outwards, and joins basins that meet without a waist.
// Labels each cell with its basin, and gives each basin's depth.
std::vector<float> flood(const Island& island, const std::vector<float>& depths, std::vector<int>& labels) {
  std::vector<int> order, parents;
  std::copy_if(island.cells.begin(), island.cells.end(), std::back_inserter(order), [&](int cell) { return depths[cell] >= kThinnest; });
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return depths[a] > depths[b]; });
  std::vector<float> radii;
  const auto root = [&](int basin) {
    while (parents[basin] != basin) basin = parents[basin] = parents[parents[basin]];
    return basin;
  };
  const int width = island.width, offsets[] = {-1, 1, -width, width, -width - 1, -width + 1, width - 1, width + 1};
  for (int cell : order) {
    int deepest = kNone;
    for (int offset : offsets)
      if (const int next = cell + offset; labels[next] != kNone && (deepest == kNone || depths[next] > depths[deepest])) deepest = next;
    if (deepest == kNone) {
      labels[cell] = int(parents.size());
      parents.push_back(labels[cell]), radii.push_back(depths[cell]);
      continue;
    }
    labels[cell] = labels[deepest];
    for (int offset : offsets) {
      if (labels[cell + offset] == kNone) continue;
      const int a = root(labels[cell]), b = root(labels[cell + offset]), smaller = std::max(a, b);
      if (depths[cell] >= std::min(kWaist * radii[smaller], radii[smaller] - kLeastDip)) parents[smaller] = std::min(a, b);
    }
  }
  for (int cell : order) labels[cell] = root(labels[cell]);
  return radii;
}

}  // namespace

Point Lobe::centre() const {
  Point sum;
  for (const FlowCell& cell : cells) sum = sum + cell.at;
  return sum * (1 / double(cells.size()));
}

Span Lobe::span(Point direction) const {
  Span span{kFar, -kFar};
  for (const FlowCell& cell : cells) span = {std::min(span.low, dot(cell.at, direction)), std::max(span.high, dot(cell.at, direction))};
  return span;
}

double Lobe::spread(Point direction) const {
  const Point middle = centre();
  double squares = 0;
  for (const FlowCell& cell : cells) squares += dot(cell.at - middle, direction) * dot(cell.at - middle, direction);
  return std::sqrt(squares / double(cells.size()));
}

Point Lobe::elongation() const {
  const Point middle = centre();
  Point sum;
  double squares = side * side;
  for (const FlowCell& cell : cells) sum = sum + doubled(cell.at - middle), squares += dot(cell.at - middle, cell.at - middle);
  return sum * (1 / squares);
}

double Lobe::contrast() const {
  std::vector<float> some;
  for (size_t i = 0; i < cells.size(); i += kContrastStride) some.push_back(cells[i].contrast);
  std::nth_element(some.begin(), some.begin() + some.size() / 2, some.end());
  return some[some.size() / 2];
}

double Lobe::straightness() const {
  Point sum;
  double lengths = 0;
  for (const FlowCell& cell : cells) sum = sum + cell.flow, lengths += length(cell.flow);
  return lengths > 0 ? length(sum) / lengths : 1;
}

Lobe whole_lobe(const FlowMap& flow, const Shape& shape, double period) {
  Lobe lobe{{}, flow.place.step / period};
  lobe.cells.reserve(shape.area);
  for (const Run& run : shape.runs)
    for (int x = run.left; x < run.right; ++x) lobe.cells.push_back(flow_cell(flow, x, run.y, period));
  return lobe;
}

std::vector<Lobe> lobes(const FlowMap& flow, const Shape& shape, double period, Point up, double squeeze) {
  const double side = flow.place.step / period;
  const Island island(shape, side, up, squeeze);
  std::vector<float> depths(island.size);
  std::vector<int> labels(island.size, kNone);
  for (int cell : island.cells) depths[cell] = kFar;
  island.spread(depths, labels);
  const std::vector<float> radii = flood(island, depths, labels);

  // Each lobe grows back from its core by as much as the core lies deep.
  std::vector<float> shortfalls(island.size, kFar);
  for (int cell : island.cells) {
    const float radius = labels[cell] == kNone ? 0 : radii[labels[cell]], core = std::min(kCoreShare * radius, kCoreDepth);
    if (radius >= kLeastRadius && depths[cell] >= core) shortfalls[cell] = -core;
  }
  island.spread(shortfalls, labels);

  std::vector<Lobe> found;
  for (float radius : radii) found.push_back({{}, side, radius});
  for (int cell : island.cells)
    if (shortfalls[cell] <= side) found[labels[cell]].cells.push_back(flow_cell(flow, island.x(cell), island.y(cell), period));
  found.erase(std::remove_if(found.begin(), found.end(), [](const Lobe& lobe) { return lobe.cells.empty(); }), found.end());
  return found;
}

}  // namespace edgefq
