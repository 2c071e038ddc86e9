"""How often drawn patterns and a platen's residue pass for fingers, and real fingers do not."""

from collections.abc import Iterable

import cv2
import numpy as np
from data import arguments, print_sets, share

import edgefq
from edgefq.fingers.pipeline import find_fingers
from edgefq.images import read_frame

DRAWINGS = 30  # of each family


# Each takes x and y in line periods, and gives a phase in periods.
def truchet(rng, x, y):
    size = rng.integers(2, 7)
    turned = rng.integers(2, size=(64, 64))[(y // size).astype(int), (x // size).astype(int)]
    u, v = np.where(turned, x % size, size - x % size), y % size
    return np.minimum(np.hypot(u, v), np.hypot(size - u, size - v))


def fish_scales(rng, x, y):
    size = rng.uniform(6, 16)
    row = y // (size / 2)
    return np.hypot((x + row * size / 2) % size - size / 2, y % (size / 2) - size / 2)


def fringes(rng, x, y):
    apart = rng.uniform(8, 30)
    return (np.hypot(x - apart, y) - np.hypot(x + apart, y)) / 2


def cassini(rng, x, y):
    apart = rng.uniform(3, 12)
    return np.sqrt(np.hypot(x - apart, y) * np.hypot(x + apart, y))


def field_lines(rng, x, y):
    apart = rng.uniform(8, 18)
    return (np.arctan2(y, x - apart) - np.arctan2(y, x + apart)) * round(apart * 4) / (2 * np.pi)


def bricks(rng, x, y):
    length = rng.uniform(2, 8)
    return np.where((x + y // 1 * length / 2) % length < 0.5, 0.25, y)


def guilloche(rng, x, y):
    petals = rng.integers(4, 14)
    return np.hypot(x, y) * (1 + rng.uniform(0.04, 0.15) * np.sin(petals * np.arctan2(y, x)))


def maze(rng, x, y):
    size = rng.integers(1, 4) * 2**0.5
    slant = rng.choice([-1, 1], (64, 64))[(y // size).astype(int), (x // size).astype(int)]
    return (x + slant * y) / 2**0.5


KEPT_OUT = (truchet, fish_scales, fringes, cassini, field_lines, bricks, guilloche, maze)


def drawing(family, seed: int) -> np.ndarray:
    """Filling the image, or for an odd seed an oval."""
    rng = np.random.default_rng(seed)
    rows, columns = np.indices((420, 360)) - np.array([210, 180])[:, None, None]
    place = (columns + 1j * rows + complex(*rng.normal(0, 35, 2))) / rng.uniform(7, 12)
    place *= np.exp(2j * np.pi * rng.random())
    wave = np.sin(2 * np.pi * family(rng, place.real, place.imag))
    gray = 130 - rng.uniform(50, 115) * wave + rng.normal(0, rng.uniform(1, 8), wave.shape)
    beyond = (np.hypot(columns / 135, rows / 180) > 1) & bool(seed % 2)
    return np.where(beyond, 255, gray.clip(0, 255)).astype(np.uint8)


def residue(gray: np.ndarray, contrast: float) -> np.ndarray:
    platen = np.random.default_rng(0).normal(248, 1, gray.shape)
    return (platen * (1 - contrast * (255 - gray) / 255)).clip(0, 255).astype(np.uint8)


def with_moire(photo: np.ndarray, seed: int) -> np.ndarray:
    """Out of focus, with the faint rings of a screen."""
    rng, width = np.random.default_rng(seed), photo.shape[1]
    centre = rng.uniform(0.3, 0.7, 2) * photo.shape[:2]
    radius = np.hypot(*(np.indices(photo.shape[:2]) - centre[:, None, None]))
    rings = rng.uniform(2, 8) * np.sin(2 * np.pi * radius * rng.uniform(35, 55) / width)
    blurred = cv2.GaussianBlur(photo, (0, 0), width / 40)
    return (blurred + rings[..., None]).clip(0, 255).astype(np.uint8)


def middle(gray: np.ndarray, side: int) -> np.ndarray:
    top, left = (np.array(gray.shape) - side) // 2
    return gray[top : top + side, left : left + side]


def passing(assessor, matcher, images: Iterable[np.ndarray]) -> list[bool]:
    """Whether each is acceptable or gives a template."""

    def passes(image):
        try:
            return bool(matcher.template(image, color="bgr"))
        except edgefq.NoFingerError:
            return assessor.assess(image, color="bgr").acceptable

    return list(map(passes, images))


def dismissed(assessor, images: Iterable[np.ndarray]) -> list[bool]:
    """Whether each was taken for no finger, although something was found and cropped."""
    frames = (read_frame(image, "bgr") for image in images)
    found = (frame for frame in frames if find_fingers(assessor.runtime, frame).crops)
    return [not assessor.assess(frame).fingers for frame in found]


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    assessor, matcher = edgefq.Assessor(**settings), edgefq.Matcher(**settings)
    prints = [cv2.imread(str(x.path), 0) for each in print_sets(data) for x in each.images]
    tips = [cv2.imread(str(path)) for path in sorted(data.glob("photos/fingertips/*.jpg"))]

    passed = []
    for family in KEPT_OUT:
        drawings = (drawing(family, seed) for seed in range(DRAWINGS))
        passed += (own := passing(assessor, matcher, drawings))
        print(f"{family.__name__}: {sum(own)} of {len(own)} pass")
    print(f"families kept out of training that pass: {share(passed)}")
    greasy = (residue(x, contrast) for x in prints[::4] for contrast in (0.03, 0.05))
    print(f"residue that passes: {share(passing(assessor, matcher, greasy))}")
    ringed = map(with_moire, tips, range(len(tips)))
    print(f"defocused photos with moire that pass: {share(passing(assessor, matcher, ringed))}")

    real = {
        "prints": prints,
        "their middle 208 pixels": (middle(x, 208) for x in prints),
        "their middle 160 pixels": (middle(x, 160) for x in prints),
        "prints blurred by 3 pixels": (cv2.GaussianBlur(x, (0, 0), 3) for x in prints),
        "photos": (cv2.imread(str(path)) for path in sorted(data.glob("photos/*/*.jpg"))),
    }
    for title, images in real.items():
        print(f"{title} taken for no finger: {share(dismissed(assessor, images))}")
