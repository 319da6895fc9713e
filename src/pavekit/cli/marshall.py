"""`pavekit marshall`"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from pavekit.cli.asphalt_options import (
    ExampleFile,
    SheetOptions,
    SpecName,
    named_numbers,
    require_new,
    spec_file,
    write_new,
)
from pavekit.cli.options import JsonFlag
from pavekit.cli.output import note, show
from pavekit.errors import InputError
from pavekit.files import refuse_overwrite


def marshall(
    file: Path | None = None,
    /,
    *,
    spec: SpecName = None,
    rule: Literal["target-voids", "mean-of-three", "range-midpoint"] | None = None,
    target_voids: float | None = None,
    result: tuple[str, ...] = (),
    report: Path | None = None,
    out: Path | None = None,
    history: Path | None = None,
    gradation: Path | None = None,
    name: str | None = None,
    template: Path | None = None,
    example: ExampleFile = None,
    as_json: JsonFlag = False,
    options: Annotated[SheetOptions | None, Parameter(name="*")] = None,
) -> None:
    """Complete a Marshall design from the lab's sheet.

    Parameters
    ----------
    file
        The sheet of specimens.
    rule
        How to choose the optimum. By default the specification's rule, else target-voids.
    target_voids
        The design air voids in percent. By default the specification's, else 4.
    result
        Another test that the specification limits, such as stiffness_mpa=11200.
    report
        Write the report to sign, as HTML or as a workbook (.xlsx).
    out
        Write the report as a workbook (.xlsx).
    history
        Add the design to this table of past designs. Needs --gradation.
    gradation
        A sheet of the mix's percent passing, as `blend --out` writes it. It gives the nominal size and the dust.
    name
        The design's name in the history. By default the file's.
    template
        Write a blank workbook to this new .xlsx file.
    """
    if template or example:
        _write_blank(template, example)
        return
    if file is None:
        raise InputError("Name the sheet of specimens. To start one, pass --template blank.xlsx.")
    if history and not gradation:
        raise InputError("--history needs --gradation: a design joins the history with its gradation.")
    if out and out.suffix.lower() != ".xlsx":
        raise InputError(f"End the name {out.name} in .xlsx.")
    refuse_overwrite([file, gradation, spec_file(spec)], [report, out, history])

    from pavekit.asphalt.marshall import design_marshall
    from pavekit.asphalt.stockpiles import read_gradation
    from pavekit.report.marshall import marshall_report

    given, results = (options or SheetOptions()).given(), named_numbers("--result", result)
    passing = read_gradation(gradation) if gradation else None
    design = design_marshall(
        file, spec, rule=rule, target_voids_pct=target_voids, given=given, results=results, gradation=passing
    )
    if history and passing:
        from pavekit.asphalt.history import add_to_history

        count = add_to_history(history, design, passing, name or file.stem)
        note(f"Added it to {history}, as design number {count}.")
    workbooks = [path for path in (report, out) if path and path.suffix.lower() == ".xlsx"]
    for path in workbooks:
        from pavekit.report.marshall_workbook import write_marshall_workbook

        write_marshall_workbook(design, path)
        note(f"Wrote {path}")
    show(design, marshall_report(design), as_json=as_json, path=None if report in workbooks else report)


def _write_blank(template: Path | None, example: Path | None) -> None:
    from pavekit.asphalt.examples import MARSHALL

    if example:
        write_new(example, ".csv", MARSHALL.read_text(encoding="utf-8"))
    if template:
        from pavekit.report.marshall_workbook import write_marshall_template

        write_marshall_template(require_new(template, ".xlsx"))
        note(f"Wrote {template}")
