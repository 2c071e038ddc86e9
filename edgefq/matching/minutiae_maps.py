"""From the network's maps to the minutiae of a finger."""

import cv2
import numpy as np

from ..fingers.crop import Crop
from ..fingers.whole_view import OVERLAP, tiles
from ..images.region import Pose
from ..runtime import Outputs, Runtime
from ..runtime.contract import CROP_SHAPE, MINUTIA_CELL, RIDGE_PERIOD

# Places and unit directions are complex numbers, with y downwards. `fork` is the log-odds of a
# bifurcation.
PEAK = np.dtype([("place", "c8"), ("direction", "c8"), ("chance", "f4"), ("fork", "f4")])

_AROUND = np.mgrid[-1:2, -1:2].reshape(2, 1, 9)
_ITSELF = np.s_[:, 4:5]
_SEAM = OVERLAP // 2 - 3  # so that neither tile can miss a minutia on the line between them
_SAME_PLACE = 0.8 * RIDGE_PERIOD


def peaks_in_view(runtime: Runtime, crop: Crop, view: Pose, least_chance: float) -> np.ndarray:
    """Those on the finger, the likeliest first."""
    crops, starts = tiles(crop, view)
    outputs = runtime.run("minutiae", [tile.planes[tile.as_printed] for tile in crops])
    tile_size, found = np.array(CROP_SHAPE[::-1]), []
    for tile, start, maps in zip(crops, np.array(starts), outputs, strict=True):
        peaks = find_peaks(maps, least_chance)
        if crop.mirrored:
            peaks["place"] = tile_size[0] - 1 - peaks["place"].conj()
            peaks["direction"] = -peaks["direction"].conj()
        pixels = np.rint(np.c_[peaks["place"].real, peaks["place"].imag]).astype(int)
        # Near an edge that another tile covers, that one sees more of the ridges around.
        low = _SEAM * (start > 0)
        high = tile_size - _SEAM * (start + tile_size < view.shape[::-1])
        x, y = pixels.clip(0, tile_size - 1).T
        peaks["place"] += complex(*start)
        found.append(peaks[((pixels >= low) & (pixels < high)).all(1) & (tile.mask[y, x] > 0)])
    return distinct(np.concatenate(found))


def find_peaks(outputs: Outputs, least_chance: float) -> np.ndarray:
    """Each likeliest cell gives a minutia, and the neighbours that mean the same one refine it."""
    chances = outputs["chance"]
    is_peak = (chances >= cv2.dilate(chances, np.ones((3, 3), np.uint8))) & (chances > least_chance)
    y, x = np.stack(np.nonzero(is_peak))[..., None] + _AROUND
    y, x = y.clip(0, chances.shape[0] - 1), x.clip(0, chances.shape[1] - 1)
    across, down, cos, sin, fork, cos_twice, sin_twice = outputs["geometry"][:, y, x]
    places = (x + across + 1j * (y + down) + 0.5 + 0.5j) * MINUTIA_CELL - 0.5 - 0.5j
    rough = cos + 1j * sin
    weights = chances[y, x] ** 2 * _are_one(places, rough, places[_ITSELF], rough[_ITSELF])
    weights /= weights.sum(1, keepdims=True)

    # The flow is the finer measure of a direction, but has no sign.
    along = np.exp(0.5j * np.angle((weights * (cos_twice + 1j * sin_twice)).sum(1)))
    is_reversed = (along.conj() * (weights * rough).sum(1)).real < 0
    peaks = np.empty(len(places), PEAK)
    peaks["place"], peaks["fork"] = (weights * places).sum(1), (weights * fork).sum(1)
    peaks["direction"], peaks["chance"] = np.where(is_reversed, -along, along), chances[is_peak]
    return peaks


def distinct(peaks: np.ndarray) -> np.ndarray:
    """The likeliest first, without those that repeat a likelier one."""
    peaks = peaks[np.argsort(-peaks["chance"], kind="stable")]
    places, directions = peaks["place"], peaks["direction"]
    repeats = _are_one(places, directions, places[:, None], directions[:, None])
    return peaks[~np.tril(repeats, -1).any(1)]


def _are_one(
    place: np.ndarray, direction: np.ndarray, other_place: np.ndarray, other_direction: np.ndarray
) -> np.ndarray:
    is_near = abs(place - other_place) < _SAME_PLACE
    return is_near & ((direction * other_direction.conj()).real >= 0)
