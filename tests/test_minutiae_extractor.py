import json
import shutil

import cv2
import numpy as np
import pytest

import edgefq
from edgefq import Minutiae, MinutiaType
from edgefq.capture.saving import save_fingers
from edgefq.fingers.prints import crop_print
from edgefq.images import read_frame
from edgefq.runtime.bundle import MANIFEST, SHIPPED

PERIOD = 9  # pixels, as at 500 dpi


@pytest.fixture(scope="module")
def extractor():
    return edgefq.MinutiaeExtractor(backend="cpu")


def drawn(width, height):
    """Ridges that arch gently, with a known minutia at each point of a staggered grid.

    It is no finger, so only its crop is taken. Gives the picture,
    and each minutia's place and direction as complex numbers with y upwards.
    """
    y, x = np.mgrid[:height, :width]
    places = np.array(
        [
            complex(across + 20 * (row % 2), down)
            for row, down in enumerate(range(60, height - 50, 55))
            for across in range(60, width - 70, 65)
        ]
    )
    signs = np.resize([1, -1, -1, 1, -1, 1], len(places))
    phase = 2 * np.pi / PERIOD * (y + (x - width / 2) ** 2 / (8 * width))
    for place, sign in zip(places, signs, strict=True):
        phase += sign * np.angle(x + 1j * y - place)
    gray = (128 - 110 * np.tanh(2 * np.cos(phase))).astype(np.uint8)
    # A spiral of positive sign adds a line on its right, which is where the minutia points.
    return cv2.copyMakeBorder(gray, 0, 20, 0, 20, cv2.BORDER_CONSTANT, value=255), places, signs


def arrays(minutiae):
    places = np.array([complex(each.x, each.y) for each in minutiae])
    return places, np.exp(1j * np.radians([each.direction for each in minutiae]))


def share_found(places, directions, minutiae, reach=PERIOD):
    found, headings = arrays(minutiae)
    is_aligned = (directions[:, None] * headings.conj()).real > 0.85
    return ((abs(places[:, None] - found) < reach) & is_aligned).any(1).mean()


@pytest.mark.parametrize("size", [(300, 380), (350, 440), (640, 700)], ids=str)
def test_drawn_minutiae_are_found_once_each_however_many_tiles_it_takes(extractor, size):
    gray, places, signs = drawn(*size)
    found = extractor.extract(crop_print(read_frame(gray), None))
    assert share_found(places, signs, found) > 0.95 and len(found) <= 1.1 * len(places)
    assert found.size == gray.shape[::-1] and found.pixels_per_cm == (197, 197)
    assert list(found) == sorted(found) and all(0 < each.quality <= 100 for each in found)


def test_a_ridge_ends_in_a_valley_and_forks_on_a_ridge(extractor):
    gray, *_ = drawn(640, 700)
    found = extractor.extract(crop_print(read_frame(gray), None))
    is_ending = np.array([each.type is MinutiaType.ENDING for each in found])
    is_light = np.array([gray[each.y, each.x] > 128 for each in found])
    assert 0.2 < is_ending.mean() < 0.8 and (is_ending == is_light).mean() > 0.8


def test_directions_run_anticlockwise(extractor, contact):
    places, directions = arrays(extractor.extract(contact))
    turned = extractor.extract(np.ascontiguousarray(np.rot90(contact)))
    moved = places.imag + 1j * (contact.shape[1] - 1 - places.real)
    assert share_found(moved, 1j * directions, turned) > 0.75


def test_a_mirrored_print_is_turned_back(extractor, contact):
    found = extractor.extract(np.ascontiguousarray(contact[:, ::-1]), mirrored=True)
    assert share_found(*arrays(extractor.extract(contact)), found) > 0.85


