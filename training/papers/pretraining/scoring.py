"""Section 3.3: the figures in the paper's tables."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch.nn import functional as F

from edgefq.evaluation.nbis import Nbis
from edgefq.evaluation.verification import ErrorCurve, cumulative_match

from ...run import Run
from ...synth.draw import to_bytes
from .data import Prints
from .epochs import batches
from .probing import Verifier
from .settings import PAPER_SIZE, STRANGERS_PER_MATE
from .unet import UNet

_RANKS = 10
_MOST_ENHANCED = 200


@dataclass(frozen=True)
class Trial:
    """One verifier's scores on one set."""

    mated: np.ndarray
    log_odds: np.ndarray
    cosines: np.ndarray
    cmc: np.ndarray

    @property
    def curve(self) -> ErrorCurve:
        return ErrorCurve.of(self.cosines, self.mated)

    @property
    def classifier_curve(self) -> ErrorCurve:
        return ErrorCurve.of(self.log_odds, self.mated)

    @property
    def best_threshold(self) -> float:
        return self.curve.most_accurate_threshold(1 / (1 + STRANGERS_PER_MATE))


@torch.no_grad()
def run_trial(run: Run, verifier: Verifier, prints: Prints) -> Trial:
    embedded = verifier.head(verifier.features(prints, run.device))
    first, second, mated = prints.pairs(np.random.default_rng(run.seed_for("trial"))).T
    log_odds = verifier.log_odds(embedded[first], embedded[second]).cpu().numpy()
    unit = F.normalize(embedded).cpu().numpy()

    # Each finger's first image is enrolled, and the others search their own source's gallery.
    gallery = np.unique(prints.fingers, return_index=True)[1]
    probes = np.setdiff1d(np.arange(len(prints)), gallery)
    same_source = prints.sources[probes, None] == prints.sources[gallery]
    scores = np.where(same_source, unit[probes] @ unit[gallery].T, -np.inf)
    cmc = cumulative_match(scores, prints.fingers[probes, None] == prints.fingers[gallery], _RANKS)
    return Trial(mated == 1, log_odds, (unit[first] * unit[second]).sum(1), cmc)


def decision_figures(accepted: np.ndarray, mated: np.ndarray) -> dict[str, float]:
    def ratio(part: np.ndarray, whole: np.ndarray) -> float:
        return float((part & whole).sum() / max(whole.sum(), 1))

    def f1(said: np.ndarray, true: np.ndarray) -> float:
        return float(2 * (said & true).sum() / max(said.sum() + true.sum(), 1))

    impostor_f1, genuine_f1 = f1(~accepted, ~mated), f1(accepted, mated)
    return {
        "impostor accuracy": ratio(~accepted, ~mated),
        "genuine accuracy": ratio(accepted, mated),
        "accuracy": float((accepted == mated).mean()),
        "impostor F1": impostor_f1,
        "genuine F1": genuine_f1,
        "mean F1": (impostor_f1 + genuine_f1) / 2,
        "precision": ratio(mated, accepted),
        "recall": ratio(accepted, mated),
    }


@torch.no_grad()
def enhancement_figures(run: Run, unet: UNet, prints: Prints) -> dict[str, dict[str, float]]:
    """Table 1, on prints that have a ground truth."""
    rows = np.random.default_rng(run.seed_for("enhanced")).permutation(len(prints))[:_MOST_ENHANCED]
    unet.eval()
    enhanced = [unet(prints.batch(part, run.device)[:, :1]) for part in batches(rows, 8)]
    raw, truth = prints[rows].images.transpose(0, 1).numpy()
    outputs = {
        "Raw images": raw,
        "Enhancement U-Net": to_bytes(255 * torch.cat(enhanced))[:, 0].cpu().numpy(),
    }
    nbis = Nbis(nfiq2=True)

    def figures(image: np.ndarray, clean: np.ndarray) -> tuple[float, ...]:
        rmse = cv2.norm(image, clean) / np.sqrt(image.size)
        found = nbis.extract(cv2.resize(image, (PAPER_SIZE,) * 2, interpolation=cv2.INTER_CUBIC))
        return (
            ssim(image, clean),
            rmse,
            cv2.PSNR(image, clean),
            found.quality().score if found else 0,
        )

    means = {name: np.mean(list(map(figures, each, truth)), 0) for name, each in outputs.items()}
    return {
        k: dict(zip(("SSIM", "RMSE", "PSNR", "NFIQ2"), v.tolist(), strict=True))
        for k, v in means.items()
    }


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
