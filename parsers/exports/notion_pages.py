"""The properties and ornaments of a page that Notion exported as Markdown or HTML."""

import re
from collections.abc import Callable
from html import escape
from urllib.parse import unquote

from bs4 import BeautifulSoup

# A label is a few words. Notion writes one property on each line, directly below the title.
_FIELD = re.compile(r"([^\s:#>*|`<\[+-][^\s:]{0,40}(?: [^\s:]{1,40}){0,5}): +(\S.*)")
_OPENING = re.compile(r"\s*# .*\n\n?((?:.+(?:\n|\Z))+)")
_ORNAMENTS = ".page-header-icon, .page-cover-image, :is(.properties, .link-to-page, .collection-content) .icon"
_VALUES = ".selected-value, .user, a"


def with_field_table(markdown: str, render: Callable[[str], str]) -> str:
    """Makes a table of the `Label: value` lines below the title, which Markdown would run into one paragraph."""
    opening = _OPENING.match(markdown)
    fields: list[list[str]] = []
    for line in opening[1].splitlines() if opening else ():
        if (field := _FIELD.fullmatch(line)) and not (fields and field[1][0].islower() > fields[0][0][0].islower()):
            fields.append([field[1], field[2]])
        elif fields and not re.match(r"\s*([#>|<]|```|~~~|[-*+] |\d+[.)] )", line):
            fields[-1][1] += f" {line}"
        else:
            return markdown
    if not opening or len(fields) < 2:
        return markdown
    rows = "".join(f"<tr><th>{escape(label)}:</th><td>{render(value)}</td></tr>" for label, value in fields)
    return f"{markdown[: opening.start(1)]}\n<table>{rows}</table>\n{markdown[opening.end(1) :]}"


def tidy(page: BeautifulSoup) -> None:
    """Rewrites what a Notion page shows only through its stylesheet. Any other page is left as it is."""
    if not page.select_one("article.page > header > .page-title"):
        return
    for tag in page.select(f"{_ORNAMENTS}, .user-icon, nav.table_of_contents, .breadcrumb"):
        tag.extract()
    for box in page.select(".checkbox-on, .checkbox-off"):
        state = {"checked": ""} if "checkbox-on" in box.get_attribute_list("class") else {}
        box.replace_with(page.new_tag("input", attrs={"type": "checkbox", **state}))
    for value in page.select(f"td > :is({_VALUES}) + :is({_VALUES})"):
        if value.previous_sibling is value.find_previous_sibling():
            value.insert_before(", ")
    for label in page.select("header > .properties th"):
        label.string = f"{label.get_text().strip().rstrip(':')}:"
    for mention in page.select("time"):
        mention.string = mention.get_text().removeprefix("@")
    # An attached file is labelled with its address on Notion's servers.
    for link in page.select("figure > .source > a:not([href^=http])"):
        link.string = unquote(str(link.get("href"))).rpartition("/")[2]
