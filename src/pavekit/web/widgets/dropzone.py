"""Where files are dropped."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from nicegui import events, ui

from pavekit.errors import InputError
from pavekit.web.folder import WorkFolder
from pavekit.web.guard import UPLOAD_LIMITS_MB, too_large
from pavekit.web.widgets.report import ReportView
from pavekit.web.workers import explained

SHEET_HINT = "Excel, OpenDocument, CSV or TSV, as your lab keeps it"


class Dropzone(ui.element, component="dropzone.js"):
    """`receive` gets the files where they arrived. If it refuses them, its message is shown under the zone."""

    def __init__(
        self,
        folder: WorkFolder,
        receive: Callable[[list[Path]], Awaitable[None]],
        label: str,
        hint: str = SHEET_HINT,
        *,
        kind: str = "table",
        multiple: bool = False,
    ) -> None:
        super().__init__()
        self._folder, self._receive, self._refusal = folder, receive, ReportView()
        limit = UPLOAD_LIMITS_MB[kind]
        self.props.update(label=label, hint=hint, url=f"/upload/{kind}", multiple=multiple)
        self.props.update(limitMb=limit, tooLarge=too_large(limit))
        self.on("arrived", self._arrived).on("refused", lambda event: self._refuse(str(event.args)))

    def _refuse(self, message: str | None) -> None:
        self._refusal.refuse(message, "The upload was refused.")

    async def _arrived(self, event: events.GenericEventArguments) -> None:
        self._refuse(None)
        self.props["working"] = True
        try:
            await self._receive([self._folder.claim(ticket) for ticket in event.args["tickets"]])
        except (InputError, OSError) as error:
            self._refuse(explained(error))
        finally:
            self.props["working"] = False
