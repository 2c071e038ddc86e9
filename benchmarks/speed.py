"""Speed on the CPU, beside NIST's tools and OpenCV. Run it on a machine that is otherwise idle."""

import ctypes
import itertools
import logging
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from data import arguments

import edgefq
from edgefq.evaluation.datasets import image_files, read_dataset
from edgefq.evaluation.latency import command_cost, instruction_set, opencv_on_one_thread
from edgefq.evaluation.nbis import Nbis, bozorth3, nfiq2
from edgefq.images import read_frame
from edgefq.runtime import Runtime
from edgefq.runtime.catalogue import open_bundle

IMPRESSIONS = 2  # of each finger
FRAME_PIXELS = (1.7e6, 2.3e6)
GIL_SAMPLES, GIL_INTERVAL = 6000, 997  # microseconds
SCALING_ROUNDS = 3


class TimedRuntime(Runtime):
    """Adds up the milliseconds that its networks take."""

    milliseconds = 0.0

    def run(self, name, images):
        milliseconds, outputs = timed(super().run, name, images)
        self.milliseconds += milliseconds
        return outputs


def timed(call, *given, **named):
    """Milliseconds of processor time, and the result; None for a finger that is refused."""
    start, result = time.process_time(), None
    with suppress(edgefq.NoFingerError):
        result = call(*given, **named)
    return 1000 * (time.process_time() - start), result


def show(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def show_beside(job, own, peer, theirs):
    show(job, f"{own:.3g} ms", f"{peer}, {theirs:.3g} ms", f"{theirs / own:.1f} times as fast")


def prints_beside_nist(data, assessor, matcher):
    """Set by set, so that a drift in the machine's speed meets both sides alike."""
    times = defaultdict(list)

    def run(name, call, items):
        milliseconds, results = zip(*(timed(call, item) for item in items), strict=True)
        times[name] += milliseconds
        return results

    sample = read_frame(Path(edgefq.__file__).with_name("samples") / "print_1.png").gray()
    for warm_up in (Nbis().extract, nfiq2, assessor.assess, matcher.template):
        warm_up(sample)
    for folder in sorted((data / "prints").iterdir()):
        by_finger = defaultdict(list)
        for image in read_dataset(folder):
            by_finger[image.finger].append(image)
        images = [image for each in by_finger.values() for image in each[:IMPRESSIONS]]
        grays = [read_frame(image.path).gray() for image in images]
        run("NFIQ2", nfiq2, grays)
        run("assess", assessor.assess, grays)
        minutiae = run("Mindtct", Nbis().extract, grays)
        templates = run("template", matcher.template, grays)
        pairs = [
            (a, b)
            for a, b in itertools.combinations(range(len(images)), 2)
            if images[a].finger != images[b].finger and templates[a] and templates[b]
        ]
        run("Bozorth3", lambda x: bozorth3(*x), [(minutiae[a], minutiae[b]) for a, b in pairs])
        both = [(templates[a], templates[b]) for a, b in pairs]
        run("compare", lambda x: matcher.compare(*x), both)

    mean, count = {name: np.mean(each) for name, each in times.items()}, len(times["assess"])
    # nbis-py always runs Mindtct first, so that time is taken off.
    quality = mean["NFIQ2"] - mean["Mindtct"]
    show_beside(f"Assess a print ({count})", mean["assess"], "NFIQ2", quality)
    show_beside(f"Make a template ({count})", mean["template"], "Mindtct", mean["Mindtct"])
    job = f"Compare impostors ({len(times['compare']):,})"
    show_beside(job, mean["compare"], "Bozorth3", mean["Bozorth3"])


def real_frames(data):
    low, high = FRAME_PIXELS
    frames = (read_frame(path) for path in sorted((data / "photos").rglob("*.jp*g")))
    return [frame.rgb() for frame in frames if low < frame.size[0] * frame.size[1] < high]


def outside_the_networks(assessor, frames):
    """Gives the frames that show one finger. Each is copied first, as a camera would write it."""
    rows = []
    for frame in frames:
        assessor.runtime.milliseconds = 0
        whole, result = timed(assessor.assess, frame.copy(), color="rgb")
        unit = timed(cv2.cvtColor, frame.copy(), cv2.COLOR_RGB2GRAY)[0]
        rows.append((len(result.fingers), whole, whole - assessor.runtime.milliseconds, unit))
    table = np.array(rows)
    for name, chosen in (("one finger", table[:, 0] == 1), ("a hand", table[:, 0] >= 4)):
        _, whole, outside, unit = np.median(table[chosen], 0)
        show(f"A 2 MP frame with {name} ({chosen.sum()})", f"{whole:.3g} ms", "", "")
        peer = f"OpenCV's grey conversion, {unit:.2f} ms"
        ratio = f"{outside / unit:.2f} conversions"
        show("Of that, outside the networks", f"{outside:.2f} ms", peer, ratio)
    return list(itertools.compress(frames, table[:, 0] == 1))


def share_with_the_gil(assessor, frames):
    with tempfile.TemporaryDirectory() as scratch:
        source, library = Path(__file__).with_name("gil_sampler.c"), f"{scratch}/sampler.so"
        subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
        sampler = ctypes.CDLL(library)
    samples, held = (ctypes.c_long.in_dll(sampler, name) for name in ("samples", "held"))
    endless = itertools.cycle(frames)
    sampler.sample_every(GIL_INTERVAL)
    while samples.value < GIL_SAMPLES:
        assessor.assess(next(endless), color="rgb")
    sampler.sample_every(0)
    share = f"{100 * held.value / samples.value:.1f} % of the time"
    show("Holding the GIL, in a frame with one finger", "", "", share)


def two_cores(data, settings):
    folders = [data / "minex3", data / "prints"]
    paths = [path for folder in folders for path in image_files(folder)]
    options = [f"--{name}={value}" for name, value in settings.items() if value]

    def library(threads):
        assessor = edgefq.Assessor(**settings, backend="cpu", threads=threads)
        start = time.perf_counter()
        for _ in assessor.assess_many(paths):
            pass
        return time.perf_counter() - start

    def command(threads, *inputs):
        fixed = ["assess", "--json", "--backend=cpu", f"--threads={threads}", *options]
        return command_cost([*fixed, *map(str, inputs)])[0]

    def show_gain(job, one, two):
        rates = (f"{len(paths) / seconds:.0f} a second" for seconds in (two, one))
        show(job, next(rates), f"One core, {next(rates)}", f"{one / two:.2f} times as fast")

    rounds = [
        (library(1), library(2), command(1, *folders), command(2, *folders), command(1, paths[0]))
        for _ in range(SCALING_ROUNDS)
    ]
    *in_library, one, two, start = np.min(rounds, 0)
    show_gain(f"Two cores, `assess_many` on {len(paths):,} files", *in_library)
    show_gain("Two cores, `edgefq assess` on them, once started", one - start, two - start)
    show_gain(f"The same with its start of {start:.2f} s", one, two)


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    logging.getLogger("edgefq").setLevel(logging.ERROR)  # it would name each manifest as skipped
    runtime = TimedRuntime(open_bundle(settings["model"]), "cpu", settings["precision"], threads=1)
    assessor = edgefq.Assessor(runtime)
    show("Job", f"edgefq: {instruction_set()}, {assessor.precision.upper()}", "Beside", "Result")
    print("|---|---|---|---|")
    with opencv_on_one_thread():
        prints_beside_nist(data, assessor, edgefq.Matcher(runtime))
        share_with_the_gil(assessor, outside_the_networks(assessor, real_frames(data)))
        two_cores(data, settings)
