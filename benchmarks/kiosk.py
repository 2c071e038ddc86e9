"""What the kiosk must tell apart: hands, a finger from its print, and one visitor from the next."""

from collections import Counter
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import torch
from capture import as_frame
from data import arguments

import edgefq
from edgefq.capture.hand import Sighting, shown_hand
from edgefq.evaluation.datasets import read_dataset
from edgefq.images import read_frame
from edgefq.images.frame import Frame
from edgefq.server.settings import Settings
from edgefq.server.visit import Stage, Visit
from edgefq_training.synth.hands import DIGITS
from edgefq_training.synth.masters import masters
from edgefq_training.synth.scenes import Shot, scenes
from edgefq_training.synth.video import approach

PAPERS = ((0.95, 0.95, 0.95), (0.9, 0.8, 0.62), (0.85, 0.62, 0.5))  # white, warm, like skin
FRAME_SECONDS = 1 / 15


def report_hands(assessor: edgefq.Assessor) -> None:
    digits, verdicts = masters(0, DIGITS, torch.device("cpu")).transpose(0, 1), Counter()
    for seed in range(100):
        made = scenes(
            seed, Shot((360, 480), ("together", "apart")[seed % 2], 50, degradation=0), digits
        )
        fingers = assessor.assess(made.rgb[0].permute(1, 2, 0).numpy().copy(), color="rgb").fingers
        if len(fingers) == 4:
            x, y = fingers[0].polygon.mean(0).astype(int)
            truth = "right" if made.digit[0, 0, y, x] == 3 else "left"  # the little finger is first
            shown = shown_hand([Sighting(finger, 0, False) for finger in fingers])
            verdicts[
                "undecided" if shown is None else "correct" if shown == truth else "wrong"
            ] += 1
    print("which hand, of generated ones with four tips found:", dict(verdicts))


def report_paper(assessor: edgefq.Assessor, data: Path) -> None:
    prints = [x.path for each in sorted((data / "prints").iterdir()) for x in read_dataset(each)]
    capture, passed = edgefq.Capture(assessor), []
    for path, paper in product(prints[::12], PAPERS):
        gray, sheet = read_frame(path).gray(), np.full((720, 1280), 255, np.uint8)
        sheet[40 : 40 + gray.shape[0], 400 : 400 + gray.shape[1]] = gray
        photo = ((30 + 0.88 * cv2.GaussianBlur(sheet, (0, 0), 0.7))[..., None] * paper).round()
        passed.append(capture.assess(photo.astype(np.uint8), color="rgb").acceptable)
    print(f"prints drawn on paper that a capture would take: {sum(passed)} of {len(passed)}")


def report_visits(assessor: edgefq.Assessor, matcher: edgefq.Matcher, data: Path) -> None:
    """A captured finger draws back out of focus. Then another finger is put in its place."""
    photos = [(x.finger, as_frame(x.path, 640)) for x in read_dataset(data / "photos/fingertips")]
    photos = [each for each in photos if assessor.assess(each[1], color="rgb").acceptable]
    kept, delays = [], []
    for seed, (finger, still) in enumerate(photos):
        visit = Visit([edgefq.Capture(assessor)], matcher, Settings.linger, 0, claimed=False)
        times = iter(np.arange(1000) * FRAME_SECONDS)

        def stages(frames, visit=visit, times=times):
            return [visit.update(Frame.of(x, "rgb"), next(times)).stage for x in frames]

        if stages([still] * 12)[-1] is not Stage.CAPTURED:
            continue
        width = assessor.assess(still, color="rgb").fingers[0].measures.width
        leaving = list(approach(still, width, seed, seconds=1.8))[::-2]
        kept.append(stages(leaving)[-1] is Stage.CAPTURED)
        if kept[-1]:
            other = next(x for name, x in photos[seed:] + photos if name != finger)
            delays.append(stages([other] * 8).count(Stage.CAPTURED))
    print(f"captures that outlast their own finger's leaving: {sum(kept)} of {len(kept)}")
    print("frames of another finger that they outlast, up to 8:", dict(Counter(delays)))


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    cv2.setNumThreads(1)
    assessor = edgefq.Assessor(**settings, threads=1)
    report_hands(assessor)
    report_paper(assessor, data)
    report_visits(assessor, edgefq.Matcher(assessor.runtime), data)
