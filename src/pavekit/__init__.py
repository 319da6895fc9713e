"""From mix to mat. Names load on first use, so that importing pavekit stays instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pavekit.errors import InputError

if TYPE_CHECKING:
    from pavekit.model import Model, fit, load
    from pavekit.tables import Table, read_table

__version__ = "0.2.0"
__all__ = ["InputError", "Model", "Table", "fit", "load", "read_table"]

_HOME = {"Model": "model", "fit": "model", "load": "model", "Table": "tables", "read_table": "tables"}


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'pavekit' has no attribute {name!r}")
    return getattr(import_module(f"pavekit.{_HOME[name]}"), name)
