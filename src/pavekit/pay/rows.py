"""The rows of a sheet of acceptance tests: their results, and the lot, sublot and quantity of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pavekit.arrays import Floats
from pavekit.errors import InputError
from pavekit.pay.passes import Passes
from pavekit.pay.terms import column_for
from pavekit.specs import PayProperty
from pavekit.tables import Column, Table
from pavekit.tables.names import cell_text

MAX_LOTS = 2000
WHOLE = "all"


@dataclass(frozen=True)
class Rows:
    """What the sheet says of each row besides its results, by the row's position."""

    number: NDArray[np.intp]
    sublot: NDArray[np.intp]
    spread: Floats
    amount: Floats | None
    portion: NDArray[np.intp]
    """Rows that share one amount: a quantity written once for a block of rows counts once."""
    lots: dict[str, NDArray[np.intp]]
    """The positions of each lot's rows that have a result."""

    @classmethod
    def of(
        cls,
        table: Table,
        results: dict[str, Floats],
        lots: Column | None,
        amounts: Column | None,
        passes: Passes | None,
        exclude: Sequence[int],
    ) -> "Rows":
        number = table.frame.index.to_numpy()
        if missing := set(exclude) - set(number.tolist()):
            raise InputError(f"There is no result in row {min(missing)} of {table.source}.")
        used = np.flatnonzero(np.isfinite(list(results.values())).any(axis=0) & ~np.isin(number, exclude))
        codes, labels = _labels(table, lots).iloc[used].factorize()
        if not 0 < len(labels) <= MAX_LOTS:
            raise InputError(f"{table.source} has {len(labels)} lots with results; pay takes 1 to {MAX_LOTS:,}.")
        sublots = column_for(table, "sublot")
        sublot = _labels(table, sublots).factorize()[0] if sublots else number
        return cls(
            number,
            sublot,
            passes.spread if passes else np.zeros(len(number)),
            table.numbers(amounts.name) if amounts else None,
            table.blocks.get(amounts.name, sublot) if amounts else sublot,
            {label: used[codes == code] for code, label in enumerate(labels)},
        )

    def quantity(self, at: NDArray[np.intp], where: str) -> float | None:
        if self.amount is None:
            return None
        given = at[np.isfinite(self.amount[at])]
        total = float(group_means(self.amount[given], self.portion[given]).sum())
        if not total > 0 or (self.amount[given] < 0).any():
            raise InputError(f"The quantity of {where} is missing or not positive.")
        return total


def group_means(values: Floats, groups: NDArray[np.intp]) -> Floats:
    """Of each group, in the order first met."""
    codes = pd.factorize(groups)[0]
    return np.bincount(codes, values) / np.bincount(codes)


def _labels(table: Table, column: Column | None) -> pd.Series:
    """A lot or sublot is often named once, on its first row."""
    if column is None:
        return pd.Series(WHOLE, index=table.frame.index)
    labels = table.frame[column.name].ffill().map(cell_text)
    if (labels == "").any():
        raise InputError(f"Cell {table.cell(labels.index[0], column.name)}: the first result has no {column.name}.")
    return labels.groupby(labels.str.casefold()).transform("first")


def read_results(table: Table, column: Column, terms: PayProperty, warnings: list[str]) -> Floats:
    values = table.numbers(column.name)
    if np.isnan(values).all():
        raise InputError(f"{column.label!r} has no results.")
    limits = [limit for limit in terms.limits if limit is not None]
    typical, scale = float(np.nanmedian(values)), float(np.mean(limits))
    if 0 < np.nanmax(values) <= 1.1 and 0.5 < 100 * typical / (scale or np.inf) < 2:
        warnings.append(f"{column.label!r} holds fractions, which were read as percentages.")
        return np.round(values * 100, 9)
    if 80 < scale <= 100 and not 0.66 < typical / scale < 1.33 and (terms.basis or column.unit not in (None, "%")):
        raise InputError(
            f"{column.label!r} is about {typical:.4g}, but its limits are near {scale:.3g} {terms.basis}. "
            "Give the results on the same basis as the limits."
        )
    if "Gmm" in terms.basis and typical > 97:
        warnings.append(
            f"{column.label!r} is high for {terms.basis}. Check that it is not a percentage of laboratory density."
        )
    return values
