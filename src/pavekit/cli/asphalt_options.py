"""Options and steps that the asphalt commands share."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from pavekit.cli.output import note
from pavekit.errors import InputError
from pavekit.files import write_text

SpecName = Annotated[str | None, Parameter(name="--spec", help="A specification's name, NAME:MIX, or TOML file.")]
ExampleFile = Annotated[Path | None, Parameter(name="--example", help="Write an invented sheet to this new CSV file.")]


@Parameter(name="*", group="What the sheet does not say")
@dataclass(frozen=True)
class SheetOptions:
    sheet: str | None = None
    """The sheet that holds the specimens, where there are several."""
    gsb: float | None = None
    """Bulk specific gravity of the aggregate."""
    gb: float | None = None
    """Specific gravity of the binder."""
    gmm: float | None = None
    """Maximum specific gravity of the mix, with --gmm-at."""
    gmm_at_pct: Annotated[float | None, Parameter(name="--gmm-at")] = None
    """The binder content of the Gmm test."""
    gse: float | None = None
    """Effective specific gravity of the aggregate, in place of Gmm."""
    ring: str | None = None
    """The proving ring's load per division, such as "4.52 kgf"."""
    nmas_mm: Annotated[float | None, Parameter(name="--nmas")] = None
    """Nominal maximum aggregate size in mm."""
    passing_0_075_pct: Annotated[float | None, Parameter(name="--passing-075")] = None
    """Percent of the aggregate passing 0.075 mm, for the dust ratio."""
    binder_basis: Literal["mix", "aggregate"] | None = None
    """What binder content is a percentage of."""
    stability_unit: str | None = None
    """kN, N, daN, kgf or lbf."""
    flow_unit: str | None = None
    """mm, "0.25 mm", "0.01 in" or "0.01 mm"."""
    correction: Literal["volume", "height", "none"] | None = None
    """How to correct a measured load for the specimen's size."""
    exclude: tuple[str, ...] = ()
    """Leave out the specimen in this row (or column). Repeat for several."""

    def given(self) -> Any:
        from pavekit.asphalt.given import Given

        return Given(**asdict(self))


def named_numbers(option: str, texts: Sequence[str]) -> dict[str, float]:
    """
    >>> named_numbers("--max", ["filler=2", "RAP = 20,5"])
    {'filler': 2.0, 'RAP': 20.5}
    """
    from pavekit.tables import parse_number

    found = {}
    for text in texts:
        name, _, value = text.rpartition("=")
        if not name.strip() or (number := parse_number(value)) is None:
            raise InputError(f"{option} takes NAME=NUMBER, not {text!r}.")
        found[name.strip()] = number
    return found


def spec_file(spec: str | None) -> str | None:
    """The file behind `--spec FILE:MIX`, so that no output replaces it."""
    return spec.rpartition(":")[0] if spec and ".toml:" in spec.lower() else spec


def require_new(path: Path, suffix: str) -> Path:
    if path.suffix.lower() != suffix:
        raise InputError(f"End the name {path.name} in {suffix}.")
    if path.exists():
        raise InputError(f"{path} already exists. Choose another name.")
    return path


def write_new(path: Path, suffix: str, text: str) -> None:
    write_text(require_new(path, suffix), text)
    note(f"Wrote {path}")
