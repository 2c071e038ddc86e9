// The spectra of up to sixteen patches at once, one in each lane of a vector.
#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "dispatch.h"
#include "kernels.h"
#include "loops.h"

namespace edgefq {
namespace {

constexpr int kSide = kPatchSide;
constexpr int kReach = 28;                // cycles per patch: finer periods are not searched
constexpr float kFinestPeriod = 2.4f;
constexpr float kLeastProminence = 3.6f;  // a peak's power over its ring's mean; noise reaches about 3
constexpr int kRows = kReach + 1, kColumns = 2 * kReach;  // from -1 cycles down, and -kReach across
constexpr int kRings = 40;

constexpr int kRadix = 8;  // a transform is two rounds of smaller ones, each of which fits in registers

struct alignas(4 * kMostPatches) Lanes {
  float values[kMostPatches];

  float& operator[](ptrdiff_t lane) { return values[lane]; }
  float operator[](ptrdiff_t lane) const { return values[lane]; }
};

template <class Work>
void for_each_lane(const Work work) {
  for_each_x<kMostPatches>(kMostPatches, work);
}

struct Complex {
  float real, imaginary;
};

inline Complex operator+(Complex a, Complex b) { return {a.real + b.real, a.imaginary + b.imaginary}; }
inline Complex operator-(Complex a, Complex b) { return {a.real - b.real, a.imaginary - b.imaginary}; }
inline Complex operator*(Complex a, Complex b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}
inline Complex quarter_turned(Complex a) { return {a.imaginary, -a.real}; }

struct ComplexLanes {
  Lanes real, imaginary;

  Complex get(ptrdiff_t lane) const { return {real[lane], imaginary[lane]}; }
  void set(ptrdiff_t lane, Complex value) { real[lane] = value.real, imaginary[lane] = value.imaginary; }
};

// The first row mirrors the third, and the second mirrors itself. Counted in full, they would
// raise the ring's mean under upright ridges alone.
constexpr float ring_share(int row) { return row < 2 ? 0.5f * float(row) : 1; }

struct Tables {
  float window[kSide], cycles[kRows][kColumns];
  Complex turns[kSide];
  uint8_t ring[kRows][kColumns];
  float ring_sizes[kRings] = {};

