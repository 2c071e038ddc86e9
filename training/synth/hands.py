"""Hands as bent, tapered tubes, posed before a camera with the palm towards it."""

import math
from typing import Literal, NamedTuple

import numpy as np

from .draw import Shape

Gesture = Literal["tip", "finger", "thumb", "two", "together", "apart", "open", "fist"]
DIGITS = 5  # the first tubes of a hand: index to little finger, then the thumb


class Tube(NamedTuple):
    x: float
    y: float
    angle: float  # clockwise from straight up
    length: float
    base_radius: float
    end_radius: float
    bend: float = 0  # curvature, per unit of length
    cap: float = 1  # how far the rounded end is drawn out
    lift: float = 0  # towards the camera
    plumpness: float = 1
    tip_length: float = 0  # from the end to the first crease; 0 where no pad faces the camera
    back: float = 0  # 1 where the darker back of the hand shows
    nail: float = 0
    waist: float = 0  # how much narrower the joints are than the pads between them
    swell: float = 0  # how much wider the end is, for each tip's length
    neck: float = 0  # how much narrower it is just below the first crease, as thumbs are

    def point(self, from_end: float) -> tuple[float, float]:
        along = self.length - from_end
        aside = self.bend * along**2 / 2
        sin, cos = math.sin(self.angle), math.cos(self.angle)
        return self.x + along * sin + aside * cos, self.y - along * cos + aside * sin


def posed_hand(
    rng: np.random.Generator,
    gesture: Gesture,
    width: float,
    shape: Shape,
    jitter: float,
    varied: bool = False,
) -> np.ndarray:
    """A row per tube, in pixels from the frame's centre. `width` is a finger's, in pixels."""
    tubes = _hand(rng, gesture)
    if varied:
        tubes[:DIGITS] = _individual(rng, tubes[:DIGITS], may_curl=gesture != "tip")
    raised = [tube for tube in tubes if tube.tip_length] or tubes[:1]
    tips = np.array([tube.point(tube.tip_length / 2) for tube in raised])
    turn = rng.uniform(-math.pi, math.pi)
    if gesture == "tip" or rng.random() < 0.4:
        quarter = (
            rng.integers(4) if gesture != "tip" else 2 * rng.integers(2) + (shape[1] > shape[0])
        )
        heading = raised[0].angle + raised[0].bend * raised[0].length if len(raised) == 1 else 0
        turn = quarter * math.pi / 2 - heading + rng.normal(0, 0.17)

    room = min(shape) / width
    aim = tips.mean(0)
    aim = aim + (np.array([0, 1]) - aim) * np.clip((room - 2) / 12, 0, 1) * rng.uniform(0, 0.8)
    if gesture != "tip":
        aim[1] += rng.uniform(0, 0.6) * min(room - 1, 1)
    aim += jitter * rng.normal(0, 0.05 + 0.1 * max(room - 1.3, 0), 2)

    rows = np.array(tubes, np.float32)
    column = dict(zip(Tube._fields, rows.T, strict=True))
    x, y = column["x"] - aim[0], column["y"] - aim[1]
    column["x"][:] = x * math.cos(turn) - y * math.sin(turn)
    column["y"][:] = x * math.sin(turn) + y * math.cos(turn)
    column["angle"] += turn
    if rng.random() < 0.5:  # the other hand
        for name in ("x", "angle", "bend"):
            column[name] *= -1
    for name in ("x", "y", "length", "base_radius", "end_radius", "lift", "tip_length"):
        column[name] *= width
    column["bend"] /= width
    if varied:
        rows[:, :2] += _off_centre(rng, width, shape)
    return rows


def _individual(rng: np.random.Generator, digits: list[Tube], may_curl: bool) -> list[Tube]:
    """Pads that swell, joints that narrow or bulge, and fingers that curl towards the camera."""
    waist = rng.normal(0, 0.035) + (rng.random() < 0.25) * rng.uniform(0, 0.09)
    swell, bluntness = rng.normal(0, 0.07), rng.uniform(0.8, 1.35)
    curl = rng.uniform(0, 0.45) * (may_curl and rng.random() < 0.3)
    pad_length = rng.uniform(0.92, 1.18)

    def finger(tube: Tube) -> Tube:
        hidden = curl * rng.uniform(0.6, 1)
        return tube._replace(
            length=tube.length * (1 - 0.5 * hidden),
            tip_length=tube.tip_length * (1 - hidden),
            cap=tube.cap * (1 - hidden),
        )

    def thumb(tube: Tube) -> Tube:
        longer = rng.uniform(0, 0.45)
        return tube._replace(
            length=tube.length + longer,
            tip_length=tube.tip_length + longer,
            neck=rng.uniform(0.1, 0.42) * (rng.random() < 0.6),
        )

    shaped = [*map(finger, digits[:-1]), thumb(digits[-1])]
    return [
        new._replace(
            tip_length=new.tip_length * pad_length,
            cap=new.cap * bluntness,
            waist=waist,
            swell=swell,
        )
        if old.tip_length
        else old
        for old, new in zip(digits, shaped, strict=True)
    ]


