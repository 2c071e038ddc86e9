"""What users stored with an earlier release still opens.

Commit ffe6c3d made the template and the gallery from the generated samples. The gallery has
print_1.png as "ann", and its bundle had the INT8 graphs alone, which keeps the file small.
"""

import json
import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest

import edgefq
from edgefq.runtime import catalogue
from edgefq.runtime.bundle import MANIFEST, SHIPPED, file_digest

HERE = Path(__file__).parent


@pytest.fixture
def released_gallery(tmp_path):
    (path := tmp_path / "people.db").write_bytes(
        lzma.decompress((HERE / "people.db.xz").read_bytes())
    )
    return path


def test_a_format_1_template_matches_with_the_model_that_its_id_names(matcher, samples):
    stored = (HERE / "print_1.template").read_bytes()
    template = edgefq.Template.from_bytes(stored)
    assert template.to_bytes() == stored and template.name is None
    with pytest.raises(edgefq.TemplateError, match=rf"Matcher\('{template.model_id}'\)"):
        matcher.compare(template, template)
    released = edgefq.Matcher(template.model_id, backend="cpu")
    assert released.compare(template, released.template(samples / "print_1.png")).score > 70
    assert released.compare(template, released.template(samples / "finger.jpg")).is_match


def test_an_unknown_model_id_is_named():
    with pytest.raises(edgefq.ModelError, match="no matching model 0123456789abcdef"):
        edgefq.Matcher("0123456789abcdef")


@pytest.mark.parametrize("in_the_package", [True, False])
def test_a_format_1_gallery_searches_with_its_own_model(
    released_gallery, samples, monkeypatch, in_the_package
):
    if not in_the_package:
        monkeypatch.setattr("edgefq.gallery.kept_model.packaged_bundle", lambda _: None)
    with edgefq.Gallery(released_gallery, create=False) as gallery:
        assert (catalogue.RELEASED / gallery.model_id).is_dir() and gallery.counts() == {"ann": 1}
        (hit,) = gallery.search(gallery.matcher.template(samples / "finger.jpg"))
        assert hit.id == "ann" and hit.is_match
        gallery.add("ann", gallery.matcher.template(samples / "print_2.png"))
        assert gallery.counts() == {"ann": 2}


def test_a_format_1_quality_network_gives_its_own_scores(tmp_path, assessor, contact):
    """The shipped graph stands in, halved and with the outputs of format 1."""
    onnx = pytest.importorskip("onnx")
    bundle = shutil.copytree(SHIPPED, tmp_path / "bundle")
    model = onnx.load(path := bundle / "quality.fp32.onnx")
    graph, names = model.graph, ["contact_score", "photo_score"]
    graph.initializer.append(onnx.helper.make_tensor("half", onnx.TensorProto.FLOAT, [], [0.5]))
    graph.node.extend(onnx.helper.make_node("Mul", ["score", "half"], [name]) for name in names)
    del graph.output[:]
    graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, [*names, "map"]))
    onnx.save(model, path)
    manifest = json.loads((bundle / MANIFEST).read_text()) | {"format": 1}
    graphs = {"fp32": {path.name: file_digest(path)}}
    quality = {"id": "0" * 16, "graphs": graphs, "thresholds": {"acceptable": 29}}
    manifest["networks"]["quality"] = quality
    (bundle / MANIFEST).write_text(json.dumps(manifest))

    old = edgefq.Assessor(bundle, backend="cpu", precision="fp32")
    assert (old.threshold, old.enrolment_threshold) == (29, 50)
    assert abs(old.assess(contact).score - assessor.assess(contact).score / 2) <= 2
    stripes = np.tile(np.repeat(np.uint8([40, 220]), 5), (400, 32))
    assert old.assess(stripes, kind="contact").failure is edgefq.Failure.NO_FINGER


def test_a_bundle_needs_no_answers_table_or_tensorrt_graph(tmp_path, assessor, contact):
    extras = shutil.ignore_patterns("calibration.json", "*tensorrt*")
    bundle = shutil.copytree(SHIPPED, tmp_path / "bundle", ignore=extras)
    manifest = json.loads((bundle / MANIFEST).read_text())
    for network in manifest["networks"].values():
        del network["answers"], network["graphs"]["int8-tensorrt"]
    (bundle / MANIFEST).write_text(json.dumps(manifest))
    assert (
        edgefq.Assessor(bundle, backend="cpu").assess(contact).score
        == assessor.assess(contact).score
    )
    with edgefq.Gallery(tmp_path / "people.db", model=bundle) as gallery:
        gallery.add("a", gallery.matcher.template(contact))
        assert list(gallery) == ["a"]
