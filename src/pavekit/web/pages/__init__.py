"""The pages, and the address of each."""

from collections.abc import Callable

from nicegui import ui

from pavekit.errors import InputError
from pavekit.web.desk import Desk
from pavekit.web.folder import Work
from pavekit.web.pages import cab, design, job, model, sheet, starts, study, table
from pavekit.web.widgets.frame import SECTIONS, frame

WorkPage = Callable[[Desk, Work, str], None]
# The first part of an address -> the section that it is in, the kind of work that it shows, and its page.
_WORK_PAGES: dict[str, tuple[str, str, WorkPage]] = {
    "predict": ("predict", "predict", table.page),
    "models": ("predict", "models", model.page),
    "design": ("design", "models", design.page),
    "roll": ("roll", "roll", job.page),
    "study": ("study", "study", study.page),
} | {kind: ("verify" if kind == "history" else kind, kind, sheet.page) for kind in sheet.SHEET_JOBS}


def missing() -> None:
    ui.status_code(404)
    with frame("", ""):
        raise InputError("There is no page at this address.")


def add_pages(desk: Desk) -> None:
    @ui.page("/")
    def home() -> None:
        with frame("", ""):
            starts.home(desk)

    @ui.page("/cab/{name}")
    def cab_display(name: str, replay: str = "") -> None:
        cab.page(desk, name, replay)

    def add_start(section: str) -> None:
        @ui.page(f"/{section}")
        def start() -> None:
            with frame(section, SECTIONS[section][0]):
                starts.page(desk, section)

    def add_work(prefix: str, section: str, kind: str, page: WorkPage) -> None:
        def show(name: str, tab: str = "") -> None:
            with frame(section, name):
                page(desk, desk.folder.work(kind, name), tab)

        ui.page(f"/{prefix}/{{name}}")(show)
        ui.page(f"/{prefix}/{{name}}/{{tab}}")(show)

    for section in SECTIONS:
        add_start(section)
    for prefix, entry in _WORK_PAGES.items():
        add_work(prefix, *entry)
