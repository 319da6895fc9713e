"""A sheet of sieve analyses becomes stockpiles, as percent passing."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pavekit.arrays import Floats
from pavekit.asphalt.sheets import SheetSource, on_tab, read_forms
from pavekit.asphalt.sieve_layout import (
    MAX_SIEVES,
    RANGE,
    Axis,
    Pile,
    columns_beside,
    detail_of,
    find_axes,
    header_rows,
    table_names,
)
from pavekit.asphalt.sieves import sieve_sizes
from pavekit.asphalt.vocabulary import says
from pavekit.errors import InputError
from pavekit.tables.names import cell_text, listed, words

Values = Literal["passing", "retained", "cumulative-retained"]
DETAILS = {"min": "least share", "max": "greatest share", "price": "price", "binder": "binder content", "gsb": "Gsb"}
MAX_STOCKPILES = 30
SAME_MATERIAL_PCT = 15  # the most by which two tests of one stockpile differ at a sieve
MASS_BALANCE = 0.01  # how far the fractions may add up past the sample's mass


@dataclass(frozen=True, eq=False)
class Stockpiles:
    sieves_mm: Floats  # coarsest first
    passing_pct: dict[str, Floats]  # NaN where the sieve was not used
    details: dict[str, dict[str, float]]  # min, max, price, binder or gsb, by stockpile
    band: dict[float, tuple[float, float]]  # where the sheet has its own
    combined: Floats | None  # the sheet's own blend, where it has one
    source: str
    read_as: tuple[tuple[str, str], ...]


def read_stockpiles(source: SheetSource, *, sheet: str | None = None, values: Values | None = None) -> Stockpiles:
    axes = find_axes(on_tab(read_forms(source), sheet))
    tables = [_read_table(axis, values) for axis in axes]
    if len(tables) == 1:
        return tables[0]
    names = table_names(axes)
    if all(len(table.passing_pct) == 1 and table.combined is None for table in tables):
        return _together(dict(zip(names, tables, strict=True)))
    several = [(name, table) for name, table in zip(names, tables, strict=True) if len(table.passing_pct) > 1]
    if len(several) == 1:  # the others are the analyses that it summarises
        name, table = several[0]
        return replace(table, read_as=(("Table", f"{name!r}, the only one with several stockpiles"), *table.read_as))
    advice = "Choose one with --sheet." if len({axis.form.tab for axis in axes}) > 1 else "Give each its own sheet."
    raise InputError(f"{tables[0].source} has several tables of sieves: {', '.join(map(repr, names))}. {advice}")


def _together(tables: dict[str, Stockpiles]) -> Stockpiles:
    """Tables of one stockpile each. A band in such a table is the stockpile's own, not the mix's."""
    source = next(iter(tables.values())).source
    sizes = np.array(sorted({size for table in tables.values() for size in table.sieves_mm}, reverse=True))
    if len(tables) > MAX_STOCKPILES or len(sizes) > MAX_SIEVES:
        raise InputError(f"{source} has more than {MAX_STOCKPILES} stockpiles or {MAX_SIEVES} sieves.")
    passing = {name: np.full(len(sizes), np.nan) for name in tables}
    details: dict[str, dict[str, float]] = {}
    for name, table in tables.items():
        passing[name][np.isin(sizes, table.sieves_mm)] = next(iter(table.passing_pct.values()))
        for detail, by_pile in table.details.items():
            details.setdefault(detail, {})[name] = next(iter(by_pile.values()))
    read_as = (_sieves_read(sizes), *((name, table.read_as[-1][1]) for name, table in tables.items()))
    return Stockpiles(sizes, passing, details, band={}, combined=None, source=source, read_as=read_as)


def _sieves_read(sizes: Floats) -> tuple[str, str]:
    return "Sieves (mm)", ", ".join(f"{size:g}" for size in sizes)


def _read_table(axis: Axis, values: Values | None) -> Stockpiles:
    form, header = axis.form, header_rows(axis)
    sieve_label = " ".join(form.heading(header, axis.column)[0])
    sizes = np.array(sieve_sizes([form.cells[row][axis.column] for row in axis.rows], in_mm="mm" in words(sieve_label)))
    if len(set(sizes)) < len(sizes):
        raise InputError(f"{form.source} lists a sieve twice. Give one table, a line a sieve.")
    order = np.argsort(-sizes)
    axis, sizes = Axis(form, axis.column, [axis.rows[k] for k in order], axis.merit), sizes[order]

    columns = columns_beside(axis, header)
    limits = [column for column in columns if _is_limit(axis, column)]
    results = [column for column in columns if column not in limits and _is_result(column)]
    others = [column for column in columns if column not in limits and column not in results]
    tests = _by_stockpile(
        [each for k, each in enumerate(others) if not _is_share_of(axis, each, others[:k])] or results
    )
    piles = [columns[0] for columns in tests]
    if not 0 < len(piles) <= MAX_STOCKPILES:
        raise InputError(
            f"{form.source} has {len(piles)} stockpiles beside its sieves; a blend takes 1 to {MAX_STOCKPILES}."
        )
    title = " ".join(form.text(row, k) for row in range(min(axis.rows)) for k in range(axis.column + 1))
    read = {each[0].name: _mean_passing(axis, each, values, f"{title} {form.tab or ''}") for each in tests}
    unused = [column.label for column in columns if column not in limits and column.name not in read]
    left_out = [("Not stockpiles", ", ".join(map(repr, unused)))] * bool(unused)
    blended = [column for column in results if says(column.label, "blended") or _is_whole(column)]
    details, lines_read = _details(axis, piles)
    return Stockpiles(
        sieves_mm=sizes,
        passing_pct={name: passing for name, (passing, _) in read.items()},
        details=details,
        band=_band(axis, limits, sizes),
        combined=_passing(axis, blended[-1], "passing")[0] if blended else None,
        source=form.source,
        read_as=(_sieves_read(sizes), *left_out, *lines_read, *((name, how) for name, (_, how) in read.items())),
    )


def read_gradation(source: SheetSource, *, sheet: str | None = None) -> dict[float, float]:
    """One mix's percent passing, by sieve size in mm."""
    piles = read_stockpiles(source, sheet=sheet)
    if piles.combined is None and len(piles.passing_pct) > 1:
        raise InputError(
            f"{piles.source} holds several gradations ({', '.join(piles.passing_pct)}). Give the mix's own, as "
            "`pavekit blend --out` writes it."
        )
    passing = next(iter(piles.passing_pct.values())) if piles.combined is None else piles.combined
    return {
        float(size): float(value) for size, value in zip(piles.sieves_mm, passing, strict=True) if np.isfinite(value)
    }


