import posixpath
import random
import re
from typing import NamedTuple

import pytest

from compiler.extract import filing, title_and_type
from compiler.navigation.grouping import MAX_ENTRIES, grouped, title_order
from schema.documents import Block, Document
from tests.support.installation import write
from tests.support.research import Researcher


class Titled(NamedTuple):
    title: str


def page(title, text="It has 2 doors.", front=""):
    return f"{front}# {title}\n\n{text}\n"


def outline(area):
    return {section["heading"]: [entry["title"] for entry in section["entries"]] for section in area["sections"]}


def in_git(bible):
    """The title, summary and target of every entry in every index file."""
    found = {}
    for path, text in bible.files().items():
        if path.startswith("company/index"):
            file = path.removeprefix("company/")
            entries = re.findall(r"(?m)^- \**\[(.*?)\]\((.*?)\)\**(?:: (.*))?$", text)
            found[file] = [(t, s, posixpath.normpath(posixpath.join(file, "..", link))) for t, link, s in entries]
    return found


def in_api(bible, who="eve"):
    found = {}
    for area, shown in bible.areas(who)["company"].items():
        entries = (entry for section in shown["sections"] for entry in section["entries"])
        found[f"index/{area}.md" if area else "index.md"] = [
            (e["title"], e["summary"], f"pages/{e['slug']}.md" if e["slug"] else f"index/{e['area']}.md")
            for e in entries
        ]
    return found


@pytest.mark.parametrize("size", [41, 900, 5000])
def test_a_long_list_is_divided_into_short_ones_that_hold_all_of_it(size):
    def leaves(groups):
        assert 1 < len(groups) <= MAX_ENTRIES
        return [leaf for group in groups for leaf in (leaves(group.groups) if group.groups else [group])]

    draw = random.Random(size)
    titles = [
        f"{''.join(draw.choices('abcdefgh', k=7))} {draw.choice(['invoice', 'the', 'of', '1'])}" for _ in range(size)
    ]
    members = [Titled(title) for title in sorted(titles, key=title_order)]
    groups = grouped(members, by_word=True)
    assert all(len(leaf.members) <= MAX_ENTRIES for leaf in leaves(groups))
    assert sorted(member for leaf in leaves(groups) for member in leaf.members) == sorted(members)
    if size == 900:
        assert not any(group.groups for group in groups) and groups[0].title.startswith("Invoice: ")
    before, after = (leaves(grouped(some, by_word=False)) for some in ([Titled("a"), *members], members))
    assert len({leaf.title for leaf in before} - {leaf.title for leaf in after}) <= 5


@pytest.mark.parametrize(
    ("name", "title"),
    [("02-hr_forms", "HR forms"), ("2024-25", "2024-25"), ("2nd-floor", "2nd floor"), ("R&D - Oslo", "R&D - Oslo")],
)
def test_a_folder_is_spelled_as_people_write(name, title):
    assert filing.folder_title(name) == title


@pytest.mark.parametrize(
    ("title", "folder", "stated"),
    [
        ("Proximal policy optimization", "papers", "topic"),
        ("Project Management", "", "topic"),
        ("Travel policy (2026)", "", "policy"),
        ("Leave", "Policies", "policy"),
        ("How to book a desk", "Policies", "procedure"),
        ("Project Falcon", "", "project"),
    ],
)
def test_a_page_has_only_the_type_that_its_title_or_folder_states(title, folder, stated):
    document = Document(blocks=(Block(kind="paragraph", text="The model must converge, and shall."),) * 3)
    assert title_and_type._stated_type(title, (folder,), document) == stated


def test_areas_follow_the_folders_that_a_reader_can_read_and_are_the_same_in_git(bible, tmp_path):
    files = {
        "README.md": page("Our handbook", "The handbook is how we work."),
        "travel/index.md": page("Travel", front="---\ndescription: Booking trips. password: hunter2hunter2\n---\n"),
        "travel/trains.md": page("Trains"),
        "travel/abroad/visas.md": page("Visas"),
        "travel/abroad/cash.md": page("Cash"),
        "a/b/it/vpn.md": page("VPN"),
        "a/b/it/wifi.md": page("Wifi"),
        "bundle/index.md": page("Parking"),
        "Sales.md": page("Sales", "Sales is the team that sells."),
        "Sales/leads.md": page("Leads"),
        "Sales/quotas.md": page("Quotas"),
    }
    bible.build(docs := write(tmp_path / "docs", files))
    areas, sidebar = bible.areas()["company"], bible.browser("eve").get("/wiki/company/visas").text
    assert outline(areas[""]) == {
        "Start here": ["Our handbook"],
        "Areas": ["It", "Sales", "Travel"],
        "Pages": ["Parking"],
    }
    summaries = [entry["summary"] for entry in areas[""]["sections"][1]["entries"]]
    assert summaries == ["VPN · Wifi", "Sales is the team that sells.", "Booking trips. password: [redacted]"]
    assert outline(areas["folders/docs/sales"]) == {"Start here": ["Sales"], "Pages": ["Leads", "Quotas"]}
    assert [above["title"] for above in areas["folders/docs/travel/abroad"]["breadcrumbs"]] == ["company", "Travel"]
    crumbs, beside = re.findall(r'(?s)<nav class="(?:crumbs|sidebar)".*?</nav>', sidebar)
    assert re.findall(r">(\w+)</a>", crumbs) == ["Wikis", "company", "Travel", "Abroad"]
    assert re.findall(r">(\w+)</a></li>", beside) == ["Cash", "Visas"]
    assert {file: [(t, s.replace("\\", ""), f) for t, s, f in some] for file, some in in_git(bible).items()} == in_api(
        bible
    )
    tool = Researcher(bible, "eve")
    assert 'name="company/folders/docs/sales"' in str(tool.call("list", what="pages").notes)
    assert "- Leads: It has 2 doors." in tool.call("list", what="pages", name="company/folders/docs/sales").notes

    # A source of the same name, so that its files would fall into the same folders.
    closed = {path: page(f"Zq {at}") for at, path in enumerate(["a/x.md", "bundle/y.md", "zq/1.md", "zq/2.md"])}
    bible.build(write(tmp_path / "closed" / "docs", closed), readers=["ada"])
    assert bible.areas()["company"] == areas and "folders/docs/zq" in bible.areas("ada")["company"]
    for area in ("folders/docs/zq", "folders/docs/a", "folders/docs/travel--x", "nothing"):
        assert bible.get("/v1/teams/company/areas", area=area).status_code == 404

    (docs / "travel/index.md").unlink()
    bible.build(write(tmp_path / "legal", {"nda.md": page("NDA"), "ip.md": page("Patents")}))
    assert outline(bible.areas()["company"][""]) == {
        "Docs": ["It", "Sales", "Travel", "Our handbook", "Parking"],
        "Legal": ["NDA", "Patents"],
    }
    assert (
        "[Docs](../../docs.md) › [Travel](../travel.md)" in bible.files()["company/index/folders/docs/travel/abroad.md"]
    )
    assert "Booking" not in str(bible.files())

    # As version 0.1.0 stored them.
    before = bible.files(log=False)
    bible.sql("UPDATE subjects SET record = record - 'filing' - 'resembles' || '{\"type\": \"policy\"}'")
    bible.sql("UPDATE pages SET filing = NULL")
    bible.build()
    assert bible.files(log=False) == before
