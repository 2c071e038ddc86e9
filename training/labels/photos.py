"""Careful photos of a finger, each then spoilt in known ways."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from edgefq.fingers.crop import Crop, Tip, crop_tip
from edgefq.images import read_frame
from edgefq.images.frame import Frame
from edgefq.images.region import Region, convex_outline
from edgefq.quality.faults import Fault
from edgefq.runtime import Runtime

from ..synth.captures import Capture, phone_photo
from ..synth.contact import clean_ink
from ..synth.draw import Draw, blur, sample
from ..synth.placement import photographed
from . import maps
from .degradations import DEGRADATIONS, PHOTO_ZOOM, Degradation, as_jpeg
from .probes import Group, Probe, Rng, as_arrays, as_levels, new_draw, planes_of, read, whole_print

_SHAPE = (480, 384)
_USUAL_WIDTH = 0.72  # of a finger, as a share of the image's
_PHOTOS, _VARIANTS = 3, 4  # of each finger, and of each photo, of which one is intact
_TWICE_DEGRADED_SHARE, _FLASH_SHARE = 0.17, 0.3


@dataclass(frozen=True)
class Photo:
    gray: np.ndarray
    mask: np.ndarray
    seed: int  # of all but the degradations, which have one each

    def taken(self, degradations: dict[Degradation, int]) -> tuple[Frame, Crop]:
        rng, gray = np.random.default_rng(self.seed), self.gray
        grown, widened, quality = rng.uniform((0.95, 0.9, 65), (1.04, 1.1, 125)).tolist()
        for degradation, seed in degradations.items():
            gray = degradation.apply(np.random.default_rng(seed), gray)
        mask = cv2.resize(self.mask, gray.shape[::-1], interpolation=cv2.INTER_NEAREST)
        usual_width = _USUAL_WIDTH * gray.shape[1]
        width = widened * (usual_width * float(mask.sum(1).max())) ** 0.5
        in_view = mask & ~np.isnan(gray)
        outline, centre = convex_outline(in_view if in_view.any() else mask)
        noise = rng.uniform(0, 0.9) * rng.standard_normal(gray.shape, np.float32)
        frame = read_frame(as_jpeg(np.nan_to_num(gray) + noise, quality).tobytes())
        tip = Tip(centre + (outline - centre) * grown, tuple(centre), (0, -1), width)
        return frame, crop_tip(frame, tip)


def careful_photos(rng: Rng, skin: Tensor, count: int) -> tuple[list[Photo], Capture]:
    """`skin` holds the three planes of one finger, or of `count`."""
    draw = new_draw(rng, _SHAPE, count)
    severity = 0.25 * draw.uniform() ** 2
    capture = phone_photo(
        draw, skin.expand(count, -1, -1, -1), draw.normal(0.08), PHOTO_ZOOM, severity
    )
    # Pale skin in good light is brighter than the generator makes it, and is no fault.
    lift = 1 - draw.chance(0.3) * draw.uniform(0.2, 0.65)
    gray = 255 * (capture.gray.clamp(1, 255) / 255) ** lift
    # Degradations are still to come, so these start crisper than the usual capture.
    detail = (gray - blur(gray, 3 * PHOTO_ZOOM)).clamp(-20, 20)
    gray = gray + detail * (draw.log_uniform(1, 3) / lift - 1)
    grays = torch.lerp(gray, _flashed(draw, gray, capture), draw.chance(_FLASH_SHARE))[:, 0].numpy()
    masks = capture.mask[:, 0].byte().numpy()
    photos = [Photo(*each, int(rng.integers(2**62))) for each in zip(grays, masks, strict=True)]
    return photos, capture


def _flashed(draw: Draw, gray: Tensor, capture: Capture) -> Tensor:
    """A flash beside the lens flattens the shading, and glints in beads along each ridge."""
    beads = draw.field(2 * PHOTO_ZOOM) * draw.uniform(0.05, 0.45)
    glints = (capture.truth + beads - draw.uniform(-0.6, 0.5)).relu() * capture.mask
    strength = draw.log_uniform(5, 35) * (draw.field(70) * draw.uniform(0, 0.6)).exp()
    skin = torch.lerp(blur(gray, 3 * PHOTO_ZOOM), gray, draw.uniform(0, 0.5))
    return torch.lerp(gray, skin, capture.mask.float()) + glints * strength


def photos(rng: Rng, runtime: Runtime, finger: Tensor) -> Group:
    ridges, clean, mask = finger.split(1, 1)
    skin, master = torch.lerp(ridges, clean, rng.uniform(0, 0.7)), clean * mask
    careful, capture = careful_photos(rng, torch.cat([skin, skin, mask], 1), _PHOTOS)
    place, core = capture.place, as_levels(maps.near_core(master[0, 0].numpy()))
    core = sample(core.expand(_PHOTOS, -1, -1, -1), place.x, place.y)
    known = zip(planes_of(capture.truth, core), planes_of(place.x, place.y), strict=True)

    probes = []
    for photo, (truth, places) in zip(careful, known, strict=True):
        for chosen in [{}, *(_choose(rng) for _ in range(_VARIANTS - 1))]:
            frame, crop = photo.taken(chosen)
            found, faults = read(runtime, crop), np.zeros(len(Fault), np.float32)
            readable = float(maps.readable(found).sum())
            if not chosen:
                intact = readable
            for each, seed in chosen.items():
                if each.fault is not None:
                    alone = len(chosen) == 1
                    left = readable if alone else _evidence(runtime, photo, {each: seed})
                    faults[each.fault] = np.maximum(faults[each.fault], 1 - left / (intact + 1e-3))
            scale = frame.size[0] / _SHAPE[1]
            known_truth, known_places = (Region(each, step=scale) for each in (truth, places))
            probes.append(Probe(frame, found, known_truth, known_places, faults))

    centred = new_draw(rng, (440, 340), count=1)
    pose = photographed(centred, PHOTO_ZOOM, centred.normal(0))
    (flawless,) = as_arrays(clean_ink(sample(master, pose.x, pose.y), pose.inside))
    mirrored = flawless[:, ::-1].copy()  # as `peer_view` mirrors photos
    return Group(probes, flawless, mirrored, whole_print(master))


def _choose(rng: Rng) -> dict[Degradation, int]:
    count = 1 + (rng.random() < _TWICE_DEGRADED_SHARE)
    weights = [each.weight for each in DEGRADATIONS]
    rows = sorted(rng.choice(len(weights), count, replace=False, p=weights))
    return {DEGRADATIONS[row]: int(rng.integers(2**62)) for row in rows}


def _evidence(runtime: Runtime, photo: Photo, degradations: dict[Degradation, int]) -> float:
    return float(maps.readable(read(runtime, photo.taken(degradations)[1])).sum())
