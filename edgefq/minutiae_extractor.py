"""Standard minutiae from a photo or a contact print."""

from typing_extensions import Unpack

from .errors import ModelError, NoFingerError
from .fingers.crop import Crop
from .fingers.hints import HintOptions, Hints
from .matching.minutiae import Minutiae
from .matching.minutiae_canvas import canvas_of
from .matching.minutiae_maps import peaks_in_view
from .matching.ridges import FingerSource, finger_crops
from .runtime import Model, shared_runtime
from .runtime.backends import Backend, Precision

_WANTED = 40  # a finger with fewer sure minutiae is given its likeliest others, up to this many


class MinutiaeExtractor:
    """Threads may share one."""

    def __init__(
        self,
        model: Model = None,
        *,
        backend: Backend = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        self.runtime = shared_runtime(model, backend, precision, threads)
        self.threads = self.runtime.threads
        if "minutiae" not in self.runtime.bundle.with_heads("ridges"):
            raise ModelError(
                f"{self.runtime.bundle.folder} has no minutiae network: leave out the model to use "
                "the shipped one, whose records suit any matcher"
            )
        self.backend, self.precision, self.backend_reason = self.runtime.network("minutiae").choice
        self.model_id = self.runtime.bundle.network("minutiae").id

    def __repr__(self) -> str:
        return f"MinutiaeExtractor(backend={self.backend!r}, precision={self.precision!r})"

    def extract(self, image: FingerSource, **hints: Unpack[HintOptions]) -> Minutiae:
        """Of the clearest finger. Raises `NoFingerError` if none shows enough to match.

        A contact print's lie in its own pixels. A photo's lie in the print that `Enhancer` draws.
        """
        found = self.extract_all(image, **hints)
        return max(found, key=lambda finger: sum(each.quality or 0 for each in finger))

    def extract_all(self, image: FingerSource, **hints: Unpack[HintOptions]) -> list[Minutiae]:
        """Of each finger that shows enough to match, in the order of `Assessment.fingers`."""
        found = map(self._minutiae, finger_crops(self.runtime, image, Hints(**hints)))
        if usable := [each for each in found if each]:
            return usable
        raise NoFingerError("too few minutiae show: the finger is blurred, too small or badly lit")

    def _minutiae(self, crop: Crop) -> Minutiae | None:
        level = self.runtime.bundle.threshold
        canvas = canvas_of(crop)
        peaks = peaks_in_view(self.runtime, crop, canvas.view, level("minutiae", "least_chance"))
        sure = peaks["chance"][peaks["chance"] > level("minutiae", "sure_chance")]
        if sure.sum() < level("minutiae", "least_evidence"):
            return None
        return canvas.minutiae(peaks[: max(len(sure), _WANTED)], crop.name)
