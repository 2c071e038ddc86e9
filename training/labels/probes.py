"""Good and bad captures of one finger at a time, each with what the matchers made of it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from edgefq.evaluation.peers import peer_view
from edgefq.fingers.crop import PRINT_ZOOM, Crop, Tip, crop_tip
from edgefq.fingers.prints import crop_print
from edgefq.images import read_frame
from edgefq.images.frame import Frame
from edgefq.images.region import convex_outline, corners

from ..synth.backdrops import backdrop
from ..synth.contact import clean_ink, contact_print, live_scan, sensed
from ..synth.draw import Draw, blur, rotate, sample, step, to_bytes
from ..synth.photo import fingerphoto
from ..synth.placement import Placement, photographed, pressed
from .matchers import LabelMatchers, minutiae_table

CPU = torch.device("cpu")  # the matchers take the time, so a GPU would not help
PROBES = 8  # of each finger
_SENSORS = ((300, 300), (360, 256), (384, 384), (480, 288), (480, 400))
_PHOTO_ZOOM = 1.25
_SAME_MINUTIA = 1.15 * 6  # a master's pixels; a little over a ridge period

Rng = np.random.Generator


@dataclass(frozen=True)
class Probe:
    crop: Crop
    is_photo: bool
    points: tuple[float, float]  # by Bozorth3, and by edgefq's matcher
    ridges: np.ndarray  # the true ones, in the image's pixels
    minutiae: np.ndarray  # Mindtct's, as x, y and reliability in the image
    genuine: np.ndarray  # whether each of them is on the finger too


def generated_prints(rng: Rng, matchers: LabelMatchers, master: Tensor) -> Iterator[Probe]:
    zoom = PRINT_ZOOM * math.exp(rng.normal(0, 0.13))
    draw = _draw(rng, _SENSORS[rng.integers(len(_SENSORS))])
    place = pressed(draw, zoom, draw.normal(0.25), offset=draw.uniform(10, 60))
    ridges = sample(master.expand(PROBES, -1, -1, -1), place.x, place.y)
    lifted = step((draw.ramp() - draw.uniform(-30, 120)) / 25) * draw.chance(0.2)
    inside = place.inside * (ridges != 0) * (1 - lifted)
    render = live_scan if rng.random() < 0.7 else contact_print
    grays = _arrays(render(draw, ridges, inside, zoom, 1.1 * draw.uniform()))

    centred = _draw(rng, (round(250 * zoom), round(190 * zoom)), count=1)
    x, y = centred.x / zoom, centred.y / zoom
    oval = step(8 * (1 - (x / 88) ** 2 - (y / 118) ** 2))
    flawless = _arrays(clean_ink(sample(master, x, y), oval))[0]
    mate, true_minutiae = matchers.reference(flawless, flawless), _master_minutiae(matchers, master)
    for row, (gray, truth) in enumerate(zip(grays, (ridges * inside)[:, 0].numpy(), strict=True)):
        if crop := crop_print(Frame.of(gray := _with_a_bad_patch(rng, gray)), None):
            table = minutiae_table(found := matchers.minutiae(gray))
            genuine = _near(_on_master(place, row, table), true_minutiae, _SAME_MINUTIA)
            yield Probe(crop, False, matchers.points(found, crop, mate), truth, table, genuine)


def real_prints(rng: Rng, matchers: LabelMatchers, probe: Path, other: Path) -> Iterator[Probe]:
    """Bozorth3's mate is the print itself, enhanced. Against another print, most of its score
    would be that one's faults, and a network would learn to mark down whatever looks real."""
    scale = math.exp(rng.normal(0, 0.09))
    original, second = (
        cv2.resize(read_frame(path).gray(), None, None, scale, scale, cv2.INTER_CUBIC)
        for path in (probe, other)
    )
    if (enhanced := matchers.enhanced(original)) is None:
        return
    draw, zoom = _draw(rng, original.shape), PRINT_ZOOM * scale
    height, width = original.shape
    x, y = draw.x - draw.normal(0.1 * width), draw.y - draw.normal(0.15 * height)
    (x, y), size = rotate(x, y, draw.normal(0.3)), draw.uniform(85, 190) * scale
    inside = step((1 - (x / size) ** 2 - (y / (1.35 * size)) ** 2) * draw.log_uniform(2, 12))

    darkest, paper = np.percentile(original, [1, 98]).tolist()
    ink = ((paper - _levels(original)) / (paper - darkest + 1)).clamp(0, 1)
    local = blur(ink, 5.0)
    ridges = (ink - local) / (1.4 * blur((ink - local) ** 2, 6.0).abs().sqrt() + 0.03)
    clean = (blur(_levels(enhanced), 5.0) - _levels(enhanced)) * (2 / 255)
    harm, inked = draw.uniform(), inside * step(12 * local - 0.7)
    rescanned = sensed(draw, ink ** draw.log_uniform(0.4, 2.5) * inside, inside, zoom, harm)
    tidied = torch.lerp(ridges.clamp(-1, 1), clean, draw.uniform(0, 0.8))
    repressed = live_scan(draw, tidied, inked, zoom, harm)
    grays = _arrays(torch.lerp(rescanned, repressed, draw.chance(0.6)))

    mate = matchers.reference(enhanced, second)
    true_minutiae = minutiae_table(mate.minutiae)
    for gray, truth in zip(grays, (clean * inside)[:, 0].numpy(), strict=True):
        if crop := crop_print(Frame.of(gray := _with_a_bad_patch(rng, gray)), None):
            table = minutiae_table(found := matchers.minutiae(gray))
            genuine = _near(table, true_minutiae, _SAME_MINUTIA * PRINT_ZOOM)
            yield Probe(crop, False, matchers.points(found, crop, mate), truth, table, genuine)


