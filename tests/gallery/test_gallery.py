"""What both stores do alike."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import edgefq
from edgefq import Gallery, GalleryError
from edgefq.gallery.records import Records
from edgefq.gallery.searcher import SHORTLIST
from edgefq.matching.scorer import Scorer
from edgefq.runtime.bundle import Bundle


def scoring_under(score, finger, number):
    scorer, enrolled = Scorer(Bundle()), finger(number)
    captures = (finger(number, noise) for noise in np.arange(0.5, 3, 0.02))
    return next(each for each in captures if score - 2 < scorer.score(each, enrolled) < score)


def test_a_photo_finds_its_print_among_others(location, key, matcher, samples, prints):
    with Gallery(location, key=key) as gallery:
        probe = matcher.template(samples / "finger.jpg")
        assert gallery.search(probe) == []
        for path in prints.glob("*_1.png"):
            gallery.add(path.stem, matcher.template(path))
        assert not any(hit.is_match for hit in gallery.search(probe))
        gallery.add("Ann", enrolled := matcher.template(samples / "print_1.png"))
    with Gallery(location, key=key) as gallery:
        first, *others = gallery.search(probe, k=3)
        assert first == edgefq.Hit("Ann", matcher.compare(probe, enrolled).score, True)
        assert [hit.is_match for hit in others] == [False, False] and len(gallery) == 7


def test_the_shortlist_finds_fingers_after_removals_and_reuse(location, key, finger):
    count = SHORTLIST + 100
    with Gallery(location, key=key) as gallery, Gallery(location, key=key) as other:
        gallery.add_many((str(n), finger(n)) for n in range(count))
        assert other.search(finger(5, 0.5))[0].id == "5"
        for number in (5, count - 1, 300):
            assert gallery.remove(str(number)) == 1
        gallery.add("new", [finger(9000), finger(9001)])
        assert not other.search(finger(5, 0.5))[0].is_match and len(other) == count - 2
        for number, owner in ((9000, "new"), (9001, "new"), (count - 2, str(count - 2)), (0, "0")):
            assert other.search(finger(number, 0.5))[0].id == owner


def test_ids_are_any_text_and_adding_never_replaces(location, finger):
    ids = [
        "007",
        "7",
        "x'); DROP TABLE edgefq_slots;--",
        "a\0b",
        "é",
        "e\u0301",
        " a ",
        "%s?",
        "\udc80",
    ]
    with Gallery(location) as gallery:
        for number, person in enumerate(ids):
            gallery.add(person, finger(number))
        gallery.add("007", finger(99))
        assert gallery.counts() == dict.fromkeys(ids, 1) | {"007": 2} and len(gallery) == len(ids)
        assert gallery.templates("007") == [finger(0), finger(99)]
        assert "7" in gallery and 7 not in gallery and "" not in gallery
        for wrong in ("", 7, "x" * 1001, " ", "\t\xa0\u200b\u3164"):
            with pytest.raises(edgefq.ArgumentError, match=r"an id (is text|needs a visible)"):
                gallery.add(wrong, finger(1))
        with pytest.raises(GalleryError, match="no id 'nobody'"):
            gallery.remove("nobody")


def test_four_weak_fingers_match_where_one_does_not(location, finger):
    with Gallery(location) as gallery:
        gallery.add_many((str(n // 4), finger(n)) for n in range(200))
        weak = [scoring_under(20, finger, n) for n in range(4)]
        singles = [gallery.search(each)[0] for each in weak]
        (together,) = gallery.search(weak, k=1)
        assert together.id == "0" and together.is_match
        assert not any(hit.is_match for hit in singles)
        assert gallery.search([weak[0]] * 4)[0].score == singles[0].score


def test_the_threshold_rises_with_the_gallery(location, finger):
    with Gallery(location) as gallery:
        gallery.add("0", finger(0))
        (alone,) = gallery.search(scoring_under(20, finger, 0))
        gallery.add_many((str(n), finger(n)) for n in range(1, 500))
        among_many = gallery.search(scoring_under(20, finger, 0))[0]
        assert alone.is_match and among_many == edgefq.Hit("0", alone.score, False)


def test_a_failed_batch_or_import_adds_nothing(location, finger, tmp_path):
    with Gallery(location) as gallery, Gallery(tmp_path / "other.db") as other:
        gallery.add("z", finger(0))
        with pytest.raises(edgefq.TemplateError, match="gallery's own matcher"):
            gallery.add_many([("a", finger(1)), ("b", finger(2, model_id="0" * 16))])
        other.add_many([("a", finger(1)), ("z", finger(2))])
        with pytest.raises(GalleryError, match="both galleries have an id 'z'"):
            gallery.merge(other)
        assert gallery.counts() == {"z": 1}
        assert [gallery.merge(other, same_people=True), gallery.merge(other)] == [2, 0]


def test_an_export_is_a_whole_gallery_with_the_same_key(location, key, finger, tmp_path):
    with Gallery(location, key=key) as gallery:
        gallery.add("a", [finger(1), finger(2)])
        gallery.export(tmp_path / "copy.db")
        with pytest.raises(edgefq.ArgumentError, match="exists"):
            gallery.export(tmp_path / "copy.db")
    with Gallery(tmp_path / "copy.db", key=key) as copy:
        assert copy.templates("a") == [finger(1), finger(2)]


def test_only_its_own_key_opens_a_gallery(location, key):
    Gallery(location, key=key).close()
    causes = (
        {"another key of sixteen": "not the key", None: "give its key"}
        if key
        else {"x" * 16: "not encrypted.*export it"}
    )
    for wrong, cause in causes.items():
        with pytest.raises(GalleryError, match=cause):
            Gallery(location, key=wrong)


def test_threads_that_open_add_and_search_at_once_see_each_other(location, finger):
    def work(thread):
        with Gallery(location) as own:
            for number in range(10 * thread, 10 * thread + 10):
                own.add(str(number), finger(number))
                assert own.search(finger(number))[0].id == str(number)
            own.remove(str(10 * thread))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
        with Gallery(location) as shared:
            found = list(pool.map(lambda n: shared.search(finger(n))[0].is_match, range(40)))
            assert found == [n % 10 != 0 for n in range(40)] and len(shared) == 36


def test_an_old_backup_brings_back_nobody_who_was_erased(location, key, finger, tmp_path):
    with Gallery(location, key=key) as gallery:
        gallery.add_many([("Ann", finger(1)), ("Bo", finger(2)), ("Cy", finger(3))])
        gallery.export(tmp_path / "old.db")
        gallery.remove("Ann")
        gallery.enroll("Bo", finger(2, 0.5), replace=True)
        gallery.export(tmp_path / "new.db")
        with Gallery(tmp_path / "old.db", key=key) as old:
            old.add_many([("Ann", finger(4)), ("Di", finger(5))])
            assert gallery.merge(old) == 1 and gallery.counts() == {"Bo": 1, "Cy": 1, "Di": 1}
            with Gallery(tmp_path / "new.db", key=key) as new, Gallery(tmp_path / "x.db") as fresh:
                assert [fresh.merge(new), fresh.merge(old), fresh.merge(fresh)] == [2, 1, 0]
                assert "Ann" not in fresh
            assert gallery.merge(old, same_people=True, restore_erased=True) == 3


def test_an_export_follows_changes_and_holds_up_no_writer(location, finger, tmp_path, monkeypatch):
    with Gallery(location) as gallery:
        gallery.add_many((str(n), finger(n)) for n in range(80))
        add = Records.add

        def add_while_others_write(records, entry):
            if entry.person == "10":
                gallery.remove("3"), gallery.remove("70"), gallery.add("new", finger(100))
            return add(records, entry)

        monkeypatch.setattr(Records, "add", add_while_others_write)
        gallery.export(tmp_path / "copy.db")
        with Gallery(tmp_path / "copy.db") as copy:
            assert copy.counts() == gallery.counts() and len(copy) == 79
            assert copy.search(finger(100))[0].id == "new" and "3" not in copy


@pytest.mark.parametrize("read_ahead", [0, 100])
def test_what_feeds_a_batch_may_read_the_gallery(location, finger, monkeypatch, read_ahead):
    monkeypatch.setattr("edgefq.gallery.gallery._READ_AHEAD", read_ahead)
    with Gallery(location) as gallery:
        gallery.add("a", finger(0))
        gallery.add_many(
            (str(n), finger(n)) for n in range(3) if not gallery.search(finger(n))[0].is_match
        )
        assert list(gallery) == ["1", "2", "a"] and gallery.search(finger(2))[0].id == "2"


def test_its_networks_run_as_it_is_told(tmp_path):
    with Gallery(tmp_path / "people.db", backend="cpu", precision="fp32", threads=1) as gallery:
        matcher = gallery.matcher
        assert (matcher.backend, matcher.precision, matcher.threads) == ("cpu", "fp32", 1)
