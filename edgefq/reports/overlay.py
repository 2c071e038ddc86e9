"""A picture of an assessment: each tip's outline, quality map and score on the image."""

import cv2
import numpy as np

from ..images.frame import Frame
from ..results import Assessment, Finger
from ..runtime.contract import CROP_SHAPE

_LONGEST_SIDE = 1280
_GOOD, _POOR = (60, 200, 90), (235, 70, 60)
_MAP_OPACITY = 0.35
_KEY_GROUND = 150
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_overlay(frame: Frame, result: Assessment, caption: str | None = None) -> np.ndarray:
    """RGB. The map runs from red, unclear, through yellow to green."""
    scale = min(_LONGEST_SIDE / max(frame.size), 1)
    size = max(round(frame.size[0] * scale), 1), max(round(frame.size[1] * scale), 1)
    canvas = frame.rgb_resized(size, cv2.INTER_AREA)
    text_size = max(size) / 1100
    for finger in result.fingers:
        _tint(canvas, finger, finger.crop_to_image * scale)
    for finger in result.fingers:
        colour = _GOOD if finger.acceptable else _POOR
        outline = np.rint(finger.polygon * scale).astype(np.int32)
        cv2.polylines(canvas, [outline], True, colour, max(round(3 * text_size), 1), cv2.LINE_AA)
        _label(
            canvas, str(finger.score), outline[outline[:, 1].argmax()].tolist(), text_size, colour
        )
    verdict = caption or ("Acceptable" if result.acceptable else result.feedback[0].text)
    _label(canvas, verdict, [0, size[1]], 0.8 * text_size, _GOOD if result.acceptable else _POOR)
    return canvas


def draw_map(finger: Finger) -> np.ndarray:
    """RGB: the finger's crop, and the same again under its quality map."""
    plain = cv2.cvtColor(finger.crop, cv2.COLOR_GRAY2RGB)
    _tint(tinted := plain.copy(), finger, np.eye(2, 3))
    return np.hstack([plain, tinted])


def map_key() -> list[tuple[int, ...]]:
    """The map's colours over a grey finger, from unclear to clear."""
    colours = _MAP_OPACITY * _heat(np.array([0, 0.5, 1])) + (1 - _MAP_OPACITY) * _KEY_GROUND
    return [tuple(colour) for colour in colours.astype(int).tolist()]


def _heat(quality: np.ndarray) -> np.ndarray:
    return 255 * np.stack([2 - 2 * quality, 2 * quality, np.zeros_like(quality)], -1).clip(0, 1)


def _tint(canvas: np.ndarray, finger: Finger, crop_to_canvas: np.ndarray) -> None:
    quality = cv2.resize(finger.quality_map, CROP_SHAPE[::-1])
    heat = np.dstack([_heat(quality), 255 * finger.mask]).astype(np.uint8)
    placed = cv2.warpAffine(heat, crop_to_canvas, canvas.shape[1::-1])
    blended = cv2.addWeighted(canvas, 1 - _MAP_OPACITY, placed[..., :3], _MAP_OPACITY, 0)
    np.copyto(canvas, blended, where=placed[..., 3:] > 127)


def _label(
    canvas: np.ndarray, text: str, corner: list[int], size: float, colour: tuple[int, int, int]
) -> None:
    thickness, pad = max(round(2 * size), 1), round(8 * size)
    (width, height), _ = cv2.getTextSize(text, _FONT, size, thickness)
    x = max(min(corner[0], canvas.shape[1] - width - 2 * pad), 0)
    y = max(min(corner[1], canvas.shape[0] - height - 2 * pad), 0)
    cv2.rectangle(canvas, (x, y), (x + width + 2 * pad, y + height + 2 * pad), colour, cv2.FILLED)
    cv2.putText(
        canvas, text, (x + pad, y + height + pad), _FONT, size, (0, 0, 0), thickness, cv2.LINE_AA
    )
