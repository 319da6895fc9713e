"""`pavekit pay`"""

from pathlib import Path
from typing import Any, Literal

from pavekit.cli.asphalt_options import ExampleFile, SpecName, named_numbers, spec_file, write_new
from pavekit.cli.options import HeaderRows, JsonFlag, ReportFile, SheetName, StatedUnits, stated_units
from pavekit.cli.output import show
from pavekit.errors import InputError
from pavekit.files import refuse_overwrite


def pay(
    tests: Path | None = None,
    /,
    *,
    column: tuple[str, ...] = (),
    lower: float | None = None,
    upper: float | None = None,
    rounding: Literal["exact", "table"] | None = None,
    spec: SpecName = None,
    job: Path | None = None,
    design: tuple[str, ...] = (),
    lot: str | None = None,
    quantity: str | None = None,
    exclude: tuple[int, ...] = (),
    mean: float | None = None,
    sd: float | None = None,
    n: int | None = None,
    sheet: SheetName = None,
    header: HeaderRows = None,
    unit: StatedUnits = None,
    report: ReportFile = None,
    example: ExampleFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Work out percent within limits and the pay factor.

    Parameters
    ----------
    tests
        A sheet of acceptance results.
    column
        The column of results, or PROPERTY=COLUMN. Repeat for several.
    lower
        The lower limit.
    upper
        The upper limit.
    rounding
        The exact estimator, or rounded as agencies' tables are. By default the specification's, else exact.
    job
        In place of --spec: a job file, whose [pay] names the specification.
    design
        The mix's design value, where limits are offsets from it, such as voids=4.
    lot
        The column that names lots, or "all" for a single lot.
    quantity
        The column of each sublot's tonnage or area, by which lots are weighted.
    exclude
        Leave out this row of the sheet. Repeat for several.
    mean
        In place of a sheet: a process's mean, to find its chance of a penalty.
    sd
        That process's standard deviation.
    n
        The results in each of its lots.
    """
    from pavekit.pay.lots import EXAMPLE, assess_pay
    from pavekit.pay.risk import assess_risk
    from pavekit.report.pay import pay_report, risk_report
    from pavekit.tables import read_table

    if example:
        write_new(example, ".csv", EXAMPLE.read_text(encoding="utf-8"))
        return
    if job:
        spec = _job_spec(job, spec)
    refuse_overwrite([tests, job, spec_file(spec)], [report])
    terms: dict[str, Any] = {
        "lower": lower,
        "upper": upper,
        "rounding": rounding,
        "design": named_numbers("--design", design),
    }
    if tests and (mean, sd, n) == (None, None, None):
        table = read_table(tests, sheet=sheet, header=header, units=stated_units(unit))
        result = assess_pay(table, spec, columns=column, lot=lot, quantity=quantity, exclude=exclude, **terms)
        show(result, pay_report(result), as_json=as_json, path=report)
    elif not tests and mean is not None and sd is not None and n is not None:
        risk = assess_risk(mean, sd, n, spec, name=column[0] if column else None, **terms)
        show(risk, risk_report(risk), as_json=as_json, path=report)
    else:
        raise InputError("Either name a sheet of results, or describe a process with all of --mean, --sd and --n.")


def _job_spec(job: Path, spec: str | None) -> str:
    from pavekit.specs.job import read_job

    if spec:
        raise InputError("Give --spec or --job, not both.")
    if (terms := read_job(job).pay) is None:
        raise InputError(f"{job.name} has no [pay] section. Add one, or give --spec.")
    return f"{terms.program}:{terms.mix}" if terms.mix else terms.program
