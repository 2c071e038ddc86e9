from pathlib import Path

import numpy as np
import pytest

import edgefq
from edgefq.evaluation.datasets import LabelledImage
from edgefq.evaluation.score_files import read_pair_scores, read_qualities

IMAGES = [
    LabelledImage(Path(name), name[-5], "") for name in ("set/x/1.png", "set/y/1.png", "set/2.png")
]


@pytest.mark.parametrize(
    "text",
    [
        "a,b,mated,Vendor\nx/1.png,y/1.png,1,1.234\nx/1.png,2.png,0,\n",
        "a,b,vendor\nx/\uff11.png,y/1.png,1.234\nx/1.png,2.png,\nMean,,1.234\n",
        "\ufeffExport\r\n\r\nA;B;VENDOR;\r\nx\\1.png;.\\y\\1.png;1,234;\r\n;;\r\nx/1.png;set/2.png\r\n",
    ],
)
def test_pair_scores_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "scores.csv").write_bytes(text.encode())
    ((name, found),) = read_pair_scores(tmp_path / "scores.csv", IMAGES).items()
    assert (name, found.pairs.tolist(), found.mated.tolist()) == (
        "vendor",
        [[0, 1], [0, 2]],
        [True, False],
    )
    assert found.scores.tolist() == [1.234, -np.inf]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1.png,5", "several images"),
        ("3.png,5", "no image"),
        ('2.png,"1,234"', "ambiguous"),
        ("2.png,1,5", "more cells"),
        ("2.png,#N/A\nx/1.png,1", "line 2: the q '#N/A' is not a number"),
        ("2.png,5", "no row for"),
        ("2.png,5\n2.png,6", "twice"),
    ],
)
def test_a_doubtful_file_names_the_cause(tmp_path, row, cause):
    (tmp_path / "quality.csv").write_text(f"path,q\n{row}\n")
    with pytest.raises(edgefq.ArgumentError, match=cause):
        read_qualities(tmp_path / "quality.csv", IMAGES)
