"""`edgefq build`"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from ..errors import BackendError
from ..runtime.backends import Precision, engines, load_network, tensorrt_graph_name
from ..runtime.bundle import Bundle
from ..runtime.contract import INPUT_SHAPES
from ..system.files import write_atomically
from . import options
from .terminal import print_table


def build(
    precision: Annotated[Precision, typer.Option(help="auto builds all three.")] = "auto",
    out: Annotated[
        Path | None,
        typer.Option(help="Only compile, into this folder, and do not run the engines."),
    ] = None,
    model: options.ModelOption = None,
) -> None:
    """Compile TensorRT engines into the cache and check their answers. Exits with 1 on a fault."""
    engines.tensorrt()
    bundle, failures = Bundle(model), []
    precisions: list[Precision] = ["fp32", "fp16", "int8"] if precision == "auto" else [precision]

    def make(name: str, at: Precision) -> str:
        if not out:
            load_network(bundle, name, "tensorrt", at, threads=1)
            return "gives the known answers"
        plan = engines.build_engine(bundle.graph(name, tensorrt_graph_name(at)), INPUT_SHAPES[name])
        write_atomically(out / f"{name}.{at}.engine", plan)
        return "built, not run"

    def rows() -> Iterator[tuple[str, ...]]:
        for at in precisions:
            for name in INPUT_SHAPES:
                start = time.perf_counter()
                try:
                    outcome = make(name, at)
                except BackendError as error:
                    failures.append(outcome := str(error))
                yield name, at, f"{time.perf_counter() - start:.1f}", outcome

    columns = ("Network", "Precision", "Seconds", "Outcome")
    print_table(columns, rows(), f"engines go to {out or engines.cache_folder()}")
    raise typer.Exit(1 if failures else 0)
