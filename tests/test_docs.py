import re
from pathlib import Path

import typer.main

from api.app import create_app
from cli.main import app
from schema.settings import Settings, variable
from store.db.database import Store

ROOT = Path(__file__).parents[1]
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")


def commands(command, name):
    for child, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{name} {child}")
    if not hasattr(command, "commands"):
        yield name, {flag for each in command.params for flag in each.opts + each.secondary_opts if "--" in flag}


def test_the_reference_lists_exactly_the_commands_and_their_options():
    rows = re.findall(r"^\| `(bible(?: [a-z]+)+)[^|]*\|([^|]*)\|", REFERENCE, re.MULTILINE)
    documented = {name: set(re.findall(r"--[\w-]+", options)) for name, options in rows}
    assert documented == dict(commands(typer.main.get_command(app), "bible"))


def test_the_reference_lists_exactly_the_settings():
    assert set(re.findall(r"`((?:BIBLE|OPENAI)_\w+)`", REFERENCE)) == {variable(name) for name in Settings.model_fields}


def test_the_reference_lists_exactly_the_routes():
    paths = create_app(Store(settings=Settings(), address="", pool=None), None).openapi()["paths"]
    served = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    served |= {"GET /docs", "GET /openapi.json", "POST /mcp"}
    assert set(re.findall(r"`((?:GET|POST|PUT|DELETE) /\S*)`", REFERENCE)) == served


def anchors(page):
    """As GitHub makes them from headings."""
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.+)", prose)}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_between_the_docs_lead_to_a_page_and_a_heading():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^):]+)\)", page.read_text("utf-8"))]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not leads_somewhere(page, link)] == []
