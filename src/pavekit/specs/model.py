"""What a specification may hold. `confirmed = false` marks values not checked against their source."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from pavekit.specs.toml import Settings, respelled

Rule = Literal["target-voids", "mean-of-three", "range-midpoint"]
Rounding = Literal["exact", "table"]
Percent = Annotated[float, Field(ge=0, le=100)]
SizeMm = Annotated[float, Field(gt=0, le=200)]


def _require_order(low: float | None, high: float | None) -> None:
    if low is not None and high is not None and low > high:
        raise ValueError(f"the lower limit {low:g} is above the upper limit {high:g}")


def _require_quoted_sizes(table: object) -> object:
    """To TOML, a bare 4.75 is the key 75 inside the table 4."""
    if isinstance(table, dict) and any(isinstance(value, dict) for value in table.values()):
        raise ValueError('put each size in quotes, as in "4.75"')
    return table


BySize = BeforeValidator(_require_quoted_sizes)
ByProperty = BeforeValidator(lambda table: respelled(table, str.lower) if isinstance(table, dict) else table)


class Criterion(Settings):
    min: float | None = None
    max: float | None = None
    min_by_size: Annotated[dict[SizeMm, float], BySize] = Field(default_factory=dict)  # by nominal maximum size
    at_voids_pct: float | None = None  # `min_by_size` holds at these design voids, and moves with them one for one
    confirmed: bool = True

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.min is None and self.max is None and not self.min_by_size:
            raise ValueError("give min, max or min_by_size")
        _require_order(self.min, self.max)
        return self


class Gradation(Settings):
    passing_pct: Annotated[dict[SizeMm, tuple[Percent, Percent]], BySize] = Field(min_length=1, max_length=60)
    confirmed: bool = True

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        for low, high in self.passing_pct.values():
            _require_order(low, high)
        return self


class Band(Settings):
    pay_pct: float
    lower: float
    upper: float

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        _require_order(self.lower, self.upper)
        return self


class PayStep(Settings):
    """From this percent within limits upward, pay is `base_pct + per_pwl × PWL`."""

    from_pwl: Percent
    base_pct: float
    per_pwl: float = 0.0


class PayProperty(Settings):
    """Paid by `bands` on each result or, without them, by the schedule on percent within `lower` and `upper`."""

    lower: float | None = None
    upper: float | None = None
    bands: tuple[Band, ...] = ()
    decimals: int | None = Field(default=None, ge=0, le=6)  # results are rounded to this before their band is found
    from_design: bool = False  # the limits are offsets from the mix's design value
    design: float | None = None
    weight: float = Field(default=1.0, gt=0)
    cap_pct: float | None = None  # on the property's mean pay, before the composite
    basis: str = ""
    confirmed: bool = True

    @model_validator(mode="after")
    def _has_one_kind_of_limit(self) -> Self:
        if self.bands and (self.lower is not None or self.upper is not None):
            raise ValueError("give bands, or lower and upper, but not both")
        _require_order(self.lower, self.upper)
        return self

    @property
    def limits(self) -> tuple[float | None, float | None]:
        """The range outside which a result is out of specification."""
        if self.bands:
            return min(band.lower for band in self.bands), max(band.upper for band in self.bands)
        return self.lower, self.upper


class Pay(Settings):
    properties: Annotated[dict[str, PayProperty], ByProperty] = Field(default_factory=dict)
    schedule: tuple[PayStep, ...] = Field(default=(PayStep(from_pwl=0, base_pct=55, per_pwl=0.5),), min_length=1)
    rounding: Rounding = "exact"
    combine: Literal["weighted", "faa", "lowest"] = "weighted"
    cap_pct: float | None = None  # on the pay of the whole project
    not_covered: tuple[str, ...] = ()
    outlier_alpha: float = Field(default=0.05, gt=0, lt=0.5)
    confirmed: bool = True

    @model_validator(mode="after")
    def _steps_differ(self) -> Self:
        if any(a == b for a, b in pairwise(sorted(step.from_pwl for step in self.schedule))):
            raise ValueError("two steps of the schedule start at the same from_pwl")
        return self


class Specification(Settings):
    format: Literal[1] = 1
    name: str = ""
    title: str = ""
    source: str = ""
    edition: str = ""
    mix: str | None = None  # in a file, the default mix type; once loaded, the one that applies
    mixes: dict[str, dict[str, Any]] = Field(default_factory=dict, max_length=100)  # what each mix type changes
    rule: Rule = "target-voids"
    target_voids_pct: float = Field(default=4.0, gt=0, lt=30)
    nmas_mm: SizeMm | None = None
    blows: int | None = Field(default=None, gt=0)
    criteria: Annotated[dict[str, Criterion], ByProperty] = Field(default_factory=dict)
    advisory: Annotated[dict[str, Criterion], ByProperty] = Field(default_factory=dict)  # these decide no verdict
    not_covered: tuple[str, ...] = ()  # further requirements, named beside each verdict
    gradation: Gradation | None = None
    pay: Pay | None = None

    @property
    def label(self) -> str:
        return f"{self.name}:{self.mix}" if self.mix else self.name

    @property
    def citation(self) -> str:
        return ", ".join(filter(None, [self.source or self.title, self.edition]))

    @property
    def unassessed(self) -> tuple[str, ...]:
        """Requirements on a design that `criteria` leaves out."""
        needs_mix = not self.mix and any("criteria" in changes for changes in self.mixes.values())
        return (*self.not_covered, *[f"the limits of a mix type (name one, as in {self.name}:MIX)"] * needs_mix)

    @property
    def mix_hint(self) -> str:
        """What to tell a user who needs a value that only the mix types have."""
        if self.mix or not self.mixes:
            return ""
        return " Name a mix type: " + ", ".join(f"{self.name}:{mix}" for mix in self.mixes) + "."
