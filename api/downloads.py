"""The file responses that REST routes and screens share."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from answers.reader_service import ReaderService
from schema.api.review import Format
from services.review import export
from services.review.reviewer import Reviewer


def original(reader_service: ReaderService, item: str) -> Response:
    file = reader_service.original(item)
    inline = file.media_type in ("application/pdf", "text/plain")
    return Response(file.content, media_type=file.media_type, headers=_disposition(file.name, inline=inline))


def citations(reviewer: Reviewer, team: str, page: str | None, file_format: Format) -> Response:
    file = export.make(reviewer, team, page, file_format)
    policy = f"default-src 'none'; style-src '{export.style_hash()}'; frame-ancestors 'none'"
    headers = _disposition(file.name, inline=file_format == "html") | {"Content-Security-Policy": policy}
    return Response(file.content, 200, headers, file.media_type)


def json_lines(name: str, lines: Iterable[str]) -> Response:
    """Writes all lines to a temporary file before sending any, so that a failure cannot pass for the file's end."""
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        file.writelines(line.encode() for line in lines)
        stack.pop_all()
    return attachment(file, name, "application/jsonl")


def attachment(file: IO[bytes], name: str, media_type: str) -> Response:
    """Sends a temporary file that has just been written, and closes it."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Content-Length": str(file.tell())}
    return StreamingResponse(_chunks(file), 200, headers, media_type)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(1 << 16):
            yield chunk


def _disposition(name: str, *, inline: bool) -> dict[str, str]:
    return {"Content-Disposition": f"{'inline' if inline else 'attachment'}; filename*=UTF-8''{quote(name, safe='')}"}