def test_a_finer_scan_keeps_its_pixels_and_states_its_resolution(extractor, contact):
    places, directions = arrays(extractor.extract(contact))
    found = extractor.extract(cv2.resize(contact, None, fx=2, fy=2), dpi=1000)
    assert found.pixels_per_cm == (394, 394)
    assert share_found(2 * places, directions, found, 2 * PERIOD) > 0.85


def test_a_photos_minutiae_lie_on_its_enhanced_print(extractor, photo):
    enhanced = edgefq.Enhancer(backend="cpu").enhance(photo, color="rgb")
    found = extractor.extract(photo, color="rgb")
    assert found.size == enhanced.shape[::-1] and found.impression == "contactless"
    assert share_found(*arrays(extractor.extract(enhanced)), found) > 0.8
    selfie = extractor.extract(np.ascontiguousarray(photo[:, ::-1]), color="rgb", mirrored=True)
    assert share_found(*arrays(found), selfie, 2 * PERIOD) > 0.6


def test_bozorth3_matches_a_record_to_mindtcts_minutiae(extractor, prints, contact):
    pytest.importorskip("nbis")
    from edgefq.evaluation.nbis import Nbis

    nbis, stranger = Nbis(), cv2.imread(str(prints / "0002_1.png"), cv2.IMREAD_GRAYSCALE)
    probe = nbis.load(extractor.extract(contact).to_bytes())
    assert probe.compare(nbis.extract(contact)) > 30 > 2 * probe.compare(nbis.extract(stranger))


def test_a_finger_stands_for_its_image_and_a_record_gives_it_back(extractor, assessor, contact):
    found = extractor.extract(contact)
    assert extractor.extract(assessor.assess(contact).fingers[0]) == found
    for standard in ("iso-2005", "iso-2011"):
        assert Minutiae.from_bytes(found.to_bytes(standard)) == found


def test_each_image_of_a_record_has_its_own_pixels_and_name(extractor, assessor, contact, tmp_path):
    (finger,) = assessor.assess(contact).fingers
    names = [edgefq.FingerName.RIGHT_INDEX, edgefq.FingerName.LEFT_THUMB]
    (path,) = save_fingers(tmp_path / "out", [finger] * 2, ["ansi"], names=names)
    first, second = extractor.extract_all(path)
    assert [first.name, second.name] == names and first.size == second.size
    assert share_found(*arrays(first), second, 2) > 0.9


def test_nothing_is_guessed_where_no_ridges_show(extractor, contact, fingerless):
    smudged = contact.copy()
    rows, columns = (slice(side // 2 - 50, side // 2 + 50) for side in contact.shape)
    smudged[rows, columns] = cv2.GaussianBlur(contact, (0, 0), 12)[rows, columns]
    middle = complex(contact.shape[1], contact.shape[0]) / 2
    assert abs(arrays(extractor.extract(contact))[0] - middle).min() < 40
    assert abs(arrays(extractor.extract(smudged))[0] - middle).min() > 40
    for picture in (*fingerless.values(), np.dstack([cv2.GaussianBlur(contact, (0, 0), 7)] * 3)):
        with pytest.raises(edgefq.NoFingerError):
            extractor.extract(picture, color="rgb")


def test_the_head_borrows_the_encoders_weights():
    assert (SHIPPED / "minutiae.weights").stat().st_size < 120_000


def test_every_precision_agrees(extractor, contact):
    exact = edgefq.MinutiaeExtractor(backend="cpu", precision="fp32").extract(contact)
    assert share_found(*arrays(exact), extractor.extract(contact), 3) > 0.9


def test_a_bundle_without_the_head_is_named(tmp_path):
    bundle = shutil.copytree(SHIPPED, tmp_path / "bundle")
    manifest = json.loads((bundle / MANIFEST).read_text())
    del manifest["networks"]["minutiae"]
    (bundle / MANIFEST).write_text(json.dumps(manifest))
    with pytest.raises(edgefq.ModelError, match=r"no minutiae network.*shipped one"):
        edgefq.MinutiaeExtractor(bundle)
