import cv2
import numpy as np
import pytest
import torch

import edgefq
from edgefq.evaluation.datasets import read_dataset
from edgefq.evaluation.trials import PairScores, choose_pairs
from edgefq_training.labels import losses, ranks
from edgefq_training.labels.samples import Sources, label_samples
from edgefq_training.papers.ufqa import objective
from edgefq_training.papers.ufqa.model import Fusion
from edgefq_training.run import Run
from edgefq_training.synth.dataset import Request, write_dataset


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    write_dataset(folder, Request("photo", 12, 4, 0.5, (0, 0), seed=3), "cpu")
    return folder


def test_labels_are_the_mean_class_of_two_matchers_times_the_ratio():
    mated = np.arange(40).reshape(20, 2)
    pairs = np.concatenate([mated, np.stack([mated[:, 0], np.roll(mated[:, 1], 1)], 1)])
    rising = PairScores(pairs, np.r_[np.arange(20.0), np.zeros(20)], np.arange(40) < 20)
    falling = PairScores(pairs, np.r_[99 - np.arange(20.0), np.zeros(20)], rising.mated)
    is_probe, ratios = np.arange(41) % 2 == 1, np.full(41, 0.5)
    alone = ranks.quality_labels([rising], is_probe, ratios)
    assert alone[:40].tolist() == (5 * np.arange(1, 11).repeat(4)).tolist() and np.isnan(alone[40])
    assert set(ranks.quality_labels([rising, falling], is_probe, ratios)[:40]) == {27.5}


def test_a_mated_score_is_measured_against_the_images_own_strangers():
    pairs, scores = np.array([[0, 1], [0, 2], [1, 3]]), np.array([50.0, 40, 10])
    first, second, *_ = ranks.normalised_mated_scores(PairScores(pairs, scores, scores == 50), 4)
    assert second == pytest.approx(4 * first)


def test_the_losses_have_the_papers_weights():
    same, maps = torch.ones(2, 512, 1, 1), torch.rand(2, 6, 6)
    mated = torch.tensor([True, False])
    assert objective.feature_loss(
        torch.ones(2), torch.zeros(2), same, same, mated
    ) == pytest.approx(10 + 2 / 2)
    assert losses.global_loss(torch.zeros(2), torch.full((2,), 30.0)) == pytest.approx(3)
    assert losses.regional_loss(maps + 0.1, maps) == pytest.approx(10 * 0.2, abs=1e-3)


def test_fusion_takes_its_values_from_the_candidate():
    fusion, flat = Fusion(), torch.randn(1, 512, 1, 1).expand(1, 512, 3, 3)
    first, second = torch.randn(2, 1, 512, 3, 3)
    assert fusion(flat, first).item() == pytest.approx(fusion(flat, second).item(), abs=1e-5)
    assert fusion(first, flat).item() != pytest.approx(fusion(second, flat).item(), abs=1e-5)


@pytest.mark.parametrize("matcher", ["edgefq", "bozorth3"])
def test_each_finger_of_a_slap_gets_its_own_label(prints, tmp_path, matcher):
    """In the second slap of each hand, one finger is a stranger's, so it alone must rank low."""

    def pressed(finger, take):
        truth = cv2.imread(str(prints / "truth" / f"000{finger}_1.clean.png"), 0)
        return np.pad(np.roll(truth, 6 * take, 0), 40, constant_values=255)

    hands = {"a_1": (1, 2), "a_2": (1, 5), "b_1": (3, 4), "b_2": (6, 4)}
    for name, fingers in hands.items():
        slap = np.hstack([pressed(finger, int(name[-1])) for finger in fingers])
        cv2.imwrite(str(tmp_path / f"{name}.png"), slap)
    samples = label_samples(Run(tmp_path / "work"), Sources(read_dataset(tmp_path), (matcher,)))
    assert len(samples.labelled) == 8 and samples.pairs.mated.sum() == 4
    for row in range(0, 8, 2):
        left, right = samples.labels[row : row + 2]
        assert left > right if samples.images[row].finger == "a" else right > left


@pytest.mark.slow
def test_given_scores_and_maps_are_used_and_labelling_is_cached(prints, tmp_path):
    for path in prints.glob("*.png"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    images, run = read_dataset(tmp_path), Run(tmp_path / "work")
    np.savetxt(tmp_path / "0002_1.qm", np.ones((56, 44)), "%2d")
    pairs = choose_pairs(images)
    given = PairScores.of(
        images, pairs, pairs[:, 0] // 3 * 10.0 * (pairs[:, 0] // 3 == pairs[:, 1] // 3)
    )
    sources = Sources(images, ("vendor",), {"vendor": given})
    samples = label_samples(run, sources)
    by_name = {
        image.path.stem: label for image, label in zip(samples.images, samples.labels, strict=True)
    }
    assert by_name["0002_1"] == 0 < by_name["0001_1"] <= 10 < 50 < by_name["0006_1"]
    made = [path.stat().st_mtime_ns for path in run.work.iterdir()]
    assert torch.equal(label_samples(run, sources).labels, samples.labels)
    assert [path.stat().st_mtime_ns for path in run.work.iterdir()] == made


@pytest.mark.slow
def test_one_command_trains_ablates_reports_and_exports(
    edgefq_command, prints, photos, tmp_path, photo
):
    (tmp_path / "prints.csv").write_text(f"path,finger\n{prints / '0001_1.png'},1\n")
    rows = [
        f"{x.path},{x.finger},{'train' if x.finger < '0004' else 'test'}"
        for x in read_dataset(photos)[:28]
    ]
    (tmp_path / "photos.csv").write_text("\n".join(["path,finger,split", *rows]))
    done = edgefq_command(
        *("reproduce", "ufqa", "out", "--prints", "prints.csv", "--photos", "photos.csv"),
        *("--print-epochs", 1, "--photo-epochs", 1, "--batch", 6, "--no-pretrained"),
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    assert all(name in done.stdout for name in ("without fusion", "without the regional", "NFIQ2"))
    assert (tmp_path / "out/report.html").read_text().count('alt="t-SNE"') == 3
    (finger,) = edgefq.Assessor(tmp_path / "out/bundle").assess(photo, color="rgb").fingers
    assert 0 < finger.score < 100 and finger.quality_map.shape == (36, 28)


@pytest.mark.slow
def test_fine_tuning_learns_what_a_sites_matcher_wants(
    edgefq_command, assessor, matcher, photos, tmp_path
):
    images = read_dataset(photos)
    # This imaginary matcher likes what the shipped model does not, so there is much to learn.
    liking = [100 - (assessor.assess(image.path).score or 0) for image in images]
    rows = [
        f"{images[a].path.name};{images[b].path.name};"
        f"{(liking[a] + liking[b]) * (a // 4 == b // 4) + a % 2}"
        for a, b in choose_pairs(images)
    ]
    (tmp_path / "scores.csv").write_text("\n".join(["a;b;Vendor", *rows]))
    done = edgefq_command(
        "finetune", photos, "--scores", "scores.csv", "--out", "tuned", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert edgefq.Assessor(tmp_path / "tuned").model_id != assessor.model_id
    assert edgefq.Matcher(tmp_path / "tuned").model_id == matcher.model_id
