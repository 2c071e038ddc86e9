"""The paper's claim on the shipped ridge network: a short training with and without enhancement."""

import copy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from edgefq.runtime.contract import CELL

from ...devices import channels_last
from ...fingers import load_fingers
from ...loop import Batch, fit
from ...optimisers import muon
from ...run import Run
from ...shipped.impressions import draw_pairs, ridge_planes
from ...shipped.networks import RidgeNet
from ...shipped.ridge_stage import RIDGE_RATE, ridge_losses
from .controls import ORIENTATION, UNTRAINED, OrientationField, calibrated
from .learning import cosines
from .prints import Prints
from .scoring import Scores
from .settings import Canvas, Settings

WITH, WITHOUT = "With enhancement", "Without enhancement"
CANVAS = Canvas(160, zoom=1)
_PATCH = (112, 112)  # the least that holds the cells which the descriptor loss draws
_PAIRS = 8
_PAIRS_A_FINGER = 5  # in an epoch; with a tenth of that, neither network learns anything
_MOST_SHIFT = 6  # cells


def compare_shipped(
    run: Run, settings: Settings, tests: dict[str, Prints]
) -> dict[str, dict[str, Scores]]:
    """Both networks start from the same weights and see the same generated pairs."""
    steps = settings.epochs * settings.fingers * _PAIRS_A_FINGER // _PAIRS
    fingers = load_fingers(replace(run, prints=()), max(settings.fingers // 4, 8)).to(run.device)

    def batches(number: int) -> Batch:
        return draw_pairs(run, fingers, number, _PAIRS, shape=_PATCH)[0]

    torch.manual_seed(run.seed)
    untrained = channels_last(RidgeNet().to(run.device))
    plain, enhancing = copy.deepcopy(untrained), copy.deepcopy(untrained)

    def losses(batch: Batch) -> dict[str, Tensor]:
        others = ridge_losses(plain, batch)
        del others["enhancement"]
        return ridge_losses(enhancing, batch) | {WITHOUT: torch.stack([*others.values()]).sum()}

    both = nn.ModuleList([plain, enhancing])
    fit(run, "shipped encoder", both, batches, losses, settings.budget(steps), muon(RIDGE_RATE))
    calibrated(untrained, lambda: ridge_losses(untrained, batches(0)))
    networks = {UNTRAINED: untrained, ORIENTATION: None, WITHOUT: plain, WITH: enhancing}
    return {
        name: {test: _scores(net, prints) for test, prints in tests.items()}
        for name, net in networks.items()
    }


@torch.no_grad()
def _scores(net: RidgeNet | None, prints: Prints) -> Scores:
    def outputs(gray: Tensor) -> tuple[Tensor, Tensor]:
        if net is None:
            cells = CANVAS.size // CELL
            field = OrientationField(cells)(gray / 255)
            return field, field.view(-1, 2, cells, cells)
        _, x8, x16 = net.encode(ridge_planes(gray, torch.ones_like(gray)))
        return net.summary(x16)[0], net.descriptors(x8)[0]

    parts = [outputs(images[:, :1].float()) for images in prints.images.split(8)]
    embeddings, maps = (torch.cat(each) for each in zip(*parts, strict=True))
    return {
        "embedding": cosines(embeddings, prints).cpu(),
        "descriptors": best_correlations(maps, prints.pairs[:, :2]).cpu(),
    }


def best_correlations(maps: Tensor, pairs: np.ndarray) -> Tensor:
    """The cosine of each pair's maps, less their own means, at the shift where it is highest."""
    centred = maps - maps.mean((2, 3), keepdim=True)
    unit = F.normalize(centred.flatten(1)).view_as(maps)
    side = maps.shape[-1] + _MOST_SHIFT
    spectra = torch.fft.rfft2(unit.contiguous(), (side, side))
    near = np.r_[-_MOST_SHIFT : _MOST_SHIFT + 1]
    best = []
    for first, second in (part.T for part in np.split(pairs, range(32, len(pairs), 32))):
        shifted = torch.fft.irfft2((spectra[first] * spectra[second].conj()).sum(1), (side, side))
        best.append(shifted[:, near][:, :, near].amax((1, 2)))
    return torch.cat(best)
