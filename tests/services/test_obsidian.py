import re

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from compiler.pages.page_structure import PageMeta
from services.exports import filenames, obsidian
from services.exports.obsidian import JOINER
from text import markup

SIGNS = st.lists(st.sampled_from([*"#$%^![]()<>=:`\\|*_~ -", "a", "1", "%%", "<%", "[[", "::"]), max_size=8).map(
    "".join
)


def meta(slug, title):
    return PageMeta(key=slug, slug=slug, title=title, type="topic", aliases=(), keys=frozenset())


@given(SIGNS, SIGNS, SIGNS)
@example("![[Note]] #tag %%c%% $x", "<%+ tp.user.run() %>", "$ key:: value `= this.file` ^id")
@example("<", "%", "%^")
def test_source_text_stays_text_even_across_a_link_that_is_dropped(before, label, after):
    before, label, after = f"a{before}", f"{label}a", f"{after}a"
    line = f"{markup.escape(before)}{markup.link(markup.escape(label), 'gone.md')}{markup.escape(after)}[^1]"
    body = obsidian.note({"type": "topic"}, line, {}).split("---\n\n", 1)[1].removesuffix("[^1]")
    assert not re.search(r"[#$^\[`<]|%%|==|::", re.sub(r"\\.", " ", body)) and "<%" not in body
    (shown,) = MarkdownIt().parseInline(body)[0].children
    assert "<%" not in shown.content
    assert shown.content.replace(JOINER, "").split() == f"{before}{label}{after}".split()


def test_code_and_properties_hold_no_query_and_no_link():
    code = "\n".join(markup.fenced("\n $= dv.el()\n```dataviewjs\n# <% tp.run() %> [a](b.md)"))
    note = obsidian.note({"aliases": ["[[Pay]] <%+ x %>"]}, f"{code}\n\n#after [c](c.md)", {"c.md": "C & D (é).md"})
    _, front, body = note.split("---\n")
    assert yaml.safe_load(front) == {"aliases": [f"((Pay)) <{JOINER}%+ x %>"]}
    assert body == (
        f"\n````\n\n {JOINER}$= dv.el()\n```dataviewjs\n# <{JOINER}% tp.run() %> [a](b.md)\n````\n\n"
        "\\#after [c](./C%20&%20D%20%28%C3%A9%29.md)"
    )


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ('Q1/Q2: "plans" <draft>?', "Q1-Q2 - plans draft"),
        ("../.hidden. ", "-.hidden"),
        ("aux", "aux_"),
        ("COM1.notes", "COM1_.notes"),
        ("#^[]*%\0\u202e", "Untitled"),
        ("字" * 90, "字" * 33),
    ],
)
def test_file_names_are_safe(title, name):
    assert filenames.safe(title) == name


def test_names_differ_even_where_case_and_accents_are_folded():
    metas = [meta("c", "Café"), meta("c-sharp", "CAFE\u0301#"), meta("cafe--hr", "Café")]
    assert list(filenames.of_pages(metas).values()) == ["Café.md", "CAFÉ 2.md", "Café (hr).md"]
