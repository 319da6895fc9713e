"""The first page, and the page that each section starts on."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from nicegui import ui

from pavekit.asphalt.examples import MARSHALL, STOCKPILES
from pavekit.data import HMAC
from pavekit.errors import InputError
from pavekit.pay.lots import EXAMPLE
from pavekit.studies import STUDIES
from pavekit.web.desk import Desk
from pavekit.web.folder import KINDS, Work
from pavekit.web.pages.design import design_url
from pavekit.web.tasks import predict, roll, verify
from pavekit.web.widgets.dropzone import Dropzone
from pavekit.web.widgets.form import STYLE
from pavekit.web.widgets.frame import SECTIONS, box, button, card, empty, heading, link_button, text, told
from pavekit.web.widgets.results import busy_button

# Section -> what to drop, and its example: the file, its name here, and its settings.
_SHEETS: dict[str, tuple[str, Path, str, Mapping[str, str]]] = {
    "predict": ("Drop a spreadsheet of past tests", HMAC, "Published asphalt specimens.csv", {}),
    "marshall": ("Drop a sheet of Marshall specimens", MARSHALL, "Invented series.csv", {"spec": "ms2-heavy"}),
    "blend": ("Drop the stockpiles' sieve analyses", STOCKPILES, "Invented stockpiles.csv", {"spec": "bina-marga"}),
    "pay": ("Drop a sheet of acceptance tests", EXAMPLE, "Invented lots.csv", {"spec": "faa-p401"}),
}
_KIND_NAMES = {"predict": "Table", "models": "Model", "roll": "Paving job"}
_ALSO_LISTED = {"predict": "models", "verify": "history"}
_RECENT = 8


def home(desk: Desk) -> None:
    with box("hero"):
        text("From mix to mat", tag="h1")
        text("Predict, design and compact pavement mixes. Every number says how far to trust it.", "muted")
    with box("tiles"):
        for name, (label, icon, question) in SECTIONS.items():
            with ui.link(target=f"/{name}").classes("card tile"):
                ui.icon(icon)
                text(label, tag="h2")
                text(question, "muted")
    works = [work for kind in KINDS for work in desk.folder.works(kind)]
    if works:
        with card("Recent work"):
            _listing(sorted(works, key=lambda work: -work.path.stat().st_mtime)[:_RECENT])
    text(f"Your work is kept as ordinary files in {desk.folder.root}, and is sent nowhere.", "muted small")


def page(desk: Desk, section: str) -> None:
    label, _, question = SECTIONS[section]
    with heading(label, question):
        pass
    if section == "study":
        _start_study(desk)
        return
    with box("halves"):
        if section == "design":
            _start_design(desk)
            return
        with card("Start"):
            {"roll": _start_job, "verify": _start_verify}.get(section, partial(_start_sheet, section=section))(desk)
        with card("Your work"):
            _listing([*desk.folder.works(_ALSO_LISTED.get(section, "")), *desk.folder.works(section)])


def _listing(works: Sequence[Work], *, to_design: bool = False) -> None:
    if not works:
        empty("inventory_2", "Nothing yet. What you start is kept, and listed here.")
    with box("listing"):
        for work in works:
            with ui.link(target=design_url(work) if to_design else work.url):
                text(_KIND_NAMES.get(work.kind, work.kind.capitalize()), "tag")
                text(work.name, "name")
                text(f"{datetime.fromtimestamp(work.path.stat().st_mtime):%d %b %Y, %H:%M}", "muted small")


def _start_sheet(desk: Desk, section: str) -> None:
    label, example, example_name, settings = _SHEETS[section]

    async def receive(files: list[Path]) -> None:
        if section == "predict" and files[0].suffix.lower() == ".pavekit":
            work = await desk.workers.call(predict.import_model, desk.folder, files[0])
        else:
            work = await desk.workers.call(predict.start_table, desk.folder, section, files[0])
        ui.navigate.to(work.url)

    async def try_example() -> None:
        staged = desk.folder.copy_in(example, example_name)
        work = await desk.workers.call(predict.start_table, desk.folder, section, staged)
        work.settings.update(settings)
        ui.navigate.to(work.url)

    def start_blank() -> None:
        with told():
            ui.navigate.to(desk.folder.create(section, f"{SECTIONS[section][0]} {datetime.now():%Y-%m-%d}").url)

    Dropzone(desk.folder, receive, f"{label}, or choose one")
    with box("actions"):
        if section != "predict":
            button("Paste from Excel", start_blank, icon="content_paste")
        busy_button("Try the example", try_example, icon="play_circle")


def _start_design(desk: Desk) -> None:
    async def receive(files: list[Path]) -> None:
        ui.navigate.to(design_url(await desk.workers.call(predict.import_model, desk.folder, files[0])))

    with card("Choose a model"):
        if models := desk.folder.works("models"):
            _listing(models, to_design=True)
        else:
            empty("insights", "A design searches a model of your own tests, and there is none yet.")
        with box("actions"):
            link_button("Fit a model", "/predict", icon="add", main=not models)
    with card("Or bring one"):
        Dropzone(desk.folder, receive, "Drop a model file, or choose one", "A .pavekit file", kind="model")


def _start_verify(desk: Desk) -> None:
    async def receive(files: list[Path]) -> None:
        ui.navigate.to((await desk.workers.call(predict.start_table, desk.folder, "history", files[0])).url)

    async def try_example() -> None:
        ui.navigate.to((await desk.workers.call(verify.example, desk.folder)).url)

    hint = "A row for each design, with its percent passing and its optimum binder content"
    Dropzone(desk.folder, receive, "Drop a table of past designs, or choose one", hint)
    text("Or add designs to a history from their Marshall pages. Open a history to verify a new mix.", "muted")
    with box("actions"):
        busy_button("Try a simulated mix", try_example, icon="play_circle")


def _start_study(desk: Desk) -> None:
    def open_study(name: str) -> None:
        with told():
            found = [work for work in desk.folder.works("study") if work.name == name]
            ui.navigate.to((found[0] if found else desk.folder.create("study", name)).url)

    with card(classes="papers"):
        for name, paper in STUDIES.items():
            with box("line"):
                with box():
                    text(paper.summary, tag="h2")
                    text("On your own table." if paper.targets else "On the paper's own numbers.", "muted")
                button(name, partial(open_study, name)).props("icon-right=chevron_right")


def _start_job(desk: Desk) -> None:
    def create() -> None:
        with told():
            if not name.value.strip():
                raise InputError("Give the job a name.")
            ui.navigate.to(roll.new_job(desk.folder, name.value.strip()).url)

    async def receive(files: list[Path]) -> None:
        ui.navigate.to(roll.import_job(desk.folder, files[0]).url)

    async def try_example() -> None:
        ui.navigate.to((await desk.workers.call(roll.example_job, desk.folder)).url)

    with box("line"):
        name = ui.input("Name of the job", placeholder="Route 45, surface course").props(STYLE)
        name.on("keydown.enter", create)
        button("Set up a job", create, main=True)
    Dropzone(desk.folder, receive, "Drop a job file, or choose one", "A .toml file, as the command line uses")
    with box("actions"):
        busy_button("Try a simulated job", try_example, icon="play_circle")
