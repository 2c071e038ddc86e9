"""The Arm build, under emulation, against this machine's build with sanitizers."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
CSRC = HERE.parents[1] / "csrc"
CROSS, EMULATOR = "aarch64-linux-gnu-g++", "qemu-aarch64"


def outputs(compiler, runner, program):
    sources = [HERE / "print_outputs.cpp", *(p for p in CSRC.glob("*.cpp") if p.stem != "bindings")]
    flags = ["-std=c++17", "-fno-math-errno", "-fno-trapping-math", f"-I{CSRC}", f"-o{program}"]
    subprocess.run([*compiler, *flags, *sources], check=True)
    name, *lines = subprocess.check_output([*runner, program], text=True).splitlines()
    return name, {line.split()[0]: np.array(line.split()[1:], float) for line in lines}


@pytest.mark.skipif(
    not (shutil.which(CROSS) and shutil.which(EMULATOR)), reason=f"needs {CROSS} and {EMULATOR}"
)
def test_neon_computes_what_this_machine_does(tmp_path):
    sanitized = ["g++", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    _, expected = outputs(sanitized, [], tmp_path / "native")
    name, found = outputs([CROSS, "-O3", "-static"], [EMULATOR], tmp_path / "arm")
    assert name == "neon"
    assert found.keys() == expected.keys() and expected["match_score"][0] > 0.2
    for kernel, values in expected.items():
        np.testing.assert_allclose(found[kernel], values, atol=1e-3, err_msg=kernel)
