"""What a search may choose from, and what it tried. Searches move in the unit cube, one side per setting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pavekit.arrays import Floats
from pavekit.errors import InputError

Settings = dict[str, Any]


@dataclass(frozen=True)
class Real:
    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not (0 if self.log else -np.inf) < self.low < self.high < np.inf:
            raise InputError(f"{self} needs finite bounds in rising order, and positive ones on a log scale.")


Side = range | Sequence[Any] | Real
"""A `range` is ordered integers, and any other sequence is unordered categories."""
Space = Mapping[str, Side]


def check_space(space: Space, budget: int) -> None:
    if budget < 1 or not space or any(not isinstance(side, Real) and not len(side) for side in space.values()):
        raise InputError("A search needs a setting, a value for each setting, and at least one evaluation.")


def spread_out(space: Space, count: int, rng: np.random.Generator) -> Floats:
    """A Latin hypercube: along every side, one point in each of `count` equal parts."""
    return np.column_stack([rng.permutation(count) + rng.random(count) for _ in space]) / count


def settings_at(space: Space, point: Floats) -> Settings:
    """
    >>> settings_at({"neurons": range(1, 21), "activation": ["tanh", "relu"]}, np.array([1.0, 0.2]))
    {'neurons': 20, 'activation': 'tanh'}
    """
    return {name: _value(side, float(at)) for (name, side), at in zip(space.items(), point, strict=True)}


def _value(side: Side, at: float) -> Any:
    if not isinstance(side, Real):
        return side[min(int(at * len(side)), len(side) - 1)]
    return side.low * (side.high / side.low) ** at if side.log else side.low + at * (side.high - side.low)


@dataclass(frozen=True, eq=False)
class Trace:
    """Every evaluation, in order. One that failed has an infinite loss."""

    settings: tuple[Settings, ...]
    losses: Floats

    @property
    def best(self) -> int:
        return int(self.losses.argmin())

    @property
    def best_settings(self) -> Settings:
        return self.settings[self.best]

    @property
    def curve(self) -> Floats:
        """The least loss so far."""
        return np.minimum.accumulate(self.losses)


def as_losses(values: Sequence[float] | Floats) -> Floats:
    return np.where(np.isnan(values), np.inf, values)
