"""What is around every page."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from nicegui import ui

from pavekit.errors import InputError
from pavekit.web.folder import Work
from pavekit.web.transfers import download_url
from pavekit.web.widgets.report import verdict
from pavekit.web.workers import explained

SECTIONS = {
    "predict": ("Predict", "insights", "What will an untested mix do, and how sure is that?"),
    "design": ("Design", "tune", "Which mix meets the brief at the least cost or CO₂?"),
    "blend": ("Blend", "layers", "Stockpile proportions that meet a gradation band."),
    "marshall": ("Marshall", "science", "The optimum binder content, checked against the specification."),
    "verify": ("Verify", "fact_check", "Predict the optimum from past designs, and confirm it with few specimens."),
    "roll": ("Roll", "edit_road", "Roll again or stop, from a density gauge or radar."),
    "pay": ("Pay", "request_quote", "Percent within limits, and what each lot pays."),
    "study": ("Studies", "menu_book", "Five papers reproduced, and tried on mixes that they have not seen."),
}


def box(classes: str = "", tag: str = "div") -> ui.element:
    return ui.element(tag).classes(classes)


def text(words: str, classes: str = "", tag: str = "div") -> ui.label:
    label = ui.label(words).classes(classes)
    label.tag = tag
    return label


def button(words: str, on_click: Callable[[], object], *, icon: str | None = None, main: bool = False) -> ui.button:
    return ui.button(words, icon=icon, on_click=on_click).props(f"no-caps {'unelevated' if main else 'outline'}")


def link_button(words: str, url: str, *, icon: str | None = None, main: bool = False) -> ui.button:
    made = ui.button(words, icon=icon).props(f"no-caps {'unelevated' if main else 'outline'}")
    made.props["href"] = url
    return made


def file_button(work: Work, name: str) -> None:
    link_button(name, download_url(work, name), icon="download").props("download")


@contextmanager
def card(title: str = "", classes: str = "") -> Iterator[ui.element]:
    with box(f"card {classes}", "section") as made:
        if title:
            text(title, tag="h2")
        yield made


def empty(icon: str, words: str) -> ui.element:
    with box("empty") as made:
        ui.icon(icon)
        text(words)
    return made


@contextmanager
def told() -> Iterator[None]:
    """Show a refusal as a notice, for actions that have no place of their own for one."""
    try:
        yield
    except (InputError, OSError) as error:
        ui.notify(explained(error), type="negative", multi_line=True, close_button="Close", timeout=20_000)


@contextmanager
def frame(section: str, title: str) -> Iterator[None]:
    """The bar of sections, and the page under it. A refusal while it is built is shown in it."""
    ui.page_title(f"{title} · pavekit" if section else "pavekit")
    with box("bar", "header"):
        with ui.link(target="/").classes("brand"):
            box("mark")
            text("pavekit")
        with box(tag="nav"):
            for name, (label, _, _) in SECTIONS.items():
                ui.link(label, f"/{name}").props("aria-current=page" if name == section else "")
    with box("page"):
        try:
            yield
        except (InputError, OSError) as error:
            verdict("This page cannot be shown.", explained(error), "bad")


@contextmanager
def heading(title: str, subtitle: str = "", work: Work | None = None) -> Iterator[None]:
    """A page's title. Buttons made inside stand beside it, before the menu of the work's files."""
    with box("heading"):
        with box():
            text(title, tag="h1")
            text(subtitle, "muted")
        with box("actions"):
            yield
            if work:
                _files_menu(work)


def _files_menu(work: Work) -> None:
    def fill() -> None:
        with menu.clear():
            text(str(work.path), "muted small path")
            for path in work.files():
                with ui.item().props("download dense") as item, ui.item_section():
                    text(path.name)
                item.props["href"] = download_url(work, path.name)

    with ui.button("Files", icon="folder_open").props("no-caps outline"):
        menu = ui.menu().classes("files").on("before-show", fill)


def tabs(work: Work, labels: Mapping[str, str], current: str) -> None:
    """Each tab has its own address, so a reload stays on it. The first is the work's own."""
    if current not in labels:
        raise InputError(f"There is no tab {current!r} here.")
    with box("tabs", "nav"):
        for name, label in labels.items():
            ui.link(label, f"{work.url}/{name}".rstrip("/")).props("aria-current=page" if name == current else "")
