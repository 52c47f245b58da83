from datetime import date

import pytest

from compiler.extract import title_and_type
from compiler.parse import originals
from parsers import formats, media_types
from tests.support.wiki_exports import A, B, confluence_page, notion_page


def lines(document):
    return [block.text for block in document.blocks]


def linked(block):
    return [block.text[link.start : link.end] for link in block.links]


def test_a_confluence_page_loses_its_frame():
    document = formats.parse(media_types.HTML, confluence_page("Access : Rules", "<h1>Keys</h1><p>Rotate them.</p>"))
    assert (document.title, lines(document)) == ("Access : Rules", ["Keys", "Rotate them."])
    assert (document.ancestors, document.effective) == (("Platform", "Runbooks"), date(2026, 2, 3))
    assert document.omissions == ("comments left out: 2",)


def test_a_secret_in_a_breadcrumb_is_redacted():
    document, _ = originals.parse(media_types.HTML, confluence_page("Keys", "Text.", "password: Tr0ub4dor3x"))
    assert document.ancestors == ("Platform", "password: [redacted]")


def test_properties_are_the_same_fields_in_markdown_and_html():
    markdown = f"# Acme\n\nOwner: Ada Park\nTags: red, blue\nProject: Atlas (../Projects%20{A}/Atlas%20{B}.md)\n\nText."
    fields = {
        "Owner": '<span class="user"><span class="icon user-icon">A</span>Ada Park</span>',
        "Tags": '<span class="selected-value">red</span><span class="selected-value">blue</span>',
        "Project": f'<a href="Atlas%20{B}.html"><span class="icon">🌍</span>Atlas</a>',
    }
    for kind, data in ((media_types.MARKDOWN, markdown), (media_types.HTML, notion_page("Acme", "Text.", fields))):
        document = formats.parse(kind, data.encode())
        assert (document.title, lines(document)) == (
            "Acme",
            ["Owner: Ada Park", "Tags: red, blue", "Project: Atlas", "Text."],
        )
        assert [block.kind for block in document.blocks[:3]] == ["row"] * 3 and linked(document.blocks[2]) == ["Atlas"]


@pytest.mark.parametrize(
    "text", ["Note: this runs on\nto a second line: like so.", "Steps: two\n- Cut: here\n- Fold: it"]
)
def test_prose_below_a_title_is_not_taken_for_properties(text):
    assert "row" not in {block.kind for block in formats.parse(media_types.MARKDOWN, f"# A\n\n{text}".encode()).blocks}


def test_notions_tasks_keep_their_state():
    task = '<ul><li><div class="checkbox checkbox-{}"></div> <span class="to-do-children-{}">{}</span></li></ul>'
    page = notion_page("Launch", task.format("on", "checked", "Sign") + task.format("off", "unchecked", "Test"))
    markdown = formats.parse(media_types.MARKDOWN, b"# Launch\n\n- [x]  Sign\n- [ ]  Test")
    assert lines(formats.parse(media_types.HTML, page.encode())) == lines(markdown)


def test_the_index_of_a_workspace_lists_pages_without_ids():
    (item,) = formats.parse(media_types.HTML, f'<ul><li><a href="Atlas%20{A}.md">Atlas {A}.md</a></ul>'.encode()).blocks
    assert (item.text, linked(item)) == ("Atlas", ["Atlas"])


def test_relations_and_files_in_a_database_become_links():
    relations = f"Atlas (v2) (Atlas%20(v2)%20{A}.md), Bolt (https://www.notion.so/Bolt-{B}?pvs=21)"
    data = f'Name,Projects,Files,Hash\nAcme,"{relations}",Vendors%20{A}/Acme%20{B}/the%20deal.pdf,{A}\n'
    (row,) = formats.parse(media_types.CSV, data.encode()).blocks
    assert [row.text[cell.start : cell.end] for cell in row.cells] == ["Acme", "Atlas (v2), Bolt", "the deal.pdf", A]
    assert linked(row) == ["Atlas (v2)", "Bolt", "the deal.pdf"]


@pytest.mark.parametrize(
    ("path", "text", "title", "ancestors"),
    [
        (f"Export-7c1d.zip/ExportBlock-7c1d-Part-1.zip/Home {A}/Rooms {B}.md", "# Rooms\nA", "Rooms", ("Home",)),
        (f"Private & Shared/Atlas/Overview {B}.md", "# Overview\nA", "Atlas: Overview", ("Atlas",)),
        (f"Vendors {A}_all.csv", "A", "Vendors", ()),
        ("Inbox.mbox/mbox/2026-03-04 0123456789ab.eml", "# Agenda\nA", "Inbox: Agenda", ("Inbox",)),
        ("Inbox/2026-03-04 0123456789ab.eml", "A", "Mail, 2026-03-04", ("Inbox",)),
        ("Export-2024/Supplier papers.zip/readme.md", "A", "Supplier papers", ("Export-2024", "Supplier papers")),
    ],
)
def test_titles_and_ancestors_have_no_ids(path, text, title, ancestors):
    document = formats.parse(media_types.MARKDOWN, text.encode())
    assert (title_and_type.title(document, path, "/docs"), title_and_type.ancestors(document, path)) == (
        title,
        ancestors,
    )
