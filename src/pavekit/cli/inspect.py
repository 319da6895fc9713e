"""pavekit inspect"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pavekit.cli.output import JsonFlag, ReportFile, SheetName, print_blocks, print_json, save_report
from pavekit.errors import InputError
from pavekit.files import refuse_overwrite
from pavekit.report.table import table_report
from pavekit.tables.inspection import Inspection, inspect_table

HeaderRows = Annotated[
    list[int] | None, Parameter(name="--header", help="The header's row, where it is not found. Repeat for several.")
]
StatedUnits = Annotated[
    list[str] | None, Parameter(name="--unit", help='A unit that the sheet leaves out, as "Stability=kN". Repeatable.')
]


def inspect(
    table: Path,
    /,
    *,
    sheet: SheetName = None,
    header: HeaderRows = None,
    unit: StatedUnits = None,
    target: list[str] | None = None,
    mix: str | None = None,
    study: str | None = None,
    test_result: list[str] | None = None,
    known: list[str] | None = None,
    report: ReportFile = None,
    json: JsonFlag = False,
) -> None:
    """Show how a spreadsheet is read: each column, the mixes, and what was skipped.

    Parameters
    ----------
    table
        An xlsx, xls, ods, CSV or TSV file.
    target
        A column that you mean to predict, to see which others only restate it.
    mix
        The column that names each row's mix.
    study
        The column that names each row's study or laboratory.
    test_result
        A column that is measured on the mix, where pavekit takes it for an input.
    known
        A column that is known before testing, where pavekit takes it for a test result.
    """
    refuse_overwrite([table], [report])
    inspection = inspect_table(
        table,
        sheet=sheet,
        header=header,
        units=stated_units(unit),
        targets=target or (),
        mix=mix,
        study=study,
        tests=test_result or (),
        known=known or (),
    )
    if json:
        print_json(_summary(inspection))
    else:
        print_blocks(table_report(inspection).blocks)
    if report:
        save_report(table_report(inspection), report)


def stated_units(options: list[str] | None) -> dict[str, str]:
    """The `--unit` options as `read_table` takes them."""
    for option in options or ():
        if "=" not in option:
            raise InputError(f'Write --unit as the column, "=" and the unit, such as "Stability=kN", not {option!r}.')
    return {name: unit for name, _, unit in (option.rpartition("=") for option in options or ())}


def _summary(inspection: Inspection) -> dict[str, object]:
    table, roles = inspection.table, inspection.roles
    return {
        "rows": len(table),
        "mixes": roles.mix_count,
        "columns": [
            {"name": column.name, "unit": column.unit, "kind": column.kind, "missing": column.missing}
            | ({"mean": column.mean} if column.kind == "number" else {})
            | {"role": inspection.role(column.name)}
            | ({"problem": column.problem} if column.problem else {})
            for column in table.columns
        ],
        "sheet": table.sheet,
        "header_rows": table.header_rows,
        "grouping": roles.grouping,
        "mix_column": roles.mix_column,
        "study_column": roles.study_column,
        "notes": (*table.notes, *roles.doubts),
    }
