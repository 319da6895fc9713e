"""The workflows' messages name options and commands. On a page they name the field or button that does the same."""

import json
import re

from pavekit.web.results import Plain

LABELS = {
    "--binder": "Total binder (% of mix)",
    "--binder-basis": "Binder is a % of",
    "--column": "Columns of results",
    "--correction": "Correct loads by",
    "--design": "Design values",
    "--exclude": "Leave out rows",
    "--flow-unit": "Flow unit",
    "--gb": "Binder Gb",
    "--gmm": "Gmm",
    "--gmm-at": "Binder % of that Gmm",
    "--gradation": "Gradation",
    "--gsb": "Aggregate Gsb",
    "--gse": "Aggregate Gse",
    "--header": "Header rows",
    "--known": "Known before testing",
    "--lot": "Column of lots",
    "--lower": "Lower limit",
    "--max": "Greatest shares (%)",
    "--min": "Least shares (%)",
    "--name": "Name of this design",
    "--nmas": "Nominal size (mm)",
    "--passing-075": "% passing 0.075 mm",
    "--plate": "Plate shot",
    "--price": "Prices",
    "--quantity": "Column of tonnage",
    "--rap-binder": "Binder in RAP (%)",
    "--rap-credit": "Share of RAP binder that counts",
    "--result": "Other tests",
    "--results": "Specimens tested",
    "--ring": "Proving ring",
    "--rounding": "Rounding",
    "--rule": "Rule for the optimum",
    "--sheet": "Sheet",
    "--spec": "Specification",
    "--stability-unit": "Stability unit",
    "--target": "What to predict",
    "--target-voids": "Design air voids (%)",
    "--test-result": "Measured on the mix",
    "--upper": "Upper limit",
    "--values": "The numbers are",
    "`pavekit blend --example stockpiles.csv`": "Try the example",
    "`pavekit marshall --template blank.xlsx`": "Blank workbook",
    "`pavekit marshall`": "Marshall",
    "`pavekit spec list`": "Specification",
    "`pavekit verify`": "Verify",
}
_MENTION = re.compile(r"`[^`\"]*`|(?<=[ (])--[a-z][a-z0-9-]*")


def for_a_page(block: Plain) -> Plain:
    """
    >>> for_a_page({"kind": "Text", "text": "Give --gmm-at (--gmm), not --other or `pavekit fit --sheet A`."})["text"]
    'Give “Binder % of that Gmm” (“Gmm”), not --other or `pavekit fit --sheet A`.'
    """
    if block["kind"] == "Code":
        return block
    reworded = _MENTION.sub(
        lambda found: f"“{LABELS[found[0]]}”" if found[0] in LABELS else found[0], json.dumps(block)
    )
    return json.loads(reworded)