def _is_limit(axis: Axis, column: Pile) -> bool:
    ranges = (RANGE.fullmatch(axis.form.text(row, column.position)) for row in axis.rows)
    return (
        says(column.label, "band")
        or any(ranges)
        or (
            len(words(column.name)) <= 2
            and says(column.name, "lowest", "highest")
            and not says(column.name, "material")
        )
    )


def _is_whole(column: Pile) -> bool:
    return column.name in column.label and says(column.name, "whole")


def _is_result(column: Pile) -> bool:
    is_working = says(column.label, "result") or (len(words(column.name)) <= 2 and says(column.name, "average"))
    return _is_whole(column) or (is_working and not says(column.name, "material"))


def _is_share_of(axis: Axis, column: Pile, earlier: list[Pile]) -> bool:
    """Whether the column is what an earlier stockpile adds to the lab's own blend: its passing, times its share."""
    if _kind(column.label) not in (None, "passing"):
        return False
    values = axis.form.numbers(axis.rows, column.position, column.name)
    for pile in earlier:
        whole = axis.form.numbers(axis.rows, pile.position, pile.name)
        could_be = whole[0] == 100 and (0 if column.name == pile.name else 1) <= values[0] < 99
        if could_be and np.allclose(values, whole * (values[0] / 100), atol=0.11, equal_nan=True):
            return True
    return False


def _by_stockpile(columns: list[Pile]) -> list[list[Pile]]:
    """Each stockpile's tests. Of masses, percent retained and percent passing side by side, the last is enough."""
    found = []
    for name in dict.fromkeys(column.name for column in columns):
        own = [column for column in columns if column.name == name]
        if len({column.label for column in own}) < len(own):
            raise InputError(f"Two stockpiles are called {name!r}. Give each its own name.")
        passing = [column for column in own if _kind(column.label) == "passing"]
        found.append(passing or [column for column in own if _kind(column.label) == _kind(own[0].label)])
    return found


def _mean_passing(axis: Axis, tests: list[Pile], values: Values | None, title: str) -> tuple[Floats, str]:
    if _kind(title):
        tests = [test if _kind(test.label) else replace(test, label=f"{title} {test.label}") for test in tests]
    tests = [test for test in tests if says(test.label, "percent")] or tests
    passing, how = zip(*(_passing(axis, test, values or _kind(test.label)) for test in tests), strict=True)
    if (np.ptp(passing, axis=0) > SAME_MATERIAL_PCT).any():
        raise InputError(
            f"The columns under {tests[0].name!r} are too unlike for one stockpile. Give each its own name."
        )
    return np.mean(passing, axis=0), how[0] + f", the mean of {len(tests)} columns" * (len(tests) > 1)


def _kind(label: str) -> Values | None:
    if says(label, "passing"):
        return "passing"
    if says(label, "retained") or ("g" in words(label) and "(g)" in label):
        return "cumulative-retained" if says(label, "cumulative") else "retained"
    return None


