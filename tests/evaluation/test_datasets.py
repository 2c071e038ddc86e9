import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgefq
from edgefq.evaluation.datasets import LabelledImage, read_dataset


@pytest.mark.parametrize(
    "text",
    [
        "path,finger,dpi\nscans/a.png,007,500.5\n",
        "\ufeffPath;Finger;DPI\r\nscans\\a.png;007;500,5\r\n;;\r\n",
        'Our captures\n\nfinger\tpath\tdpi\n"007"\tscans/a.png \t500.5',
        "path,finger\xa0,dpi\nscans/a.png\u200b,\uff10\uff10\uff17,\uff15\uff10\uff10\uff0e5\n",
        "path,finger,dpi\nscans/a.png,007,500.5\npath,finger,dpi\nTotal,1,500.5\n\nGepr\xfcft.\n",
    ],
)
def test_a_manifest_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "manifest.csv").write_bytes(text.encode())
    assert read_dataset(tmp_path) == [
        LabelledImage(tmp_path / "scans/a.png", "007", "007", None, 500.5)
    ]


def test_names_that_look_alike_are_one_finger_and_near_ones_are_pointed_out(tmp_path, caplog):
    names = ["l-1 \xe9", "l\u20111\xa0e\u0301", "l-\uff11  \xe9\u200e", "L-01 \xe9"]
    rows = "".join(f"\n\uff11.png,{name}" for name in names)
    (tmp_path / "manifest.csv").write_text(f"path,finger{rows}", encoding="utf-8")
    (tmp_path / "\uff11.png").touch()
    images = read_dataset(tmp_path)
    assert [image.finger for image in images] == [names[0]] * 3 + names[3:]
    assert images[0].path.exists() and "different fingers" in caplog.text


def test_fingers_are_distinct_between_subjects(tmp_path):
    (tmp_path / "list.csv").write_text("path,finger,subject\na.png,1,x\nb.png,1,y\n")
    assert len({image.finger for image in read_dataset(tmp_path / "list.csv")}) == 2


def test_a_folder_of_named_images(tmp_path):
    for name in ("left_index_1.PNG", "left_index_2.wsq", "._left_index_1.png", "notes.txt"):
        (tmp_path / name).touch()
    assert [image.finger for image in read_dataset(tmp_path)] == ["left_index"] * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,id\na.png,1", "header row"),
        (b"path,finger\na.png,", "line 2: finger is empty"),
        (b"path,finger,dpi\na.png,1,high", "not a number"),
        (b"path;finger;dpi\na.png;1;1.000", "ambiguous"),
        ("path,finger\né.png,1".encode("cp1252"), "UTF-8"),
        (b"path,finger\na.png,1\nSubtotal,1\nb.png,2", "line 3: 'Subtotal' is not the name"),
        (b"path,finger", "no images"),
    ],
)
def test_a_wrong_manifest_names_the_cause(tmp_path, content, cause):
    (tmp_path / "manifest.csv").write_bytes(content)
    with pytest.raises(edgefq.ArgumentError, match=cause):
        read_dataset(tmp_path)


@given(
    st.lists(st.text('ab0,;"é=', min_size=1, max_size=8), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_quoted_finger_name_survives(tmp_path_factory, names, delimiter):
    manifest = tmp_path_factory.mktemp("names") / "manifest.csv"
    rows = [f'a.png{delimiter}"' + name.replace('"', '""') + '"' for name in names]
    manifest.write_text("\n".join([f"path{delimiter}finger", *rows]), encoding="utf-8")
    assert [image.finger for image in read_dataset(manifest)] == names
