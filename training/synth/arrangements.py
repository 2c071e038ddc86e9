"""Grey prints at 500 dpi, laid out as they arrive: in a slap, on a form, at another resolution."""

import string
from collections.abc import Sequence

import cv2
import numpy as np

_PLATEN = (1500, 1800)
_DROPS = (70, -50, 0, 210)  # pixels by which a right hand's index to little fingers lie lower
_RIDGE_PERIOD = 9.5
_MARGIN = 300


def at_dpi(gray: np.ndarray, dpi: float) -> np.ndarray:
    method = cv2.INTER_AREA if dpi < 500 else cv2.INTER_LANCZOS4
    return cv2.resize(gray, None, None, dpi / 500, dpi / 500, method)


def as_jpeg(pixels: np.ndarray, quality: int = 60) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def between_bars(gray: np.ndarray) -> np.ndarray:
    """A video frame of a white slide that shows the print."""
    slide = np.pad(gray, 90, constant_values=255)
    return np.pad(slide, [(0, 0), (slide.shape[0] // 2,) * 2])


def pad_of(gray: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """The oval that a flat finger leaves within a print's outline, on white."""
    left, top, width, height = cv2.boundingRect(np.float32(outline).clip(0))
    part = gray[top : top + height, left : left + width]
    trim = max(round(0.04 * width), round(width - 0.8 * height) // 2)
    part = part[:, trim : part.shape[1] - trim]
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in part.shape), indexing="ij")
    inside = abs(x) ** 3 + abs(y) ** 3 < 1
    whitened = part * (255 / np.percentile(part[inside], 97))
    return np.where(inside, whitened, 255).clip(0, 255).astype(np.uint8)


def slap(
    pads: Sequence[np.ndarray],
    gap: float = 30,
    degrees: float = 0,
    left_hand: bool = False,
    joints: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Up to four pads, from left to right and turned anticlockwise, and the centre of each."""
    platen = np.full(_PLATEN, 255, np.uint8)
    widths = np.array([pad.shape[1] + gap for pad in pads])
    drops = _DROPS[: len(pads)][:: -1 if left_hand else 1]
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    places = np.c_[widths.cumsum() - (widths + widths.sum()) / 2, np.subtract(drops, 130)]
    centres = places @ turn.T + np.divide(_PLATEN[::-1], 2)
    for pad, centre in zip(pads, centres, strict=True):
        finger = np.vstack([pad, _lower_joint(pad)]) if joints else pad
        motion = np.c_[turn, centre - turn @ np.divide(pad.shape[::-1], 2)]
        platen = np.minimum(platen, cv2.warpAffine(finger, motion, _PLATEN[::-1], borderValue=255))
    return platen, centres


def _lower_joint(pad: np.ndarray) -> np.ndarray:
    y, x = np.meshgrid(np.arange(330), np.linspace(-1, 1, pad.shape[1]), indexing="ij")
    ridges = np.sin(2 * np.pi * (y + 25 * x + 6 * np.sin(3 * x + y / 50)) / _RIDGE_PERIOD)
    inside = (x / 0.8) ** 4 + ((y - 185) / 145) ** 4 < 1
    return np.where(inside, 255 - pad[pad < 255].std() * (1.4 + 1.4 * ridges), 255).astype(np.uint8)


def on_form(
    gray: np.ndarray, rng: np.random.Generator, shape: tuple[int, int] = (5500, 4250)
) -> tuple[np.ndarray, np.ndarray]:
    """A page of text, with the print in a ruled box over a signature, and the print's centre."""
    page = np.full(shape, 255, np.uint8)
    letters = list(string.ascii_lowercase + " " * 6)
    for y in range(200, shape[0] - 150, 110):
        line = "".join(rng.choice(letters, shape[1] // 36))
        cv2.putText(page, line, (150, y), cv2.FONT_HERSHEY_COMPLEX, 1.6, 30, 3, cv2.LINE_AA)
    top, left = rng.integers(_MARGIN, np.subtract(shape, gray.shape) - _MARGIN)
    bottom, right = top + gray.shape[0], left + gray.shape[1]
    page[top - 120 : bottom + 240, left - 120 : right + 120] = 255
    page[top:bottom, left:right] = gray
    cv2.rectangle(page, (left - 25, top - 25), (right + 25, bottom + 25), 30, 5)
    time = np.linspace(0, 1, 400)
    loops = [left + time * gray.shape[1] + 30 * np.cos(50 * time), bottom + 80 * np.sin(43 * time)]
    cv2.polylines(page, [np.add(np.transpose(loops), (0, 90)).astype(np.int32)], False, 60, 4)
    return page, np.array([left + right, top + bottom]) / 2


def inked(gray: np.ndarray, ink: Sequence[int], paper: Sequence[int]) -> np.ndarray:
    """In colour, with the channels in the order given."""
    return np.linspace(ink, paper, 256).astype(np.uint8)[gray]
