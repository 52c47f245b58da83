"""Shows the OpenAPI document as a page that loads nothing from elsewhere."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from api.web import rendering

router = APIRouter(include_in_schema=False)


def _type_name(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " or ".join(map(_type_name, schema["anyOf"]))
    if "items" in schema:
        return f"list of {_type_name(schema['items'])}"
    return " | ".join(schema.get("enum", [])) or str(schema.get("type", "any"))


@router.get("/docs")
def reference(request: Request) -> HTMLResponse:
    return rendering.show(request, "reference.html", api=request.app.openapi(), type_name=_type_name)
