"""Finding a specification by name or file, and applying one of its mix types."""

import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pavekit.errors import InputError, unknown
from pavekit.files import StrPath
from pavekit.specs.model import Specification
from pavekit.specs.toml import check_settings, parse_toml, read_toml

PRESETS = Path(__file__).with_name("presets")
SpecSource = StrPath | Specification


def spec_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def spec_text(name: str) -> str:
    """The TOML of a bundled specification, to copy and edit."""
    return (PRESETS / f"{_find_preset(name)[0]}.toml").read_text(encoding="utf-8")


def load_spec(source: SpecSource, mix: str | None = None) -> Specification:
    """A bundled specification or a TOML file. A mix type may also follow a colon.

    >>> load_spec("idot-pfp:IL-9.5").pay.properties["density_pct"].limits
    (91.5, 97.5)
    """
    if isinstance(source, Specification):
        if mix and source.mix and _fold(mix) != _fold(source.mix):
            raise InputError(f"{source.label} is already set to a mix type. Load it by name to choose {mix!r}.")
        return _with_mix(source, mix)
    text = os.fspath(source)
    if in_file := re.fullmatch(r"(.*\.toml)(?::([^/\\]+))?", text, re.IGNORECASE):
        text, mix = in_file[1], mix or in_file[2]
    elif not os.path.isfile(text):  # noqa: PTH113 - unlike Path's, it accepts a name too long for a file
        name, named_mix = _find_preset(text)
        return _with_mix(_preset(name), mix or named_mix)
    return _with_mix(_checked(_named(read_toml(text, Specification), Path(text).stem)), mix)


def parse_spec(text: str, *, name: str = "specification", mix: str | None = None) -> Specification:
    """A specification from TOML text, as an editor holds it."""
    return _with_mix(_checked(_named(parse_toml(text, Specification, source=name), name)), mix)


@cache
def _preset(name: str) -> Specification:
    return _named(read_toml(PRESETS / f"{name}.toml", Specification), name)


def _named(spec: Specification, name: str) -> Specification:
    return spec if spec.name else spec.model_copy(update={"name": name})


def _checked(spec: Specification) -> Specification:
    """A mistake in any mix type is found at once, not on the day that the type is first used."""
    for mix in spec.mixes:
        _with_mix(spec, mix)
    return spec


def _fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _find_preset(text: str) -> tuple[str, str | None]:
    """The preset and the mix type in `MoRTH:BC-2` or `morth-bc-2`."""
    for name in spec_names():
        if found := re.fullmatch(r"[\W_]*".join(_fold(name)) + r"(?:[\W_]+(.+))?", text.strip(), re.IGNORECASE):
            return name, found[1]
    raise unknown("specification", text, spec_names())


def _with_mix(spec: Specification, mix: str | None) -> Specification:
    wanted = mix or spec.mix
    if wanted is None:
        return spec
    if not spec.mixes:
        raise InputError(f"{spec.name} has no mix types, so {wanted!r} cannot be chosen.")
    chosen = next((name for name in spec.mixes if _fold(name) == _fold(wanted)), None)
    if chosen is None:
        raise unknown(f"{spec.name} mix type", wanted, spec.mixes)
    values = _merge(spec.model_dump(exclude_unset=True), spec.mixes[chosen]) | {"mix": chosen}
    return check_settings(values, Specification, source=f"{spec.name}, mix {chosen}")


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for typed, value in changes.items():
        key = typed.lower()
        is_section = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merge(merged[key], value) if is_section and key not in {"passing_pct", "min_by_size"} else value
    return merged
