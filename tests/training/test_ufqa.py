from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

import edgefq
from edgefq.evaluation.datasets import LabelledImage, read_dataset
from edgefq.evaluation.quality_trial import QualityTrial
from edgefq.evaluation.trials import PairScores, choose_pairs
from edgefq_training.labels import losses, ranks
from edgefq_training.labels.samples import Sources, label_samples
from edgefq_training.papers.intervals import interval
from edgefq_training.papers.ufqa import objective
from edgefq_training.papers.ufqa.comparison import compare
from edgefq_training.papers.ufqa.inputs import Inputs
from edgefq_training.papers.ufqa.model import Fusion, Variant, fixed_layers, untrained
from edgefq_training.papers.ufqa.prints import labelled_prints
from edgefq_training.papers.ufqa.settings import SMALL
from edgefq_training.papers.ufqa.stages import train_on_photos
from edgefq_training.run import Run
from edgefq_training.shipped.quality import finetune
from edgefq_training.synth.dataset import Request, write_dataset


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    write_dataset(folder, Request("photo", 12, 4, 0.5, (0, 0), seed=3), "cpu")
    return folder


@pytest.fixture(scope="module")
def hands(tmp_path_factory):
    """Eight hands of two fingers. In each one's second photo, one finger is blurred."""
    tips, folder = tmp_path_factory.mktemp("tips"), tmp_path_factory.mktemp("hands")
    write_dataset(tips, Request("photo", 16, 1, 0, (0, 0), seed=4), "cpu")
    for hand in range(8):
        pair = [cv2.imread(str(tips / f"{2 * hand + side:04}_1.png"), 0) for side in (1, 2)]
        masks = [
            cv2.imread(str(tips / f"truth/{2 * hand + side:04}_1.mask.png"), 0) for side in (1, 2)
        ]
        for take in (1, 2):
            picture = (np.hstack(pair) * (np.hstack(masks) / 255))[..., None] * [0.6, 0.75, 1]
            cv2.imwrite(str(folder / f"{hand}_{take}.bmp"), picture.astype(np.uint8))
            pair[hand % 2] = cv2.GaussianBlur(pair[hand % 2], (0, 0), 5)
    return read_dataset(folder)


def blurred_rows(samples):
    """The rows of the fingers of `hands` that are blurred in one photo."""
    hand = np.array([int(image.finger) for image in samples.images])
    return np.arange(len(hand)) % 2 == hand % 2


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


def test_the_cosine_compares_whole_feature_maps():
    left = torch.tensor([1.0, 0]).expand(1, 8, 1, 2)  # pooled, it equals its mirror image
    score, mated = torch.zeros(1), torch.tensor([True])
    loss = objective.feature_loss(score, score, left, left.flip(3), mated)
    assert loss == pytest.approx(2, abs=1e-3)


