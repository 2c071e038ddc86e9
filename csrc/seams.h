// Each finger has one arch of ridges, which tells where its outline misleads. Lengths are in ridge periods.
#pragma once

#include "lobes.h"

namespace edgefq {

// The fingers that are pressed together in a lobe, pointing about `up`: the lobe itself, unless its ridges arch twice.
std::vector<Lobe> parted_at_seams(Lobe lobe, Point up);

// Whether the ridges rise over one lobe and fall over the next, as on either side of a scar.
bool share_an_arch(const Lobe& left, const Lobe& right, Point up);

}  // namespace edgefq
