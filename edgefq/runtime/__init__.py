"""A bundle's networks on a backend, each loaded once and shared by everything that runs them."""

import os
import threading
from collections.abc import Sequence
from typing import get_args
from weakref import WeakValueDictionary

import numpy as np

from ..errors import check_choice
from ..system.forks import cached_property
from .backends import Backend, LoadedNetwork, Precision, load_network
from .bundle import Bundle
from .catalogue import open_bundle
from .threads import thread_count

Outputs = dict[str, np.ndarray]


class Runtime:
    """Threads may share one, and so may a forked child on the CPU."""

    def __init__(
        self,
        bundle: Bundle,
        backend: Backend = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        check_choice("backend", backend, get_args(Backend))
        check_choice("precision", precision, get_args(Precision))
        self.bundle, self.threads = bundle, thread_count(threads)
        self._backend, self._precision = backend, precision
        self._networks: dict[str, LoadedNetwork] = {}

    @cached_property
    def shipped(self) -> "Runtime":
        """The shipped bundle with the same settings, for what this one's networks cannot do."""
        return shared_runtime(None, self._backend, self._precision, self.threads)

    def network(self, name: str) -> LoadedNetwork:
        if name not in self._networks:
            with _loading:
                if name not in self._networks:
                    self._networks[name] = load_network(
                        self.bundle, name, self._backend, self._precision, self.threads
                    )
        return self._networks[name]

    def run(self, name: str, images: Sequence[np.ndarray]) -> list[Outputs]:
        """The named network's outputs for each image."""
        return self.network(name).runner.run_each(images) if len(images) else []


Model = str | os.PathLike[str] | Bundle | Runtime | None

_in_use: WeakValueDictionary[tuple[object, ...], Runtime] = WeakValueDictionary()
_loading = threading.RLock()
if hasattr(os, "register_at_fork"):  # or a child could inherit the lock from a loading thread
    os.register_at_fork(
        before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
    )


def shared_runtime(
    model: Model = None,
    backend: Backend = "auto",
    precision: Precision = "auto",
    threads: int | None = None,
) -> Runtime:
    """The one that is in use with these settings, or a new one. A runtime stands for itself."""
    if isinstance(model, Runtime):
        return model
    bundle = model if isinstance(model, Bundle) else open_bundle(model)
    runtime = Runtime(bundle, backend, precision, threads)
    with _loading:
        key = (bundle.folder, bundle.digest, backend, precision, runtime.threads)
        return _in_use.setdefault(key, runtime)
