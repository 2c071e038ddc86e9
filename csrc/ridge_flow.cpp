#include "ridge_flow.h"

#include <functional>

#include "dispatch.h"
#include "kernels.h"
#include "masks.h"

namespace edgefq {
namespace {

// Energies are in squared grey levels a pixel.
constexpr float kNoiseEnergy = 1, kLeastEnergy = 1.5f, kFaintEnergy = 12, kSureEnergy = 36;
constexpr float kOverGrain = 6;
constexpr size_t kGrainStride = 7;
constexpr float kFaintShare = 0.05f;  // of the clearest ridges' energy
constexpr float kLeastCoherence = 0.2f;
constexpr float kLeastClarity = 0.08f, kNearlyClearest = 0.65f;
constexpr float kBlankClarity = -0.5f;  // writing has blank paper within it, and a print has none
constexpr size_t kCellsOfAHand = 6000, kCellsOfATip = 500;
constexpr int kSpeck = 16, kLargestHole = 400;  // cells
constexpr float kTexturedHole = 0.7f;
constexpr int kSurround = 4;  // cells
constexpr float kLeastSurround = 0.1f, kBlack = 60;

template <class Values>
float mean_over(const Shape& shape, const Values& values, Grid grid) {
  float sum = 0;
  for (const Run& run : shape.runs)
    for (int x = run.left; x < run.right; ++x) sum += float(values[size_t(run.y) * grid.columns + x]);
  return sum / float(shape.area);
}

struct MeanLevel {
  float level;
  int count;
};

MeanLevel mean_level(const FlowMap& flow, const Bytes& mask) {
  int64_t sum = 0;
  int count = 0;
  for (size_t i = 0; i < mask.count(); ++i) sum += mask.data[i] * int(flow.level[i]), count += mask.data[i];
  return {float(sum) / float(std::max(count, 1)), count};
}

// The squared gradient of the cells' levels. A shaded ground runs one way too, and is nothing but that.
std::vector<float> slope_energy(const std::vector<float>& level, Grid grid) {
  std::vector<float> slope(level.size());
  for (int y = 0; y < grid.rows; ++y) {
    const int above = std::max(y - 1, 0), below = std::min(y + 1, grid.rows - 1), last = grid.columns - 1;
    const float *row = &level[size_t(y) * grid.columns], *upper = &level[size_t(above) * grid.columns], *lower = &level[size_t(below) * grid.columns];
    const float per_row = 1.0f / float(kFlowCell * std::max(below - above, 1));
    const auto at = [=](int x, int left, int right, float per_column) {
      const float across = (row[right] - row[left]) * per_column, down = (lower[x] - upper[x]) * per_row;
      return across * across + down * down;
    };
    float* out = &slope[size_t(y) * grid.columns];
#pragma GCC ivdep
    for (int x = 1; x < last; ++x) out[x] = at(x, x - 1, x + 1, 0.5f / kFlowCell);
    for (int x : {0, last}) out[x] = at(x, std::max(x - 1, 0), std::min(x + 1, last), 1.0f / kFlowCell);
  }
  return slope;
}

// Far below the clearest ridges', since a slap may have a faint finger too, but above the grain of the paper.
float least_energy(const FlowMap& flow, const std::vector<size_t>& clearest) {
  std::vector<float> ridges{0};
  for (size_t cell : clearest) ridges.push_back(flow.energy[cell]);
  std::sort(ridges.begin(), ridges.end());
  float grain = 0, count = 1;
  for (size_t i = 0; i < flow.energy.size(); i += kGrainStride)
    if (flow.energy[i] < kSureEnergy) grain += flow.energy[i], ++count;
  const float above_grain = std::clamp(kOverGrain * grain / count, kFaintEnergy, kSureEnergy);
  return std::clamp(kFaintShare * ridges[ridges.size() / 3], kLeastEnergy, above_grain);
}

// A large hole of clean paper stays, since it may be the gap between two fingers.
void fill_holes(const FlowMap& flow, const std::vector<uint8_t>& textured, Bytes& ridged) {
  Bytes rest(ridged.size());
  std::transform(ridged.data, ridged.data + ridged.count(), rest.data, std::logical_not());
  const float ink = mean_level(flow, ridged).level;
  const auto is_at_edge = [&](const Run& run) {
    return run.y == 0 || run.left == 0 || run.y == rest.height - 1 || run.right == rest.width;
  };
  for (const Shape& hole : shapes(rest, Touching::sides)) {
    if (hole.area > kLargestHole || std::any_of(hole.runs.begin(), hole.runs.end(), is_at_edge)) continue;
    if (hole.area < kSpeck || mean_over(hole, flow.level, flow.grid) < ink || mean_over(hole, textured, flow.grid) > kTexturedHole)
      for (const Run& run : hole.runs) std::fill(ridged.row(run.y) + run.left, ridged.row(run.y) + run.right, 1);
  }
}

}  // namespace

FlowMap::FlowMap(const Region& gray)
    : grid{(gray.pixels.height + kFlowCell - 1) / kFlowCell, (gray.pixels.width + kFlowCell - 1) / kFlowCell},
      place{{}, gray.corner, gray.step * kFlowCell}, level(grid.size()), energy(grid.size()), coherence(grid.size()) {
  dispatch([&] {
    constexpr float kPixels = kFlowCell * kFlowCell, kScale = 1 / (kPixels * kSobelGain * kSobelGain);
    const Bytes& pixels = gray.pixels;
    const size_t size = grid.size();
    const auto moments = block_moments<kFlowCell>(pixels.data, pixels.height, pixels.width, pixels.stride, grid);
    const int32_t *xx = &moments[kXX * size], *yy = &moments[kYY * size], *xy = &moments[kXY * size];
    for (size_t i = 0; i < size; ++i) level[i] = float(moments[kLevel * size + i]) / kPixels;
    const std::vector<float> slope = slope_energy(level, grid);
    std::vector<float> stretch(size), shear(size);
#pragma GCC ivdep
    for (size_t i = 0; i < size; ++i) {
      const float whole = kScale * float(xx[i] + yy[i]);
      energy[i] = std::max(whole - slope[i], 0.0f);
      // Every cell counts alike, so that a stroke of a pen does not outweigh the ridges around it.
      const float weight = kScale * energy[i] / (9 * (whole + kNoiseEnergy) * (whole + 1e-3f));
      stretch[i] = weight * float(xx[i] - yy[i]), shear[i] = weight * 2 * float(xy[i]);
    }
    cosine = neighbourhood_sums<1>(stretch.data(), grid), sine = neighbourhood_sums<1>(shear.data(), grid);
#pragma GCC ivdep
    for (size_t i = 0; i < size; ++i) coherence[i] = std::sqrt(cosine[i] * cosine[i] + sine[i] * sine[i]);
  });
}

Clearest clearest_cells(const FlowMap& flow) {
  std::vector<float> clarity(flow.grid.size());
  dispatch([&] {
    constexpr float kShare = 1.0f / 49;
#pragma GCC ivdep
    for (size_t i = 0; i < clarity.size(); ++i) clarity[i] = kShare * (flow.energy[i] > kLeastEnergy ? flow.coherence[i] : kBlankClarity);
    clarity = neighbourhood_sums<3>(clarity.data(), flow.grid);
  });
  const float most = *std::max_element(clarity.begin(), clarity.end()), least = std::max(kNearlyClearest * most, kLeastClarity);
  std::vector<size_t> clear;
  for (size_t i = 0; i < clarity.size(); ++i)
    if (clarity[i] >= least) clear.push_back(i);
  if (clear.size() > kCellsOfAHand) {  // a page's text is nearly as clear as its print, and there is more of it
    std::nth_element(clear.begin(), clear.begin() + kCellsOfATip, clear.end(),
                     [&](size_t a, size_t b) { return std::pair(clarity[a], a) > std::pair(clarity[b], b); });
    clear.resize(kCellsOfATip);
    std::sort(clear.begin(), clear.end());
  }
  std::vector<size_t> spread(std::min<size_t>(clear.size(), kMostPatches));
  for (size_t i = 0; i < spread.size(); ++i) spread[i] = clear[(2 * i + 1) * clear.size() / (2 * spread.size())];
  return {spread, most};
}

Bytes ridged_cells(const FlowMap& flow, const std::vector<size_t>& clearest) {
  const float least = least_energy(flow, clearest);
  const size_t size = flow.grid.size();
  std::vector<uint8_t> textured(size);
  Bytes ridged({flow.grid.rows, flow.grid.columns});
  dispatch([&, size, is_textured = textured.data(), energy = flow.energy.data(), is_ridged = ridged.data] {
    const auto coherence = neighbourhood_sums<1>(flow.coherence.data(), flow.grid);
    std::vector<int32_t> votes(size);
#pragma GCC ivdep
    for (size_t i = 0; i < size; ++i) {
      is_textured[i] = energy[i] > least;
      votes[i] = (energy[i] > least) & (coherence[i] > 9 * kLeastCoherence);
    }
    votes = neighbourhood_sums<1>(votes.data(), flow.grid);
    std::transform(votes.begin(), votes.end(), is_ridged, [](int32_t count) { return count > 4; });
  });
  fill_holes(flow, textured, ridged);
  return ridged;
}

bool is_inverted(const FlowMap& flow, const Bytes& ridged) {
  const Bytes body = opened(ridged, 2);
  Bytes around = dilated(body, kSurround);
  std::transform(around.data, around.data + around.count(), body.data, around.data, std::minus<uint8_t>());
  const MeanLevel inside = mean_level(flow, body), outside = mean_level(flow, around);
  return outside.count > kLeastSurround * float(inside.count) && outside.level < std::min(inside.level / 2, kBlack);
}

}  // namespace edgefq
