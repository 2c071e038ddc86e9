"""Which frames are so surely contact prints that the finder is not asked."""

import cv2
import numpy as np
import pytest

from edgefq.fingers.prints import PrintView
from edgefq.images import read_frame


def is_plain(gray):
    return PrintView(read_frame(np.ascontiguousarray(gray)), None).is_plain()


def test_a_smudged_print_is_plain_only_in_a_frame_of_a_sensors_size(contact):
    smudged = cv2.normalize(contact, None, 0, 210, cv2.NORM_MINMAX)
    smudged[-50:] = 70
    assert is_plain(contact) and is_plain(smudged)
    assert not is_plain(np.tile(smudged, (1, 2)))


def test_so_is_a_faint_one_with_no_shading(samples):
    middle = cv2.imread(str(samples / "print_2.png"), cv2.IMREAD_GRAYSCALE)[70:-70, 40:-40]
    faint = cv2.normalize(middle, None, 130, 205, cv2.NORM_MINMAX)
    assert is_plain(faint) and not is_plain(np.tile(faint, (2, 3)))


@pytest.mark.parametrize("zoom", [0.3, 0.45, 0.6])
def test_a_small_grey_photo_never_is(photo, zoom):
    gray = cv2.cvtColor(photo[300:860, 420:1260], cv2.COLOR_RGB2GRAY)
    small = cv2.resize(gray, None, None, zoom, zoom, cv2.INTER_AREA)
    assert not is_plain(small) and not is_plain(cv2.normalize(small, None, 0, 255, cv2.NORM_MINMAX))
