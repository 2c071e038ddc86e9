"""Time and peak memory of each command, at a usual size of input and at ten times that."""

import os
import shlex
import tempfile
from pathlib import Path

import cv2
from data import arguments

from edgefq.evaluation.datasets import image_files
from edgefq.evaluation.latency import command_cost

COMMANDS = [
    "assess 12mp.jpg",
    "assess 120mp.jpg",
    "assess 100 --json",
    "assess 1000 --json --report report.html",
    "assess 10000 --json --threads 1",
    "assess 10000 --json --threads 2",
    "verify 12mp.jpg 120mp.jpg",
    "enhance 100 --out enhanced-100",
    "enhance 1000 --out enhanced-1000",
    "gallery enroll people.db Ann 12mp.jpg",
    "gallery identify people.db 12mp.jpg",
    "evaluate 100 --no-nist",
    "evaluate 1000 --no-nist",
    "calibrate 100 --out calibrated-100",
    "calibrate 1000 --out calibrated-1000",
    "calibrate 10000 --out calibrated-10000",
    "doctor",
]

if __name__ == "__main__":
    data = arguments(__doc__)[0].resolve()
    prints, photo = (
        image_files(data / "minex3"),
        cv2.imread(str(data / "photos/cluttered/good_2.jpg")),
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, size in (("12mp.jpg", (3000, 4000)), ("120mp.jpg", (9500, 12_650))):
            cv2.imwrite(name, cv2.resize(photo, size, interpolation=cv2.INTER_CUBIC))
        for count in (100, 1000, 10_000):
            Path(str(count)).mkdir()
            for number in range(count):
                source = prints[number % len(prints)]
                Path(str(count), f"{source.stem}-{number}.png").symlink_to(source)
        for command in COMMANDS:
            print(
                "{}: {:.2f} s, {:.0f} MB".format(command, *command_cost(shlex.split(command))),
                flush=True,
            )
