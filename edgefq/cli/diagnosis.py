"""What this machine has for edgefq, and what it lacks."""

import os
import platform
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module, metadata
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

import cv2

from .. import _kernels
from ..assessor import Assessor
from ..errors import BackendError, Error
from ..matcher import Matcher
from ..runtime.backends import engines
from ..system.extras import install_hint

_JETSON_RELEASE = Path("/etc/nv_tegra_release")
_SAMPLE = Path(__file__).parents[1] / "samples" / "finger.jpg"
_EXTRAS = {
    "calibrate": ("onnx", "matplotlib"),
    "encryption": ("cryptography",),
    "heic": ("pillow_heif",),
    "peers": ("nbis",),
    "plots": ("matplotlib",),
    "postgres": ("psycopg",),
    "serve": ("prometheus_client", "starlette", "uvicorn", "yaml"),
    "train": ("torch", "onnxscript", "nbis"),
    "ufqa": ("timm", "sklearn"),
}


@dataclass(frozen=True)
class Finding:
    part: str
    found: str
    fix: str = ""


def diagnose(model: Path | None) -> tuple[list[Finding], bool]:
    """Also whether the SDK works at all. That is tried in another process, which may crash."""
    findings = [*_basics(), *_gpu(), *_extras()]
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return findings + pool.submit(_trial, model).result(), True
    except BackendError as error:
        failure = Finding("Will use", str(error))
    except Error as error:
        fix = "Install edgefq again, or name a whole bundle with --model"
        failure = Finding("Will use", str(error), fix)
    except BrokenExecutor:
        fix = "Try another release of onnxruntime or TensorRT"
        failure = Finding("Will use", "the backend crashed its process", fix)
    return [*findings, failure], False


def _trial(model: Path | None) -> list[Finding]:
    assessor, matcher = Assessor(model), Matcher(model)
    chosen = f"{assessor.backend} {assessor.precision}, {assessor.threads} threads"
    return [
        Finding("Models", f"quality {assessor.model_id}, matching {matcher.model_id}"),
        Finding("Will use", f"{chosen} ({assessor.backend_reason})"),
        Finding("The sample photo", f"scores {assessor.assess(_SAMPLE).score}"),
    ]


def _basics() -> Iterator[Finding]:
    yield Finding("edgefq", f"{metadata.version('edgefq')} on Python {platform.python_version()}")
    yield Finding("CPU", f"{platform.machine()}, kernels for {_kernels.instruction_sets()[-1]}")
    versions = [each.version for each in metadata.distributions(name="onnxruntime")] or ["unknown"]
    yield Finding("Libraries", f"ONNX Runtime {versions[0]}, OpenCV {cv2.__version__}")
    if _JETSON_RELEASE.exists():
        yield Finding("Jetson", _JETSON_RELEASE.read_text().splitlines()[0])


def _gpu() -> Iterator[Finding]:
    try:
        module = engines.tensorrt()[0]
        yield Finding("TensorRT", f"{module.__name__} {module.__version__}")
    except Error as error:
        on_jetson = "Make the environment with --system-site-packages, to see JetPack's"
        yield Finding(
            "TensorRT",
            str(error),
            on_jetson if _JETSON_RELEASE.exists() else "pip install tensorrt",
        )
    try:
        cuda = import_module("pycuda.driver")
        cuda.init()
        yield Finding("GPU", cuda.Device(0).name())
    except ModuleNotFoundError:
        yield Finding("GPU", "PyCUDA is not installed", "With nvcc on the PATH: pip install pycuda")
    except Exception as error:  # the driver raises types of its own
        yield Finding(
            "GPU", str(error), "Check that the NVIDIA driver runs and this user may use it"
        )
    cache = engines.cache_folder().absolute()
    writable = os.access(next(each for each in (cache, *cache.parents) if each.exists()), os.W_OK)
    fix = "Set XDG_CACHE_HOME to a folder that can be written, or engines are built at each start"
    yield Finding("Engine cache", str(cache), "" if writable else fix)


def _extras() -> Iterator[Finding]:
    for extra, modules in _EXTRAS.items():
        if missing := [name for name in modules if not find_spec(name)]:
            yield Finding(f"Extra: {extra}", f"lacks {', '.join(missing)}", install_hint(extra))
        else:
            yield Finding(f"Extra: {extra}", "installed")
