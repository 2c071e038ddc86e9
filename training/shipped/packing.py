"""The bundle of a finished run: its graphs, and the thresholds that its training data supports."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from torch import Tensor

from edgefq import Matcher
from edgefq.evaluation.datasets import LabelledImage, read_dataset
from edgefq.runtime import shared_runtime
from edgefq.runtime.bundle import Bundle
from edgefq_calibration.bundle_writer import BundleWriter

from ..fingers import Fingers
from ..progress import progress
from ..run import Run
from ..shards import Rows, Shard
from ..synth.dataset import Request, write_dataset
from .export import export_network, spread
from .finder_augmentation import rephotographed
from .finder_data import finder_data
from .finder_levels import finder_levels
from .impressions import draw_pairs
from .minutiae.network import MinutiaeHead, MinutiaeModel
from .minutiae.stage import THRESHOLDS
from .networks import FinderNet, RidgeModel, RidgeNet
from .quality.blend import fit_blend
from .quality.network import QualityModel
from .quality.thresholds import Trial, quality_thresholds
from .scoring.pairs import draw_samples
from .scoring.projection import fit_projection
from .scoring.stage import OPEN_LEVELS, fit_calibration, ridge_levels

_CALIBRATION_IMAGES = 256
_MOST_HELD_OUT_SCENES = 2400
_MOST_CALIBRATION_PRINTS = 800
_GENERATED_FINGERS = 200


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

    _calibrate_scores(run, writer, run.prints[:_MOST_CALIBRATION_PRINTS] or _generated_prints(run))


def pack_bundle(
    run: Run, folder: Path, matching: Path, examples: list[Shard], trial: Trial
) -> BundleWriter:
    writer = BundleWriter(folder)
    writer.copy_networks(Bundle(matching), ("finder", "ridges"))
    crops = [views[0] for views in Rows(examples, "planes").rows]
    pack_minutiae(run, writer, crops)
    fit_blend(quality := run.trained("quality", QualityModel()), examples)
    export_network(writer, "quality", quality, crops)
    writer.set_thresholds("quality", quality_thresholds(shared_runtime(folder, "cpu"), trial))
    return writer


def pack_minutiae(run: Run, writer: BundleWriter, crops: Sequence[Tensor]) -> None:
    net, head = run.trained("ridges", RidgeNet()), run.trained("minutiae", MinutiaeHead())
    export_network(writer, "minutiae", MinutiaeModel(net, head), crops)
    writer.set_thresholds("minutiae", THRESHOLDS)


def _calibrate_scores(run: Run, writer: BundleWriter, images: Sequence[LabelledImage]) -> None:
    def matcher() -> Matcher:
        return Matcher(writer.folder, backend="cpu", threads=1)

    writer.set_thresholds("ridges", OPEN_LEVELS)
    writer.set_thresholds("ridges", ridge_levels(matcher(), images))
    with progress(run, "scores", len(images)) as show:
        samples = draw_samples(matcher(), images, run.seed, show=lambda done: show(done, ""))
    calibration, pairs = fit_calibration(samples, fit_projection, run.seed)
    writer.set_score_calibration(calibration.to_json())
    writer.note_training({"impostor_pairs": pairs})


def _generated_prints(run: Run) -> list[LabelledImage]:
    if not (folder := run.work / "impostors").exists():
        request = Request("contact", _GENERATED_FINGERS, 2, 0.5, (0, 0), run.seed_for("impostors"))
        write_dataset(folder, request, str(run.device))
    return read_dataset(folder)
