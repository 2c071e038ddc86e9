import cv2
import numpy as np
import pytest

import edgefq


def positions(fingers):
    return [each.name and each.name.position for each in fingers]


@pytest.mark.parametrize(
    ("position", "named"),
    [(13, [2, 3, 4, 5]), (14, [10, 9, 8, 7]), (15, [6, 1]), (43, [8, 7]), (47, [2, 3, 4])],
)
def test_a_slap_is_split_and_named(build, slap, finger, matcher, position, named):
    numbers = range(1, len(named) + 1)
    templates = matcher.templates(build.ansi(build.type_4(slap(*numbers), position)), hand="left")
    assert positions(templates) == named
    for template, number in zip(templates, numbers, strict=True):
        assert matcher.compare(template, matcher.template(finger(number, 2))).is_match


def test_a_slap_of_three_is_named_only_if_the_record_says_which_they_are(build, slap, assessor):
    three = slap(1, 2, 3)
    boxes = b"\x1e".join(
        b"%d\x1f%d\x1f%d\x1f0\x1f620" % (n, 400 * i, 400 * i + 400) for i, n in enumerate((2, 3, 5))
    )
    for records, named in (
        ([build.type_14(three, 13)], [None] * 3),
        ([build.type_14(three, 13)] * 2, [None] * 3),
        ([build.type_14(three, 13, f18=b"3\x1fXX")], [2, 4, 5]),
        ([build.tagged(2, (84, b"02\x1fUP\x1e03\x1fSR")), build.type_4(three, 13)], [3, 4, 5]),
        ([build.type_14(three, 13, f21=boxes)], [2, 3, 5]),
    ):
        assert positions(assessor.assess(build.ansi(*records)).fingers) == named


@pytest.mark.parametrize("order", [1, -1])
def test_a_finger_shown_twice_counts_once_by_its_better_impression(
    build, slap, finger, assessor, order
):
    smudged = slap(1, 2)
    smudged[:, :400] = cv2.GaussianBlur(smudged[:, :400], (0, 0), 2.5)
    singles = build.type_4(finger(1), 6), build.type_4(cv2.GaussianBlur(finger(2), (0, 0), 2.5), 1)
    data = build.ansi(*[*singles, build.type_14(smudged, 15)][::order])
    shown = [x for image in edgefq.read_record(data) for x in assessor.assess(image).fingers]
    kept = assessor.assess(data).fingers
    assert sorted(positions(shown)) == [1, 1, 6, 6] and sorted(positions(kept)) == [1, 6]
    for each in kept:
        worse, better = sorted(x.score for x in shown if x.name == each.name)
        assert each.score == better > worse


def test_a_slap_without_names_adds_nothing_to_a_card(build, slap, finger, assessor):
    rolled = [build.type_4(finger(n), n + 1) for n in range(1, 5)]
    data = build.ansi(build.type_4(slap(1, 2, 3), 13), *rolled)
    assert positions(assessor.assess(data).fingers) == [2, 3, 4, 5]


def test_the_box_of_one_finger_gives_one(build, slap, assessor):
    assert positions(assessor.assess(build.iso_2011(slap(1, 2), 7)).fingers) == [7]


def test_a_blank_record_has_no_finger(build, assessor):
    result = assessor.assess(build.iso_2011(np.full((300, 300), 255, np.uint8), 7))
    assert (result.failure, result.kind) == (edgefq.Failure.NO_FINGER, "contact")


def test_fingers_are_found_and_enhanced_in_their_places_on_the_sheet(build, finger, assessor):
    wide = np.pad(finger(1), ((0, 0), (0, 7800)), constant_values=255)
    data = build.ansi(build.type_14(wide, 2), build.type_14(finger(2), 3))
    alone, second = assessor.assess(finger(2)).fingers[0], assessor.assess(data).fingers[1]
    np.testing.assert_allclose(second.polygon - (0, len(wide)), alone.polygon, atol=0.01)
    enhancer = edgefq.Enhancer(backend="cpu")
    in_place = enhancer.enhance(data)[len(wide) :, : finger(2).shape[1]]
    assert cv2.absdiff(in_place, enhancer.enhance(finger(2))).mean() < 1
