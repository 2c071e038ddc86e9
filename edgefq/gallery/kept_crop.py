"""A finger's pixels as a gallery keeps them, for a later model to make a template of."""

import json

import cv2
import numpy as np

from ..fingers.crop import Crop, Tip
from ..fingers.prints import PrintCrop
from ..images.region import Pose, Region, corners
from ..runtime.contract import CROP_SHAPE, RIDGE_PERIOD
from ..system.files import encode_image

_MARGIN = 6  # ridge periods


def pack_crop(crop: Crop) -> bytes:
    """A line of JSON, then a PNG. The pixels are not resampled, and all measures are in them."""
    period = crop.pose.step * RIDGE_PERIOD
    needed = np.concatenate([crop.polygon, crop.pose.to_frame(corners(*CROP_SHAPE[::-1]))])
    region = crop.region.around(needed, _MARGIN * period).around(crop.shown, _MARGIN * period)
    description: dict[str, object] = {
        "kind": crop.kind,
        "mirrored": bool(crop.mirrored),
        "ridge_period": float(period / region.step),
        "period_is_measured": crop.ridge_period is not None,
        "centre": region.from_frame(np.array(crop.pose.centre)).tolist(),
        "up": [float(each) for each in crop.pose.up],
        "outline": region.from_frame(crop.polygon).tolist(),
        "shown": region.from_frame(crop.shown).tolist(),
    }
    if isinstance(crop, PrintCrop):
        description |= {"contrast": float(crop.contrast), "area": float(crop.area)}
    elif crop.tip:
        description["width"] = float(crop.tip.width / region.step)
    return json.dumps(description).encode() + b"\n" + encode_image(region.pixels, ".png")


def unpack_crop(packed: bytes) -> Crop:
    line, _, png = packed.partition(b"\n")
    kept = json.loads(line)
    pixels = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE))
    centre, up, period = tuple(kept["centre"]), tuple(kept["up"]), kept["ridge_period"]
    outline, shown = np.array(kept["outline"]), np.array(kept["shown"])
    pose = Pose(centre, up, period / RIDGE_PERIOD, CROP_SHAPE)
    parts = Region(pixels), pose, outline, shown, period if kept["period_is_measured"] else None
    if kept["kind"] == "photo":
        return Crop(*parts, Tip(outline, centre, up, kept["width"]), kept["mirrored"])
    return PrintCrop(
        *parts,
        mirrored=kept["mirrored"],
        contrast=kept["contrast"],
        area=kept["area"],
        frame_size=(pixels.shape[1], pixels.shape[0]),
    )
