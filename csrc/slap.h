// Which lobes of a slap or a page are fingertips, and which way they point. Lengths are in ridge periods.
#pragma once

#include "lobes.h"

namespace edgefq {

constexpr Point kUpright{0, -1};

// The way that the fingers point: up, unless their shapes and ridges say otherwise.
Point heading(const std::vector<Lobe>& lobes);

// From left to right, without lower joints and scraps.
std::vector<Lobe> fingertips(std::vector<Lobe> lobes, Point up);

}  // namespace edgefq
