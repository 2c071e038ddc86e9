"""The bundle of a finished run: its graphs, and the thresholds that its training data supports."""

import math
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from edgefq import Matcher, NoFingerError
from edgefq.fingers.crop import PRINT_ZOOM
from edgefq.matching.scorer import FMR_EXPONENTS
from edgefq.runtime import shared_runtime
from edgefq.runtime.bundle import Bundle
from edgefq_calibration.bundle_writer import BundleWriter

from ..fingers import Fingers
from ..labels.matchers import MATCH_POINTS
from ..run import Run
from ..shards import Rows, Shard
from ..synth.contact import contact_print
from ..synth.draw import Draw, sample, to_bytes
from ..synth.masters import masters
from ..synth.placement import pressed
from .export import export_network, spread
from .finder_augmentation import rephotographed
from .finder_data import finder_data
from .finder_levels import finder_levels
from .impressions import draw_pairs
from .networks import FinderNet, RidgeModel, RidgeNet
from .quality.network import QualityModel

_CALIBRATION_IMAGES = 256
_MOST_HELD_OUT_SCENES = 2400
_LEAST_EVIDENCE = 100.0  # reliable cells; a good print has 400. With fewer, blurred fingers match
_LEAST_VARIETY = 0.135  # between real prints and stripes, wood grain or rings
_MOST_THRESHOLD_PRINTS = 800
_GENERATED_THRESHOLD_PRINTS = 200
_FEWEST_IN_TAIL = 20  # non-mated scores above a threshold, for it to count as measured
_FMR_MARGIN = 2  # prints that the network has not trained on match falsely about twice as often
_UNREACHABLE = 100.0


def pack_matching(run: Run, folder: Path, fingers: Fingers, thumbnails: Tensor) -> None:
    """The finder and the ridge network, which the quality network's labels need."""
    writer = BundleWriter(folder)
    scenes = rephotographed(run.seed, thumbnails[spread(len(thumbnails), _CALIBRATION_IMAGES)])
    export_network(writer, "finder", run.trained("finder", FinderNet()), list(scenes))
    unseen = replace(run, seed=run.seed_for("held out"))
    held_out = finder_data(unseen, fingers, min(len(thumbnails), _MOST_HELD_OUT_SCENES))
    writer.set_thresholds("finder", finder_levels(shared_runtime(folder, "cpu"), held_out))
    batches = (draw_pairs(run, fingers, index, 16)[0] for index in range(_CALIBRATION_IMAGES // 32))
    crops = [planes.cpu() for batch in batches for planes in batch["planes"]]
    export_network(writer, "ridges", RidgeModel(run.trained("ridges", RidgeNet())), crops)

    refusals = {"least_evidence": _LEAST_EVIDENCE, "least_variety": _LEAST_VARIETY}
    writer.set_thresholds("ridges", {f"fmr_1e-{n}": _UNREACHABLE for n in FMR_EXPONENTS} | refusals)
    scores = _non_mated_scores(run, Matcher(folder, backend="cpu", threads=1))
    writer.set_thresholds("ridges", fmr_thresholds(scores))
    writer.note_training({"non_mated_pairs": len(scores)})


def pack_bundle(run: Run, folder: Path, matching: Path, examples: list[Shard]) -> BundleWriter:
    writer = BundleWriter(folder)
    writer.copy_networks(Bundle(matching), ("finder", "ridges"))
    crops = [views[0] for views in Rows(examples, "planes").rows]
    export_network(writer, "quality", run.trained("quality", QualityModel(RidgeNet())), crops)
    writer.set_thresholds("quality", {"acceptable": math.ceil(MATCH_POINTS), "enrolment": 50})
    return writer


def fmr_thresholds(non_mated: np.ndarray) -> dict[str, float]:
    """Quantiles as far as the scores reach; beyond, the tail's last decade repeats."""
    measured = [n for n in FMR_EXPONENTS if len(non_mated) >= _FEWEST_IN_TAIL * 10**n]
    if not measured:
        return {}
    levels = np.quantile(
        non_mated, [0, *(1 - 10.0**-n for n in measured)], method="higher"
    ).tolist()
    while len(levels) <= len(FMR_EXPONENTS) + 1:
        levels.append(2 * levels[-1] - levels[-2])
    strict = np.interp(np.add(FMR_EXPONENTS, math.log10(_FMR_MARGIN)), range(len(levels)), levels)
    return {
        f"fmr_1e-{n}": round(x + 0.01, 2)
        for n, x in zip(FMR_EXPONENTS, strict.tolist(), strict=True)
    }


def _non_mated_scores(run: Run, matcher: Matcher) -> np.ndarray:
    """Between different fingers of the real prints; of generated ones only if there are none."""
    prints = [
        (image.finger, image.path, image.dpi) for image in run.prints[:_MOST_THRESHOLD_PRINTS]
    ]
    templates = []
    for finger, image, dpi in prints or _generated_prints(run):
        try:
            templates.append((finger, matcher.template(image, kind="contact", dpi=dpi)))
        except NoFingerError:
            continue
    pairs = combinations(templates, 2)
    return np.array([matcher.compare(a, b).score for (one, a), (other, b) in pairs if one != other])


def _generated_prints(run: Run) -> list[Any]:
    prints = []
    for finger in range(_GENERATED_THRESHOLD_PRINTS):
        draw = Draw(run.seed_for("strangers", finger), 1, (448, 352), run.device)
        place = pressed(draw, PRINT_ZOOM, draw.normal(0.15), offset=18)
        ridges = sample(masters(run.seed_for("stranger", finger), 1, run.device), place.x, place.y)
        gray = contact_print(draw, ridges, place.inside, PRINT_ZOOM, draw.uniform(0, 0.7))
        prints.append((finger, to_bytes(gray)[0, 0].cpu().numpy(), None))
    return prints
