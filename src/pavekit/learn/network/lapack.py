"""SciPy's linear algebra, for compiled loops. Numba's own do not exploit symmetry, and compile slowly.

Fortran takes every argument by address, so sizes and flags are first written to the scratch array `call`. It also
reads arrays by column, so its lower triangle is our upper one.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from pavekit.arrays import Singles
from pavekit.compiled import compiled

Call = NDArray[np.int32]


def _link(library: str, name: str, n_arguments: int) -> Callable[..., None]:
    """Linked by name and not by address, so that the loops can be cached on disk."""
    add_symbol(f"pavekit_{name}", get_cython_function_address(f"scipy.linalg.cython_{library}", name))
    function: Any = types.ExternalFunction(f"pavekit_{name}", types.void(*[types.uintp] * n_arguments))
    return function


_ssyrk, _strsv, _spotrf = _link("blas", "ssyrk", 10), _link("blas", "strsv", 8), _link("lapack", "spotrf", 5)
# Byte offsets in `call`. The constants are set once, and the last three by each call.
_ZERO, _ONE, _STRIDE, _PLAIN, _TRANSPOSED, _LOWER, _SIZE, _OTHER, _WIDTH = range(0, 36, 4)


def new_call() -> Call:
    return np.array([*np.array([0, 1], np.float32).view(np.int32), 1, *b"NTL", 0, 0, 0], np.int32)


@compiled
def gram(call: Call, A: Singles, start: int, end: int, by_rows: bool, add: bool, out: Singles) -> None:
    """For B = A[start:end], the upper triangle of B Bᵀ (`by_rows`) or of BᵀB replaces that of `out`, or adds to it."""
    width = A.shape[1]
    call[_SIZE // 4], call[_OTHER // 4], call[_WIDTH // 4] = len(out), width if by_rows else end - start, width
    at, B = np.intp(call.ctypes.data), np.intp(A.ctypes.data) + 4 * start * width
    form, kept = at + (_TRANSPOSED if by_rows else _PLAIN), at + (_ONE if add else _ZERO)
    _ssyrk(at + _LOWER, form, at + _SIZE, at + _OTHER, at + _ONE, B, at + _WIDTH, kept, out.ctypes.data, at + _SIZE)


@compiled
def solve(call: Call, A: Singles, b: Singles) -> bool:
    """Replace b by A⁻¹ b, from the upper triangle of A, which is overwritten. False if A is not positive definite."""
    call[_SIZE // 4] = len(A)
    at, factor = np.intp(call.ctypes.data), A.ctypes.data
    _spotrf(at + _LOWER, at + _SIZE, factor, at + _SIZE, at + _OTHER)
    for form in (at + _PLAIN, at + _TRANSPOSED):
        _strsv(at + _LOWER, form, at + _PLAIN, at + _SIZE, factor, at + _SIZE, b.ctypes.data, at + _STRIDE)
    return call[_OTHER // 4] == 0
