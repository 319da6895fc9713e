"""A sub-lane's record: its passes, the advice that each had, and whether its mat may still be rolled."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pavekit.errors import InputError
from pavekit.rolling.readings import Pass, Reading, as_pass, seconds_of
from pavekit.rolling.terms import Terms
from pavekit.specs.job import MOST_PASSES

Action = Literal["continue", "stop", "alert"]
_HALF_DAY_SECONDS = 43_200


@dataclass(frozen=True, slots=True)
class Advice:
    """Densities are in percent of Gmm, and `expected_gain` is money, net of the pass's cost."""

    sublane: str
    action: Action
    number: int  # of the pass that was just made
    density: float | None
    density_sd: float | None
    p_accept: float | None
    p_full_pay: float | None
    expected_gain: float | None
    next_density: float | None
    reason: str

    def as_dict(self) -> dict[str, Any]:
        """The answer of the line protocol."""
        values = {"pass" if name == "number" else name: getattr(self, name) for name in self.__slots__}
        return {key: round(value, 3) if isinstance(value, float) else value for key, value in values.items()}


@dataclass(frozen=True, slots=True)
class Sublane:
    """All that is known of a sub-lane. `passes` has an item for every pass, read or not."""

    name: str
    passes: tuple[Pass, ...] = ()
    readings: tuple[Reading, ...] = ()
    answers: tuple[Advice, ...] = ()  # one for each reading
    calibration_sd: float = 0.0
    ceased: str | None = None  # why the mat may be rolled no more
    first_times: Mapping[str, float] = field(default_factory=dict)  # by kind of time

    @property
    def advice(self) -> Advice:
        return self.answers[-1]

    def answered(self, advice: Advice) -> "Sublane":
        return replace(self, answers=(*self.answers, advice))


def with_reading(known: Sublane | None, reading: Reading, terms: Terms, clock: float | None) -> Sublane:
    """A sub-lane after one more reading, which is refused if it cannot be the next."""
    known, job = known or Sublane(reading.sublane), terms.job
    made, count = as_pass(reading, job), len(known.passes)
    number = reading.number or count + 1
    if number <= count:
        raise InputError(f"Sub-lane {known.name!r} already has a pass {number}; the next is {count + 1}.")
    if number > MOST_PASSES:
        raise InputError(f"Sub-lane {known.name!r} is past the limit of {MOST_PASSES} passes. Give each its own name.")
    minutes, first_times = _age(known, reading, clock)
    ceased, limits = known.ceased, job.rolling
    if limits.cessation_c is not None and reading.mat_c is not None and reading.mat_c <= limits.cessation_c:
        ceased = ceased or f"mat has cooled to {limits.cessation_c:g} °C"
    if limits.cessation_minutes is not None and minutes >= limits.cessation_minutes:
        ceased = ceased or f"{limits.cessation_minutes:g} minutes are up"
    return Sublane(
        known.name,
        (*known.passes, *[Pass()] * (number - count - 1), made),
        (*known.readings, reading),
        known.answers,
        max(known.calibration_sd, reading.calibration_sd or 0.0, job.spread.calibration_sd),
        ceased,
        first_times,
    )


def _age(known: Sublane, reading: Reading, clock: float | None) -> tuple[float, Mapping[str, float]]:
    """The minutes since the mat was laid or first read, and the sub-lane's first time on each clock."""
    times = {} if clock is None else {"clock": clock}
    kind = "clock"
    if reading.time is not None:
        kind, times[kind] = seconds_of(reading.time)
        if other := next(iter(known.first_times.keys() - {"clock", kind}), None):
            raise InputError(f"This time is {kind}, but the sub-lane's first was {other}. Keep to one.")
    first_times = times | dict(known.first_times)
    if reading.age_minutes is not None or kind not in times:
        return reading.age_minutes or 0.0, first_times
    elapsed = times[kind] - first_times[kind]
    if kind == "a time of day" and elapsed < -_HALF_DAY_SECONDS / 2:  # past midnight, or 1:05 after 12:55
        elapsed %= _HALF_DAY_SECONDS
    return elapsed / 60, first_times
