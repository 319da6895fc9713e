"""What the sheet pages add for a history of Marshall designs: joining one, and verifying a new mix against one."""

from pathlib import Path

from nicegui import ui

from pavekit.errors import InputError
from pavekit.report.blocks import Verdict
from pavekit.web.desk import Desk
from pavekit.web.folder import Work
from pavekit.web.results import plains
from pavekit.web.tasks.sheets import BLEND
from pavekit.web.tasks.verify import add_design
from pavekit.web.widgets.dropzone import Dropzone
from pavekit.web.widgets.form import STYLE, Form
from pavekit.web.widgets.frame import box, button, text, told
from pavekit.web.widgets.report import ReportView
from pavekit.web.widgets.results import busy_button
from pavekit.web.widgets.sheet import editing
from pavekit.web.widgets.wording import LABELS


def joining(desk: Desk, work: Work, form: Form) -> None:
    async def add() -> None:
        try:
            async with editing:
                history, count = await desk.workers.call(add_design, work, name.value.strip() or work.name)
            outcome.show(plains([Verdict(f"Added to {history.name}, as design number {count}.", tone="good")]))
        except InputError as error:
            outcome.refuse(str(error), "Not added.")

    with ui.expansion("Gradation and history").props("dense"), box("stack"):
        text("The gradation gives the nominal size and dust. From 8 designs, a history predicts the next.", "muted")
        _history_and_gradation(work, form, "Start a new one")
        with box("line"):
            name = ui.input(LABELS["--name"], value=work.name).props(STYLE)
            busy_button("Add to the history", add, icon="playlist_add")
        outcome = ReportView()


def new_mix(desk: Desk, work: Work, form: Form) -> None:
    def create() -> None:
        with told():
            if not name.value.strip():
                raise InputError("Give the new mix a name.")
            mix = desk.folder.create("verify", name.value.strip())
            mix.settings.update({"history": work.name})
            ui.navigate.to(mix.url)

    with box("line"):
        name = ui.input("Name of a new mix", placeholder="Wearing course, quarry B").props(STYLE)
        name.on("keydown.enter", create)
        button("Predict and verify it", create, main=True)


def verifying(desk: Desk, work: Work, form: Form) -> None:
    async def receive(files: list[Path]) -> None:
        form.save({"file": work.keep(files)[0].name, "edited": None, "sheet": None})

    _history_and_gradation(work, form, None)
    Dropzone(desk.folder, receive, "Drop a sheet of all the specimens tested so far", "Or type them in below")


def _history_and_gradation(work: Work, form: Form, unset: str | None) -> None:
    async def receive(files: list[Path]) -> None:
        form.save({"gradation": work.keep(files)[0].name})

    def blends() -> dict[str, str]:
        return {BLEND + blend.name: f"Blend: {blend.name}" for blend in work.folder.works("blend")}

    with box("fields two"):
        form.listed("History", "history", lambda: [each.name for each in work.folder.works("history")], unset)
        form.listed(LABELS["--gradation"], "gradation", blends, "Not chosen")
    Dropzone(work.folder, receive, "Drop the mix's gradation", "Or choose one of your blends above")
