"""The routes with which people and other systems upload documents."""

import base64
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.datastructures import UploadFile

from api.auth.bearer import Caller
from schema.api.admin import MAX_UPLOAD_BYTES, Push, Stored, Upload
from schema.api.responses import Name
from schema.errors import UsageError
from services.sources import uploads

router = APIRouter(tags=["documents"])
_FORM: dict[str, Any] = Upload.model_json_schema() | {"required": ["file"]}
_FORM["properties"] = {"file": {"type": "string", "format": "binary"}, **_FORM["properties"]}
_BODIES = {"application/json": {"schema": Push.model_json_schema()}, "multipart/form-data": {"schema": _FORM}}


@router.post("/documents", status_code=201, openapi_extra={"requestBody": {"required": True, "content": _BODIES}})
async def put(caller: Caller, request: Request, response: Response) -> Stored:
    """Stores a document for you and the readers that you name, or replaces yours with the same `id` (status 200)."""
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    try:
        upload, content = await _parse_form(request) if is_form else _parse_json(await request.body())
    except ValidationError as error:
        raise RequestValidationError([item | {"loc": ("body", *item["loc"])} for item in error.errors()]) from None
    if len(content) > MAX_UPLOAD_BYTES:
        raise HTTPException(413, f"A document may be {MAX_UPLOAD_BYTES // 2**20} MB at most.")
    stored, new = await run_in_threadpool(uploads.put, caller.store, caller.reader, upload, content)
    response.status_code = 201 if new else 200
    return stored


@router.delete("/documents/{item}", status_code=204)
def remove(caller: Caller, item: Name) -> None:
    """Removes a document that you uploaded."""
    uploads.remove(caller.store, caller.reader, item)


def _parse_json(body: bytes) -> tuple[Upload, bytes]:
    push = Push.model_validate_json(body)
    if push.text is not None and push.base64 is None:
        return push, push.text.encode()
    if push.base64 is None or push.text is not None:
        raise UsageError("Give the content as either `text` or `base64`.")
    try:
        return push, base64.b64decode("".join(push.base64.split()), validate=True)
    except ValueError:
        raise UsageError("`base64` is not valid base64.") from None


async def _parse_form(request: Request) -> tuple[Upload, bytes]:
    async with request.form(max_files=1) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise UsageError("Send the document in a part called `file`, with a file name.")
        fields: dict[str, Any] = {"name": file.filename, **{key: form[key] for key in form if key != "file"}}
        for key in fields.keys() & {"readers", "groups"}:
            names = (name.strip() for value in form.getlist(key) for name in str(value).split(","))
            fields[key] = [name for name in names if name]
        return Upload.model_validate(fields), await file.read()
