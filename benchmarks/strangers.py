"""Templates of generated fingers, to fill a gallery: python benchmarks/strangers.py FOLDER COUNT

Each generated print is also used mirrored, which makes another finger. Run it again to resume.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

import edgefq
from edgefq.fingers.crop import RIDGES_PER_INCH
from edgefq.runtime.contract import CROP_SHAPE, RIDGE_PERIOD

SHARD = 1000


def read_strangers(folder: Path) -> Iterator[edgefq.Template]:
    for path in sorted(folder.glob("*.npz")):
        shard = np.load(path)
        for data in np.split(shard["data"], shard["ends"][:-1]):
            yield edgefq.Template.from_bytes(data.tobytes())


def generated(matcher: edgefq.Matcher, seed: int) -> Iterator[bytes]:
    import torch

    from edgefq_training.synth.contact import contact_print
    from edgefq_training.synth.draw import Draw, sample, to_bytes
    from edgefq_training.synth.masters import masters
    from edgefq_training.synth.placement import pressed

    cpu, rng = torch.device("cpu"), np.random.default_rng([7, seed])
    while True:
        patterns = masters(int(rng.integers(2**62)), 1, cpu, 4).transpose(0, 1)
        draw = Draw(int(rng.integers(2**62)), 4, CROP_SHAPE, cpu)
        place = pressed(draw, 1, draw.normal(0.1), offset=15)
        ridges = sample(patterns, place.x, place.y)
        grays = to_bytes(contact_print(draw, ridges, place.inside, 1, draw.uniform(0, 0.5)))
        for gray in torch.cat([grays, grays.flip(-1)])[:, 0].numpy():
            with suppress(edgefq.NoFingerError):
                dpi = RIDGE_PERIOD * RIDGES_PER_INCH
                yield matcher.template(gray, kind="contact", dpi=dpi).to_bytes()


if __name__ == "__main__":
    folder, matcher = Path(sys.argv[1]), edgefq.Matcher(threads=1)
    folder.mkdir(exist_ok=True)
    for number in range(int(sys.argv[2]) // SHARD):
        if not (path := folder / f"{number:04}.npz").exists():
            made = generated(matcher, number)
            templates = [next(made) for _ in range(SHARD)]
            data = np.frombuffer(b"".join(templates), np.uint8)
            np.savez(path, data=data, ends=np.cumsum([len(each) for each in templates]))