def photos(rng: Rng, matchers: LabelMatchers, skin: Tensor, clean: Tensor) -> Iterator[Probe]:
    """Drawn large, then reduced and compressed as a camera further away would."""
    draw = _draw(rng, (480, 384))
    place = photographed(draw, _PHOTO_ZOOM, draw.normal(0.08))
    ridges = sample(skin.expand(PROBES, -1, -1, -1), place.x, place.y)
    polarity = 2 * draw.chance(0.9) - 1
    grays = _arrays(fingerphoto(draw, ridges * polarity, place, _PHOTO_ZOOM, draw.uniform() ** 4))
    cut = rotate(draw.x, draw.y, draw.angle())[0] > draw.uniform(-80, 150) + 1e3 * draw.chance(0.88)
    masks, truths = _arrays(place.inside * ~cut), (ridges * place.inside)[:, 0].numpy()

    centred = _draw(rng, (440, 340), count=1)
    pose = photographed(centred, _PHOTO_ZOOM, centred.normal(0))
    flawless = _arrays(clean_ink(sample(clean, pose.x, pose.y), pose.inside))[0]
    mate = matchers.reference(flawless[:, ::-1].copy(), flawless)  # as `peer_view` mirrors photos
    true_minutiae = _master_minutiae(matchers, clean)
    for row, images in enumerate(zip(grays, masks, truths, strict=True)):
        scale = min(math.exp(rng.uniform(math.log(0.25), math.log(6))), 1)
        gray, mask, truth = (
            cv2.resize(x, None, None, scale, scale, cv2.INTER_AREA) for x in images
        )
        frame = read_frame(_as_sent(rng, _with_a_bad_patch(rng, gray), scale))
        outline, centre = convex_outline(mask)
        outline = centre + (outline - centre) * rng.uniform(0.92, 1.02)
        width = 225 * _PHOTO_ZOOM * scale * rng.uniform(0.9, 1.1)
        crop = crop_tip(frame, Tip(outline, tuple(centre), (0, -1), width))
        view = peer_view(frame, "photo", crop)
        table = minutiae_table(found := matchers.minutiae(view.print))
        table[:, 0] = view.pose.shape[1] - 1 - table[:, 0]
        table[:, :2] = view.pose.to_frame(table[:, :2])
        genuine = _near(_on_master(place, row, table / scale), true_minutiae, _SAME_MINUTIA)
        yield Probe(crop, True, matchers.points(found, crop, mate), truth, table, genuine)


