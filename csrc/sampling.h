// Bilinear sampling. A region's edges repeat where a sample lies past them.
#pragma once

#include "image.h"

namespace edgefq {

// A pixel of up to four channels in each word, the first channel in its lowest byte.
using Words = Image<uint32_t>;

inline int32_t channel(uint32_t word, int index) { return int32_t(word >> 8 * index & 255); }

// Of a region with one channel.
Bytes view(const Region& gray, const Pose& pose);
Image<float> view(const RegionOf<float>& values, const Pose& pose);

Words view_words(const Region& region, const Pose& pose);

// One row, with the pixel at each of the frame's points.
Words words_at(const Region& region, const Points& points);

// Sixteen samples a pixel: averaging a whole frame would take longer than a network does.
Words resized_words(const Bytes& image, Size size);

}  // namespace edgefq
