"""What a column is, given the rest of its table: the targets, and where it stands among the results."""

import re

from pavekit.tables.groups import correlation, count
from pavekit.tables.mixes import Evidence
from pavekit.tables.senses import MANY_LEVELS
from pavekit.tables.table import Table
from pavekit.tables.vocabulary import ALSO_INGREDIENTS, TESTS, Meaning, meaning, mentions, phrase

_RELATED = 0.5  # the least correlation of two results of one mix
_ENOUGH_LEVELS = 20  # for a measurement, however long the table


def sense_beside(table: Table, targets: list[str], senses: dict[str, Meaning]) -> dict[str, Meaning]:
    """The columns whose names mean something else for these targets, or in a table of concrete."""
    names = " ".join(column.name for column in table.columns)
    is_concrete = mentions(names, "concrete") and not mentions(names, "asphalt")
    is_fatigue = any(mentions(name, "lives") and not table.column(name).unit for name in targets)
    is_binder = any(mentions(name, "binder_tests") for name in targets)
    found: dict[str, Meaning] = {}
    for name, sense in senses.items():
        column = table.column(name)
        if sense == "test" and is_fatigue and mentions(name, "loadings") and not mentions(name, "ends"):
            found[name] = "condition"
        elif sense == "recipe" and is_binder and mentions(name, "binder_tests") and column.kind == "number":
            found[name] = "recipe" if mentions(name, "planned", "unmodified") else "test"
        elif is_concrete and phrase(column.stem) in ALSO_INGREDIENTS and column.unit in ("%", "kg"):
            found[name] = "recipe"
    return found


def among_results(evidence: Evidence, targets: list[str]) -> list[str]:
    """The measurements of unknown name that stand with the results: labs write the recipe first, and results after it.

    One that precedes a target must also vary with a result, since a recipe may go on after a column such as voids.
    """
    table = evidence.table

    def place(name: str) -> int:
        return table.column(name).position

    results = [name for name in targets if meaning(name) != "recipe"] + evidence.named(*TESTS)
    results = [name for name in results if table.column(name).kind == "number"]
    if not results:
        return []
    first, surely = min(map(place, results)), min([max(map(place, results)), *map(place, targets)])
    before = [name for name in evidence.named("recipe", "unknown") if place(name) < first]
    if len(before) < 2:
        return []
    # A time or a temperature that is known by its unit alone may be a result, as a flow time is.
    vague = evidence.named("unknown") + [
        name for name in evidence.named("condition") if not mentions(name, "conditions")
    ]
    last_set = max((place(name) for name in evidence.named("recipe", "condition") if name not in vague), default=-1)
    many = max(MANY_LEVELS, min(count(evidence.grouped_by(before)) / 2, _ENOUGH_LEVELS))
    families = {_family(name) for name in before}
    return [
        name
        for name in vague
        if place(name) > max(first, last_set) and _family(name) not in families
        if table.column(name).kind == "number" and count(evidence.codes[name]) >= many
        if (table.values(name) == 0).mean() < 0.1  # a dose is often none
        if place(name) > surely or any(correlation(table.values(name), table.values(y)) > _RELATED for y in results)
    ]


def _family(name: str) -> str:
    """What x1 and x2 share."""
    return re.sub(r"\d+", "0", phrase(name))
