import csv
import io
import json
import shutil
from itertools import combinations, product

import cv2
import numpy as np
import pytest


@pytest.fixture
def folder(samples, tmp_path):
    (tmp_path / "in/more").mkdir(parents=True)
    shutil.copy(samples / "finger.jpg", tmp_path / "in/a [bold].JPG")
    shutil.copy(samples / "print_1.png", tmp_path / "in/more/a [bold].png")
    cv2.imwrite(str(tmp_path / "in/blank.png"), np.full((300, 300), 200, np.uint8))
    (tmp_path / "in/broken.jpg").write_bytes((samples / "finger.jpg").read_bytes()[:9000])
    (tmp_path / "in/notes.txt").write_text("not an image")
    return tmp_path / "in"


def test_assess_goes_on_past_a_bad_file_and_says_so(edgefq_command, folder):
    done = edgefq_command("assess", "--json", folder, folder / "missing.png")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "notes.txt" in done.stderr
    assert [row["failure"] for row in rows] == [None, "NO_FINGER", "UNREADABLE", None, "UNREADABLE"]
    assert [row["score"] is None for row in rows] == [False, True, True, False, True]
    assert "truncated" in rows[2]["error"] and rows[1]["feedback"] == ["NO_FINGER"]


def test_the_table_shows_names_as_they_are_and_a_poor_picture_is_no_error(edgefq_command, folder):
    done = edgefq_command("assess", folder / "a [bold].JPG", folder / "blank.png")
    assert done.returncode == 0
    assert all(text in done.stdout for text in ("a [bold].JPG", "acceptable", "Show a fingertip"))


def test_csv_keeps_a_name_from_running_as_a_formula(edgefq_command, samples, tmp_path):
    shutil.copy(samples / "print_1.png", tmp_path / "=1+1,x.png")
    (row,) = csv.DictReader(
        io.StringIO(edgefq_command("assess", "--csv", ".", cwd=tmp_path).stdout)
    )
    assert row["path"] == "./=1+1,x.png" and row["score"] == row["finger_scores"] != ""


def test_overlays_get_distinct_names_and_are_not_assessed_again(edgefq_command, folder):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    for _ in range(2):
        assert (
            len(edgefq_command("assess", "--json", "--overlay", folder, folder).stdout.splitlines())
            == 4
        )
    assert len(list(folder.glob("*.overlay.jpg"))) == 3
    assert all(path.read_bytes() == content for path, content in before.items())
    drawn = cv2.imread(str(folder / "a [bold]-2.overlay.jpg")).astype(int)
    assert np.mean(drawn[..., 1] - drawn[..., 0] > 30) > 0.4  # a grey print, tinted green


def test_an_empty_folder_is_reported(edgefq_command, tmp_path):
    done = edgefq_command("assess", tmp_path)
    assert done.returncode == 1 and "no images" in done.stdout


def test_a_wrong_option_is_one_line(edgefq_command, samples):
    done = edgefq_command("assess", "--dpi", 72, samples)
    assert (done.returncode, done.stderr) == (
        2,
        "edgefq: dpi must be from 150 to 5000, or left out, not 72.0\n",
    )


def test_verify_exits_with_its_verdict(edgefq_command, samples, prints, folder):
    mates = edgefq_command("verify", "--json", samples / "finger.jpg", samples / "print_1.png")
    assert mates.returncode == 0 and json.loads(mates.stdout)["is_match"] is True
    assert edgefq_command("verify", samples / "print_1.png", prints / "0001_1.png").returncode == 1
    refused = edgefq_command("verify", samples / "print_1.png", folder / "blank.png")
    assert refused.returncode == 2 and "blank.png: no finger" in refused.stderr


def test_enhance_writes_what_it_can_and_never_over_its_input(edgefq_command, folder, tmp_path):
    done = edgefq_command("enhance", folder, "--out", tmp_path / "out")
    assert done.returncode == 1 and done.stderr.count("skipped") == 3
    assert len(list((tmp_path / "out").iterdir())) == 2
    source = folder / "more/a [bold].png"
    assert edgefq_command("enhance", source, "-o", source).returncode == 2
    assert edgefq_command("enhance", source, "-o", tmp_path / "one.png").returncode == 0
    assert cv2.imread(str(tmp_path / "one.png")).shape == cv2.imread(str(source)).shape


def test_verify_checks_the_rate_as_given_however_many_fingers_share_it(
    edgefq_command, contact, samples, tmp_path
):
    cv2.imwrite(str(tmp_path / "two.png"), cv2.hconcat([contact, contact[:, ::-1]]))
    pair = ("verify", "--json", tmp_path / "two.png", samples / "print_2.png")
    assert json.loads(edgefq_command(*pair, "--fmr", 1e-9).stdout)["threshold"] > 37
    assert "not 0.15" in edgefq_command(*pair, "--fmr", 0.15).stderr


