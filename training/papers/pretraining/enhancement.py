"""Table 1: how well each decoder enhances, and whether it needs the bottleneck to do so."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.evaluation.nbis import nfiq2
from edgefq.fingers.crop import PRINT_ZOOM

from ...synth.contact import clean_ink
from ...synth.draw import blur, to_bytes
from ...synth.masters import clarified
from ..intervals import mean, resampled
from .methods import Enhancement
from .prints import Prints
from .settings import Canvas

RAW = "Raw images"
SWAPPED = "RMSE that another finger's bottleneck adds"
_MOST_PRINTS = 48


@torch.no_grad()
def enhancement_figures(
    methods: dict[str, Enhancement], prints: Prints, canvas: Canvas
) -> dict[str, dict[str, np.ndarray]]:
    """On one print each of several generated fingers, whose truth is exact."""
    firsts = np.unique(prints.fingers, return_index=True)[1][:_MOST_PRINTS]
    rows = firsts + np.arange(len(firsts)) % 2  # both kinds of sensor
    raw, truth = prints.batch(rows).chunk(2, 1)
    weights = resampled(rows)

    def errors(images: Tensor) -> np.ndarray:
        return 255 * (images - truth).square().mean((1, 2, 3)).sqrt().cpu().numpy()

    def figures(images: Tensor) -> dict[str, np.ndarray]:
        pictures, clean = (to_bytes(255 * each)[:, 0].cpu().numpy() for each in (images, truth))
        zoom = PRINT_ZOOM / canvas.zoom  # to the 500 dpi that NFIQ2 is made for
        enlarged = [cv2.resize(x, None, None, zoom, zoom, cv2.INTER_CUBIC) for x in pictures]
        values = {
            "SSIM": list(map(ssim, pictures, clean)),
            "RMSE": errors(images),
            "PSNR": list(map(cv2.PSNR, pictures, clean)),
            "NFIQ2": [nfiq2(each) or 0 for each in enlarged],
        }
        return {name: mean(np.array(each), weights) for name, each in values.items()}

    table = {
        RAW: figures(raw),
        "Gabor filter on the orientation field (control)": figures(_hong(raw, canvas)),
    }
    for name, method in methods.items():
        enhanced, swapped = (method.enhanced(raw, swapped=each) for each in (False, True))
        added = mean(errors(swapped) - errors(enhanced), weights)
        table[name] = figures(enhanced) | {SWAPPED: added}
    return table


def _hong(images: Tensor, canvas: Canvas) -> Tensor:
    large = F.interpolate(images, scale_factor=1 / canvas.zoom, mode="bicubic")
    ridges = clarified(F.instance_norm(blur(large, 4.0) - large).clamp(-1, 1))
    ink = clean_ink(ridges, (2 * blur(ridges.abs(), 4.0)).clamp(0, 1))
    return F.interpolate(ink / 255, images.shape[-2:], mode="bilinear")


def ssim(first: np.ndarray, second: np.ndarray) -> float:
    """Wang et al.'s structural similarity, with their window and constants."""

    def local(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values, (11, 11), 1.5)

    x, y = first / 255, second / 255
    mean_x, mean_y = local(x), local(y)
    variances, covariance = (
        local(x * x + y * y) - mean_x**2 - mean_y**2,
        local(x * y) - mean_x * mean_y,
    )
    brightness = (2 * mean_x * mean_y + 1e-4) / (mean_x**2 + mean_y**2 + 1e-4)
    return float((brightness * (2 * covariance + 9e-4) / (variances + 9e-4)).mean())
