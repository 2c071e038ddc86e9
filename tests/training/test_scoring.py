import numpy as np
import pytest

pytest.importorskip("torch")

from edgefq_training.shipped.scoring.levels import fit_level, fit_steps, levels_of


def test_steps_are_quantiles_with_a_margin_and_then_follow_the_tail():
    ratios = np.random.default_rng(0).exponential(1 / np.log(10), 300_000)
    assert fit_steps(ratios, 2)[1:] == pytest.approx(np.arange(1, 6) + np.log10(2), abs=0.3)


def test_the_level_holds_one_rate_for_small_and_large_pairs():
    rng = np.random.default_rng(0)
    contexts = np.column_stack([np.ones(100_000), rng.normal(-0.5, 0.4, (100_000, 2))])
    similarity = rng.exponential(0.01, len(contexts)) * np.exp(-0.6 * contexts[:, 1])
    passed = similarity > levels_of(fit_level(similarity, contexts), contexts)
    small = contexts[:, 1] < -0.5
    assert [passed[small].mean(), passed[~small].mean()] == pytest.approx([1e-3, 1e-3], abs=4e-4)
