"""Fingertips that are found, missed and imagined, in real photos and in scenes without a hand.

Counts cannot tell whether an outline is right, so it also draws a contact sheet of each set.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from sklearn.datasets import load_sample_images

import edgefq
from edgefq.evaluation.datasets import image_files
from edgefq.images import read_frame
from edgefq.system.files import write_image
from edgefq_training.synth.backdrops import varied_backdrop
from edgefq_training.synth.draw import Draw, to_bytes

PHOTO_SETS = ("closeups", "cluttered", "fingertips", "hands", "macro", "thumbs")
EMPTY_SCENES, EMPTY_SHAPE = 600, (360, 480)
TILE, TILES_IN_A_ROW = 320, 7


def photo_set(assessor: edgefq.Assessor, folder: Path, sheets: Path | None) -> None:
    expected, paths = 5 if folder.name == "hands" else 1, image_files(folder)
    found = {path: assessor.assess(path).fingers for path in paths}
    counts = np.array([len(fingers) for fingers in found.values()])
    odd = [f"{path.stem}: {len(x)}" for path, x in found.items() if len(x) != expected]
    print(
        f"{folder.name}: {counts.clip(max=expected).sum()} of {expected * len(paths)} tips, "
        f"and {(counts - expected).clip(0).sum()} too many {odd}"
    )
    if sheets:
        tiles = [overlay(path, fingers) for path, fingers in found.items()]
        tiles += [0 * tiles[0]] * (-len(tiles) % TILES_IN_A_ROW)
        rows = np.split(np.array(tiles), len(tiles) // TILES_IN_A_ROW)
        write_image(sheets / f"{folder.name}.png", np.vstack([np.hstack(row) for row in rows]))


def mistaken_kinds(assessor: edgefq.Assessor, data: Path) -> None:
    photos = [path for name in PHOTO_SETS for path in image_files(data / "photos" / name)]
    folders = ("prints", "minex3", "photos/fingertips_contact")
    prints = [path for name in folders for path in image_files(data / name)]
    for name, kind, images in (
        ("photos", "photo", photos),
        ("photos in grey", "photo", (read_frame(path).gray() for path in photos)),
        ("contact prints", "contact", prints),
    ):
        kinds = [assessor.assess(image).kind for image in images]
        print(f"{name}: {len(kinds) - kinds.count(kind)} of {len(kinds)} taken for the other kind")


def overlay(path: Path, fingers: tuple[edgefq.Finger, ...]) -> np.ndarray:
    rgb = read_frame(path).rgb()
    scale = TILE / max(rgb.shape)
    small = cv2.resize(rgb, None, None, scale, scale, cv2.INTER_AREA)
    outlines = [np.rint(np.multiply(each.polygon, scale)).astype(np.int32) for each in fingers]
    cv2.polylines(small, outlines, True, (0, 255, 0))
    cv2.putText(small, path.stem, (2, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 0))
    return np.pad(small, [(0, TILE - small.shape[0]), (0, TILE - small.shape[1]), (0, 0)])


def generated_backdrops() -> Iterator[np.ndarray]:
    for seed in range(EMPTY_SCENES):
        draw = Draw(seed, 1, EMPTY_SHAPE, torch.device("cpu"))
        rgb = varied_backdrop(draw, draw.uniform(60, 220), None) + 1.5 * draw.noise()
        yield to_bytes(rgb)[0].movedim(0, 2).numpy()


def photo_parts(photos: list[np.ndarray]) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    for number in range(EMPTY_SCENES):
        photo = np.rot90(photos[number % len(photos)], rng.integers(4))
        largest = min(np.divide(photo.shape[:2], EMPTY_SHAPE))
        size = (np.array(EMPTY_SHAPE) * largest * math.exp(rng.uniform(-1.2, 0))).astype(int)
        top, left = rng.integers(photo.shape[:2] - size + 1)
        yield cv2.resize(photo[top : top + size[0], left : left + size[1]], EMPTY_SHAPE[::-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--sheets", type=Path, help="a folder for the contact sheets")
    given = parser.parse_args()
    assessor = edgefq.Assessor(given.model, backend="cpu", precision="int8", threads=1)
    for name in PHOTO_SETS:
        photo_set(assessor, given.data / "photos" / name, given.sheets)
    mistaken_kinds(assessor, given.data)

    backdrops = [read_frame(path).rgb() for path in image_files(given.data / "backdrops")]
    for name, scenes in {
        "new generated backdrops, of kinds that it trained on": generated_backdrops(),
        "crops of the backdrop photos that it trained on": photo_parts(backdrops),
        "crops of two photos that it never saw": photo_parts(load_sample_images().images),
    }.items():
        results = [assessor.assess(scene, color="rgb") for scene in scenes]
        scores = [each.score for each in results if each.fingers and each.kind == "photo"]
        prints = sum(bool(each.fingers) and each.kind == "contact" for each in results)
        print(
            f"{name}: a tip in {len(scores)} of {len(results)}, scoring at most "
            f"{max(scores, default=0)}; {prints} taken for a contact print"
        )
