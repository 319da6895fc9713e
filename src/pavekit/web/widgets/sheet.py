"""The grid in which a sheet is typed or pasted."""

import asyncio
from collections.abc import Callable

from nicegui import events, ui

from pavekit.errors import InputError
from pavekit.web import cells
from pavekit.web.folder import Work
from pavekit.web.widgets.frame import told

editing = asyncio.Lock()  # edits are applied one at a time, in the order typed


class SheetGrid(ui.element, component="sheet.js"):
    def __init__(self, work: Work, on_edit: Callable[[], object]) -> None:
        super().__init__()
        self._work, self._on_edit, self._tab = work, on_edit, ""
        self.props["cells"] = []
        self.on("edit", self._edit)

    def show(self, tab: str, rows: cells.Rows) -> None:
        self._tab = tab
        self.props["cells"] = cells.shown(rows)

    async def _edit(self, event: events.GenericEventArguments) -> None:
        change = event.args
        with told():
            if change.get("cut"):
                raise InputError("That is too much to paste. Upload the sheet as a file.")
            block = cells.pasted(change["text"]) if change.get("pasted") else [[change["text"]]]
            async with editing:
                try:
                    await asyncio.to_thread(cells.edit, self._work, self._tab, change["row"], change["column"], block)
                except (InputError, OSError):
                    self.run_method("forget", change["row"], change["column"])
                    raise
        self._on_edit()
