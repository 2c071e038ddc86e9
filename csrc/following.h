// Follows fingertips from one frame of a video to a later one, without the finder.
#pragma once

#include "tips.h"

namespace edgefq {

// The tips that were found in one thumbnail, moved to where a later one shows them. There are none
// unless the two differ by no more than noise and a slight shift.
std::vector<Tip> follow_tips(const std::vector<Tip>& tips, const Bytes& before, const Bytes& now, Size frame, double scale);

}  // namespace edgefq
