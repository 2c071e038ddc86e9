import json
import shutil
from contextlib import suppress
from functools import reduce

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import edgefq
from edgefq.runtime.bundle import MANIFEST, SHIPPED, Bundle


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
        (lambda m: m.update(format=3), "format 3"),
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
    ("graph", "precision", "instruction_set"),
    [("fp32", "fp32", "avx2"), ("int8", "int8", "neon"), ("int8-winograd", "int8", "avx2")],
)
def test_each_file_is_checked_before_it_is_used(
    bundle, monkeypatch, graph, precision, instruction_set
):
    monkeypatch.setattr(edgefq._kernels, "instruction_sets", lambda: [instruction_set])
    for file in Bundle(bundle).graph("descriptors", graph).files:
        file.write_bytes(file.read_bytes() + b" ")
        with pytest.raises(edgefq.ModelError, match=f"{file.name} is damaged"):
            edgefq.Matcher(bundle, backend="cpu", precision=precision)
        shutil.copy(SHIPPED / file.name, file)


def test_a_missing_bundle_is_refused(tmp_path):
    with pytest.raises(edgefq.ModelError, match="not a bundle"):
        edgefq.Assessor(tmp_path)


def test_only_the_matching_models_id_binds_templates(bundle, assessor, matcher, contact):
    template = matcher.template(contact)
    edit(bundle, lambda m: m["networks"]["quality"].update(id="0" * 16))
    assert edgefq.Assessor(bundle, backend="cpu").model_id != assessor.model_id
    assert edgefq.Matcher(bundle, backend="cpu").compare(template, template).is_match
    edit(bundle, lambda m: m["networks"]["ridges"].update(id="0" * 16))
    with pytest.raises(edgefq.TemplateError, match="or enrol again"):
        edgefq.Matcher(bundle, backend="cpu").compare(template, template)


def test_a_graph_that_computes_something_else_is_caught_at_load(bundle):
    edit(bundle, lambda m: m["networks"]["quality"]["answers"].update(map=[9.0] * 24))
    with pytest.raises(
        edgefq.BackendError, match=r"int8 quality .* fp32 quality network computes a wrong map"
    ):
        edgefq.Assessor(bundle, backend="cpu")


def places(value, path=()):
    yield path
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from places(inner, (*path, key))


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(places(json.loads((SHIPPED / MANIFEST).read_text())))[1:]), ANY_JSON)
def test_any_value_anywhere_in_a_manifest_works_or_is_refused(bundle, contact, place, value):
    shutil.copy(SHIPPED / MANIFEST, bundle)
    edit(bundle, lambda m: reduce(dict.get, place[:-1], m).update({place[-1]: value}))
    with suppress(edgefq.Error):
        matcher = edgefq.Matcher(bundle, backend="cpu", threads=1)
        assert matcher.compare(matcher.template(contact), matcher.template(contact)).score > 0
        assert edgefq.Assessor(bundle, backend="cpu", threads=1).assess(contact).fingers
