"""A lab's labelled captures: cropped, mapped and scored by each matcher, in cached shards."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch

from edgefq import Matcher, Template, _kernels
from edgefq.errors import ArgumentError
from edgefq.evaluation.datasets import LabelledImage
from edgefq.evaluation.nbis import Minutiae, Nbis, bozorth3
from edgefq.evaluation.peers import PeerView, peer_view
from edgefq.evaluation.trials import (
    PairScores,
    choose_pairs,
    finger_numbers,
    score_pairs,
    template_or_none,
)
from edgefq.fingers.crop import Crop
from edgefq.fingers.hints import Hints
from edgefq.fingers.pipeline import find_fingers
from edgefq.images import read_frame
from edgefq.images.frame import Frame
from edgefq.images.region import Region
from edgefq.runtime.bundle import Bundle, short_id
from edgefq.runtime.contract import CELL, CROP_SHAPE, MAP_SHAPE

from ..run import Run
from ..shards import Rows, cached_shards
from .ranks import local_quality_ratios, pair_targets, quality_labels

BUILT_IN_MATCHERS = ("bozorth3", "edgefq")
_FINGERS_PER_SHARD = 32
_NON_MATED_PER_IMAGE = 20  # half of these cross between the gallery and the probes
_BEST_GRADE = 4


@dataclass(frozen=True)
class Sources:
    images: list[LabelledImage]
    matchers: tuple[str, ...] = BUILT_IN_MATCHERS
    given_scores: dict[str, PairScores] = field(default_factory=dict)
    model: Path | None = None  # the bundle that finds and matches the fingers


@dataclass(frozen=True, eq=False)
class Samples:
    """A row for each finger in each image, and a blank one for an image that shows none."""

    planes: Rows
    maps: torch.Tensor  # 0 to 1
    labels: torch.Tensor  # 0 to 100; NaN without a finger or a mate
    is_photo: torch.Tensor
    pairs: PairScores
    images: list[LabelledImage]

    @property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(~self.labels.isnan().numpy())


def label_samples(run: Run, sources: Sources) -> Samples:
    known = (*BUILT_IN_MATCHERS, *sources.given_scores)
    if unknown := [name for name in sources.matchers if name not in known]:
        raise ArgumentError(f"there is no matcher {unknown[0]!r}, only {', '.join(known)}")
    fingers = finger_numbers(sources.images)
    if not 2 <= fingers.max() + 1 < len(fingers):
        raise ArgumentError("labels need two images of one finger, and two fingers")
    shuffled = np.random.default_rng(0).permutation(fingers.max() + 1)
    shard_of = shuffled[fingers] % max(len(shuffled) // _FINGERS_PER_SHARD, 1)
    groups = [np.flatnonzero(shard_of == number) for number in range(shard_of.max() + 1)]
    maker = _ShardMaker(sources, groups)
    shards = cached_shards(run, "labels", [maker.name(group) for group in groups], maker)

    def joined(name: str) -> np.ndarray:
        return torch.cat([shard[name] for shard in shards]).numpy()

    image_of = np.concatenate([x[y["image"].numpy()] for x, y in zip(groups, shards, strict=True)])
    images, places = [sources.images[number] for number in image_of], joined("place")
    each_finger = list(map(_one_finger, images, places))
    starts = np.cumsum([0, *(len(shard["image"]) for shard in shards)])
    pairs = np.concatenate([x["pairs"].numpy() + y for x, y in zip(shards, starts, strict=False)])

    def scores_of(matcher: str) -> PairScores:
        if given := sources.given_scores.get(matcher):
            return _of_lone_fingers(given, image_of, places[:, 1] == 1)
        return PairScores.of(each_finger, pairs, joined(matcher))

    matchers = [scores_of(name) for name in sources.matchers]
    for matcher in matchers:
        if matcher.mated.all() or not matcher.mated.any():
            raise ArgumentError(
                "each matcher's scores need mated and non-mated pairs. Mates must show the same "
                "number of fingers, and a score file serves only for images of one finger"
            )
    grades, cells = joined("grades"), joined("cells")
    labels = quality_labels(matchers, is_probe(each_finger), local_quality_ratios(grades, cells))
    labels[~cells.any((1, 2))] = np.nan
    return Samples(
        Rows(shards, "planes"),
        torch.from_numpy(grades / np.float32(_BEST_GRADE)),
        torch.from_numpy(labels).float(),
        torch.from_numpy(joined("is_photo")),
        pair_targets(matchers),
        images,
    )


def sources_id(images: list[LabelledImage], model: Path | None) -> str:
    """Changes with the files, and with the networks that find and match their fingers."""
    files = [path for x in images for path in (x.path, _map_file(x)) if path.exists()]
    stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    models = [Bundle(model).network(name).id for name in ("finder", "ridges")]
    return short_id(repr((images, stamps, models)))


def _one_finger(image: LabelledImage, place: np.ndarray) -> LabelledImage:
    """Mates stand at the same place among as many fingers."""
    return replace(image, finger=f"{image.finger}, {place[0] + 1} of {place[1]}")


def _of_lone_fingers(given: PairScores, image_of: np.ndarray, alone: np.ndarray) -> PairScores:
    """A score between images of several fingers does not say which of them earned it."""
    row_of = np.full(image_of.max() + 1, -1)
    row_of[image_of[alone]] = np.flatnonzero(alone)
    kept = ((pairs := row_of[given.pairs]) >= 0).all(1)
    return PairScores(pairs[kept], given.scores[kept], given.mated[kept])


def is_probe(images: list[LabelledImage]) -> np.ndarray:
    """A finger's images go to the gallery and to the probes by turns."""
    last: dict[str, bool] = {}
    turns = []
    for image in images:
        last[image.finger] = not last.get(image.finger, True)
        turns.append(last[image.finger])
    return np.array(turns)


