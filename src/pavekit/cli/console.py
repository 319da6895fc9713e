"""Keeping symbols readable on a console, or in a redirected file, that is not UTF-8."""

import codecs
import io
import sys

_SPELLINGS = {"≥": ">=", "≤": "<=", "±": "+/-", "−": "-", "–": "-", "×": "x", "·": "*", "…": "...", "₂": "2", "µ": "u"}
_SPELLINGS |= {raised: f"^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}


def spell_missing_symbols() -> None:
    codecs.register_error("pavekit-spell", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="pavekit-spell")


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return _SPELLINGS.get(error.object[error.start], "?"), error.start + 1
