"""Clean ridges from a photo or a contact print."""

import cv2
import numpy as np
from typing_extensions import Unpack

from .errors import ArgumentError
from .fingers.crop import Crop
from .fingers.hints import HintOptions, Hints
from .fingers.prints import PrintCrop
from .fingers.whole_view import OVERLAP, Unrolling, tiles, whole_view
from .images.region import Pose, Region, corners
from .matching.ridges import FingerSource, clearest, crops_to_draw, read_ridges, usable_ridges
from .results import Finger
from .runtime import Model, shared_runtime
from .runtime.backends import Backend, Precision
from .runtime.contract import CROP_SHAPE

_CONTRAST = 0.6
_SURENESS_REACH = 12  # pixels
_STRETCHED = (0.5, 99.5)  # the percentiles of a real photo that become black and white
_RAMPS = [np.minimum(np.arange(1, n + 1), np.arange(n, 0, -1)).clip(0, OVERLAP) for n in CROP_SHAPE]
_TILE_WEIGHTS = np.outer(*_RAMPS).astype(np.float32) ** 2


class Enhancer:
    """Threads may share one."""

    def __init__(
        self,
        model: Model = None,
        *,
        backend: Backend = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        self.runtime = shared_runtime(model, backend, precision, threads)
        self.threads = self.runtime.threads
        self.backend, self.precision, self.backend_reason = self.runtime.network("ridges").choice
        # The matching model's own id, which stays when the quality model or the finder changes.
        self.model_id = self.runtime.bundle.network("ridges").id

    def __repr__(self) -> str:
        return f"Enhancer(backend={self.backend!r}, precision={self.precision!r})"

    def enhance(self, image: FingerSource, **hints: Unpack[HintOptions]) -> np.ndarray:
        """Dark ridges on white, as uint8. Raises `NoFingerError` if there are none to enhance.

        A contact image keeps its size, with each finger in its place. A photo gives its clearest
        fingertip as a scanner would: upright, mirrored, flattened and at about 500 dpi.
        """
        return self.draw(crops_to_draw(self.runtime, image, Hints(**hints)))

    def flatten(self, image: FingerSource, **hints: Unpack[HintOptions]) -> np.ndarray:
        """The clearest finger's real grey pixels on white, at about 500 dpi.

        A photo's lie where `enhance` draws its ridges, with their contrast stretched.
        """
        if isinstance(image, Finger):
            crop = image.source
        else:
            crop = clearest(usable_ridges(self.runtime, image, Hints(**hints))).crop
        if not isinstance(crop, PrintCrop):
            return _flattened_photo(crop)
        if not crop.scan:
            raise ArgumentError("a gallery's crop is not enough to flatten: pass the image")
        return crop.scan.cut_out(crop)

    def draw(self, crops: list[Crop]) -> np.ndarray:
        """The second half of `enhance`; not for users."""
        if isinstance(first := crops[0], PrintCrop):
            paper = np.full(first.frame_size[::-1], 255, np.uint8)
            for crop in crops:
                self._draw_in_place(crop, paper)
            return paper
        unrolling = Unrolling.of(first)
        relief, reliability = self._whole_finger(first, unrolling.view)
        # A photo's guessed ridges would give a matcher as many false minutiae as true ones.
        sureness = np.sqrt(cv2.GaussianBlur(relief * relief, (0, 0), _SURENESS_REACH))
        strength = _ramp(reliability, self._fade("photo"), lenient=True) * _ramp(
            sureness, self._fade("amplitude"), lenient=True
        )
        places = unrolling.places()
        return cv2.remap(_inked(relief, strength), *places, cv2.INTER_CUBIC, borderValue=255)

    def _fade(self, kind: str) -> tuple[float, float]:
        """The reliability or amplitude at which ridges vanish, and where they are full strength."""
        level = self.runtime.bundle.threshold
        return level("ridges", f"{kind}_fade_from"), level("ridges", f"{kind}_fade_to")

    def _draw_in_place(self, crop: Crop, paper: np.ndarray) -> None:
        pose = whole_view(crop)
        relief, reliability = self._whole_finger(crop, pose)
        inked = _inked(relief, _ramp(reliability, self._fade("print")))
        place = Region(paper).around(pose.to_frame(corners(*pose.shape[::-1])), 2 * pose.step)
        matrix, size = pose.matrix(), place.pixels.shape[::-1]
        matrix[:, 2] -= place.corner
        drawn = cv2.warpAffine(inked, matrix, size, None, cv2.INTER_CUBIC, borderValue=255)
        np.minimum(place.pixels, drawn, out=place.pixels)

    def _whole_finger(self, crop: Crop, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
        """The ridges and their reliability. A finger may be larger than a crop, so in tiles."""
        crops, starts = tiles(crop, pose)
        relief, reliability, weights = np.zeros((3, *pose.shape), np.float32)
        as_seen = crop.as_printed
        for tile, (x, y) in zip(read_ridges(self.runtime, crops, "ridges"), starts, strict=True):
            place = np.s_[y : y + CROP_SHAPE[0], x : x + CROP_SHAPE[1]]
            chances = cv2.resize(tile.outputs["reliability"], CROP_SHAPE[::-1])
            relief[place] += tile.outputs["enhanced"][as_seen] * _TILE_WEIGHTS
            reliability[place] += chances[as_seen] * _TILE_WEIGHTS
            weights[place] += _TILE_WEIGHTS
        return relief / weights, reliability / weights


def _ramp(values: np.ndarray, ends: tuple[float, float], lenient: bool = False) -> np.ndarray:
    """`lenient` lowers both ends for a poor finger, which then still keeps its best part."""
    low, high = ends
    if lenient:
        values = values * max(high / max(float(np.percentile(values[::4, ::4], 90)), 0.1), 1)
    return ((values - low) / (high - low)).clip(0, 1)


def _inked(relief: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Ridges fade out, since a hard end would read as a minutia."""
    return (255.5 - 255 * (0.5 + _CONTRAST * relief).clip(0, 1) * strength).astype(np.uint8)


def _flattened_photo(crop: Crop) -> np.ndarray:
    unrolling = Unrolling.of(crop)
    pose, in_view = unrolling.view, unrolling.places()
    places = crop.region.from_frame(pose.to_frame(np.dstack(in_view))).astype(np.float32)
    pixels = crop.region.pixels.astype(np.float32)
    x, y = cv2.split(places)
    gray = cv2.remap(pixels, x, y, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    on_finger = cv2.remap(pose.fill(crop.polygon), *in_view, cv2.INTER_NEAREST) > 0
    low, high = np.percentile(gray[on_finger], _STRETCHED) if on_finger.any() else (0, 255)
    stretched = ((gray - low) * (255 / max(high - low, 1)) + 0.5).clip(0, 255)
    return np.where(on_finger, stretched, 255).astype(np.uint8)