def _passing(axis: Axis, pile: Pile, kind: Values | None) -> tuple[Floats, str]:
    form = axis.form
    values = form.numbers(axis.rows, pile.position, pile.name)
    if (values < 0).any():
        raise InputError(f"Cell {form.address(axis.rows[int(np.nanargmin(values))], pile.position)} is negative.")
    if kind is None and _labelled(axis, pile, "pan") and (np.nanmax(values) > 100 or (np.diff(values) > 0).any()):
        kind = "retained"  # only what is retained has a pan
    if kind in (None, "passing"):
        passing, how = values * (100 if np.nanmax(values) <= 1 else 1), "percent passing"
        how += "" if kind else " (the sheet does not say; see --values)"
    else:
        passing, how = _from_retained(axis, pile, values, cumulative=kind == "cumulative-retained")
    known = np.flatnonzero(np.isfinite(passing))
    for k, rise in zip(known, np.diff(passing[known], prepend=100), strict=True):
        if rise > 1e-6:
            raise InputError(
                f"Cell {form.address(axis.rows[k], pile.position)}: {pile.name!r} would pass {passing[k]:.4g}%, "
                "which is more than 100 or than at a coarser sieve. For amounts retained, pass --values retained."
            )
    return passing, how


def _from_retained(axis: Axis, pile: Pile, values: Floats, *, cumulative: bool) -> tuple[Floats, str]:
    held = np.fmax.accumulate(np.nan_to_num(values)) if cumulative else np.nancumsum(values)
    if cumulative:
        held = np.where(np.isnan(values), held, values)
    pans, totals = _labelled(axis, pile, "pan"), _labelled(axis, pile, "total")
    weighed = max([*pans, held[-1]]) if cumulative else held[-1] + sum(pans)
    is_percent = says(pile.label, "percent") or (not totals and abs(weighed - 100) < 0.5)
    if not (is_percent or pans or totals):
        raise InputError(
            f"{pile.name!r} gives masses retained, but neither the pan nor the sample's total mass, so what passes "
            "the finest sieve is not known. Add a line called Pan or Total."
        )
    total = (1 if weighed <= 1.005 else 100) if is_percent else max(totals, default=weighed)
    if not 0 < weighed <= total * (1 + MASS_BALANCE):
        raise InputError(f"The fractions of {pile.name!r} add up to {weighed:g}, against a total of {total:g}.")
    passing = np.maximum(100 * (1 - held / total), 0)
    used = np.flatnonzero(np.isfinite(values))
    passing[[k for k in range(used[0], len(values)) if np.isnan(values[k])]] = np.nan
    return (
        passing,
        f"{'cumulative ' * cumulative}{'percent retained' if is_percent else f'masses retained, of {total:g} in all'}",
    )


def _other_rows(axis: Axis) -> list[tuple[int, str]]:
    form = axis.form
    labels = (
        (row, " ".join(form.text(row, k) for k in range(min(axis.column + 2, form.width))))
        for row in range(len(form.cells))
    )
    return [(row, label) for row, label in labels if row not in axis.rows and label.strip()]


def _number_at(axis: Axis, row: int, pile: Pile) -> float | None:
    return axis.form.parse(axis.form.cells[row][pile.position], row, pile.position)


def _labelled(axis: Axis, pile: Pile, term: str) -> list[float]:
    rows = [
        row for row, label in _other_rows(axis) if says(label, term) and not (detail_of(label) or says(label, "moist"))
    ]
    return [value for row in rows if (value := _number_at(axis, row, pile)) is not None]


def _details(axis: Axis, piles: list[Pile]) -> tuple[dict[str, dict[str, float]], list[tuple[str, str]]]:
    """What the further lines say of each stockpile, and how each line was taken."""
    lines = [
        (label.strip(), values)
        for row, label in _other_rows(axis)
        if row > max(axis.rows) or detail_of(label)
        if (values := {pile.name: value for pile in piles if (value := _number_at(axis, row, pile)) is not None})
    ]
    details, read_as = {}, []
    for detail, meaning in DETAILS.items():
        found = [line for line in lines if detail_of(line[0]) == detail]
        found = [line for line in found if says(line[0], "gsb", "bulk", "total")] or found
        if any(values != found[0][1] for _, values in found):
            raise InputError(f"{found[0][0]!r} and {found[-1][0]!r} each seem to give the {meaning}. Keep one.")
        if found:
            details[detail] = found[0][1]
            read_as.append((f"Line {found[0][0]!r}", f"the {meaning}"))
    unused = [repr(label) for label, _ in lines if not (detail_of(label) or says(label, "pan", "total"))]
    return details, read_as + [("Lines not used", listed(unused))] * bool(unused)


def _band(axis: Axis, limits: list[Pile], sizes: Floats) -> dict[float, tuple[float, float]]:
    band = {}
    for row, size in zip(axis.rows, sizes, strict=True):
        ends: list[float | None] = []
        for column in limits:
            cell = axis.form.cells[row][column.position]
            texts = found.groups() if (found := RANGE.fullmatch(cell_text(cell))) else [cell]
            ends += [axis.form.parse(text, row, column.position) for text in texts]
            if cell is not None and not all(end is not None and 0 <= end <= 100 for end in ends[-len(texts) :]):
                raise InputError(
                    f"Cell {axis.form.address(row, column.position)}: {cell!r} is not a limit such as 90-100."
                )
        if len(limits) == 2 and ends.count(None) == 1 and 100 not in ends:  # a limit on one side only
            ends.append(0.0 if ends[0] is None else 100.0)
        if known := [end for end in ends if end is not None]:
            band[float(size)] = (min(known), max(known))
    return band
