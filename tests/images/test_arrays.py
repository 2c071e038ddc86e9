import cv2
import numpy as np
import pytest

import edgefq
from edgefq.images import read_frame


def as_camera_gives(rgb, layout):
    height, width = rgb.shape[:2]
    luma, u, v = np.split(
        cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420).ravel(), np.array([4, 5]) * rgb.size // 12
    )
    chroma = np.stack([v, u] if layout == "nv21" else [u, v], 1).reshape(-1, width)
    if layout.startswith("nv"):
        return np.vstack([luma.reshape(height, width), chroma])
    return np.dstack(
        [luma.reshape(height, width), chroma.repeat(2, 0)][:: 1 if layout == "yuyv" else -1]
    )


@pytest.mark.parametrize("layout", ["nv12", "nv21", "yuyv", "uyvy"])
def test_camera_layouts_read_as_opencv_converts_them(assessor, matcher, photo, scene, layout):
    native = as_camera_gives(photo, layout)
    converted = cv2.cvtColor(native, getattr(cv2, f"COLOR_YUV2RGB_{layout.upper()}"))
    assert np.abs(read_frame(native, layout).rgb().astype(int) - converted).mean() < 1
    assert (
        abs(
            assessor.assess(native, color=layout).score
            - assessor.assess(converted, color="rgb").score
        )
        <= 2
    )
    assert (
        matcher.compare(
            matcher.template(native, color=layout), matcher.template(photo, color="rgb")
        ).score
        > 50
    )
    small_hand = as_camera_gives(np.ascontiguousarray(scene("apart", 45)[0]), layout)
    assert len(assessor.assess(small_hand, color=layout).fingers) == 4


def test_any_memory_layout_gives_one_result(assessor, photo):
    padded = np.pad(photo, ((0, 0), (0, 64), (0, 0)))[:, :-64]
    read_only = np.frombuffer(photo.tobytes(), np.uint8).reshape(photo.shape)
    deep = np.dstack([photo.astype(np.uint16) << 4, np.full(photo.shape[:2], 65535, np.uint16)])
    ways = [
        padded,
        read_only,
        photo[::-1].copy()[::-1],
        np.asfortranarray(photo),
        photo.repeat(2, 1)[:, ::2],
    ]
    expected = assessor.assess(photo, color="rgb").to_dict()
    for array in (*ways, deep, (photo.astype(">u2") * 257).astype(">u2")):
        assert assessor.assess(array, color="rgba"[: array.shape[2]]).to_dict() == expected


@pytest.mark.parametrize(
    ("shape", "color"), [((100, 64), "nv12"), ((96, 64), "yuyv"), ((96, 64, 2), None)]
)
def test_a_wrong_camera_layout_is_named(shape, color):
    with pytest.raises(edgefq.ArgumentError, match=color or "yuyv"):
        read_frame(np.zeros(shape, np.uint8), color)
