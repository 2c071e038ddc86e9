"""Calibration, training and evaluation show the networks the very bytes that the SDK does."""

import pytest

import edgefq
from edgefq.evaluation.datasets import LabelledImage
from edgefq.evaluation.trial_plan import TrialPlan, run_trial
from edgefq.runtime import Runtime, shared_runtime


@pytest.fixture
def images(samples, prints):
    """A photo and contact prints, of two fingers."""
    named = [LabelledImage(path, "sample", "ann") for path in sorted(samples.iterdir())]
    return [
        *named,
        *(LabelledImage(path, "other", "bob") for path in sorted(prints.glob("0001*.png"))),
    ]


@pytest.fixture
def shown(monkeypatch):
    """Gives the inputs of each network during a call."""

    def during(call):
        inputs, run = {"finder": [], "quality": [], "descriptors": []}, Runtime.run

        def run_and_note(runtime, name, batch):
            inputs[name] += [each.tobytes() for each in batch]
            return run(runtime, name, batch)

        with monkeypatch.context() as patch:
            patch.setattr(Runtime, "run", run_and_note)
            call()
        return inputs

    return during


def test_calibration(images, shown):
    from edgefq_calibration.inputs import InputRecorder

    runtime = shared_runtime(backend="cpu", precision="fp32")
    recorder = InputRecorder(runtime.bundle)
    for path in (image.path for image in images):
        inputs = recorder.inputs(path).by_network
        recorded = {name: [each.tobytes() for each in batch] for name, batch in inputs.items()}
        assessed = shown(lambda path=path: edgefq.Assessor(runtime).assess(path))
        matched = shown(lambda path=path: edgefq.Matcher(runtime).template(path))
        assert recorded["finder"] == assessed["finder"]
        assert recorded["finder"] or path.suffix == ".png"
        assert recorded["quality"] == assessed["quality"] != []
        assert recorded["ridges"] == matched["descriptors"][:1]  # a turned print is shown again


def test_training(images, shown, tmp_path):
    from edgefq_training.labels.samples import Sources, label_samples
    from edgefq_training.run import Run

    samples = label_samples(Run(tmp_path), Sources(images, ("edgefq",)))
    assessor = edgefq.Assessor(backend="cpu")
    assessed = shown(lambda: [assessor.assess(image.path) for image in samples.images])
    assert [planes.numpy().tobytes() for planes in samples.planes.rows] == assessed["quality"]
    assert len(assessed["quality"]) == len(images)


def test_evaluation(images, shown, assessor, matcher):
    evaluated = shown(lambda: run_trial(TrialPlan(images, nist=False), assessor, matcher))
    used = shown(lambda: [(assessor.assess(x.path), matcher.template(x.path)) for x in images])
    assert all(used.values())
    assert {name: set(each) for name, each in evaluated.items()} == {
        name: set(each) for name, each in used.items()
    }