def _off_centre(rng: np.random.Generator, width: float, shape: Shape) -> np.ndarray:
    """Half the hands lie anywhere in the frame, and some so far out that it cuts their tips."""
    place = rng.random()
    margin = 0.1 if place < 0.15 else 0.8
    room = np.maximum(np.array(shape[::-1]) / 2 - margin * width, 0)
    return rng.uniform(-1, 1, 2) * room * (0.8 if place < 0.15 else place < 0.55)


def _hand(rng: np.random.Generator, gesture: Gesture) -> list[Tube]:
    """In finger widths, from the base of the middle finger, with the thumb on the left."""
    raised_by_gesture: dict[Gesture, set[int]] = {
        "tip": {int(rng.integers(DIGITS))},
        "finger": {int(rng.choice(4, p=[0.4, 0.2, 0.2, 0.2]))},
        "thumb": {4},
        "two": {0, int(rng.choice([1, 4]))},
        "together": {0, 1, 2, 3},
        "apart": {0, 1, 2, 3},
        "open": {0, 1, 2, 3, 4},
        "fist": set(),
    }
    raised = raised_by_gesture[gesture]
    together = gesture == "together" or (gesture == "open" and rng.random() < 0.2)
    spread = rng.uniform(-0.045, 0) if together else rng.uniform(0.01, 0.2)
    slenderness, taper = rng.uniform(0.88, 1.28), rng.uniform(0.06, 0.24)
    if gesture == "tip":  # from close by, perspective adds to the taper
        taper = rng.uniform(0.06, 0.6)
    roll = rng.normal(0, 0.2)

    digits, curls = [], []
    anatomy = (
        (-1.15, 0.15, 4.2, 1.0),
        (0, 0, 4.65, 1.03),
        (1.12, 0.15, 4.3, 0.98),
        (2.15, 0.6, 3.5, 0.86),
    )
    for index, (x, y, length, size) in enumerate(anatomy):
        angle = spread * (index - 1.3) + rng.normal(0, 0.008 if together else 0.04)
        length = length * slenderness + 0.5
        radius = size * (0.5 - taper / 5)
        finger = Tube(x, y + 0.5, angle, length, radius + taper * 0.55, radius)
        if index in raised:
            bend = rng.normal(0, 0.04 if len(raised) == 1 else 0.012)
            digits.append(_raised(rng, finger._replace(bend=bend), 1.55 * size * slenderness))
            curls.append(_ABSENT)
            continue
        # A folded finger shows its knuckle, which is nearer, larger and darker than a pad.
        radius, reach = rng.uniform(0.52, 0.8), rng.uniform(0.8, 2.6)
        side = index - min(raised, default=1.5) if raised - {4} else 0
        angle = rng.normal(roll + 0.15 * np.sign(side), 0.18)
        x += np.sign(side) * rng.uniform(0, 0.35)
        knuckle = Tube(x, y + 0.5, angle, reach, radius, radius, cap=rng.uniform(0.7, 1.1), back=1)
        digits.append(knuckle._replace(lift=0.3))
        curl = Tube(
            *knuckle.point(radius),
            angle + math.pi + rng.normal(0, 0.2),
            rng.uniform(2, 3.4),
            radius,
            0.8 * radius,
        )
        curls.append(curl._replace(lift=1.0, back=1, nail=1) if rng.random() < 0.65 else _ABSENT)

    radius = rng.uniform(0.52, 0.62)
    thumb = Tube(
        -1.7, 3.3, -rng.uniform(0.25, 1.1), rng.uniform(3.6, 4.5), rng.uniform(0.6, 0.8), radius
    )
    if 4 in raised:
        thumb = _raised(rng, thumb._replace(bend=rng.normal(0.01, 0.06)), rng.uniform(1.6, 2))
    else:
        thumb = thumb._replace(
            y=2.8, angle=rng.uniform(0.7, 1.7), lift=1.6, back=0.6, nail=1, cap=1.2
        )
    palm = [
        Tube(-0.2, 3.6, -0.08, 3.95, 1.75, 1.35, cap=0.5, plumpness=0.35),
        Tube(0.9, 3.8, 0.12, 3.8, 1.6, 1.35, cap=0.6, plumpness=0.38),
        Tube(-0.6, 4.2, -0.9, rng.uniform(1.8, 2.6), 1.35, 0.95, plumpness=0.6),
        Tube(
            0.3, 5.2, math.pi + rng.normal(0, 0.35), 20, 1.5, 2.4, plumpness=0.3, back=rng.random()
        ),
    ]
    return [*digits, thumb, *curls, *palm]


def _raised(rng: np.random.Generator, finger: Tube, tip_length: float) -> Tube:
    return finger._replace(cap=rng.uniform(1, 2.1), tip_length=tip_length * rng.uniform(0.88, 1.1))


_ABSENT = Tube(1e3, 1e3, 0, 1, 0.5, 0.5)
