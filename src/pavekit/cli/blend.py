"""`pavekit blend`"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from pavekit.cli.asphalt_options import ExampleFile, SpecName, named_numbers, spec_file, write_new
from pavekit.cli.options import JsonFlag, ReportFile, SheetName
from pavekit.cli.output import note, show
from pavekit.errors import InputError
from pavekit.files import refuse_overwrite


def blend(
    stockpiles: Path | None = None,
    /,
    *,
    spec: SpecName = None,
    minimum: Annotated[tuple[str, ...], Parameter(name="--min")] = (),
    maximum: Annotated[tuple[str, ...], Parameter(name="--max")] = (),
    price: tuple[str, ...] = (),
    least_cost: bool = False,
    rap_binder: tuple[str, ...] = (),
    binder: float | None = None,
    rap_credit: float = 1.0,
    values: Literal["passing", "retained", "cumulative-retained"] | None = None,
    sheet: SheetName = None,
    out: Path | None = None,
    report: ReportFile = None,
    example: ExampleFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Proportion stockpiles to meet a gradation band.

    Parameters
    ----------
    stockpiles
        A sheet of sieve analyses.
    minimum
        A stockpile's least share in percent, such as filler=1.
    maximum
        A stockpile's greatest share in percent, such as RAP=20.
    price
        A stockpile's price, such as dust=15.
    least_cost
        Find the cheapest blend in the band, rather than the one nearest its middle.
    rap_binder
        The binder in a reclaimed stockpile, in percent of it, such as RAP=4.8.
    binder
        The mix's total binder content in percent, to find the virgin binder.
    rap_credit
        The fraction of reclaimed binder that counts.
    values
        What the numbers are, where the sheet does not say.
    out
        Write the blend's gradation to this .csv or .xlsx file.
    """
    if example:
        from pavekit.asphalt.examples import STOCKPILES

        write_new(example, ".csv", STOCKPILES.read_text(encoding="utf-8"))
        return
    if stockpiles is None:
        raise InputError("Name the sheet of stockpiles. To see one, pass --example stockpiles.csv.")
    refuse_overwrite([stockpiles, spec_file(spec)], [report, out])

    from pavekit.asphalt.blend import blend_stockpiles
    from pavekit.report.blend import blend_report, gradation_frame
    from pavekit.tables.write import write_table

    found = blend_stockpiles(
        stockpiles,
        spec,
        sheet=sheet,
        values=values,
        minimum=named_numbers("--min", minimum),
        maximum=named_numbers("--max", maximum),
        prices=named_numbers("--price", price),
        least_cost=least_cost,
        rap_binder_pct=named_numbers("--rap-binder", rap_binder),
        total_binder_pct=binder,
        rap_credit=rap_credit,
    )
    if out:
        write_table(gradation_frame(found), out)
        note(f"Wrote {out}")
    show(found, blend_report(found), as_json=as_json, path=report)
