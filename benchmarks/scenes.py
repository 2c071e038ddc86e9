"""Finding and scoring fingers in synthetic scenes.

Each scene is drawn in all ten Monk skin tones, with the same ridge signal to noise.
"""

import argparse
from dataclasses import replace

import cv2
import numpy as np
import torch

import edgefq
from edgefq_training.synth.hands import DIGITS
from edgefq_training.synth.masters import masters
from edgefq_training.synth.scenes import random_shot, scenes
from edgefq_training.synth.skin import MONK_TONES

SHAPE, DEGRADATION = (540, 720), 0.5


def tips_found(assessor: edgefq.Assessor, made) -> list[tuple[float, int]]:
    """For each true fingertip, the best outline's IoU with it and that finger's score."""
    truth = ((made.tip > 0.5) * (made.digit + 1))[0, 0].byte().numpy()
    fingers = assessor.assess(made.rgb[0].permute(1, 2, 0).numpy(), color="rgb").fingers
    outlines = [np.rint(finger.polygon).astype(np.int32) for finger in fingers]
    masks = [cv2.fillConvexPoly(np.zeros_like(truth), each, 1) > 0 for each in outlines]
    found = []
    for tip in (truth == digit for digit in np.unique(truth[truth > 0])):
        overlaps = [(tip & mask).sum() / (tip | mask).sum() for mask in masks]
        found.append(max(zip(overlaps, (f.score for f in fingers), strict=True), default=(0, 0)))
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--scenes", type=int, default=100)
    given = parser.parse_args()
    assessor, rng = edgefq.Assessor(given.model), np.random.default_rng(22)
    by_tone = [[] for _ in MONK_TONES]
    for _ in range(given.scenes):
        shot, seed = random_shot(rng, SHAPE, DEGRADATION), int(rng.integers(2**62))
        shot = replace(shot, gesture=shot.gesture or "finger", even_noise=True)
        digits = masters(seed, DIGITS, torch.device("cpu")).transpose(0, 1)
        for tone, found in enumerate(by_tone, 1):
            found += tips_found(assessor, scenes(seed, replace(shot, tone=tone), digits))

    iou, scores = np.array(by_tone).transpose(2, 0, 1)
    hit = iou > 0.5
    print(f"{iou.shape[1]} tips in each tone; mean IoU {iou.mean():.3f}, misses included")
    print("found, by tone:", *(f"{each:.1%}" for each in hit.mean(1)))
    # Most tips are too far away to score at all, and would hide a difference.
    scored = hit.all(0) & (scores.mean(0) >= 15)
    print(f"mean score of {scored.sum()} tips with ridges:", scores[:, scored].mean(1).round(1))
