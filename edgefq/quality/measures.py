"""Plain measurements of light, focus and framing."""

import numpy as np

from .. import _kernels
from ..fingers.crop import Crop
from ..images.frame import Frame
from ..results import Measures


def measure(frame: Frame, crop: Crop) -> Measures:
    if crop.tip:
        width, values = (
            crop.tip.width,
            _kernels.measure_tip(frame, crop.tip, crop.planes, crop.mask),
        )
    else:
        width, values = (
            float(np.ptp(crop.polygon[:, 0])),
            _kernels.measure_print(crop.gray, crop.mask),
        )
    return Measures(width, crop.ridge_period, *values)
