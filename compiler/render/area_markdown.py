"""Renders the front page and the areas as Markdown files that link to each other."""

import posixpath
from collections.abc import Callable, Iterator

from schema.api.navigation import Area, AreaEntry, AreaLink
from text.markup import escape

FRONT_PAGE, FOLDER = "index.md", "index"


def file_of(area: str) -> str:
    return f"{FOLDER}/{area}.md" if area else FRONT_PAGE


def area_of(file: str) -> str:
    return file.removeprefix(f"{FOLDER}/").removesuffix(".md")


def page_file(slug: str) -> str:
    return f"pages/{slug}.md"


def render(area: Area, lead: str = "", target: Callable[[str], str] | None = None) -> str:
    """`target` turns the path of a file in the repo into a link's target, which by default is relative."""
    here = posixpath.dirname(file_of(area.id)) or "."

    def link(title: str, file: str) -> str:
        return f"[{escape(title)}]({target(file) if target else posixpath.relpath(file, here)})"

    def links(areas: list[AreaLink], between: str) -> str:
        return between.join(link(one.title, file_of(one.id)) for one in areas)

    def lines(entry: AreaEntry) -> Iterator[str]:
        name = link(entry.title, page_file(entry.slug)) if entry.slug else link(entry.title, file_of(entry.area or ""))
        yield f"- {name if entry.slug else f'**{name}**'}: {escape(entry.summary)}".removesuffix(": ")
        if entry.areas:
            yield f"  - {links(entry.areas, ' · ')}"

    blocks = [links(area.breadcrumbs, " › "), f"# {escape(area.title)}" + ("" if area.id else " wiki"), lead]
    for section in area.sections:
        blocks.append(section.heading and f"## {escape(section.heading)}")
        blocks.append("\n".join(line for entry in section.entries for line in lines(entry)))
    return "\n\n".join(filter(None, blocks)) + "\n"
