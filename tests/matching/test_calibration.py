import json
import shutil

import pytest

import edgefq
from edgefq.runtime.bundle import MANIFEST, SHIPPED
from edgefq.runtime.catalogue import RELEASED

FIRST = "96331eadcfaced4d"


def edited(source, tmp_path, change):
    folder = shutil.copytree(source, tmp_path / "bundle", dirs_exist_ok=True)
    manifest = json.loads((folder / MANIFEST).read_text())
    change(manifest, manifest["networks"]["ridges"])
    (folder / MANIFEST).write_text(json.dumps(manifest))
    return folder


def as_format_1(tmp_path, model_id, threshold):
    def change(manifest, ridges):
        levels = {"fmr_1e-4": threshold, "least_evidence": 100, "least_variety": 0.135}
        manifest["format"] = 1
        ridges.update(id=model_id, thresholds=levels)
        del ridges["score_calibration"]

    shipped = edgefq.Assessor(backend="cpu").runtime
    old = edgefq.runtime.bundle.Bundle(edited(RELEASED / FIRST, tmp_path, change))
    return edgefq.Matcher(shipped.bundle.with_matching_model(old), backend="cpu")


def test_a_score_is_four_points_for_each_decade_of_the_false_match_rate(matcher):
    assert [matcher.threshold(fmr) for fmr in (0.1, 1e-4, 1e-9)] == pytest.approx([4, 16, 36])


@pytest.mark.parametrize(
    "change", [{"least_level": 0.5}, {"projection": "AAAA"}, {"steps": None}, {"id": "other"}]
)
def test_a_changed_calibration_is_refused(tmp_path, change):
    folder = edited(SHIPPED, tmp_path, lambda _, x: x["score_calibration"].update(change))
    with pytest.raises(edgefq.ModelError, match="score calibration"):
        edgefq.Matcher(folder, backend="cpu")


def test_a_copy_of_the_first_bundle_gets_its_models_calibration(tmp_path, matcher):
    released = edgefq.Matcher(FIRST, backend="cpu").calibration_id
    assert as_format_1(tmp_path, FIRST, 16.03).calibration_id == released != matcher.calibration_id


def test_a_users_format_1_bundle_is_as_much_stricter_as_its_own_threshold(tmp_path, samples):
    def score(threshold):
        matcher = as_format_1(tmp_path, "0123456789abcdef", threshold)
        first, second = (matcher.template(samples / f"print_{n}.png") for n in (1, 2))
        return matcher.compare(first, second).score

    assert score(10) == score(16.03) > score(24) > 16
