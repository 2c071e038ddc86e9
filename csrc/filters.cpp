#include "filters.h"

#include "dispatch.h"

namespace edgefq {
namespace {

int mirrored(int index, int count) { return std::clamp(count - 1 - std::abs(count - 1 - std::abs(index)), 0, count - 1); }

}  // namespace

Region reduced(Region gray, double coarsest_step) {
  while (can_halve(gray, coarsest_step)) {
    const Bytes& whole = gray.pixels;
    Bytes half({whole.height / 2, whole.width / 2});
    dispatch([&] {
      for (int y = 0; y < half.height; ++y) halve_rows(whole.row(2 * y), whole.row(2 * y + 1), half.width, half.row(y));
    });
    gray = {half, gray.corner, 2 * gray.step};
  }
  return gray;
}

Region enlarged(const Region& gray) {
  // Doubles the rows and transposes, so that a second round does the same for the columns.
  const auto stretched = [](const Bytes& from) {
    Bytes to({from.width, 2 * from.height});
    for (int y = 0; y < to.width; ++y) {
      const int way = y % 2 ? 1 : -1;
      const auto row = [&](int offset) { return from.row(std::clamp(y / 2 + way * offset, 0, from.height - 1)); };
      const uint8_t *behind = row(-1), *nearest = row(0), *next = row(1), *beyond = row(2);
      for (int x = 0; x < from.width; ++x)
        to.row(x)[y] = uint8_t(std::clamp((225 * nearest[x] + 67 * next[x] - 27 * behind[x] - 9 * beyond[x] + 128) / 256, 0, 255));
    }
    return to;
  };
  return {stretched(stretched(gray.pixels)), gray.corner, gray.step / 2};
}

Bytes blurred(const Bytes& gray, double sigma) {
  const double falloff = std::exp(-0.5 / (sigma * sigma)), outer = std::pow(falloff, 4);
  const double unit = 256 / (1 + 2 * falloff + 2 * outer);
  const uint16_t far = uint16_t(std::lround(unit * outer)), near = uint16_t(std::lround(unit * falloff));
  const uint16_t own = 256 - 2 * near - 2 * far;
  // The second pass keeps the upper half of each product, so that it too stays within 16 bits.
  const uint16_t far_share = far << 8, near_share = near << 8, own_share = uint16_t(std::min(own << 8, 65535));
  const auto share = [](uint16_t value, uint16_t weight) { return uint16_t(uint32_t(value) * weight >> 16); };

  const int height = gray.height, width = gray.width;
  Bytes result(gray.size());
  std::vector<uint16_t> padded(width + 4);
  uint16_t* line = padded.data() + 2;
  dispatch([&] {
    for (int y = 0; y < height; ++y) {
      const auto row = [&](int offset) { return gray.row(mirrored(y + offset, height)); };
      const uint8_t *a = row(-2), *b = row(-1), *c = row(0), *d = row(1), *e = row(2);
      for_each_x(width, [=](ptrdiff_t x) { line[x] = uint16_t(far * (a[x] + e[x]) + near * (b[x] + d[x]) + own * c[x]); });
      for (int x : {-2, -1, width, width + 1}) line[x] = line[mirrored(x, width)];
      for_each_x(width, [=, out = result.row(y)](ptrdiff_t x) {
        const uint16_t sum = share(line[x - 2], far_share) + share(line[x + 2], far_share) + share(line[x], own_share) +
                             share(line[x - 1], near_share) + share(line[x + 1], near_share) + 130;
        out[x] = uint8_t(sum >> 8);
      });
    }
  });
  return result;
}

}  // namespace edgefq
