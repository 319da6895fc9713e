"""A specification's checks as report blocks, shared by every asphalt report."""

from collections.abc import Mapping, Sequence

from pavekit.asphalt.properties import decimals_of, label_of, prose_name, shown
from pavekit.report.blocks import Block, Facts, Grid, Heading, Tone, Verdict
from pavekit.specs import Check
from pavekit.tables.names import listed

Intervals = Mapping[str, tuple[float, float] | None]
TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "incomplete": "warn"}
CHECK_THE_CONTRACT = "Not confirmed against the source, so check the contract: {}."


def limits_text(low: float | None, high: float | None) -> str:
    if low is not None and high is not None:
        return f"{low:g}" if low == high else f"{low:g} to {high:g}"
    return f"{low:g} or more" if low is not None else f"{high:g} or less" if high is not None else "–"


def interval_text(key: str, interval: tuple[float, float] | None) -> str:
    return "–" if interval is None else f"{shown(key, interval[0])} to {shown(key, interval[1])}"


def checks_summary(checks: Sequence[Check], spec: str | None, not_covered: Sequence[str], intervals: Intervals) -> str:
    """The sentences that go with a verdict: what fails, is untested or is close, and which limits are unconfirmed."""
    if not checks:
        return f"{spec} sets no criteria for a design." if spec else "No specification was given (--spec)."

    def names(status: str) -> str:
        return listed(
            [
                prose_name(check.name) + f" ({check.note})" * check.note.startswith("needs")
                for check in checks
                if check.status == status
            ]
        )

    close = listed([prose_name(check.name) for check in checks if _is_close(check, intervals.get(check.name))])
    doubtful = listed(
        [prose_name(check.name) for check in checks if not check.confirmed and check.status != "untested"]
    )
    sentences = [
        names("fail") and f"It fails {spec} on {names('fail')}.",
        names("untested") and f"Untested: {names('untested')}.",
        not names("fail") and not names("untested") and f"It meets all {len(checks)} criteria of {spec}.",
        close and f"Within the scatter of a limit: {close}.",
        doubtful and CHECK_THE_CONTRACT.format(f"the limits on {doubtful}"),
        not_covered and f"Required too, but not assessed here: {listed(not_covered)}.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str) and sentence)


def checks_grid(
    checks: Sequence[Check],
    values: Mapping[str, float],
    intervals: Intervals,
    caption: str,
) -> Grid:
    """Each check, then the properties that have no limit."""
    rows = [
        [
            label_of(check.name),
            _value(check),
            interval_text(check.name, intervals.get(check.name)),
            limits_text(check.min, check.max),
            _outcome(check, intervals.get(check.name)),
        ]
        for check in checks
    ]
    free = [key for key in values if key not in {"binder_pct", *(check.name for check in checks)}]
    rows += [[label_of(key), shown(key, values[key]), interval_text(key, intervals.get(key)), "–", ""] for key in free]
    return Grid(["Property", "Value", "90% interval", "Limits", "Result"], rows, caption)


def reading_blocks(read_as: Sequence[tuple[str, str]]) -> list[Block]:
    return [Heading("How the sheet was read"), Facts(read_as)] if read_as else []


def warning_blocks(warnings: Sequence[str]) -> list[Block]:
    return [Verdict("Note:", warning, "warn") for warning in warnings]


def _value(check: Check) -> str:
    """With more digits where rounding would put a failing value on its limit."""
    if check.value is None:
        return "–"
    digits = decimals_of(check.name)
    while check.status == "fail" and digits < 6 and check.bounds[0] <= round(check.value, digits) <= check.bounds[1]:
        digits += 1
    return f"{check.value:.{digits}f}"


def _is_close(check: Check, interval: tuple[float, float] | None) -> bool:
    return interval is not None and any(interval[0] < limit < interval[1] for limit in check.bounds)


def _outcome(check: Check, interval: tuple[float, float] | None) -> str:
    is_close = _is_close(check, interval)
    remarks = [check.note, "the interval crosses a limit" * is_close, "limit unconfirmed" * (not check.confirmed)]
    said = "; ".join(filter(None, remarks))
    return ("FAIL" if check.status == "fail" else check.status) + (f" ({said})" if said else "")
