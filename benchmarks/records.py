"""Records and WSQ: agreement with NIST's references, one real card, exports, and speed.

The peers, from the dev extra, are nistitl and the wsq package's build of NIST's codec.
"""

import tempfile
import time
import timeit
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

import nistitl
import numpy as np
from data import arguments
from wsq.WsqImagePlugin import _wsq

import edgefq
from edgefq.capture import save_fingers
from edgefq.evaluation.datasets import read_dataset
from edgefq.evaluation.nbis import Nbis, bozorth3
from edgefq.images import read_frame
from edgefq.records import ansi_writing, wsq
from edgefq.records.stored_image import StoredImage

_PEERS_RATE = 0.75  # the only one that it offers


def report_references(folder: Path) -> None:
    for path in sorted(folder.glob("*.wsq")):
        gray = wsq.decode(path.read_bytes())
        errors = np.abs(gray.ravel() - np.fromfile(path.with_suffix(".decoded.raw"), "u1") * 1.0)
        print(f"{path.name}: {np.mean(errors > 0):.4%} of pixels differ, by up to {errors.max():g}")


def report_card(matcher: edgefq.Matcher, card: Path) -> None:
    images = edgefq.read_record(card)
    rolled = [matcher.template(image) for image in images if image.rolled]
    plain = [each for image in images if not image.rolled for each in matcher.templates(image)]
    scores = np.array([[matcher.compare(a, b).score for b in plain] for a in rolled])
    mated = np.array([[a.name == b.name for b in plain] for a in rolled])
    print(
        f"rolled against plain: {(scores[mated] >= matcher.threshold()).sum()} of {len(rolled)} "
        f"match; lowest mated {scores[mated].min():.0f}, highest other {scores[~mated].max():.0f}, "
        f"threshold {matcher.threshold():.0f}"
    )


def report_speed(card: Path) -> None:
    data, images = card.read_bytes(), edgefq.read_record(card)
    gray = images[0].pixels
    one = wsq.encode(gray, rate=_PEERS_RATE)

    def peer_encodes(pixels: np.ndarray) -> bytes:
        return _wsq.compress(pixels.tobytes(), *pixels.shape, _PEERS_RATE)

    def peer_reads() -> None:
        (message := nistitl.Message()).parse(data)
        for record in message.iter(14):
            _wsq.decompress(record.DATA)

    def peer_writes() -> bytes:
        (message := nistitl.Message()).TOT = "CAR"
        for number, image in enumerate(images, 1):
            record = nistitl.AsciiRecord(14)
            record.IDC = number
            record += nistitl.BinaryField(14, 999)
            record._999 = peer_encodes(image.pixels)
            message += record
        return message.NIST

    def we_write() -> None:
        coded = ((wsq.encode(x.pixels, rate=_PEERS_RATE), x.pixels.shape[::-1]) for x in images)
        stored = [StoredImage(each, "wsq", size, dpi=(500, 500)) for each, size in coded]
        ansi_writing.write_record(stored, datetime.now(), ansi_writing.checked_fields({}))

    for job, *ways in (
        ("decode a print", partial(wsq.decode, one), partial(_wsq.decompress, one)),
        ("encode it", partial(wsq.encode, gray, rate=_PEERS_RATE), partial(peer_encodes, gray)),
        ("read a card", partial(edgefq.read_record, data), peer_reads),
        ("write it", we_write, peer_writes),
    ):
        ours, theirs = map(_least_ms, ways)
        print(f"{job}: {ours:.1f} ms, peer {theirs:.1f} ms, {theirs / ours:.1f}x")


def _least_ms(work: Callable[[], object]) -> float:
    return 1000 * min(timeit.repeat(work, timer=time.thread_time, repeat=5, number=1))


def report_exports(assessor: edgefq.Assessor, matcher: edgefq.Matcher, photos: Path) -> None:
    tips, prints = (read_dataset(photos / name) for name in ("fingertips", "fingertips_contact"))
    nbis, found = Nbis(), dict[str, list[bool]]()
    enrolled = [nbis.extract(read_frame(image.path).gray()) for image in prints]
    for image in tips:
        fingers = assessor.assess(image.path).fingers[:1]
        for pixels in ("redrawn", "grey"):
            with tempfile.TemporaryDirectory() as out:
                forms = ("png", "wsq")
                for path in save_fingers(
                    out, fingers, forms, matcher, pixels=pixels, allow_poor=True
                ):
                    probe = nbis.extract(read_frame(path).gray())
                    best = prints[np.argmax([bozorth3(probe, each) for each in enrolled])]
                    found.setdefault(pixels + path.suffix, []).append(best.finger == image.finger)
    for name, hits in found.items():
        print(f"{name}: rank 1 by Bozorth3 for {sum(hits)} of {len(hits)}")


if __name__ == "__main__":
    root, settings = arguments(__doc__)
    ten_prints = root / "formats" / "ansi_nist" / "type-14-tpcard-nqm.an2"
    own_matcher = edgefq.Matcher(**settings)
    report_references(root / "formats" / "wsq")
    report_card(own_matcher, ten_prints)
    report_speed(ten_prints)
    report_exports(edgefq.Assessor(**settings), own_matcher, root / "photos")
