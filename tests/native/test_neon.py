"""The Arm build, under emulation, against this machine's build."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
CSRC = HERE.parents[1] / "csrc"
CROSS, EMULATOR = "aarch64-linux-gnu-g++", "qemu-aarch64"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which(CROSS) and shutil.which(EMULATOR)), reason=f"needs {CROSS} and {EMULATOR}"
    ),
]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    sources = [HERE / "print_outputs.cpp", *CSRC.glob("*.cpp")]
    flags = ["-std=c++17", "-fno-math-errno", "-fno-trapping-math", "-pthread", f"-I{CSRC}"]
    builds = [
        subprocess.Popen([*compiler, *flags, *sources, f"-o{folder / name}"])
        for name, compiler in {
            "native": ["g++", "-O1"],
            "arm": [CROSS, "-O3", "-static", "-Wno-psabi"],
        }.items()
    ]
    assert [build.wait() for build in builds] == [0, 0]
    return folder


def outputs(*command):
    lines = subprocess.check_output(command, text=True).splitlines()
    return {line.split()[0]: np.array(line.split()[1:], float) for line in lines}


# Without a named set, each processor has to choose one that it can run.
@pytest.mark.parametrize(
    ("processor", "named"), [("cortex-a57", []), ("max", ["neon"]), ("max", ["dotprod"])]
)
def test_arm_computes_what_this_machine_does(programs, processor, named):
    expected = outputs(programs / "native")
    found = outputs(EMULATOR, "-cpu", processor, programs / "arm", *named)
    assert found.keys() == expected.keys() and expected["compare"][0] > 0.1
    assert len(expected["prints"]) >= 5 and expected["integer_layers"].std() > 20
    for kernel, values in expected.items():
        tolerance = 1 if kernel.endswith("_levels") else 1e-3  # fused products round otherwise
        share = 0.01 if kernel == "measures" else 1e-7  # and may move a pixel across an outline
        np.testing.assert_allclose(found[kernel], values, share, tolerance, err_msg=kernel)
