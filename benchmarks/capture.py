"""Auto-capture on videos made from generated scenes and from real photos, and its exports."""

import time
from pathlib import Path

import cv2
import numpy as np
import torch
from data import arguments

import edgefq
from edgefq.images import read_frame
from edgefq_training.synth.hands import DIGITS
from edgefq_training.synth.masters import masters
from edgefq_training.synth.scenes import Shot, scenes
from edgefq_training.synth.video import RATE, approach


def generated(seed: int, gesture: str, width: int, shape=(720, 960)) -> np.ndarray:
    digits = masters(seed, DIGITS, torch.device("cpu")).transpose(0, 1)
    made = scenes(seed, Shot(shape, gesture, width, degradation=0), digits)
    return made.rgb[0].permute(1, 2, 0).numpy().copy()


def report_videos(assessor: edgefq.Assessor, title: str, stills: list[np.ndarray]) -> None:
    """A good frame is an acceptable one. Stills that have no acceptable finger are left out."""
    delays, behind_seen, behind_all, on_blur = [], [], [], 0
    for seed, still in enumerate(stills):
        if not (result := assessor.assess(still, color="rgb")).acceptable:
            continue
        width, capture = (
            result.fingers[0].measures.width,
            edgefq.Capture(assessor, len(result.fingers)),
        )
        scores, end = [], None
        for number, frame in enumerate(approach(still, width, seed)):
            state = capture.update(frame, color="rgb")
            result = state.assessment if end is None else assessor.assess(frame, color="rgb")
            scores.append(result.score if result.acceptable else 0)
            end = number if state.done and end is None else end
        if any(scores):
            delays.append(np.inf if end is None else (end - np.flatnonzero(scores)[0]) / RATE)
        if end is not None:
            kept = min(finger.score for finger in state.best)
            behind_seen.append(max(scores[: end + 1]) - kept)
            behind_all.append(max(scores) - kept)
        if seed % 3 == 0:
            capture.reset()
            blurred = approach(still, width, seed, seconds=2.5, least_blur=0.02)
            on_blur += any(capture.update(frame, color="rgb").done for frame in blurred)
    print(
        f"{title}: {len(delays)} videos, {np.mean(np.array(delays) <= 1):.0%} done within 1 s "
        f"(median {np.median(delays):.2f} s, {np.isinf(delays).sum()} never); within 3 points of "
        f"the best frame so far {np.mean(np.array(behind_seen) <= 3):.0%}, of the whole video "
        f"{np.mean(np.array(behind_all) <= 3):.0%} (median {np.median(behind_all):g} behind); "
        f"{on_blur} finish on blur"
    )


def report_rate(assessor: edgefq.Assessor) -> None:
    frames = list(approach(generated(4, "together", 220, (1080, 1920)), 220, seed=0))[30:]
    capture, start = edgefq.Capture(assessor, 4, hold=60), time.perf_counter()
    found = [len(capture.update(each, color="rgb").assessment.fingers) for each in frames * 5]
    rate = len(found) / (time.perf_counter() - start)
    print(f"1080p, {np.mean(found):.1f} fingers a frame: {rate:.0f} frames a second")


def as_frame(path: Path, longest_side: int = 1280) -> np.ndarray:
    frame = read_frame(path)
    scale = min(longest_side / max(frame.size), 1)
    return frame.rgb_resized([round(side * scale) for side in frame.size], cv2.INTER_AREA)


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    cv2.setNumThreads(1)
    assessor, photos = edgefq.Assessor(**settings, threads=1), data / "photos"
    report_rate(assessor)
    stills = [generated(seed, "finger", 280) for seed in range(30)]
    stills += [generated(seed, "together", 170, (900, 1280)) for seed in range(10)]
    report_videos(assessor, "synthetic", stills)
    real = [*sorted(photos.glob("fingertips/*.jpg")), *sorted(photos.glob("c*/good*.jpg"))]
    report_videos(assessor, "from real photos", [as_frame(path) for path in real])
