"""`edgefq build`"""

import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from ..errors import ArgumentError, BackendError, ModelError
from ..runtime.backends import Precision, engines, load_network, tensorrt_graph_name
from ..runtime.catalogue import open_bundle
from ..runtime.contract import ENCODERS, INPUT_SHAPES
from ..system.files import write_atomically
from . import options
from .terminal import print_table


def build(
    precision: Annotated[
        Precision, typer.Option(help="auto builds every precision that it can.")
    ] = "auto",
    out: Annotated[
        Path | None,
        typer.Option(help="Only compile, into this folder, and do not run the engines."),
    ] = None,
    overwrite: options.OverwriteOption = False,
    model: options.ModelOption = None,
) -> None:
    """Compile TensorRT engines into the cache and check them. Exits with 1 if one is missing."""
    engines.tensorrt()
    bundle, usable = open_bundle(model), set()
    names = bundle.with_heads(*(name for name in INPUT_SHAPES if name not in ENCODERS))
    precisions: list[Precision] = ["fp32", "fp16", "int8"] if precision == "auto" else [precision]

    def into_cache(name: str, at: Precision) -> str:
        runner = load_network(bundle, name, "tensorrt", at, threads=1).runner
        runner.run(np.zeros((engines.PROFILES[-1][0], *runner.input_shape), np.uint8))
        return "gives the known answers"

    def into_folder(folder: Path, name: str, at: Precision) -> str:
        graph, path = bundle.graph(name, tensorrt_graph_name(at)), folder / f"{name}.{at}.engine"
        if path.is_file() and not overwrite and graph.digest.encode() not in path.read_bytes():
            raise ArgumentError(f"{path} is not an engine of this graph: pass --overwrite")
        write_atomically(path, engines.build_engine(graph, INPUT_SHAPES[name]))
        return "built, not run"

    def rows() -> Iterator[tuple[str, ...]]:
        for at, name in product(precisions, names):
            start = time.perf_counter()
            try:
                outcome = into_folder(out, name, at) if out else into_cache(name, at)
                if at != "int8" or precision == "int8":  # auto never runs it on a GPU
                    usable.add(name)
            except (BackendError, ModelError) as error:
                outcome = f"left out: {error}"
            yield name, at, f"{time.perf_counter() - start:.1f}", outcome

    columns = ("Network", "Precision", "Seconds", "Outcome")
    print_table(columns, rows(), f"engines go to {out or engines.cache_folder()}")
    raise typer.Exit(0 if usable == set(names) else 1)
