#include "masks.h"

#include <numeric>

#include "dispatch.h"
#include "loops.h"

namespace edgefq {
namespace {

// With a border of `neutral` around the mask, both passes run over it as one long row.
template <class Combine>
Bytes combined_around(const Bytes& mask, int radius, uint8_t neutral, Combine combine) {
  Bytes padded({mask.height + 2 * radius, mask.width + 2 * radius}), other(padded.size());
  std::fill_n(padded.data, padded.count(), neutral);
  for (int y = 0; y < mask.height; ++y) std::copy_n(mask.row(y), mask.width, padded.row(y + radius) + radius);
  dispatch([&] {
    int count = int(padded.count());
    for (int pitch : {1, padded.width})
      for (int covered = 1; covered <= 2 * radius;) {
        const int more = std::min(covered, 2 * radius + 1 - covered), shift = more * pitch;
        count -= shift, covered += more;
        for_each_x(count, [=, from = padded.data, to = other.data](ptrdiff_t i) { to[i] = combine(from[i], from[i + shift]); });
        std::swap(padded, other);
      }
  });
  return padded.part({0, 0, mask.width, mask.height}).copy();
}

}  // namespace

Bytes fill(const Pose& pose, const Polygon& polygon) {
  const auto [height, width] = pose.shape;
  Bytes mask(pose.shape);
  dispatch([&, height = height, width = width] {
    const Polygon outline = from_frame(pose, polygon);
    std::vector<double> left(height, width), right(height, -1);
    const auto row_of = [=](double y) { return int(bounded<double>(std::floor(y + 0.5), -1, height)); };
    for (size_t i = 0; i < outline.size(); ++i) {
      Point top = outline[i], bottom = outline[(i + 1) % outline.size()];
      if (top.y > bottom.y) std::swap(top, bottom);
      const double slope = (bottom.x - top.x) / std::max(bottom.y - top.y, 1e-9);
      const double reach = std::max(std::abs(slope) - 1, 0.0) / 2;  // a shallow side has several pixels in a row
      const double low = std::min(top.x, bottom.x), high = std::max(top.x, bottom.x);
      for (int y = std::max(row_of(top.y), 0), last = std::min(row_of(bottom.y), height - 1); y <= last; ++y) {
        const double x = top.x + slope * (y - top.y);
        left[y] = std::min(left[y], bounded(x - reach, low, high));
        right[y] = std::max(right[y], bounded(x + reach, low, high));
      }
    }
    std::fill_n(mask.data, mask.count(), 0);
    for (int y = 0; y < height; ++y) {
      const int start = int(bounded<double>(left[y] + 0.5, 0, width)), end = int(bounded<double>(right[y] + 1.5, start, width));
      std::fill(mask.row(y) + start, mask.row(y) + end, 1);
    }
  });
  return mask;
}

Bytes eroded(const Bytes& mask, int radius) { return combined_around(mask, radius, 1, std::bit_and<uint8_t>()); }
Bytes dilated(const Bytes& mask, int radius) { return combined_around(mask, radius, 0, std::bit_or<uint8_t>()); }

std::vector<Run> runs_of(const Bytes& mask) {
  std::vector<Run> runs;
  for (int y = 0; y < mask.height; ++y) {
    const uint8_t *row = mask.row(y), *end = row + mask.width;
    const auto next = [=](const uint8_t* from, int value) {
      const void* found = std::memchr(from, value, end - from);
      return found ? static_cast<const uint8_t*>(found) : end;
    };
    for (const uint8_t* start = next(row, 1); start < end; start = next(row + runs.back().right, 1))
      runs.push_back({y, int(start - row), int(next(start, 0) - row)});
  }
  return runs;
}

Polygon Shape::outline() const {
  Points ends;
  ends.reserve(2 * runs.size());
  for (const Run& run : runs)
    for (int x : {run.left, run.right - 1}) ends.push_back({double(x), double(run.y)});
  return convex_hull(std::move(ends));
}

// Union and find, over runs.
std::vector<Shape> shapes(const Bytes& mask, Touching touching) {
  const std::vector<Run> runs = runs_of(mask);
  const int gap = touching == Touching::corners;
  std::vector<size_t> parent(runs.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](size_t i) {
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
  };
  for (size_t i = 0, above = 0; i < runs.size(); ++i) {
    const Run& run = runs[i];
    while (runs[above].y < run.y - 1 || (runs[above].y < run.y && runs[above].right + gap <= run.left)) ++above;
    for (size_t k = above; runs[k].y < run.y && runs[k].left < run.right + gap; ++k) {
      const size_t a = root(k), b = root(i);
      parent[std::max(a, b)] = std::min(a, b);
    }
  }

  std::vector<Shape> found;
  std::vector<size_t> shape_of(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    if (root(i) == i) shape_of[i] = found.size(), found.emplace_back();
    Shape& shape = found[shape_of[root(i)]];
    shape.runs.push_back(runs[i]);
    shape.area += runs[i].right - runs[i].left;
  }
  std::stable_sort(found.begin(), found.end(), [](const Shape& a, const Shape& b) { return a.area > b.area; });
  return found;
}

}  // namespace edgefq
