"""Kept crops, and the move to another model."""

import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest

import edgefq
from edgefq import FingerName, Gallery, Migration
from edgefq.gallery.kept_crop import pack_crop, unpack_crop

KEY = "k" * 16
EARLIER = "96331eadcfaced4d"  # the matching model of an earlier release


@pytest.fixture(scope="module")
def fingers(assessor, samples):
    """Two prints and a photo, of one finger."""
    names = ("print_1.png", "print_2.png", "finger.jpg")
    return [assessor.assess(samples / name).fingers[0] for name in names]


def crop_rows(path):
    with closing(sqlite3.connect(path)) as raw:
        return [data for (data,) in raw.execute("SELECT data FROM edgefq_crops ORDER BY slot")]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("form", ["photo", "print", "1000 dpi", "negative", "pair on a page"])
def test_a_kept_crop_is_what_the_network_saw(assessor, matcher, photo, contact, form, mirrored):
    image = {
        "photo": photo,
        "print": contact,
        "1000 dpi": cv2.resize(contact, None, fx=2, fy=2),
        "negative": 255 - contact,
        "pair on a page": np.pad(np.hstack([contact, contact[::-1]]), 300, constant_values=255),
    }[form]
    fingers = assessor.assess(image, color="rgb", mirrored=mirrored).fingers
    assert fingers
    for finger in fingers:
        seen, kept = finger.source, unpack_crop(packed := pack_crop(finger.source))
        assert (type(kept), kept.kind, kept.mirrored) == (type(seen), seen.kind, seen.mirrored)
        assert getattr(kept, "area", None) == getattr(seen, "area", None)
        assert getattr(kept, "contrast", None) == getattr(seen, "contrast", None)
        assert abs(kept.planes.astype(int) - seen.planes).mean() < 0.1
        assert matcher.template(kept).embedding @ matcher.template(finger).embedding > 0.998
        assert len(packed) < 400_000


def test_crops_are_kept_only_if_asked_for_and_encrypted(tmp_path, fingers):
    path = tmp_path / "people.db"
    with pytest.raises(edgefq.ArgumentError, match="encrypted"):
        Gallery(path, keep_crops=True)
    with Gallery(path, key=KEY) as gallery:
        gallery.enroll("Ann", fingers[0], allow_poor=True)
        assert not gallery.keeps_crops and not crop_rows(path)
        Gallery(path, key=KEY, keep_crops=True).close()
        gallery.enroll("Ann", fingers[1], allow_poor=True)
        assert len(crop_rows(path)) == 1 and b"IHDR" not in crop_rows(path)[0]
        with Gallery(tmp_path / "plain.db") as plain, Gallery(tmp_path / "new.db", key=KEY) as new:
            assert plain.merge(gallery) == new.merge(gallery) == 2
    assert [len(crop_rows(tmp_path / name)) for name in ("plain.db", "new.db")] == [0, 1]


def test_an_image_enrolled_again_brings_its_crop_and_name(location, fingers, tmp_path):
    with Gallery(location, key=KEY) as gallery:
        gallery.enroll("Ann", fingers[0], allow_poor=True)
        assert gallery.search(fingers[0])[0].id == "Ann"
        Gallery(location, key=KEY, keep_crops=True).close()
        again = gallery.enroll("Ann", fingers[0], names=[FingerName.LEFT_RING], allow_poor=True)
        assert again.added == 0 and gallery.search(fingers[1])[0].is_match
        assert [each.name for each in gallery.templates("Ann")] == [FingerName.LEFT_RING]
        assert gallery.migrate(tmp_path / "new.db", model=EARLIER) == Migration(1, (), ())


def test_a_crop_is_erased_with_its_finger(tmp_path, fingers):
    def traces(sealed):
        stored = path.read_bytes()
        return sum(sealed[at : at + 24] in stored for at in range(4096, len(sealed) - 24, 4000))

    with Gallery(path := tmp_path / "people.db", key=KEY, keep_crops=True) as gallery:
        for person, finger in zip("abc", fingers, strict=True):
            gallery.enroll(person, finger, allow_poor=True, allow_duplicates=True)
        first, second, third = crop_rows(path)
        gallery.remove("a")
        gallery.enroll("b", fingers[1], replace=True, allow_poor=True, allow_duplicates=True)
        assert not traces(first) and not traces(second) and traces(third)
        gallery.erase_crops()
        assert not traces(third) and not gallery.keeps_crops and list(gallery) == ["b", "c"]


def test_migration_needs_only_the_crops_and_lists_who_has_none(
    location, fingers, matcher, tmp_path
):
    allowed = {"allow_poor": True, "allow_duplicates": True}
    with Gallery(location, key=KEY, model=EARLIER, keep_crops=True) as old:
        old.enroll("Ann", fingers[2], names=[FingerName.LEFT_RING], **allowed)
        old.enroll("Bo", [fingers[0], old.matcher.template(fingers[1])], **allowed)
        old.add("Cy", old.matcher.template(fingers[1]))
        assert old.migrate(tmp_path / "new.db") == Migration(1, ("Bo",), ("Cy",))
        assert old.migrate(tmp_path / "same.db", model=EARLIER) == Migration(3, (), ())
        old.remove("Bo")
        old.migrate(tmp_path / "later.db")
    with Gallery(tmp_path / "new.db", key=KEY) as new:
        assert new.model_id == matcher.model_id != EARLIER and new.counts() == {"Ann": 1, "Bo": 1}
        (template,) = new.templates("Ann")
        assert template.name == FingerName.LEFT_RING and new.verify("Ann", fingers[0]).is_match
        assert template.embedding @ matcher.template(fingers[2]).embedding > 0.99
        assert new.migrate(tmp_path / "back.db", model=EARLIER).migrated == 2
        with Gallery(tmp_path / "later.db", key=KEY) as later:
            assert not later.merge(new)  # an erasure outlives the model
