"""Identification and growth: python benchmarks/gallery.py DATA STRANGERS SCRATCH [URL]

STRANGERS is the folder from strangers.py, whose fingers are repeated if they are too few. SCRATCH
needs 20 GB, and URL is an empty PostgreSQL database to use instead of a file for identification.
"""

import subprocess
import sys
import time
from collections import defaultdict
from itertools import count, islice
from pathlib import Path

import numpy as np
from strangers import read_strangers

import edgefq
from edgefq.evaluation.datasets import read_dataset
from edgefq.evaluation.trials import enrol
from edgefq.matching.template import pack_template

STRANGERS = 100_000
HAND_PROBES = 50
OPEN = """
import sys, time, edgefq
def megabytes():
    return int(open("/proc/self/statm").read().split()[1]) * 4096 / 1e6
probe = edgefq.Template.from_bytes(sys.stdin.buffer.read())
before, start = megabytes(), time.perf_counter()
gallery = edgefq.Gallery(sys.argv[1], threads=1)
gallery.search(probe)
print(f"opens and searches in {time.perf_counter() - start:.2f} s, {megabytes() - before:.0f} MB")
"""


def timed(call, *arguments):
    start = time.perf_counter()
    return call(*arguments), 1000 * (time.perf_counter() - start)


def opening(location, probe: edgefq.Template) -> str:
    command = [sys.executable, "-c", OPEN, location]
    return subprocess.check_output(command, input=probe.to_bytes()).decode().strip()


def real_fingers(matcher: edgefq.Matcher, folders) -> dict[str, list]:
    """The two FVC2000 sets show the same fingers, so each of those is one identity."""
    fingers = defaultdict(list)
    for folder in folders:
        source = (
            "fvc2000" if folder.name.startswith("fvc2000") else folder.name.removesuffix("_contact")
        )
        for image in read_dataset(folder):
            fingers[f"{source}/{image.finger}"].append((folder.name, enrol(matcher, image)))
    return fingers


def report_search(gallery: edgefq.Gallery, title: str, probes: list[tuple[str, object]]) -> None:
    """A refused probe counts as a miss."""
    times, first, right, wrong = [], 0, 0, 0
    for person, probe in (each for each in probes if each[1]):
        hits, milliseconds = timed(gallery.search, probe)
        times.append(milliseconds)
        first += hits[0].id == person
        right += hits[0].id == person and hits[0].is_match
        wrong += any(hit.is_match and hit.id != person for hit in hits)
    print(
        f"{title}, {len(probes)} probes: rank 1 {first / len(probes):.1%}, called a match "
        f"{right / len(probes):.1%}, {wrong} match someone else; "
        f"p50, p95 {np.percentile(times, [50, 95]).round()} ms",
        flush=True,
    )


def report_hands(gallery: edgefq.Gallery, prints: list, photos: list) -> None:
    """Each hand's four fingers are enrolled as one id, and a photo of each is drawn at random."""
    rng, probes = np.random.default_rng(0), []
    for finger in {finger for finger, _ in prints}:
        gallery.remove(finger)
    for hand in ("left", "right"):
        fingers = sorted({x for x, _ in prints if hand in x and "thumb" not in x})
        gallery.add(hand, [x for finger, x in prints if finger in fingers and x])
        choices = [[x for each, x in photos if each == finger] for finger in fingers]
        for _ in range(HAND_PROBES):
            drawn = (each[rng.integers(len(each))] for each in choices)
            probes.append((hand, [each for each in drawn if each]))
    report_search(gallery, "four photos against contact prints", probes)


def report_identification(location, data: Path, strangers: Path) -> None:
    with edgefq.Gallery(location, threads=1) as gallery:
        distinct = list(islice(read_strangers(strangers), STRANGERS))
        print(f"{STRANGERS} strangers' templates, of {len(distinct)} distinct fingers")
        gallery.add_many((f"generated/{n}", distinct[n % len(distinct)]) for n in range(STRANGERS))
        for person, captures in real_fingers(gallery.matcher, [data / "minex3"]).items():
            gallery.add_many((person, template) for _, template in captures if template)
        prints = real_fingers(gallery.matcher, sorted((data / "prints").iterdir()))
        tips = real_fingers(
            gallery.matcher, [data / "photos/fingertips_contact", data / "photos/fingertips"]
        )
        everyone = [(person, x) for person, each in (prints | tips).items() for _, x in each]
        print(opening(location, everyone[0][1]))
        report_search(gallery, "strangers", everyone)

        # The first impression from each sensor is enrolled, and the other seven are probes.
        gallery.add_many((person, x) for person, each in prints.items() for _, x in each[::8] if x)
        probes = [(k, x) for k, each in prints.items() for n, (_, x) in enumerate(each) if n % 8]
        report_search(gallery, "prints", probes)
        by_set = defaultdict(list)
        for person, captures in tips.items():
            for name, template in captures:
                by_set[name].append((person, template))
        gallery.add_many(each for each in by_set["fingertips_contact"] if each[1])
        report_search(gallery, "photos against contact prints", by_set["fingertips"])
        report_hands(gallery, by_set["fingertips_contact"], by_set["fingertips"])


def report_growth(path: Path, strangers: Path) -> None:
    """Synthetic templates of a real one's size, with embeddings spread like the model's."""
    real = list(islice(read_strangers(strangers), 5000))
    rng, own = np.random.default_rng(0), np.array([each.embedding for each in real])
    cells, places = rng.normal(size=(448, 64)), np.stack(np.divmod(np.arange(448), 22), 1)
    mixes = (rng.normal(size=12) @ own[rng.integers(len(own), size=12)] for _ in count())
    made = (
        (str(n), pack_template(real[0].model_id, x, cells, places)) for n, x in enumerate(mixes)
    )
    with edgefq.Gallery(path, threads=1) as gallery:
        for size in (10_000, 100_000, 1_000_000):
            while len(gallery) < size:
                gallery.add_many(islice(made, 5000))
            adds = [timed(gallery.add, f"{size}-{n}", real[n])[1] for n in range(50)]
            searches = [timed(gallery.search, probe)[1] for probe in real[:31]][1:]
            figures = f"add {np.median(adds):.2f} ms, search {np.median(searches):.0f} ms"
            print(f"{size}: {figures}; {opening(path, real[0])}", flush=True)
    path.unlink()


if __name__ == "__main__":
    data, strangers, scratch = map(Path, sys.argv[1:4])
    url = next(iter(sys.argv[4:]), None)
    report_identification(url or scratch / "people.db", data, strangers)
    if not url:
        report_growth(scratch / "growing.db", strangers)
