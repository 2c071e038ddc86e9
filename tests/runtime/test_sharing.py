"""One runtime serves every class, and loads a network once, when it is first needed."""

import gc
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import edgefq
import edgefq.runtime
from edgefq.runtime.bundle import SHIPPED


@pytest.fixture
def model(tmp_path):
    """A bundle that no other test has a runtime for."""
    return shutil.copytree(SHIPPED, tmp_path / "bundle")


@pytest.fixture
def loaded(monkeypatch):
    names, load = [], edgefq.runtime.load_network

    def load_and_note(bundle, name, *settings):
        names.append(name)
        return load(bundle, name, *settings)

    monkeypatch.setattr(edgefq.runtime, "load_network", load_and_note)
    return names


def test_every_class_shares_one_runtime(model, loaded, photo, samples, tmp_path):
    with edgefq.Gallery(tmp_path / "people.db", model=model) as gallery:
        assert len(gallery) == 0 and loaded == []
        assessor = edgefq.Assessor(model)
        (finger,) = assessor.assess(photo, color="rgb").fingers
        assert sorted(loaded) == ["finder", "quality"]

        gallery.enroll("ann", [finger])
        capture, matcher = edgefq.Capture(assessor, hold=0, threshold=30), edgefq.Matcher(model)
        *_, state = (capture.update(photo, color="rgb", timestamp=n / 4) for n in range(5))
        assert state.done and gallery.verify("ann", matcher.template(state.best[0])).is_match
        assert loaded[2:] == ["descriptors"]

        enhancer = edgefq.Enhancer(model)
        enhancer.enhance(finger)
        assert assessor.runtime is matcher.runtime is enhancer.runtime is gallery.runtime

        from edgefq.server.kiosk import Kiosk
        from edgefq.server.settings import Settings

        kiosk = Kiosk(assessor, gallery, Settings())
        kiosk.start_capture("match", ())
        assert "ann" in str(kiosk.identify((samples / "finger.jpg").read_bytes()))
        assert loaded[2:] == ["descriptors", "ridges"]


def test_a_matcher_needs_no_finder_for_a_plain_print_or_a_finger(
    model, assessor, loaded, contact, photo
):
    matcher = edgefq.Matcher(model)
    matcher.template(assessor.assess(photo, color="rgb").fingers[0])
    assert loaded == ["descriptors"]
    matcher.template(contact)
    assert "finder" not in loaded and "ridges" not in loaded


def test_threads_that_start_together_load_once_and_the_last_user_frees_it(model, loaded):
    with ThreadPoolExecutor(4) as pool:
        matchers = list(pool.map(edgefq.Matcher, [model] * 4))
    assert loaded == ["descriptors"]
    runtime = weakref.ref(matchers[0].runtime)
    del matchers
    gc.collect()
    assert runtime() is None
