"""Refusing what no concrete can be."""

import numpy as np
from numpy.typing import ArrayLike

from pavekit.arrays import Floats
from pavekit.errors import InputError


def positive(name: str, values: ArrayLike) -> Floats:
    numbers = np.asarray(values, dtype=np.float64)
    if (wrong := numbers[(numbers <= 0) | np.isinf(numbers)]).size:
        raise InputError(f"{name} must be a positive number, not {wrong[0]:g}.")
    return numbers


def percentage(name: str, values: ArrayLike) -> Floats:
    numbers = np.asarray(values, dtype=np.float64)
    if (wrong := numbers[(numbers < 0) | (numbers > 100)]).size:
        raise InputError(f"{name} must be from 0 to 100, not {wrong[0]:g}.")
    return numbers
