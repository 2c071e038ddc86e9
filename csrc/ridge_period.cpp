// The spectra of up to sixteen patches at once, one in each lane of a vector.
#include <algorithm>
#include <cmath>
#include <memory>

#include "dispatch.h"
#include "kernels.h"

namespace edgefq {
namespace {

constexpr int kSide = kPatchSide, kHalf = kSide / 2;
constexpr int kReach = 28;                // cycles per patch: finer periods are not searched
constexpr float kFinestPeriod = 2.4f;
constexpr float kLeastProminence = 3.6f;  // a peak's power over its ring's mean; noise reaches about 3
constexpr int kRows = kReach + 1, kColumns = 2 * kReach;  // from -1 cycles down, and -kReach across
constexpr int kRings = 40;

using Lanes = float __attribute__((vector_size(4 * kMostPatches), aligned(4 * kMostPatches)));

struct Complex {
  Lanes real, imaginary;
};

// The first row mirrors the third, and the second mirrors itself. Counted in full, they would
// raise the ring's mean under upright ridges alone.
constexpr float ring_share(int row) { return row < 2 ? 0.5f * float(row) : 1; }

struct Tables {
  float window[kSide], cosine[kHalf], sine[kHalf], cycles[kRows][kColumns];
  uint8_t reversed[kSide], ring[kRows][kColumns];
  float ring_sizes[kRings] = {};

  Tables() {
    const double turn = 2 * std::acos(-1.0) / kSide;
    for (int i = 0; i < kSide; ++i) {
      window[i] = float(0.5 - 0.5 * std::cos(turn * i));
      if (i < kHalf) cosine[i] = float(std::cos(turn * i)), sine[i] = float(-std::sin(turn * i));
      reversed[i] = uint8_t(i ? reversed[i / 2] / 2 | (i % 2) * kHalf : 0);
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
  Complex across[kReach + 1][kSide];  // each row's transform, by frequency
  Lanes power[kRows][kColumns];
};

// Takes its input in bit-reversed order.
void fourier(const Tables& tables, Complex* values) {
  for (int span = 1; span < kSide; span *= 2)
    for (int k = 0; k < span; ++k) {
      const float c = tables.cosine[k * (kHalf / span)], s = tables.sine[k * (kHalf / span)];
      for (int i = k; i < kSide; i += 2 * span) {
        Complex &a = values[i], &b = values[i + span];
        const Lanes real = b.real * c - b.imaginary * s, imaginary = b.real * s + b.imaginary * c;
        b.real = a.real - real, b.imaginary = a.imaginary - imaginary;
        a.real += real, a.imaginary += imaginary;
      }
    }
}

void spectra(const Tables& tables, const uint8_t* const* patches, size_t stride, Workspace& work) {
  Lanes mean;  // taken off, or brightness would drown coarse ridges
  for (int lane = 0; lane < kMostPatches; ++lane) {
    int32_t sum = 0;
    for (int y = 0; y < kSide; ++y)
      for (int x = 0; x < kSide; ++x) sum += patches[lane][y * stride + x];
    mean[lane] = float(sum) / (kSide * kSide);
  }
  // Two real rows go through each transform, as its real and imaginary parts.
  for (int y = 0; y < kSide; y += 2) {
    uint8_t levels[2][kSide][kMostPatches];
    for (int part = 0; part < 2; ++part)
      for (int x = 0; x < kSide; ++x)
        for (int lane = 0; lane < kMostPatches; ++lane)
          levels[part][x][lane] = patches[lane][(y + part) * stride + x];
    Complex row[kSide];
    for (int x = 0; x < kSide; ++x) {
      Complex& to = row[tables.reversed[x]];
      for (int lane = 0; lane < kMostPatches; ++lane)
        to.real[lane] = levels[0][x][lane], to.imaginary[lane] = levels[1][x][lane];
      to.real = (to.real - mean) * (0.5f * tables.window[x] * tables.window[y]);
      to.imaginary = (to.imaginary - mean) * (0.5f * tables.window[x] * tables.window[y + 1]);
    }
    fourier(tables, row);
    for (int k = 0; k <= kReach; ++k) {
      const Complex &a = row[k], &b = row[-k & (kSide - 1)];
      work.across[k][tables.reversed[y]] = {a.real + b.real, a.imaginary - b.imaginary};
      work.across[k][tables.reversed[y + 1]] = {a.imaginary + b.imaginary, b.real - a.real};
    }
  }
  for (auto& column : work.across) fourier(tables, column);
  for (int row = 0; row < kRows; ++row)
    for (int column = 0; column < kColumns; ++column) {
      const int sign = column < kReach ? -1 : 1;  // a real image's spectrum is symmetric
      const Complex& z = work.across[sign * (column - kReach)][sign * (row - 1) & (kSide - 1)];
      work.power[row][column] = z.real * z.real + z.imaginary * z.imaginary;
    }
}

void find_peaks(const Tables& tables, const Workspace& work, float low, float high, int count,
                float* periods) {
  Lanes rings[kRings] = {}, strongest = {}, place = {};
  for (int row = 0; row < kRows; ++row)
    for (int column = 0; column < kColumns; ++column)
      rings[tables.ring[row][column]] += work.power[row][column] * ring_share(row);

  // A straight edge is strongest at the lowest frequency searched, so that one is a decoy.
  const float fewest = kSide / high, most = kSide / std::max(low, kFinestPeriod);
  for (int row = 1; row < kRows - 1; ++row)
    for (int column = 1; column < kColumns - 1; ++column) {
      const float cycles = tables.cycles[row][column];
      if (!(fewest - 1 <= cycles && cycles <= most)) continue;
      // Pooling gathers a peak that curved ridges have spread. Weighting by frequency offsets shading.
      Lanes pooled = {};
      for (int i = 0; i < 9; ++i) pooled += work.power[row - 1 + i / 3][column - 1 + i % 3];
      pooled *= cycles;
      for (int lane = 0; lane < kMostPatches; ++lane) {
        place[lane] = pooled[lane] > strongest[lane] ? float(row * kColumns + column) : place[lane];
        strongest[lane] = std::max<float>(strongest[lane], pooled[lane]);
      }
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
  dispatch([&] {
    spectra(tables, patches, stride, work);
    find_peaks(tables, work, low, high, count, periods);
  });
}

}  // namespace edgefq
