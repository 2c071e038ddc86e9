"""What users stored with an earlier release still opens. The template is of a generated finger."""

import json
import shutil
from pathlib import Path

import edgefq
from edgefq.runtime.bundle import MANIFEST, SHIPPED


def test_a_format_1_template_still_matches(matcher, samples):
    stored = (Path(__file__).parent / "print_1.template").read_bytes()
    template = edgefq.Template.from_bytes(stored)
    assert template.to_bytes() == stored
    assert matcher.compare(template, matcher.template(samples / "print_1.png")).score > 70
    assert matcher.compare(template, matcher.template(samples / "finger.jpg")).is_match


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
