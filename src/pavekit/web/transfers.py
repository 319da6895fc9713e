"""Files in and out. An upload streams to disk, so that a radar file of gigabytes never sits in memory."""

import asyncio
from urllib.parse import quote

from fastapi import FastAPI, Request
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, PlainTextResponse, Response

from pavekit.errors import InputError
from pavekit.web.folder import Work, WorkFolder, discard


def download_url(work: Work, name: str) -> str:
    return f"/download{work.url}/{quote(name, safe='')}"


def add_transfers(app: FastAPI, folder: WorkFolder) -> None:
    @app.put("/upload/{kind}")
    async def upload(request: Request, name: str) -> Response:
        """Answers with the ticket by which a page claims the file."""
        path = None
        try:
            path = folder.incoming(name)
            with path.open("xb") as stream:
                async for chunk in request.stream():
                    await asyncio.to_thread(stream.write, chunk)
        except (OSError, ClientDisconnect) as error:
            if path:
                discard(path)
            cause = error.strerror if isinstance(error, OSError) else "it was cut off"
            return PlainTextResponse(f"Cannot keep {name} in {folder.root}: {cause}.", 507)
        return PlainTextResponse(path.parent.name)

    @app.get("/download/{kind}/{work}/{name}")
    def download(kind: str, work: str, name: str) -> Response:
        try:
            path = folder.work(kind, work).file(name)
        except InputError as error:
            return PlainTextResponse(str(error), 404)
        return FileResponse(
            path, filename=path.name, media_type="application/octet-stream", headers={"Cache-Control": "no-store"}
        )
