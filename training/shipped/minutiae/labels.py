"""Fingers whose minutiae are known: exactly for generated ones, and model-labelled for real."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from edgefq.evaluation.datasets import LabelledImage
from edgefq.evaluation.nbis import Nbis
from edgefq.images import read_frame
from edgefq.images.region import Pose
from edgefq.runtime.contract import RIDGE_PERIOD

from ...fingers import real_master
from ...synth.draw import Draw, sample
from ...synth.masters import MASTER_SHAPE
from ...synth.minutiae import doubled_flow, true_minutiae
from ..impressions import ridge_planes
from ..networks import RidgeNet

_MOST_WARP = 7  # pixels; real ridges crowd and spread more than a master's
_LEAST_AMPLITUDE = 0.3  # of the enhanced ridges, below which they are guessed
_AGREEING = 1.2 * RIDGE_PERIOD
_SURE_MINDTCT = 0.5  # its reliability in the best of its five grades of block
_DOUBTFUL = 0.2  # the chance that a minutia which only one method finds is true


@dataclass(frozen=True)
class KnownFinger:
    planes: Tensor  # the ridges to show, the clean ones, and where there are any
    minutiae: Tensor  # as `true_minutiae` gives them, then the chance of being true


def generated_finger(master: Tensor, seed: int) -> KnownFinger:
    draw = Draw(seed, 1, MASTER_SHAPE, master.device)
    warp = draw.field(70, channels=2) * draw.uniform(0, _MOST_WARP)
    ridges = sample(master[None, None], draw.x + warp[:, :1], draw.y + warp[:, 1:], "bicubic")[0]
    found = true_minutiae(ridges[0].numpy())
    planes = torch.cat([ridges, ridges, torch.ones_like(ridges)]).clamp(-1, 1)
    return KnownFinger(planes.half(), torch.from_numpy(np.c_[found, np.ones(len(found))]).float())


@torch.no_grad()
def real_finger(image: LabelledImage, net: RidgeNet, nbis: Nbis) -> KnownFinger:
    """Mindtct takes creases for minutiae, and the enhancer smooths some true ones away."""
    planes, pose = real_master(image)
    shown = ridge_planes(128 - 100 * planes[None, :1], planes[None, 2:] > 0.5)
    planes[1] = net.enhanced(*net.encode(shown)[:2])[0, 0].clamp(-1, 1) * planes[2]
    clean = planes[1].numpy()
    amplitude = np.sqrt(cv2.GaussianBlur(clean * clean, (0, 0), 4))
    is_clear = cv2.erode(amplitude, np.ones((5, 5), np.uint8)) > _LEAST_AMPLITUDE
    ours = _within(true_minutiae(clean + (amplitude < _LEAST_AMPLITUDE / 3)), is_clear)
    theirs = _within(_mindtct(nbis, image, pose), is_clear)

    # Mindtct's directions come in steps of 11 degrees.
    x, y = theirs[:, :2].round().astype(int).T
    along = np.exp(0.5j * np.angle(doubled_flow(clean)[y, x]))
    along = np.c_[along.real, along.imag]
    theirs[:, 2:4] = along * np.sign((along * theirs[:, 2:4]).sum(1, keepdims=True))

    gaps = np.linalg.norm(ours[:, None, :2] - theirs[:, :2], axis=2)
    agree = (gaps < _AGREEING) & (ours[:, 2:4] @ theirs[:, 2:4].T > 0.7)
    confirmed = agree.any(1)
    if confirmed.any():  # Mindtct sees the real tip, which the enhancer may have moved
        ours[confirmed, :2] = theirs[np.where(agree, gaps, np.inf).argmin(1)[confirmed], :2]
    theirs = theirs[~agree.any(0)]
    rows = [
        np.c_[ours, np.where(confirmed, 1, _DOUBTFUL)],
        np.c_[theirs[:, :5], np.where(theirs[:, 5] >= _SURE_MINDTCT, 1, _DOUBTFUL)],
    ]
    return KnownFinger(planes.half(), torch.from_numpy(np.concatenate(rows)).float())


def _mindtct(nbis: Nbis, image: LabelledImage, pose: Pose) -> np.ndarray:
    """In the upright view of this pose, each with its reliability."""
    found = nbis.extract(read_frame(image.path).gray())
    fields = [
        (each.x(), each.y(), each.angle(), each.kind().name == "BIFURCATION", each.reliability())
        for each in (found.get() if found else [])
    ]
    rows = np.array(fields).reshape(-1, 5)
    angles = np.radians(rows[:, 2])
    return np.c_[pose.from_frame(rows[:, :2]), np.cos(angles), -np.sin(angles), rows[:, 3:]]


def _within(rows: np.ndarray, mask: np.ndarray) -> np.ndarray:
    rows = rows[((rows[:, :2] >= 0) & (rows[:, 1::-1] <= np.array(mask.shape) - 1)).all(1)]
    x, y = rows[:, :2].round().astype(int).T
    return rows[mask[y, x]]
