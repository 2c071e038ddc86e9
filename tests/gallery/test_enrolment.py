"""People and their fingers."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import edgefq
from edgefq import Enrolment, FingerName, Gallery

INDEX, MIDDLE, RING = FingerName.RIGHT_INDEX, FingerName.RIGHT_MIDDLE, FingerName.RIGHT_RING


@pytest.fixture
def gallery(location):
    with Gallery(location) as opened:
        yield opened


def test_fingers_are_enrolled_verified_and_found(gallery, assessor, samples, finger):
    enrolled, later = (assessor.assess(samples / x).fingers for x in ("print_1.png", "finger.jpg"))
    assert gallery.enroll("Ann", enrolled * 2) == Enrolment(1, 0, ())
    assert gallery.enroll("Ann", enrolled[0]).added == 0
    gallery.enroll("Bo", finger(1))
    assert gallery.verify("Ann", later).is_match and not gallery.verify("Bo", later).is_match
    assert gallery.verify("Ann", later[0]) == gallery.verify(
        "Ann", gallery.matcher.template(*later)
    )
    assert gallery.search(later)[0].id == "Ann"
    with pytest.raises(edgefq.UnknownIdError, match="no id 'Cy'"):
        gallery.verify("Cy", later)
    for wrong in ("finger.jpg", [], [later], None, later * 41):
        with pytest.raises(edgefq.ArgumentError):
            gallery.verify("Ann", wrong)


def test_one_poor_finger_stores_none(gallery, assessor, contact):
    (good,) = assessor.assess(contact).fingers
    (poor,) = edgefq.Assessor(enrolment_threshold=100).assess(contact).fingers
    ridgeless = replace(good.source.region, pixels=np.full_like(good.source.region.pixels, 128))
    blurred = replace(good, source=replace(good.source, region=ridgeless))
    with pytest.raises(edgefq.PoorFingerError, match=r"finger 2 .* scores") as refusal:
        gallery.enroll("Ann", [good, poor])
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (copy.index, copy.feedback) == (1, poor.enrolment_feedback)
    for fingers in ([], [good, blurred]):
        with pytest.raises(edgefq.PoorFingerError):
            gallery.enroll("Ann", fingers, allow_poor=True)
    assert not len(gallery) and gallery.enroll("Ann", poor, allow_poor=True).added == 1
    assert gallery.verify("Ann", [blurred, good]).is_match


def test_another_ids_finger_is_refused_whatever_it_is_called(gallery, finger):
    gallery.enroll("Ann", finger(1), names=[INDEX])
    fingers = [finger(2), finger(1, 0.5).named(FingerName.LEFT_RING)]
    with pytest.raises(edgefq.DuplicateFingerError, match="'Ann'") as refusal:
        gallery.enroll("Bo", fingers)
    assert refusal.value.ids == ("Ann",) and gallery.counts() == {"Ann": 1}
    (hit,) = gallery.enroll("Bo", fingers, allow_duplicates=True).duplicates
    assert hit.id == "Ann" and gallery.counts() == {"Ann": 1, "Bo": 2}
    with pytest.raises(edgefq.ExistingIdError):
        gallery.enroll("Bo", finger(3), append=False)


def test_of_kiosks_that_enrol_one_finger_at_once_one_succeeds(gallery, location, finger):
    together = threading.Barrier(4)

    def enrol(person):
        with Gallery(location) as own:
            together.wait()
            try:
                return own.enroll(person, finger(1)).added
            except edgefq.DuplicateFingerError:
                return 0

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(enrol, "abcd")) == len(gallery) == 1


def test_one_finger_is_replaced_by_its_name_or_its_ridges(gallery, finger):
    gallery.enroll("Ann", [finger(1), finger(2), finger(3)], names=[INDEX, MIDDLE, None])
    assert gallery.enroll("Ann", finger(4), names=[INDEX], replace=True) == Enrolment(1, 1, ())
    assert gallery.enroll("Ann", finger(3, 0.5), names=[RING], replace=True).replaced == 1
    expected = [finger(2).named(MIDDLE), finger(4).named(INDEX), finger(3, 0.5).named(RING)]
    assert gallery.templates("Ann") == expected and len(gallery) == 1
    assert not gallery.search(finger(1))[0].is_match
    with pytest.raises(edgefq.ArgumentError, match="a name for each"):
        gallery.enroll("Ann", finger(5), names=[INDEX, RING])


def test_a_sweep_finds_each_pair_that_shares_a_finger(gallery, finger):
    gallery.add_many((str(n // 2), finger(n)) for n in range(20))
    assert gallery.duplicates() == []
    gallery.add_many([("a", finger(4).named(INDEX)), ("b", finger(4, 0.5).named(RING))])
    gallery.add("7", finger(1, 0.5))
    found = gallery.duplicates()
    pairs = [(each.first, each.second) for each in found]
    assert sorted(pairs) == [("0", "7"), ("2", "a"), ("2", "b"), ("a", "b")]
    assert found == sorted(found, key=lambda each: -each.score)
