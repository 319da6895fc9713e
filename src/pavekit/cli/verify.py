"""`pavekit verify`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pavekit.cli.asphalt_options import SheetOptions, SpecName, spec_file
from pavekit.cli.options import JsonFlag, ReportFile, Seed
from pavekit.cli.output import note, show
from pavekit.errors import InputError
from pavekit.files import refuse_overwrite


def verify(
    history: Path | None = None,
    gradation: Path | None = None,
    /,
    *,
    results: Path | None = None,
    spec: SpecName = None,
    tolerance: float = 0.3,
    method: str = "linear",
    seed: Seed = 0,
    report: ReportFile = None,
    example: Path | None = None,
    as_json: JsonFlag = False,
    options: Annotated[SheetOptions | None, Parameter(name="*")] = None,
) -> None:
    """Predict an optimum binder content, then confirm it with few specimens.

    Parameters
    ----------
    history
        The table of past designs, or a .pavekit model of it.
    gradation
        A sheet of the new mix's percent passing.
    results
        A Marshall sheet of all the specimens tested so far.
    tolerance
        How near the true optimum the design must be, in percent of binder.
    method
        The method of `pavekit fit` that learns from a history table.
    example
        Write a simulated history, gradation and results into this folder.
    """
    if example:
        from pavekit.verify.simulate import write_example

        note(f"Wrote {', '.join(map(str, write_example(example)))}")
        return
    if history is None or gradation is None:
        raise InputError("Name the history and the new gradation. To see simulated ones, pass --example FOLDER.")
    refuse_overwrite([history, gradation, results, spec_file(spec)], [report])

    from pavekit.report.verify import verify_report
    from pavekit.verify import verify_design

    given = (options or SheetOptions()).given()
    found = verify_design(
        history, gradation, results, spec, given=given, tolerance_pct=tolerance, method=method, seed=seed
    )
    show(found, verify_report(found), as_json=as_json, path=report)
