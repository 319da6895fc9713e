"""Designing with a model."""

from functools import partial

from pavekit.design import Setting, design, next_trials, settings, starting_text
from pavekit.files import write_text
from pavekit.model import load
from pavekit.progress import Progress
from pavekit.report.design import design_report, recipe_blocks, trials_report
from pavekit.tables.write import write_table
from pavekit.web.folder import Work
from pavekit.web.results import Result, plains
from pavekit.web.tasks.predict import MODEL

BRIEF = "brief.toml"


def open_brief(work: Work) -> tuple[tuple[str, ...], tuple[Setting, ...]]:
    """The targets and inputs that the form asks about. A model with no brief gets the starting one."""
    model = load(work.file(MODEL))
    if not (work.path / BRIEF).exists():
        write_text(work.path / BRIEF, starting_text(model))
    return model.targets, settings(model)


def find_mixes(work: Work, *, progress: Progress) -> Result:
    found = design(load(work.file(MODEL)), work.file(BRIEF), progress=progress)
    files = [work.write("mixes.xlsx", partial(write_table, found.sheet))] if len(found.mixes) else []
    recipes = [plains(recipe_blocks(found, position)) for position in range(len(found.mixes))]
    return Result.of(design_report(found), files=files, details=recipes)


def find_trials(work: Work, count: int, *, progress: Progress) -> Result:
    found = next_trials(load(work.file(MODEL)), work.file(BRIEF), count, progress=progress)
    sheets = {"trial batches.xlsx": found.sheet, "trial batches with tested.xlsx": found.sheet_with_tested}
    files = [work.write(name, partial(write_table, sheet)) for name, sheet in sheets.items() if len(found.mixes)]
    return Result.of(trials_report(found), files=files)
