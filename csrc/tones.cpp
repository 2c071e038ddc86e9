#include "tones.h"

#include <array>

namespace edgefq {
namespace {

constexpr int kGrid = 16, kSamples = 7;      // windows, and pixels in one, each way
constexpr int kSensorSide = 400, kMostZoom = 3;  // a larger image's ridges may be coarser, so its windows grow
constexpr int kBlack = 40, kWhite = 215, kDarkestPaper = 100;
constexpr double kDarkened = 0.94;  // of the paper's level
constexpr double kLined = 0.6;      // a window's range, over how much darker than paper it is
constexpr int kBlankRange = 4;

struct Window {
  int low = 255, high = 0, sum = 0, extremes = 0;
};

Window window_at(const Bytes& pixels, int channel, int left, int top, int spacing) {
  Window window;
  for (int y = 0; y < kSamples; ++y)
    for (int x = 0; x < kSamples; ++x) {
      const int level = pixels.row(top + y * spacing)[(left + x * spacing) * pixels.channels + channel];
      window.low = std::min(window.low, level), window.high = std::max(window.high, level);
      window.sum += level, window.extremes += (level <= kBlack) | (level >= kWhite);
    }
  return window;
}

}  // namespace

Tones tones(const Frame& frame) {
  const Bytes& pixels = frame.plane.pixels;
  const int side = std::min(pixels.height, pixels.width);
  const int spacing = 2 * std::clamp(side / kSensorSide, 1, kMostZoom), reach = (kSamples - 1) * spacing + 1;
  if (side < reach) return {1, 0, 0};
  const int channel = pixels.channels > 2 || frame.layout == Layout::uyvy;  // green, or luma

  Window windows[kGrid][kGrid];
  std::array<bool, kGrid> is_lit_row = {}, is_lit_column = {};
  std::vector<int> highs;
  int extremes = 0;
  for (int row = 0; row < kGrid; ++row)
    for (int column = 0; column < kGrid; ++column) {
      const int left = (pixels.width - reach) * column / (kGrid - 1), top = (pixels.height - reach) * row / (kGrid - 1);
      const Window& window = windows[row][column] = window_at(pixels, channel, left, top, spacing);
      extremes += window.extremes;
      if (window.high > kBlack) is_lit_row[row] = is_lit_column[column] = true, highs.push_back(window.high);
    }
  Tones found{1, double(extremes) / (kGrid * kGrid * kSamples * kSamples), 0};
  if (highs.empty()) return found;
  const auto paper = highs.begin() + highs.size() * 3 / 4;
  std::nth_element(highs.begin(), paper, highs.end());
  if (*paper < kDarkestPaper) return found;

  int darkened = 0, smooth = 0, blank = 0;
  for (int row = 0; row < kGrid; ++row)
    for (int column = 0; column < kGrid; ++column) {
      const Window& window = windows[row][column];
      const double mean = double(window.sum) / (kSamples * kSamples);
      const bool is_bar_or_paper = !is_lit_row[row] || !is_lit_column[column] || mean >= kDarkened * *paper;
      if (is_bar_or_paper) blank += window.high - window.low <= kBlankRange;
      else ++darkened, smooth += window.high - window.low < kLined * (*paper - mean);
    }
  found.shading = double(smooth) / std::max(darkened, 1), found.blank = double(blank) / (kGrid * kGrid);
  return found;
}

Tints tints(const Frame& frame) {
  Tints found{0, 0, 0};
  if (frame.layout == Layout::gray) return found;
  const Words colours = rgba_resized(frame, {6, 6});
  const uint32_t *first = colours.data, *end = first + colours.count();
  const auto [ink, paper] = std::minmax_element(first, end, [](uint32_t a, uint32_t b) { return brightness(a) < brightness(b); });
  const auto blend = [lightest = *paper](uint32_t darkest, int light, int i) {
    const int span = std::max(brightness(lightest) - brightness(darkest), 1);
    return channel(darkest, i) + (channel(lightest, i) - channel(darkest, i)) * (light - brightness(darkest)) / span;
  };
  for (const uint32_t* colour = first; colour != end; ++colour)
    for (int i = 0; i < 3; ++i) {
      const int own = channel(*colour, i), light = brightness(*colour);
      found.from_grey = std::max(found.from_grey, std::abs(own - channel(*colour, (i + 1) % 3)));
      found.from_lightest = std::max(found.from_lightest, std::abs(own - blend(0, light, i)));
      found.from_blend = std::max(found.from_blend, std::abs(own - blend(*ink, light, i)));
    }
  return found;
}

}  // namespace edgefq
