import json
import shutil

import pytest

import edgefq
from edgefq.bundle import MANIFEST, SHIPPED


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "bundle")


def edit(bundle, change):
    manifest = json.loads((bundle / MANIFEST).read_text())
    change(manifest)
    (bundle / MANIFEST).write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m.update(format=2), "format 2"),
        (lambda m: m["contract"].update(ridge_period=9), "other inputs"),
        (lambda m: m.update(networks=[]), "damaged"),
        (lambda m: m["networks"].pop("quality"), "no quality network"),
        (lambda m: m["networks"]["finder"]["graphs"].update(int8={"../x.onnx": ""}), "lacks"),
    ],
)
def test_a_wrong_manifest_is_refused(bundle, change, cause):
    edit(bundle, change)
    with pytest.raises(edgefq.ModelError, match=cause):
        edgefq.Assessor(bundle, backend="cpu")


@pytest.mark.parametrize(
    ("file", "precision"), [("quality.int8.onnx", "int8"), ("quality.weights", "fp32")]
)
def test_a_damaged_graph_is_refused(bundle, file, precision):
    (bundle / file).write_bytes((bundle / file).read_bytes()[:-1])
    with pytest.raises(edgefq.ModelError, match="damaged"):
        edgefq.Assessor(bundle, backend="cpu", precision=precision)


def test_a_missing_bundle_is_refused(tmp_path):
    with pytest.raises(edgefq.ModelError, match="not a bundle"):
        edgefq.Assessor(tmp_path)


def test_only_the_matching_models_id_binds_templates(bundle, assessor, matcher, contact):
    template = matcher.template(contact)
    edit(bundle, lambda m: m["networks"]["quality"].update(id="0" * 16))
    assert edgefq.Assessor(bundle, backend="cpu").model_id != assessor.model_id
    assert edgefq.Matcher(bundle, backend="cpu").compare(template, template).is_match
    edit(bundle, lambda m: m["networks"]["ridges"].update(id="0" * 16))
    with pytest.raises(edgefq.TemplateError, match="enrol the finger again"):
        edgefq.Matcher(bundle, backend="cpu").compare(template, template)
