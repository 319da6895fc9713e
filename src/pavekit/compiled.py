"""The one way that loops are compiled: cached on disk, free of the GIL, and announced once."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math liberty except assuming away NaN and infinity, which mark missing and failed values.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,  # only needed to pass a loop as a value, and a tenth of the compile time
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
}


def compiled(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(function, cache=True, **_OPTIONS))
    except RuntimeError:  # numba found no folder that it may write its cache to
        return cast(Function, numba.njit(function, **_OPTIONS))


class _Announcer(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("pavekit"):
            self.said = True
            logging.getLogger("pavekit").warning("Compiling pavekit's fast loops. This happens once after install.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
