"""Mixed frames from four threads, against serial results: python benchmarks/soak.py [FRAMES]"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

import edgefq

THREADS, ROUNDS = 4, 20


def mixed_frames() -> list[tuple[object, str | None]]:
    samples = Path(edgefq.__file__).parent / "samples"
    photo, gray = (
        cv2.imread(str(samples / "finger.jpg")),
        cv2.imread(str(samples / "print_1.png"), 0),
    )
    small = cv2.resize(photo, (960, 540))
    noise = np.random.default_rng(0).integers(256, size=(240, 320, 3), dtype=np.uint8)
    return [
        (photo, "bgr"),
        (cv2.GaussianBlur(small, (0, 0), 4), "bgr"),
        (cv2.cvtColor(small, cv2.COLOR_BGR2YUV_YUYV), "yuyv"),
        (gray, None),
        (cv2.imencode(".jpg", gray[:300])[1].tobytes(), None),
        (noise, "rgb"),
        (np.zeros((480, 640), np.uint8), None),
        (gray[:40], None),
        (b"\xff\xd8\xff junk", None),
    ]


def outcome(assessor: edgefq.Assessor, image, color) -> object:
    try:
        result = assessor.assess(image, color=color)
    except edgefq.ImageError as error:
        return str(error)
    return result.to_dict(), [finger.quality_map.tobytes() for finger in result.fingers]


def megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200_000
    assessor, frames = edgefq.Assessor(threads=1), mixed_frames()
    expected = [outcome(assessor, *frame) for frame in frames]

    def differences(seed: int) -> int:
        order = np.random.default_rng(seed).integers(len(frames), size=count // THREADS // ROUNDS)
        return sum(outcome(assessor, *frames[n]) != expected[n] for n in order)

    wrong, memory = 0, []
    with ThreadPoolExecutor(THREADS) as pool:
        for start in range(0, THREADS * ROUNDS, THREADS):
            wrong += sum(pool.map(differences, range(start, start + THREADS)))
            memory.append(megabytes())
    print(
        f"{count} frames: {wrong} differ; {memory[0]:.1f} MB after the first twentieth, "
        f"{memory[-1]:.1f} at the end"
    )
