"""Builds the kernels with CMake, and the Cython module."""

import subprocess
import sys
from pathlib import Path

import pybind11
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class CMakeBuild(build_ext):
    def build_extension(self, ext: Extension) -> None:
        if ext.sources:
            super().build_extension(ext)
            return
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
