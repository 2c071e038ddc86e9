// The small picture in which the finder looks for fingers.
#pragma once

#include "frame.h"

namespace edgefq {

// A portrait frame is transposed, to fill more of the thumbnail.
inline bool is_transposed(Size frame) { return frame.height > frame.width; }

// Turns between the thumbnail's axes and the frame's, either way.
inline Point turned(Point point, Size frame) { return is_transposed(frame) ? Point{point.y, point.x} : point; }

// RGB, and a fourth channel that is 255 where there is picture. `scale` is its pixels per frame pixel.
Bytes thumbnail(const Frame& frame, double scale, Size shape);

}  // namespace edgefq
