"""The quality measures that edgefq is compared with, and the fair view that they get of a photo."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..fingers.crop import PRINT_ZOOM, REFERENCE_DPI, Crop
from ..fingers.hints import Kind
from ..fingers.prints import PrintCrop
from ..images.frame import Frame
from ..images.region import Pose

# Of the settings tried, these served the peers best. A fingertip comes out about 300 pixels wide.
_VIEW_ZOOM, _VIEW_SHAPE = 1.25, (520, 380)
_CANNY_THRESHOLDS = (20, 40)
_RIM = np.ones((15, 15), np.uint8)


@dataclass(frozen=True, eq=False)
class PeerView:
    pose: Pose
    tip: np.ndarray  # grey, upright and of a standard size
    mask: np.ndarray
    print: np.ndarray  # for NIST's tools, which expect dark ridges on white
    zoom_to_500_dpi: float = 1

    @property
    def print_at_500_dpi(self) -> np.ndarray:
        """For NFIQ2, which is defined at no other resolution."""
        zoom = self.zoom_to_500_dpi
        return cv2.resize(self.print, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)


def peer_view(frame: Frame, kind: Kind, crop: Crop) -> PeerView:
    """NIST's tools get a contact print's own pixels, and a photo made to look like one."""
    pose = replace(crop.pose, step=crop.pose.step / _VIEW_ZOOM, shape=_VIEW_SHAPE)
    tip = frame.gray_around(crop.polygon, 8 * pose.step, 1.4 * pose.step).view(pose)
    mask = pose.fill(crop.polygon)
    if kind == "contact":
        return PeerView(pose, tip, mask, scanned_print(frame, crop))
    return PeerView(pose, tip, mask, _as_print(tip, mask), PRINT_ZOOM / _VIEW_ZOOM)


def scanned_print(frame: Frame, crop: Crop) -> np.ndarray:
    """This finger alone, at 500 dpi. An image that is so already stays untouched."""
    scan = crop.scan if isinstance(crop, PrintCrop) else None
    if scan is None or (scan.is_alone and scan.dpi == REFERENCE_DPI and len(frame.panels) < 2):
        return frame.gray()
    return scan.cut_out(crop)


def _as_print(tip: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Masked, contrast-normalised, inverted and mirrored."""
    weights = mask.astype(np.float32)

    def local_mean(values: np.ndarray, sigma: float) -> np.ndarray:
        sums, counts = (cv2.GaussianBlur(x, (0, 0), sigma) for x in (values * weights, weights))
        return sums / (counts + 1e-6)

    detail = local_mean(tip, 0.5) - local_mean(tip, 8)
    contrast = detail / np.sqrt(local_mean(detail * detail, 16) + 0.25)
    return np.where(mask, 127 - 50 * contrast, 255).clip(0, 255).astype(np.uint8)[:, ::-1].copy()


def edge_sharpness(view: PeerView) -> float:
    """The share of the size-normalised tip that is Canny edges.

    A re-implementation after Kauba et al. (AIT), Sensors 21(7), 2248, with thresholds of our own.
    """
    edges = cv2.Canny(cv2.GaussianBlur(view.tip, (0, 0), 1), *_CANNY_THRESHOLDS)
    return cv2.mean(edges, cv2.erode(view.mask, _RIM))[0] / 255
