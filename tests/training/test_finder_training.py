import cv2
import numpy as np
import pytest
import timm
import torch

import edgefq
from edgefq_training.backdrop_photos import backdrop_files, backdrop_photos
from edgefq_training.fingers import load_fingers
from edgefq_training.run import Run
from edgefq_training.shipped.finder_augmentation import augmented, flipped
from edgefq_training.shipped.finder_data import finder_data
from edgefq_training.shipped.finder_levels import finder_levels
from edgefq_training.shipped.finder_stage import load_imagenet
from edgefq_training.shipped.networks import FINDER_ENCODER, FinderNet
from edgefq_training.synth.draw import Draw
from edgefq_training.synth.pages import printed_page
from edgefq_training.synth.scenes import Shot, scenes

CPU = torch.device("cpu")
FLAT = torch.zeros(8, 5, 384, 320)


@pytest.mark.parametrize(("gesture", "digits"), [("thumb", {4}), ("together", {0, 1, 2, 3})])
def test_varied_scenes_are_seeded_and_label_the_raised_digits(gesture, digits):
    shot = Shot((64, 96), gesture, 10, varied=True)
    made, again = (scenes(1, shot, FLAT) for _ in range(2))
    assert torch.equal(made.rgb, again.rgb)
    assert set(made.digit[made.tip > 0.5].tolist()) == digits
    assert (made.spine <= made.tip).all() and (made.tip <= made.hand).all()


def test_a_folder_of_photos_gives_a_quarter_of_the_backdrops(tmp_path):
    cv2.imwrite(str(tmp_path / "green.png"), np.full((90, 60, 3), (0, 200, 0), np.uint8))
    photos = backdrop_photos(backdrop_files(tmp_path), CPU)
    made = scenes(2, Shot((32, 48), None, 10, degradation=0, varied=True), FLAT, photos)
    red, green, blue = made.rgb.float().mean((2, 3)).T
    assert ((green > 60) & (red + blue < 3)).sum() == 2 and not made.tip.any()


@pytest.mark.parametrize("name", ["", "absent"])
def test_backdrops_need_a_folder_with_photos(tmp_path, name):
    with pytest.raises(edgefq.ArgumentError, match="not a folder of photos"):
        backdrop_files(tmp_path / name)


def test_a_slap_covers_more_of_its_page_than_one_print():
    def inked(slap):
        pages = printed_page(Draw(0, 8, (200, 200), CPU), torch.ones(8, 3, 384, 320), 0.2, slap)
        paper = pages.flatten(1).median(1).values.view(-1, 1, 1, 1)
        return ((pages - paper).abs() > 50).sum()

    assert inked(True) > 2.5 * inked(False)


def test_augmentation_keeps_the_padding_and_moves_the_truth_with_the_picture():
    thumbnails = torch.zeros(8, 128, 192, 4, dtype=torch.uint8)
    thumbnails[:, :96, :160] = 255
    regions, poses = torch.zeros(8, 3, 64, 96, dtype=torch.uint8), torch.ones(8, 3, 32, 48)
    regions[..., 20:28, 30:40] = 255
    batch = augmented(0, {"thumbnails": thumbnails, "regions": regions, "poses": poses})
    assert not batch["thumbnails"][thumbnails == 0].any()
    for seed in range(6):
        shown = flipped(np.random.default_rng(seed), batch)
        picture = shown["thumbnails"][0, ..., 3]
        down, right = (1 if edge.any() else -1 for edge in (picture[0], picture[:, 0]))
        assert shown["poses"][0, :, 0, 0].tolist() == [right, down, 1]
        assert torch.equal(
            shown["regions"][1, 1],
            torch.tensor(regions[1, 1].numpy()[::down, ::right] / 255).float(),
        )


def test_the_encoder_computes_what_timms_does_from_its_weights(monkeypatch):
    net, body = FinderNet().eval(), timm.create_model(FINDER_ENCODER).eval()
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained: body)
    load_imagenet(net)
    images = torch.randn(1, 4, 64, 64)
    found = net.stride32(net.stride16(net.stride8(net.stride4(images))))
    expected = body.blocks[:4](body.bn1(body.conv_stem(images[:, :3])))
    assert torch.allclose(found, expected, atol=1e-3 * expected.std().item())


def test_a_failed_download_names_the_ways_around_it(monkeypatch):
    def offline(name, pretrained):
        raise OSError("no network")

    net = FinderNet()
    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(edgefq.Error, match="--no-imagenet"):
        load_imagenet(net)


def test_levels_become_stricter_when_the_finder_sees_tips_that_are_not_there(assessor, tmp_path):
    run = Run(tmp_path)
    examples = finder_data(run, load_fingers(run, 4), 40)
    levels = finder_levels(assessor.runtime, examples)
    assert levels.keys() == assessor.runtime.bundle.network("finder").thresholds.keys()
    mistaken = finder_levels(assessor.runtime, examples | {"regions": 0 * examples["regions"]})
    assert mistaken["least_confidence"] > max(levels["least_confidence"], 0.9)