def fingerless(rng: Rng, matchers: LabelMatchers) -> Iterator[Probe]:
    """Wood, cloth, stripes and noise, in case the finder takes one for a finger."""
    draw = _draw(rng, (400, 320))
    across = rotate(draw.x, draw.y, draw.angle())[0] + draw.field(90) * draw.log_uniform(0.3, 12)
    stripes = torch.sin(across * 2 * math.pi / draw.uniform(5, 14)) * draw.chance(0.4)
    speckle = torch.lerp(draw.noise(), draw.field(rng.uniform(1.5, 6)), draw.chance(0.6))
    texture = stripes * draw.log_uniform(4, 100) + speckle * draw.log_uniform(1, 60)
    for gray in _arrays(backdrop(draw)[:, :1] + texture):
        as_print = crop_print(Frame.of(gray), None) if rng.random() < 0.5 else None
        crop = as_print or crop_tip(
            Frame.of(gray), Tip(corners(320, 400), (160, 200), (0, -1), 300)
        )
        table = minutiae_table(matchers.minutiae(gray))
        nothing = np.zeros_like(gray, np.float32)
        yield Probe(crop, as_print is None, (0, 0), nothing, table, np.zeros(len(table), bool))


def _with_a_bad_patch(rng: Rng, gray: np.ndarray) -> np.ndarray:
    """Now and then a smudge, or something in front of the finger."""
    if rng.random() > 0.1:
        return gray
    height, width = gray.shape
    centre = (rng.uniform(0.2, 0.8) * width, rng.uniform(0.2, 0.8) * height)
    box = (centre, tuple(rng.uniform(0.15, 0.55, 2) * width), rng.uniform(0, 180))
    patch = np.zeros_like(gray)
    if rng.random() < 0.5:
        cv2.ellipse(patch, box, 1, cv2.FILLED)
    else:
        cv2.fillConvexPoly(patch, cv2.boxPoints(box).astype(np.int32), 1)
    smudged = cv2.GaussianBlur(gray, (0, 0), rng.uniform(0.01, 0.03) * width)
    return np.where(patch, smudged if rng.random() < 0.5 else rng.integers(256, dtype="u1"), gray)


def _as_sent(rng: Rng, gray: np.ndarray, scale: float) -> bytes:
    if rng.random() < 0.15:  # a denoiser or a blurred upload: soft, with no noise to show it
        gray = cv2.GaussianBlur(gray, (0, 0), scale * rng.uniform(1, 6))
    if rng.random() < 0.18:
        gray = rng.normal(gray, math.exp(rng.uniform(1, 3.9))).clip(0, 255).astype(np.uint8)
    quality = math.exp(rng.uniform(0.7, 3.7)) if rng.random() < 0.15 else rng.uniform(60, 115)
    return cv2.imencode(".jpg", gray, [cv2.IMWRITE_JPEG_QUALITY, min(int(quality), 100)])[
        1
    ].tobytes()


def _master_minutiae(matchers: LabelMatchers, master: Tensor) -> np.ndarray:
    whole = _arrays(clean_ink(master, torch.ones(1)))[0]
    enlarged = cv2.resize(whole, None, None, PRINT_ZOOM, PRINT_ZOOM)
    places = minutiae_table(matchers.minutiae(enlarged))[:, :2]
    return (places - (np.array(enlarged.shape[::-1]) - 1) / 2) / PRINT_ZOOM


def _on_master(place: Placement, row: int, points: np.ndarray) -> np.ndarray:
    fields = torch.cat(torch.broadcast_tensors(place.x, place.y), 1)[row].numpy()
    x, y = points[:, :2].clip(0, np.array(fields.shape[:0:-1]) - 1).astype(int).T
    return fields[:, y, x].T


def _near(points: np.ndarray, others: np.ndarray, radius: float) -> np.ndarray:
    return (np.linalg.norm(points[:, None, :2] - others[:, :2], axis=2) < radius).any(1)


def _draw(rng: Rng, shape: tuple[int, ...], count: int = PROBES) -> Draw:
    return Draw(int(rng.integers(2**62)), count, (shape[0], shape[1]), CPU)


def _levels(gray: np.ndarray) -> Tensor:
    return torch.from_numpy(gray.astype(np.float32))[None, None]


def _arrays(levels: Tensor) -> np.ndarray:
    return to_bytes(levels)[:, 0].numpy()
