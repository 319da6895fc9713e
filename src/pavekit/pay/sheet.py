"""A sheet of acceptance tests, reduced to one row for each result that is paid."""

import re
from dataclasses import replace

import pandas as pd

from pavekit.pay.terms import HEADINGS, heads, kind_of, property_named
from pavekit.specs import Pay
from pavekit.tables import Table, table_from_cells
from pavekit.tables.names import listed, words


def paid_rows(table: Table, pay: Pay) -> Table:
    return _without_working(_upright(table, pay))


def _upright(table: Table, pay: Pay) -> Table:
    """A short table with its results across the page, turned so that they run down it."""
    replicates = [column for column in table.columns if column.kind == "number" and heads(column, "replicate")]
    labels = [column for column in table.columns if heads(column, "lot") or heads(column, "sublot")]
    if len(replicates) >= 2 and (labels or len(table) == 1) and len(replicates) + len(labels) == len(table.columns):
        named = table.frame[[column.name for column in labels]].ffill().to_numpy().tolist()
        results = table.frame[[column.name for column in replicates]].to_numpy().tolist()
        cells = [[*names, result] for names, row in zip(named, results, strict=True) for result in row]
        header = [*(column.name for column in labels), "Result"]
        long = table_from_cells([header, *cells], source=table.source, header=1)
        return replace(long, notes=(*table.notes, "The results across each row were listed in turn, from row 2."))
    first, *rest = table.columns
    is_across = first.kind != "number" and len(rest) >= max(3, len(table)) and all(c.kind == "number" for c in rest)
    kinds = [kind_of(str(cell)) or property_named(str(cell), pay) for cell in table.frame[first.name]]
    if not is_across or any(kind_of(column.label) for column in rest) or not (len(table) == 1 or any(kinds)):
        return table
    lines = [[column.label, *table.frame[column.name].tolist()] for column in table.columns]
    return replace(table_from_cells(lines, source=table.source, header=1), transposed=True)


def _without_working(table: Table) -> Table:
    """Without the rows of limits and statistics that a sheet keeps under its results."""
    is_working = pd.Series(False, index=table.frame.index)
    for column in (column for column in table.columns[:2] if column.kind != "number"):
        texts = table.frame[column.name].astype(str).replace("N", "")  # a capital N is northbound, not a count
        is_working |= texts.map(lambda text: bool(re.search(HEADINGS["working"], " ".join(words(str(text))))))
    if is_working.all() or not len(rows := table.frame.index[is_working]):
        return table
    note = f"Skipped as limits or the sheet's own working: rows {listed(rows.tolist())}."
    return only_rows(table, table.frame.index.difference(rows), note)


def only_rows(table: Table, rows: pd.Index, note: str) -> Table:
    kept = table.frame.index.isin(rows)
    blocks = {name: codes[kept] for name, codes in table.blocks.items()}
    typed = {name: cells[kept] for name, cells in table.typed.items()}
    return replace(table, frame=table.frame[kept], blocks=blocks, typed=typed, notes=(*table.notes, note))
