"""A record's images, laid out on one white sheet."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .arrays import MAX_PIXELS, check_size
from .frame import Frame, Panel
from .record_image import RecordImage

_ROW_WIDTH = 8200  # pixels; ten rolled prints at 500 ppi
_MOST_SPARE = 4  # times the images' own limit, which uneven rows may leave white


def sheet_of(images: Sequence[RecordImage], most_pixels: int = MAX_PIXELS) -> Frame:
    """In rows from the top left, in the record's order."""
    panels, left, top, width, height = [], 0, 0, 0, 0
    for image in images:
        rows, columns = image.pixels.shape
        if left and left + columns > _ROW_WIDTH:
            left, top = 0, height
        panels.append(Panel(image, left, top))
        left += columns
        width, height = max(width, left), max(height, top + rows)
    check_size(width, height, min(_MOST_SPARE * most_pixels, MAX_PIXELS))
    if len(images) == 1:
        return replace(Frame.of(np.ascontiguousarray(images[0].pixels)), panels=tuple(panels))
    sheet = np.full((height, width), 255, np.uint8)
    for image, left, top in panels:
        rows, columns = image.pixels.shape
        sheet[top : top + rows, left : left + columns] = image.pixels
    return replace(Frame.of(sheet), panels=tuple(panels))
