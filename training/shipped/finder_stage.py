"""Teaches the finder where fingertips are, and how a contact print differs from a photo."""

from functools import lru_cache, partial

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from edgefq.errors import Error

from ..devices import low_precision
from ..loop import Batch, Budget, fit
from ..optimisers import muon
from ..run import Run
from .finder_augmentation import augmented, flipped
from .networks import FINDER_ENCODER, FinderNet
from .starts import FURTHER_TRAINING_RATE, load_start

_RATE = 4e-3
_IMAGES_IN_STATISTICS = 2000  # scenes differ so much that a few batches give noisy ones
_IMAGENET_WEIGHTS = f"{FINDER_ENCODER}.e2400_r224_in1k"


def train_finder(run: Run, data: Batch, budget: Budget, imagenet: bool) -> None:
    on_cpu = run.device.type == "cpu"
    size, steps_a_draw = (32, 1) if on_cpu else (384, 4)
    data = {name: values.to(run.device) for name, values in data.items()}

    @lru_cache(maxsize=1)
    def drawn(index: int) -> Batch:
        rng = np.random.default_rng(run.seed_for("finder", index))
        rows = torch.from_numpy(rng.integers(len(data["contact"]), size=size * steps_a_draw))
        rows = rows.to(run.device, non_blocking=True)
        return augmented(int(rng.integers(2**62)), {name: x[rows] for name, x in data.items()})

    def batches(number: int) -> Batch:
        index, part = divmod(number, steps_a_draw)
        batch = {name: values.chunk(steps_a_draw)[part] for name, values in drawn(index).items()}
        return flipped(np.random.default_rng(run.seed_for("flips", number)), batch)

    torch.manual_seed(run.seed)
    net = FinderNet().to(run.device)
    started = load_start(run, net, batches(0)["thumbnails"])
    if imagenet and not started and not run.path("finder").exists():
        load_imagenet(net)
    for layer in net.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = min(size / _IMAGES_IN_STATISTICS, 0.1)
        if isinstance(layer, nn.Conv2d) and layer.groups > 1 and started and on_cpu:
            layer.requires_grad_(False)  # few weights, whose gradients take half of a CPU's step
    rate = _RATE * (FURTHER_TRAINING_RATE if started else 1)
    optimisers = muon(rate, pretrained=_encoder(net).parameters() if imagenet or started else ())
    fit(
        run,
        "finder",
        net,
        batches,
        partial(finder_losses, net),
        budget,
        optimisers,
        cuda_graph=True,
    )


def _encoder(net: FinderNet) -> nn.Sequential:
    return nn.Sequential(*net.stride4, net.stride8, net.stride16, net.stride32)


def load_imagenet(net: FinderNet) -> None:
    try:
        body = timm.create_model(_IMAGENET_WEIGHTS, pretrained=True)
    except (OSError, RuntimeError) as error:
        raise Error(
            f"cannot get timm/{_IMAGENET_WEIGHTS} from the Hugging Face hub: {error}. "
            "Use --start or --no-imagenet to train without it"
        ) from error
    parts = ("conv_stem", "bn1", *(f"blocks.{stage}" for stage in range(4)))
    weights = nn.Sequential(*map(body.get_submodule, parts)).state_dict()
    weights["0.weight"] = F.pad(weights["0.weight"], (0, 0, 0, 0, 0, 1))  # the fourth channel
    _encoder(net).load_state_dict(weights)


def finder_losses(net: FinderNet, batch: Batch) -> dict[str, Tensor]:
    with low_precision(batch["thumbnails"].device):
        region_odds, found_poses, contact_odds = net(batch["thumbnails"])
    regions, poses, contact = batch["regions"], batch["poses"], batch["contact"]
    # Every scene counts alike, however small its fingertips are.
    found, truth = torch.sigmoid(region_odds[:, 1:]), regions[:, 1:]
    misfit = (found - truth).square().sum((2, 3)) / (
        (found.square() + truth.square()).sum((2, 3)) + 8
    )
    on_tips = F.avg_pool2d(regions[:, 1:2], 2)
    weight = on_tips / (on_tips.sum((2, 3), keepdim=True) + 1) / len(regions)
    return {
        "regions": 5 * F.binary_cross_entropy_with_logits(region_odds, regions),
        "overlap": 2 * misfit.mean(),
        "poses": (F.smooth_l1_loss(found_poses, poses, beta=0.1, reduction="none") * weight).sum(),
        "contact": 0.5 * F.binary_cross_entropy_with_logits(contact_odds, contact),
    }
