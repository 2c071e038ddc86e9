"""Thumbnails of generated scenes and of contact prints, with what the finder should see in them."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.fingers.thumbnail import thumbnail, thumbnail_scale
from edgefq.images import read_frame
from edgefq.runtime.contract import THUMBNAIL_SHAPE

from ..backdrop_photos import backdrop_photos
from ..fingers import Fingers
from ..loop import Batch
from ..progress import progress
from ..run import Run
from ..synth.draw import Draw, Shape, sample, to_bytes
from ..synth.hands import DIGITS
from ..synth.pages import printed_page
from ..synth.photo import fingerphoto
from ..synth.placement import photographed
from ..synth.scenes import Gestures, random_shot, scenes

_SHARES = (0.1, 0.07, 0.83)  # prints, cut-out tips, whole scenes
_ASPECTS = (1, 1.2, 4 / 3, 4 / 3, 4 / 3, 1.5, 16 / 9, 16 / 9, 16 / 9, 2.1, 2.7)
# Thumbs and fingers held together are the hardest, so they come more often than in life.
_GESTURES: Gestures = {
    "tip": (0.12, 0.45, 1.3),
    "finger": (0.21, 0.08, 0.75),
    "thumb": (0.18, 0.08, 0.6),
    "two": (0.04, 0.07, 0.35),
    "together": (0.15, 0.07, 0.32),
    "apart": (0.08, 0.07, 0.25),
    "open": (0.11, 0.06, 0.15),
    "fist": (0.03, 0.07, 0.3),
    None: (0.08, 0.1, 0.5),
}
_FILE_SHARE = 0.15  # of the prints, which are real files as they come
_WIDEST_SLAP_ZOOM = 0.55


def finder_data(run: Run, fingers: Fingers, count: int) -> Batch:
    batch = 8 if run.device.type == "cpu" else 96
    maker = _Maker(run, fingers, backdrop_photos(run.backdrops, run.device), batch)
    count = math.ceil(count / batch) * batch
    rows, columns = THUMBNAIL_SHAPE
    data = {
        "thumbnails": torch.zeros(count, rows, columns, 4, dtype=torch.uint8),
        "regions": torch.zeros(count, 3, rows // 2, columns // 2, dtype=torch.uint8),
        "poses": torch.zeros(count, 3, rows // 4, columns // 4, dtype=torch.float16),
        "contact": torch.zeros(count),
    }
    with progress(run, "scenes", count) as show:
        for start in range(0, count, batch):
            for name, values in maker(np.random.default_rng(run.seed_for("scenes", start))).items():
                data[name][start : start + batch] = values
            show(start + batch, "")
    return data


@dataclass(frozen=True)
class _Maker:
    """Makes `count` examples of one kind and shape at a time."""

    run: Run
    fingers: Fingers
    photos: Tensor | None
    count: int

    def __call__(self, rng: np.random.Generator) -> Batch:
        aspect = rng.choice(_ASPECTS)
        scale = thumbnail_scale((aspect, 1))
        shape = (2 * round(scale / 2), 2 * round(aspect * scale / 2))
        kinds = (self._prints, self._cut_out_tips, self._hands)
        return kinds[rng.choice(len(kinds), p=_SHARES)](rng, shape)

    def _hands(self, rng: np.random.Generator, shape: Shape) -> Batch:
        shot = replace(random_shot(rng, shape, gestures=_GESTURES), varied=True)
        made = scenes(int(rng.integers(2**62)), shot, self._masters(rng, DIGITS), self.photos)
        regions = torch.cat([made.hand, made.tip, made.spine], 1)
        return _examples(made.rgb, regions, torch.cat([made.up, made.width.log()], 1))

    def _cut_out_tips(self, rng: np.random.Generator, shape: Shape) -> Batch:
        """A fingertip alone on a plain ground, often in grey, as research data sets have them."""
        draw = self._twice_as_large(rng, shape)
        zoom = shape[0] / rng.uniform(150, 290)
        turn = (draw.uniform(0, 2).floor() + 0.5 * draw.chance(0.8)) * math.pi + draw.normal(0.2)
        place = photographed(draw, zoom, turn)
        masters = self._masters(rng, 1)
        gray = fingerphoto(
            draw, sample(masters, place.x, place.y), place, zoom, draw.uniform() ** 2
        )
        gray = gray * torch.lerp(torch.ones_like(gray), place.inside, draw.chance(0.3))
        tint = draw.colour(0.25, -0.1, -0.25)
        rgb = gray * (1 + tint * draw.uniform(0.3, 1.2) * draw.chance(0.4) * place.inside)

        spine = place.inside * (place.slope.abs() < 0.5)
        # The slope runs from -1 to 1 across the finger, which is half as wide in the thumbnail.
        middle = place.slope[..., shape[0] : shape[0] + 2, shape[1] : shape[1] + 2]
        rise = torch.hypot(middle.diff(dim=2)[..., :1], middle.diff(dim=3)[..., :1, :])
        poses = torch.cat([-turn.sin(), -turn.cos(), -rise.log()], 1)
        regions = F.avg_pool2d(torch.cat([place.inside, place.inside, spine], 1), 2)
        return _examples(to_bytes(F.avg_pool2d(rgb, 2)), regions, poses)

    def _prints(self, rng: np.random.Generator, shape: Shape) -> Batch:
        if self.run.prints and rng.random() < _FILE_SHARE:
            rows = rng.integers(len(self.run.prints), size=self.count)
            frames = [read_frame(self.run.prints[row].path) for row in rows]
        else:
            zoom = math.exp(rng.uniform(-1.2, 1.35))
            slap = zoom < _WIDEST_SLAP_ZOOM and rng.random() < 0.7
            planes = self.fingers.pick(rng, self.count, 0.35, self.run.device)[0]
            pages = printed_page(self._twice_as_large(rng, shape), planes, zoom, slap)
            frames = [read_frame(pixels) for pixels in to_bytes(pages)[:, 0].cpu().numpy()]
        thumbnails = np.stack([thumbnail(frame) for frame in frames])
        return {"thumbnails": torch.from_numpy(thumbnails), "contact": torch.ones(self.count)}

    def _masters(self, rng: np.random.Generator, each: int) -> Tensor:
        rows = rng.integers(len(self.fingers.generated), size=(self.count, each))
        return self.fingers.masters(rows, self.run.device)

    def _twice_as_large(self, rng: np.random.Generator, shape: Shape) -> Draw:
        doubled = (2 * shape[0], 2 * shape[1])
        return Draw(int(rng.integers(2**62)), self.count, doubled, self.run.device)


def _examples(rgb: Tensor, regions: Tensor, poses: Tensor) -> Batch:
    shape, tip = rgb.shape[2:], regions[:, 1:2]

    def padded(images: Tensor) -> Tensor:
        return F.pad(images, (0, THUMBNAIL_SHAPE[1] - shape[1], 0, THUMBNAIL_SHAPE[0] - shape[0]))

    picture = torch.cat([rgb, torch.full_like(rgb[:, :1], 255)], 1)
    poses = F.avg_pool2d(padded(poses * tip), 4)
    return {
        "thumbnails": padded(picture).permute(0, 2, 3, 1),
        "regions": to_bytes(255 * F.avg_pool2d(padded(regions), 2)),
        "poses": poses / F.avg_pool2d(padded(tip), 4).clamp(min=1e-3),
    }