def test_evaluate_counts_a_refusal_as_a_non_match(edgefq_command, prints, folder, tmp_path):
    named = shutil.copytree(
        prints, tmp_path / "named", ignore=shutil.ignore_patterns("truth", "*.csv")
    )
    shutil.copy(folder / "blank.png", named / "0001_4.png")
    figures = json.loads(edgefq_command("evaluate", named, "--json", "--plots", tmp_path).stdout)
    assert (figures["refused"], figures["mated_pairs"], figures["non_mated_pairs"]) == (1, 21, 150)
    assert figures["fnmr"] == pytest.approx(3 / 21) and figures["default_fmr"] == 0
    assert all(cv2.imread(str(tmp_path / name)).std() > 5 for name in ("det.png", "roc.png"))
    across = json.loads(edgefq_command("evaluate", prints, "--against", named, "--json").stdout)
    assert across["mated_pairs"] == 6 * 9 + 3


def test_evaluate_ranks_quality_measures_and_reports_them(edgefq_command, prints, tmp_path):
    names = sorted(path.name for path in prints.glob("*.png"))
    rows = [f"{a},{b},{50 * (a[:4] == b[:4] and names[0] != a)}" for a, b in combinations(names, 2)]
    (tmp_path / "scores.csv").write_text("\n".join(["a,b,<i>vendor", *rows]))
    rows = [f"{name},{number}" for number, name in enumerate(names)]
    (tmp_path / "quality.csv").write_text("\n".join(["path,$order$_", *rows]))
    given = ("--scores", "scores.csv", "--quality", "quality.csv")
    done = edgefq_command("evaluate", prints, *given, "--report", "r.html", "--json", cwd=tmp_path)
    figures = {(x["matcher"], x["measure"]): x for x in json.loads(done.stdout)["quality"]}
    measures = ("edgefq", "NFIQ2", "AIT", "$order$_", "random", "perfect")
    assert set(figures) == set(product(("edgefq", "bozorth3", "<i>vendor"), measures))
    assert figures["<i>vendor", "$order$_"]["pauc"] == pytest.approx((2 / 18) ** 2)
    report = (tmp_path / "r.html").read_text()
    assert "&lt;i&gt;vendor" in report and "<i>" not in report and "://" not in report
    assert prints.name in report and "too few failures to tell" in report and "(use this)" in report
    assert (
        "is an input"
        in edgefq_command("evaluate", prints, *given, "--report", "scores.csv", cwd=tmp_path).stderr
    )


def test_the_audit_report_counts_faults_and_keeps_names_as_text(edgefq_command, folder, tmp_path):
    shutil.copy(folder / "more/a [bold].png", folder / "<script>.png")
    assert edgefq_command("assess", folder, "--report", tmp_path / "audit.html").returncode == 1
    report = (tmp_path / "audit.html").read_text()
    assert "3 of 5 captures are acceptable" in report and "Show a fingertip" in report
    assert "broken.jpg" in report and "blank.png" in report and "<script" not in report


def test_bench_times_every_stage_precision_and_peer(edgefq_command, tmp_path):
    options = (
        "--json",
        "--repeats",
        1,
        "--batch",
        16,
        "--backend",
        "cpu",
        "--plot",
        tmp_path / "p.png",
    )
    report = json.loads(edgefq_command("bench", *options).stdout)
    jobs = {"assess a photo", "assess a print", "block map", "template", "enhance", "compare"}
    assert {timing["job"] for timing in report["jobs"]} >= jobs
    assert all(timing["peer_milliseconds"] is not None for timing in report["jobs"])
    assert report["instruction_set"].startswith(("SSE2", "AVX", "NEON"))
    assert [each["precision"] for each in report["profiles"]] == ["int8", "fp16", "fp32"]
    assert all(x["p50"] <= x["p95"] <= x["p99"] for x in report["profiles"][0]["stages"])
    assert cv2.imread(str(tmp_path / "p.png")).std() > 5


def test_doctor_says_what_will_be_used_or_why_nothing_can(edgefq_command, tmp_path):
    report = json.loads(edgefq_command("doctor", "--json").stdout)
    assert report["works"] and "Will use" in [each["part"] for each in report["findings"]]
    broken = edgefq_command("doctor", "--model", tmp_path)
    assert broken.returncode == 1 and "not a bundle" in broken.stdout