def test_intervals_are_paired_and_cover_the_seeds():
    rng = np.random.default_rng(0)
    images = [LabelledImage(Path(f"{n}.png"), str(n // 4), "") for n in range(400)]
    truth, pairs = rng.random(400), choose_pairs(images, non_mated=2000)
    scores = (pairs[:, 0] // 4 == pairs[:, 1] // 4) * (truth[pairs].min(1) > 0.08)
    good, noise = truth + rng.normal(0, 0.1, 400), rng.random(400)
    matchers = {"m": PairScores.of(images, pairs, scores.astype(float))}
    trial = QualityTrial(images, matchers, {"noise": noise, "truth": truth}, 1e-3)
    models = {"UFQA": [good] * 3, "twin": [good] * 3, "one bad seed": [good, good, noise]}
    found = compare("Set", trial, "m", models)
    areas = {name: row["pAUC"] for name, row in found.estimates.items()}
    assert np.ptp(interval(areas["UFQA"])) > 0.005
    assert interval(areas["twin"] - areas["UFQA"]) == (0, 0)
    assert areas["one bad seed"][0] == pytest.approx((2 * areas["UFQA"][0] + areas["noise"][0]) / 3)
    assert 'are "truth", and those that are worse are "noise". ' in found.sentence()


def test_stage_one_labels_a_finer_scan_at_500_dpi(contact, tmp_path):
    labels = []
    for zoom in (1, 2):
        path = tmp_path / f"{zoom}.png"
        cv2.imwrite(str(path), cv2.resize(contact, None, None, zoom, zoom, cv2.INTER_CUBIC))
        run = Run(tmp_path / "work", prints=(LabelledImage(path, "a", "a", dpi=500 * zoom),))
        labels.append(labelled_prints(run)[0]["labels"][0].item())
    assert labels[1] == pytest.approx(labels[0], abs=12)


def test_fusion_takes_its_values_from_the_candidate():
    fusion, flat = Fusion(512), torch.randn(1, 512, 1, 1).expand(1, 512, 3, 3)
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
def test_each_finger_of_a_photo_gets_its_own_label_and_is_fine_tuned_on(
    hands, tmp_path, monkeypatch
):
    run, sources = Run(tmp_path), Sources(hands, ("edgefq",))
    samples = label_samples(run, sources)
    blurred = blurred_rows(samples)
    assert len(samples.labelled) == 32 and samples.is_photo.all()
    assert samples.labels[blurred].max() < samples.labels[~blurred].min()

    targets = {}

    def note_targets(run, name, model, batches, *_, **__):
        rows = {x.sum().item(): row for row, x in enumerate(samples.planes.rows)}
        for batch in map(batches, range(2)):
            for planes, score in zip(batch["planes"], batch["scores"], strict=True):
                targets[rows[planes.sum().item()]] = score.item()
        raise KeyboardInterrupt

    monkeypatch.setattr(finetune, "fit", note_targets)
    with pytest.raises(KeyboardInterrupt):
        finetune.finetune(run, sources, tmp_path / "tuned", epochs=1)
    poor, good = (
        [x for row, x in targets.items() if blurred[row] == side] for side in (True, False)
    )
    assert poor and max(poor) <= min(good) and np.mean(poor) < np.mean(good)


@pytest.mark.slow
def test_the_full_model_learns_to_score_fingers_that_it_has_not_seen(tmp_path):
    """Half of the fingers are blurred. Prints stand in for photos, which need ImageNet weights."""
    write_dataset(tmp_path / "prints", Request("contact", 24, 2, 0, (0, 0), seed=5), "cpu")
    images = read_dataset(tmp_path / "prints")
    for image in (each for each in images if int(each.finger) % 2):
        cv2.imwrite(str(image.path), cv2.GaussianBlur(cv2.imread(str(image.path), 0), (0, 0), 3))
    schedule = replace(SMALL.schedule, photo_epochs=15, batch=8, rate=3e-3, pretrained=False)
    run, fixed, start = Run(tmp_path / "work"), fixed_layers(schedule), untrained(schedule, 0)
    seen, unseen = (label_samples(run, Sources(x, ("edgefq",))) for x in (images[:32], images[32:]))
    photos = Inputs(run, fixed, seen.planes)
    trained = train_on_photos(run, "full", schedule, start, photos, seen, Variant())

    @torch.no_grad()
    def errors(data):
        """Of the scores and of the maps, as shares of what a constant achieves."""
        truths = data.labels[data.labelled], data.maps[data.labelled]
        outputs = trained(fixed(data.planes[data.labelled]))
        return [(x - y).square().mean() / y.var() for x, y in zip(outputs, truths, strict=True)]

    assert max(errors(seen)) < 0.7 and errors(unseen)[1] < 0.9
    # Ranks among so few sharp prints are mostly chance, so the blur is the truth for new fingers.
    blurred = torch.tensor([int(unseen.images[row].finger) % 2 == 1 for row in unseen.labelled])
    scores = trained(fixed(unseen.planes[unseen.labelled]))[0]
    assert scores[~blurred].mean() > scores[blurred].mean() + 20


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
def test_the_small_study_generates_its_photos_and_trains_nothing_twice(
    edgefq_command, prints, tmp_path, photo
):
    (tmp_path / "prints.csv").write_text(f"path,finger\n{prints / '0001_1.png'},1\n")
    command = (
        *("reproduce", "ufqa", "out", "--small", "--prints", "prints.csv", "--fingers", 2),
        *(
            "--seeds",
            2,
            "--print-epochs",
            1,
            "--photo-epochs",
            1,
            "--no-ablations",
            "--no-pretrained",
        ),
    )
    first, again = (edgefq_command(*command, cwd=tmp_path) for _ in range(2))
    assert first.returncode == 0, first.stderr
    assert all(name in first.stdout for name in ("Synthetic", "Untrained", "edgefq's model"))
    assert "UFQA 1-" in first.stderr and "step" not in again.stderr
    assert again.stdout == first.stdout
    assert edgefq.Assessor(tmp_path / "out/bundle").assess(photo, color="rgb").fingers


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
