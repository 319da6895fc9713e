"""A table of roller passes as a stand-in for acceptance tests. It holds the mat at every stage; the last is paid."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pavekit.arrays import Floats
from pavekit.errors import InputError
from pavekit.pay.sheet import only_rows
from pavekit.tables import Table
from pavekit.tables.names import listed

_INVALID = {"false", "no", "n", "0", "invalid"}


@dataclass(frozen=True)
class Passes:
    table: Table
    """A row for each sub-lane: its last valid pass."""
    calibration_sd: float
    spread: Floats
    """The SD of the mat about each of those densities; 0 where nothing gives it."""
    has_spread: bool
    """Whether the table says how density varies along a pass."""
    simulated: bool
    warnings: tuple[str, ...]


def last_passes(table: Table) -> Passes | None:
    """None for a sheet that is not of passes."""
    number, valid, density = (table.find(name) for name in ("pass", "valid", "density"))
    if not (table.find("sublane") and number and number.kind == "number"):
        return None
    places = [column.name for name in ("lot", "lane", "segment", "sublane") if (column := table.find(name))]
    names = _place_names(table, places)
    usable = table.frame[number.name].notna()
    if valid:
        usable &= np.array([(text or "").casefold() not in _INVALID for text in table.texts(valid.name)], bool)
    if density:
        usable &= np.isfinite(table.numbers(density.name))
    in_order = table.frame[number.name][usable].sort_values(kind="stable").index
    last = names[in_order].str.casefold().drop_duplicates(keep="last")
    if last.empty:
        raise InputError(f"{table.source} has no valid pass with a density.")
    unread = names[~names.str.casefold().isin(last)].unique().tolist()
    warnings = [f"These sub-lanes have no valid pass, and are not assessed: {listed(unread)}."] * bool(unread)
    if unfinished := _unfinished(table, names, number.name):
        warnings.append(
            f"The last advice was to roll on, so these sub-lanes count as they stand: {listed(unfinished)}."
        )
    paid = only_rows(table, last.index, "Only each sub-lane's last valid pass counts.")
    spread, calibration_sd = _optional(paid, "spread"), _optional(paid, "calibration_sd")
    has_spread = bool(spread.any())
    if density and (estimate := table.find("estimate")):  # rolling stops on a high reading, so the last one flatters
        frame = paid.frame.assign(**{density.name: paid.numbers(estimate.name)})
        paid = replace(paid, frame=frame, notes=(*paid.notes, "The adviser's estimate takes the reading's place."))
        # Estimates lean towards the job's mean, so the true densities differ by their own doubt more than they do.
        spread = np.sqrt(spread**2 + np.maximum(_optional(paid, "estimate_sd") ** 2 - calibration_sd**2, 0))
    return Passes(
        paid,
        float(calibration_sd.mean()),
        spread,
        has_spread,
        any("simulated" in paid.texts(name) for name in ("data", "source") if paid.find(name)),
        tuple(warnings),
    )


def refuse_traces(table: Table) -> None:
    if table.find("trace") and table.find("flag"):
        raise InputError(
            f"{table.source} holds every radar trace, also those from before rolling ended. Give the table that"
            " `pavekit radar passes` writes. If it is a survey of the finished mat, name its column with --column."
        )


def _place_names(table: Table, columns: list[str]) -> pd.Series:
    """A lane or segment is often named once, on its first row."""
    parts = pd.DataFrame({name: table.texts(name) for name in columns}, table.frame.index, dtype=object)
    return parts.ffill().map(str).agg("/".join, axis=1)


def _unfinished(table: Table, names: pd.Series, number: str) -> list[str]:
    if not (advice := table.find("advice")):
        return []
    last = table.frame[advice.name][table.frame[number].sort_values(kind="stable").index].groupby(names).last()
    return list(last.index[last == "continue"])


def _optional(table: Table, name: str) -> Floats:
    return np.nan_to_num(table.numbers(name)) if table.find(name) else np.zeros(len(table))
