"""The OpenAPI document as a page that loads nothing from elsewhere."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader

router = APIRouter(include_in_schema=False)
_templates = Environment(loader=PackageLoader("api"), autoescape=True)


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
    page = _templates.get_template("reference.html")
    return HTMLResponse(page.render(api=request.app.openapi(), type_name=_type_name))


@router.get("/")
def front() -> RedirectResponse:
    return RedirectResponse("docs")
