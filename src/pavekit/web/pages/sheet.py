"""A sheet in a grid, with the report following each edit: Marshall design, blending, verifying and pay."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from nicegui import ui

from pavekit.errors import InputError
from pavekit.web import cells
from pavekit.web.desk import Desk
from pavekit.web.folder import Work
from pavekit.web.pages import history, sheet_options
from pavekit.web.results import Result, write_report
from pavekit.web.tasks import sheets, verify
from pavekit.web.widgets.form import Form
from pavekit.web.widgets.frame import box, card, empty, heading, text
from pavekit.web.widgets.report import ReportView
from pavekit.web.widgets.results import Following, download_button
from pavekit.web.widgets.sheet import SheetGrid, editing
from pavekit.web.widgets.spec import SpecChooser
from pavekit.web.widgets.wording import LABELS
from pavekit.web.workers import Value


@dataclass(frozen=True)
class SheetJob:
    task: Callable[[Work], Result]
    title: str
    """Of the grid."""
    holds: str | None
    """What to paste into an empty grid; None where the task can do without."""
    spec_use: str | None = None
    options: Callable[[Form], None] | None = None
    more: Callable[[Desk, Work, Form], None] | None = None
    downloads: Mapping[str, Callable[[Work], str]] = field(default_factory=dict)
    template: Callable[[Work], str] | None = None


SHEET_JOBS = {
    "marshall": SheetJob(
        sheets.marshall,
        "Specimens",
        "a row for each specimen: binder, masses or Gmb, stability, flow",
        "marshall",
        sheet_options.marshall_fields,
        history.joining,
        {"Workbook": sheets.marshall_workbook},
        sheets.marshall_template,
    ),
    "blend": SheetJob(
        sheets.blend,
        "Stockpiles",
        "a row for each sieve, and a column of percent passing for each stockpile",
        "blend",
        sheet_options.blend_fields,
        downloads={"Gradation": sheets.blend_gradation},
    ),
    "history": SheetJob(
        verify.history,
        "Past designs",
        "a row for each design: percent passing each sieve, and the optimum binder content",
        more=history.new_mix,
    ),
    "verify": SheetJob(
        verify.verify,
        LABELS["--results"],
        None,
        "marshall",
        sheet_options.verify_fields,
        history.verifying,
        template=sheets.marshall_template,
    ),
    "pay": SheetJob(
        sheets.pay, "Tests", "a row for each sublot, with its lot and its results", "pay", sheet_options.pay_fields
    ),
}


def page(desk: Desk, work: Work, tab: str) -> None:
    SheetPage(desk, work)


class SheetPage:
    def __init__(self, desk: Desk, work: Work) -> None:
        self._desk, self._work = desk, work
        self._job = job = SHEET_JOBS[work.kind]
        self._seen: object = None
        self._spec: SpecChooser | None = None
        with heading(work.name, work.kind.capitalize(), work):
            self._downloads = [download_button("Download report", work, self._write_report, main=True)]
            for words, write in job.downloads.items():
                self._downloads.append(download_button(words, work, partial(self._call, write)))
        with box("halves"):
            inputs = box("stack entry")
            with card() as outcome:
                advice = f"Click cell A1 and paste your sheet with its headings: {job.holds}."
                self._empty, self._report = empty("content_paste", advice), ReportView()
        self._empty.visible = False
        self._follow, self._read = Following(self._update, outcome), Following(self._read_cells)
        self._form = Form(work.settings, self._look)
        with inputs:
            self._settings_card()
            self._grid_card()
        self._look()
        ui.timer(1.0, self._look)

    def _settings_card(self) -> None:
        job, form = self._job, self._form
        with card():
            if job.spec_use:
                unset = "None: no limits, or the sheet's own"
                self._spec = SpecChooser(form, self._work, job.spec_use, "spec", "mix", unset)
            if job.options:
                with ui.expansion("Options, and what the sheet does not say").props("dense"), box("fields two"):
                    job.options(form)
            if job.more:
                job.more(self._desk, self._work, form)

    def _grid_card(self) -> None:
        with card():
            with box("line"):
                text(self._job.title, tag="h2")
                if template := self._job.template:
                    download_button("Blank workbook", self._work, partial(self._call, template)).props("size=12px")
            self._tab = self._form.choice(LABELS["--sheet"], "sheet", (), "Find it for me")
            self._tab.visible = False
            self._grid = SheetGrid(self._work, self._look)
            self._note = text("Type in a cell, or paste from Excel. An uploaded file stays as it came.", "muted small")

    def _look(self) -> None:
        """Follow the files, whether this tab, another or Excel changed them."""
        with suppress(OSError):
            read = [path for work in self._sources() for path in work.files() if path.suffix != ".html"]
            if (seen := (self._form.values, [(path, path.stat().st_mtime_ns) for path in read])) != self._seen:
                self._seen = seen
                if self._spec:
                    self._spec.refresh()
                self._read()
                self._follow()

    def _sources(self) -> list[Work]:
        """This work, and the history and blend that it may draw on."""
        named = (f"history/{self._form.get('history')}", self._form.get("gradation"))
        others = (*self._work.folder.works("history"), *self._work.folder.works("blend"))
        return [self._work, *(work for work in others if f"{work.kind}/{work.name}" in named)]

    async def _read_cells(self) -> None:
        tabs = await asyncio.to_thread(cells.read_tabs, self._work)
        self._grid.visible = tabs is not None
        if tabs is None:
            self._note.text = "This file is too large to edit here. It is read as it is."
            return
        self._tab.visible = len(tabs) > 1
        self._form.offer(self._tab, list(tabs), "Find it for me")
        name = self._form.get("sheet")
        name = name if name in tabs else max(tabs, key=lambda name: len(tabs[name]))
        self._grid.show(name, tabs[name])

    async def _update(self) -> None:
        is_ready = False
        try:
            self._empty.visible = self._job.holds is not None and cells.sheet_file(self._work) is None
            if not self._empty.visible:
                self._report.show((await self._call(self._job.task)).blocks)
                is_ready = True
        except InputError as error:
            self._report.refuse(str(error))
        for download in self._downloads:
            download.enabled = is_ready

    async def _call(self, task: Callable[[Work], Value]) -> Value:
        async with editing:  # wait for the edits that have been sent
            pass
        return await self._desk.workers.call(task, self._work)

    async def _write_report(self) -> str:
        return await self._desk.workers.call(write_report, self._work, await self._call(self._job.task))