  Tables() {
    const double turn = 2 * std::acos(-1.0) / kSide;
    for (int i = 0; i < kSide; ++i) {
      window[i] = float(0.5 - 0.5 * std::cos(turn * i));
      turns[i] = {float(std::cos(turn * i)), float(-std::sin(turn * i))};
    }
    for (int row = 0; row < kRows; ++row)
      for (int column = 0; column < kColumns; ++column) {
        cycles[row][column] = std::hypot(float(row - 1), float(column - kReach));
        ring[row][column] = uint8_t(std::lround(cycles[row][column]));
        ring_sizes[ring[row][column]] += ring_share(row);
      }
  }
};

struct Workspace {
  ComplexLanes across[kReach + 1][kSide + 1];  // each row's transform, by frequency; padded against cache conflicts
  Lanes power[kRows][kColumns];
};

// `input(i)` gives each value, and `output(k, value)` takes each of the transform's.
template <class Input, class Output>
void small_fourier(const Input& input, const Output& output) {
  constexpr float kRoot = 0.70710678f;
  const auto four = [&](int first, int which) {
    const Complex a = input(first), b = input(first + 2), c = input(first + 4), d = input(first + 6);
    const Complex base = which % 2 ? a - c : a + c, turned = which % 2 ? quarter_turned(b - d) : b + d;
    return which < 2 ? base + turned : base - turned;
  };
  const Complex even[] = {four(0, 0), four(0, 1), four(0, 2), four(0, 3)};
  const Complex odd[] = {four(1, 0), four(1, 1) * Complex{kRoot, -kRoot}, quarter_turned(four(1, 2)), four(1, 3) * Complex{-kRoot, -kRoot}};
#pragma GCC unroll 4
  for (int k = 0; k < 4; ++k) output(k, even[k] + odd[k]), output(k + 4, even[k] - odd[k]);
}

// `input(j, i, lane)` gives the value at j + kRadix * i.
template <class Input>
void fourier(const Tables& tables, const Input& input, ComplexLanes* spectrum) {
  ComplexLanes halfway[kSide];
  for (int j = 0; j < kRadix; ++j)
    for_each_lane([&](ptrdiff_t lane) {
      small_fourier([&](int i) { return input(j, i, lane); },
                    [&](int k, Complex value) { halfway[kRadix * k + j].set(lane, value * tables.turns[j * k]); });
    });
  for (int j = 0; j < kRadix; ++j)
    for_each_lane([&](ptrdiff_t lane) {
      small_fourier([&](int i) { return halfway[kRadix * j + i].get(lane); },
                    [&](int k, Complex value) { spectrum[kRadix * k + j].set(lane, value); });
    });
}

// Two real rows go through each transform, as its real and imaginary parts.
void transform_rows(const Tables& tables, const uint8_t* const* patches, size_t stride, int reach, Workspace& work) {
  Lanes mean;  // taken off, or brightness would drown coarse ridges
  for (int lane = 0; lane < kMostPatches; ++lane) {
    uint16_t columns[kSide] = {};
    for (int y = 0; y < kSide; ++y) for_each_x(kSide, [&, row = patches[lane] + y * stride](ptrdiff_t x) { columns[x] += row[x]; });
    mean[lane] = float(std::accumulate(columns, columns + kSide, 0)) / (kSide * kSide);
  }
  for (int y = 0; y < kSide; y += 2) {
    alignas(Lanes) uint32_t words[2][kSide / 4][kMostPatches];  // four pixels in each
    for (int part = 0; part < 2; ++part)
      for (int lane = 0; lane < kMostPatches; ++lane) {
        const uint8_t* row = patches[lane] + (y + part) * stride;
#pragma GCC unroll 16
        for (int i = 0; i < kSide / 4; ++i) words[part][i][lane] = load<uint32_t>(row + 4 * i);
        keep_scalar();
      }
    ComplexLanes row[kSide];
    fourier(tables, [&](int j, int i, ptrdiff_t lane) {
      const auto level = [&](int part) {
        const int32_t pixel = words[part][j / 4 + 2 * i][lane] >> 8 * (j % 4) & 255;
        return (float(pixel) - mean[lane]) * tables.window[j + kRadix * i] * (0.5f * tables.window[y + part]);
      };
      return Complex{level(0), level(1)};
    }, row);
    for (int k = 0; k <= reach; ++k)
      for_each_lane([&](ptrdiff_t lane) {
        const Complex a = row[k].get(lane), b = row[-k & (kSide - 1)].get(lane);
        work.across[k][y].set(lane, {a.real + b.real, a.imaginary - b.imaginary});
        work.across[k][y + 1].set(lane, {a.imaginary + b.imaginary, b.real - a.real});
      });
  }
}

void transform_columns(const Tables& tables, int reach, Workspace& work) {
  for (int k = 0; k <= reach; ++k) {
    ComplexLanes column[kSide];
    fourier(tables, [&](int j, int i, ptrdiff_t lane) { return work.across[k][j + kRadix * i].get(lane); }, column);
    for (int sign : {-1, 1})  // a real image's spectrum is symmetric
      for (int row = 0; row <= reach && kReach + sign * k < kColumns; ++row)
        for_each_lane([&, &power = work.power[row][kReach + sign * k]](ptrdiff_t lane) {
          const Complex z = column[sign * (row - 1) & (kSide - 1)].get(lane);
          power[lane] = z.real * z.real + z.imaginary * z.imaginary;
        });
  }
}

// From `fewest` to `most` cycles per patch.
void find_peaks(const Tables& tables, const Workspace& work, int reach, float fewest, float most, int count, float* periods) {
  Lanes rings[kRings] = {}, strongest = {}, place = {};
  for (int row = 0; row <= reach; ++row)
    for (int column = kReach - reach; column < kReach + reach; ++column)
      for_each_lane([&, &ring = rings[tables.ring[row][column]], share = ring_share(row)](ptrdiff_t lane) {
        ring[lane] += work.power[row][column][lane] * share;
      });

  // A straight edge is strongest at the lowest frequency searched, so that one is a decoy.
  for (int row = 1; row < reach; ++row)
    for (int column = kReach - reach + 1; column < kReach + reach - 1; ++column) {
      const float cycles = tables.cycles[row][column];
      if (!(fewest - 1 <= cycles && cycles <= most)) continue;
      // Pooling gathers a peak that curved ridges have spread. Weighting by frequency offsets shading.
      for_each_lane([&, here = float(row * kColumns + column)](ptrdiff_t lane) {
        float pooled = 0;
#pragma GCC unroll 9
        for (int i = 0; i < 9; ++i) pooled += work.power[row - 1 + i / 3][column - 1 + i % 3][lane];
        const float best = strongest[lane], before = place[lane];
        place[lane] = pooled * cycles > best ? here : before;
        strongest[lane] = pooled * cycles > best ? pooled * cycles : best;
      });
    }

  for (int lane = 0; lane < count; ++lane) {
    const int row = int(place[lane]) / kColumns, column = int(place[lane]) % kColumns;
    periods[lane] = 0;
    if (row == 0 || tables.cycles[row][column] < fewest) continue;
    float power = 0, moment = 0;
    for (int i = 0; i < 9; ++i) {
      const int y = row - 1 + i / 3, x = column - 1 + i % 3;
      power += work.power[y][x][lane], moment += work.power[y][x][lane] * tables.cycles[y][x];
    }
    const int ring = tables.ring[row][column];
    if (power / 9 > kLeastProminence * rings[ring][lane] / tables.ring_sizes[ring] + 1)
      periods[lane] = kSide * power / moment;
  }
}

}  // namespace

void patch_periods(const uint8_t* gray, size_t stride, const int32_t* corners, int count, float low,
                   float high, float* periods) {
  static const Tables tables;
  thread_local const std::unique_ptr<Workspace> owned(new Workspace);
  Workspace& work = *owned;
  const uint8_t* patches[kMostPatches];
  for (int lane = 0; lane < kMostPatches; ++lane) {
    const int32_t* corner = corners + 2 * std::min(lane, count - 1);
    patches[lane] = gray + corner[1] * stride + corner[0];
  }
  const float fewest = kSide / high, most = kSide / std::max(kFinestPeriod, low);
  const int reach = std::min(int(most) + 3, kReach);  // a peak's neighbours and its whole ring lie within this
  dispatch([&] {
    transform_rows(tables, patches, stride, reach, work);
    transform_columns(tables, reach, work);
    find_peaks(tables, work, reach, fewest, most, count, periods);
  });
}

}  // namespace edgefq
