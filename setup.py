"""Builds the kernels with CMake, and the Cython module."""

import subprocess
import sys
from pathlib import Path

from setuptools import Extension, __version__, setup
from setuptools.command.build_ext import build_ext

# An older one cannot read pyproject.toml, and would install an empty package named UNKNOWN.
if int(__version__.split(".")[0]) < 77:
    sys.exit(
        f"edgefq needs setuptools 77 or later, and is being built with {__version__}. An old pip "
        "takes the system's in place of the one it fetched: run `pip install --upgrade pip` in "
        "this environment, and install again. Without build isolation, upgrade setuptools."
    )


class CMakeBuild(build_ext):
    def build_extension(self, ext: Extension) -> None:
        if ext.sources:
            super().build_extension(ext)
            return
        import pybind11  # not above, where its absence would hide the message

        module = Path(self.get_ext_fullpath(ext.name)).resolve()
        configure = [
            "cmake",
            "--fresh",  # pip's build tools live at a new path on every install
            "-GNinja",
            f"-S{Path(__file__).parent.resolve()}",
            f"-B{self.build_temp}",
            "-DCMAKE_BUILD_TYPE=Release",
            f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={module.parent}",
            f"-DPython_EXECUTABLE={sys.executable}",
            f"-Dpybind11_DIR={pybind11.get_cmake_dir()}",
        ]
        subprocess.run(configure, check=True)
        subprocess.run(["cmake", "--build", self.build_temp], check=True)


histograms = Extension(
    "edgefq_calibration._histograms",
    ["calibration/_histograms.pyx"],
    extra_compile_args=["-O3", "-fno-trapping-math"],
)
setup(
    ext_modules=[Extension("edgefq._kernels", sources=[]), histograms],
    cmdclass={"build_ext": CMakeBuild},
)