@dataclass(frozen=True)
class _ShardMaker:
    """A shard holds whole fingers, and its non-mated pairs are among them."""

    sources: Sources
    groups: list[np.ndarray]

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.sources.model, backend="cpu", threads=1)

    @property
    def to_run(self) -> list[str]:
        return [name for name in self.sources.matchers if name not in self.sources.given_scores]

    def name(self, group: np.ndarray) -> str:
        images = [self.sources.images[row] for row in group]
        return f"fingers-{short_id(sources_id(images, self.sources.model), *self.to_run)}"

    def __call__(self, number: int) -> dict[str, np.ndarray]:
        images = [self.sources.images[row] for row in self.groups[number]]
        rows, fingers, minutiae, templates = [], [], [], []
        for index, image in enumerate(images):
            frame = read_frame(image.path)
            crops = find_fingers(self.matcher.runtime, frame, Hints(dpi=image.dpi)).crops
            for position, crop in enumerate(crops or [None]):
                place = np.array([position, max(len(crops), 1)])
                view = peer_view(frame, crop.kind, crop) if crop else None
                rows.append(
                    {"image": np.array(index), "place": place} | _row(image, frame, crop, view)
                )
                fingers.append(_one_finger(image, place))
                minutiae.append(self._minutiae(view))
                templates.append(self._template(crop))
        shard = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
        pairs = choose_pairs(fingers, non_mated=_NON_MATED_PER_IMAGE * len(fingers))
        sides = is_probe(fingers)[pairs]
        ids, counts = finger_numbers(images)[shard["image"]][pairs], shard["place"][:, 1][pairs]
        # With a finger missing from one of two photos of a hand, nobody knows which are mates.
        unknown = (ids[:, 0] == ids[:, 1]) & (counts[:, 0] != counts[:, 1])
        shard["pairs"] = pairs = pairs[(sides[:, 0] != sides[:, 1]) & ~unknown]
        if "bozorth3" in self.to_run:
            shard["bozorth3"] = score_pairs(minutiae, bozorth3, pairs)
        if "edgefq" in self.to_run:
            shard["edgefq"] = score_pairs(templates, self.matcher.scorer.score, pairs)
        return shard

    def _minutiae(self, view: PeerView | None) -> Minutiae | None:
        return Nbis().extract(view.print) if view and "bozorth3" in self.to_run else None

    def _template(self, crop: Crop | None) -> Template | None:
        return template_or_none(self.matcher, crop) if crop and "edgefq" in self.to_run else None


def _row(
    image: LabelledImage, frame: Frame, crop: Crop | None, view: PeerView | None
) -> dict[str, np.ndarray]:
    if crop is None or view is None:
        return {
            "planes": np.zeros((*CROP_SHAPE, 2), np.uint8),
            "grades": np.zeros(MAP_SHAPE, np.uint8),
            "cells": np.zeros(MAP_SHAPE, bool),
            "is_photo": np.array(False),
        }
    return {
        "planes": crop.planes,
        "grades": cell_grades(image, frame, crop, view),
        "cells": crop.cells,
        "is_photo": np.array(crop.kind == "photo"),
    }


def _map_file(image: LabelledImage) -> Path:
    return image.path.with_suffix(".qm")


def cell_grades(image: LabelledImage, frame: Frame, crop: Crop, view: PeerView) -> np.ndarray:
    """The grade under each of the crop's cells: Mindtct's, if its file lies beside the image."""
    centres = np.indices(MAP_SHAPE)[::-1].transpose(1, 2, 0) * CELL + (CELL - 1) / 2
    places = crop.pose.to_frame(centres)
    if (path := _map_file(image)).exists():
        try:
            blocks = np.loadtxt(path, np.uint8, ndmin=2)
        except ValueError as error:
            raise ArgumentError(f"{path} is not a Mindtct quality map: {error}") from None
        places = Region(blocks, step=frame.size[0] / blocks.shape[1]).from_frame(places)
    else:
        is_photo = crop.kind == "photo"
        blocks = _kernels.block_quality(view.print[:, ::-1].copy() if is_photo else frame.gray())
        places = Region(blocks, step=_kernels.BLOCK).from_frame(
            view.pose.from_frame(places) if is_photo else places
        )
    return cv2.remap(blocks, places.astype(np.float32), None, cv2.INTER_NEAREST) * crop.cells
