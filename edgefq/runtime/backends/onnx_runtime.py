"""Loading ONNX Runtime: only when the CPU runs a network, and without its telemetry."""

import os
import platform
import subprocess
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from ...errors import BackendError
from ..bundle import Bundle

_CPUS = Path("/sys/devices/system/cpu")
_TRIAL = "import sys, onnxruntime; onnxruntime.InferenceSession(sys.argv[1])"

# It is read once, on loading, so it is set now: the program may be the first to load it.
_IS_PRIVATE = os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1") != "0"


@cache
def onnx_runtime() -> Any:
    if offline := _offline_arm_cores():
        _try_in_another_process(offline)
    try:
        module = import_module("onnxruntime")
    except ImportError as error:
        raise BackendError(f"ONNX Runtime cannot be loaded: {error}") from error
    if _IS_PRIVATE:  # for a program that loaded it before edgefq
        module.disable_telemetry_events()
    return module


def _offline_arm_cores() -> str:
    try:
        present, online = ((_CPUS / name).read_text().strip() for name in ("present", "online"))
    except OSError:
        return ""
    is_arm = platform.machine() == "aarch64"
    return f"only cores {online} of {present} are online" if is_arm and online != present else ""


def _try_in_another_process(offline: str) -> None:
    """Some releases index past their table of cores, and abort the process that loads them."""
    command = [sys.executable, "-c", _TRIAL, str(Bundle().graph("quality", "fp32").path)]
    if subprocess.run(command, capture_output=True, check=False).returncode < 0:
        raise BackendError(
            f"this ONNX Runtime aborts on Arm when {offline}: use TensorRT, or a power mode "
            "with every core (on a Jetson, see `nvpmodel`)"
        )
