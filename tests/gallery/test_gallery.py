"""What both stores do alike."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psycopg
import pytest

import edgefq
from edgefq import Gallery, GalleryError
from edgefq.gallery.gallery import SHORTLIST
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
            with pytest.raises(edgefq.ArgumentError, match="an id is text"):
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
        else {"x" * 16: "no key"}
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


WRITER = """
import itertools, sys, edgefq
template = edgefq.Template.from_bytes(sys.stdin.buffer.read())
gallery = edgefq.Gallery(sys.argv[1])
for number in itertools.count():
    gallery.add(person := f"{sys.argv[2]}-{number}", [template, template])
    print(person, flush=True)
"""


def test_what_was_acknowledged_survives_a_kill(location, finger):
    acknowledged = set()
    for run, delay in enumerate(np.random.default_rng(0).uniform(0, 0.1, 4)):
        command = [sys.executable, "-c", WRITER, location, str(run)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
            writer.stdin.write(finger(1).to_bytes())
            writer.stdin.close()
            first = writer.stdout.readline()
            time.sleep(delay)
            writer.kill()
            acknowledged.update((first + writer.stdout.read()).decode().split("\n")[:-1])
    with Gallery(location) as gallery:
        counts = gallery.counts()
        assert (
            len(acknowledged) >= 4 and acknowledged <= set(counts) and set(counts.values()) == {2}
        )


def test_a_lost_connection_is_made_again_and_no_password_shows(location, finger):
    if "://" not in location:
        pytest.skip("is about servers")
    with Gallery(location.replace("@", ":hunter2@")) as gallery, psycopg.connect(location) as admin:
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        gallery.add("a", finger(1))
        assert list(gallery) == ["a"] and "hunter2" not in repr(gallery)
    with pytest.raises(GalleryError, match="does not exist") as refusal:
        Gallery(location.replace("@", ":hunter2@") + "_missing")
    assert "hunter2" not in str(refusal.value)
