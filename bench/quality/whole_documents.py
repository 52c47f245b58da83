"""Checks that every paragraph, heading, list item, table row and code block of a Markdown folder is on its page.

python -m bench.quality.whole_documents FOLDER [WIKI]

WIKI is a repo that was built from FOLDER. Without it, one is built. The sources are read here with a plain Markdown
parser, and not with the product's, so that what the product's parser loses counts too.
"""

import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import frontmatter
from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt

from bench.support.homes import bible, temporary_home

KINDS = {"p": "paragraphs", "li": "list items", "tr": "table rows", "pre": "code blocks"}
KINDS |= {f"h{rank}": "headings" for rank in range(1, 7)}
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_COMMENT = re.compile(r"\{%-?\s*comment.*?endcomment\s*-?%\}|\{#\s.*?#\}", re.DOTALL)
_TEMPLATE = re.compile(r"\{%.*?%\}|\{\{.*?\}\}|\{[#:.][^{}\n]*\}", re.DOTALL)
# Stands for what a site generator would fill in, which may be anything.
_GAP = "\ue000"
# A page draws an emoji for its code, and shows no tag that its source only indented.
_DRAWN = re.compile(r":[a-z_]+:|</?(?:div|p|br|span)\b[^>]*>")
_CITED_FILE = re.compile(r'(?m)^\[\^\d+\]: ".*"(?: …)? (.+?\.md)(?= ›| ·|$)')


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def units(markdown: str) -> Iterator[tuple[str, list[str]]]:
    """Each unit's kind, and the stretches of its own text, without that of the units inside it."""
    source = _TEMPLATE.sub(_GAP, _COMMENT.sub("", markdown))
    tree = BeautifulSoup(_MARKDOWN.render(source), "lxml")
    for unseen in tree(["script", "style", "svg", "s", "del"]):
        unseen.replace_with(_GAP)
    for placeholder in tree(re.compile("-")):  # such as <your-name>, which a page shows as text
        placeholder.insert_before(_GAP)
    texts: dict[int, str] = defaultdict(str)
    owners: dict[int, Tag] = {}
    for string in tree.strings:
        assert hasattr(string, "find_parent")
        owner = string.find_parent("tr") or string.find_parent("li") or string.find_parent([*KINDS, "div", "body"])
        inside = string.find_parent([*KINDS, "td", "th"])
        owners[id(owner)] = owner
        # An item's own text may go on after a list inside it.
        is_first = inside is None or string is next(inside.strings) or string.find_previous_sibling(["ul", "ol"])
        texts[id(owner)] += _GAP * bool(is_first) + string
    for key, text in texts.items():
        if stretches := [*filter(None, map(letters, _DRAWN.sub(_GAP, text).split(_GAP)))]:
            yield KINDS.get(owners[key].name, "paragraphs"), stretches


def pages_by_source(wiki: Path) -> dict[str, str]:
    """For each source's path, the letters of the pages that cite it, without their footnotes."""
    found: dict[str, str] = defaultdict(str)
    for file in sorted((wiki / "pages").rglob("*.md")):
        page = frontmatter.loads(file.read_text(encoding="utf-8"))
        body = re.sub(r"\[\^\d+\]", "", page.content.partition("\n[^1]: ")[0])
        text = letters(BeautifulSoup(_MARKDOWN.render(body), "lxml").get_text())
        for path in set(_CITED_FILE.findall(page.content)):
            found[path.replace("\\", "")] += text
    return found


def is_on(stretches: list[str], page: str) -> bool:
    position = 0
    for stretch in stretches:
        if (position := page.find(stretch, position)) < 0:
            return False
        position += len(stretch)
    return True


def check(folder: Path, wiki: Path) -> bool:
    pages, total, missing = pages_by_source(wiki), Counter[str](), Counter[str]()
    for file in sorted(folder.rglob("*.md")):
        source, path = frontmatter.loads(file.read_text(encoding="utf-8")), file.relative_to(folder).as_posix()
        if "redirect_to" in source.metadata:  # its readers never see its text
            continue
        for kind, stretches in units(source.content):
            total[kind] += 1
            if not is_on(stretches, pages[path]):
                missing[kind] += 1
                print(f"missing from {path}, {kind}: {' … '.join(stretches)[:150]}")
    for kind, count in total.most_common():
        print(f"{kind:12} {count - missing[kind]:,} of {count:,}")
    return bool(total) and not missing


def main(folder: Path, wiki: Path | None = None) -> bool:
    if wiki:
        return check(folder, wiki)
    with temporary_home() as home:
        bible(home, "build", folder, "--everyone")
        return check(folder, home / "wiki" / "company")


if __name__ == "__main__":
    sys.exit(not main(*map(Path, sys.argv[1:])) if sys.argv[1:] else __doc__)
