import re

import pytest

from schema.names import Usage
from tests.compiler.test_pages import chat
from tests.support.installation import write
from text.naming import names


@pytest.mark.parametrize(
    ("sentence", "name", "usage"),
    [
        ("Orders are kept in Quillon for a year.", "Quillon", Usage.PROPER | Usage.NOUN | Usage.THING),
        ("Ask your Supervisor for the form.", "Supervisor", Usage.PROPER | Usage.COUNTED),
        ("The totals are in Table 3 below.", "Table", Usage.PROPER | Usage.NUMBERED),
        ("Heron is our billing service.", "Heron", Usage.NOUN | Usage.DEFINED),
        ("Costs of Project Heron rose.", "Heron", Usage.PROPER | Usage.NOUN | Usage.THING | Usage.TITLED),
        ("Forms go to the Office of Consulting.", "Office of Consulting", Usage.PROPER | Usage.THE),
        ("How To Order, With Heron", "Heron", Usage.NOUN),
    ],
)
def test_a_sentence_shows_how_a_name_is_used(sentence, name, usage):
    assert {found: used for found, used, _ in names.uses(sentence)}[name] == usage


def test_only_things_with_a_name_get_a_page(bible, tmp_path):
    said = [
        "Quillon keeps invoices for 7 years, imho.",
        "The totals in Quillon are off by 2 percent, iirc.",
        "Permissive licences cover {n} of the libraries.",
        "Marta has {n} open tickets from Ada.",
        "The price for Germany is {n} euros from January.",
        "Every Supervisor has {n} reports.",
        "The API has {n} endpoints, and each needs a URL.",
        "The fire drill starts behind the shed near Quillon.",
    ]
    days = [[line.format(n=n) for line in said] for n in (2, 3, 4)]
    days.append(["Quillon is our invoice archive."])
    bible.build(chat(tmp_path, *days, name="billing"))
    subjects = {slug for slug in bible.slugs() if "--" not in slug}
    assert subjects == {"quillon"}
    page = bible.page("quillon")
    assert page.index("our invoice archive") < page.index("keeps invoices")
    assert "fire drill" not in page

    # What an earlier version stored is renewed in place.
    files, units = bible.files(log=False), bible.sql("SELECT id FROM units ORDER BY id")
    bible.sql("DELETE FROM name_uses; UPDATE mentions SET named = false; UPDATE units SET passage_version = 0")
    assert "company/quillon" not in bible.pages()
    bible.build()
    assert "company/quillon" in bible.pages()
    assert (bible.files(log=False), bible.sql("SELECT id FROM units ORDER BY id")) == (files, units)


def test_the_names_of_one_thing_share_a_page_for_as_long_as_a_source_joins_them(bible, tmp_path):
    files = {
        f"{n}.md": f"# Note {n}\n\nThe Change Advisory Board meets {n} times. Tickets go to the Change Advisory Board."
        f"\n\nZorblat holds {n} queues. Jobs wait in Zorblat.\n\nQuillon has {n} owners. Jobs run in Quillon.\n"
        for n in (2, 3, 4)
    }
    docs = write(tmp_path / "docs", files | {"5.md": "# Votes\n\nThe CAB needs 5 votes. A cab costs 9 euros.\n"})
    write(docs, {"6.md": "# Queues\n\nZorblat drops a job after 9 tries.\n"})
    bible.build(docs)
    before = bible.files(log=False)
    assert {"change-advisory-board", "zorblat", "quillon"} <= bible.slugs()
    assert "5 votes" not in bible.page("change-advisory-board")

    write(docs, {"news.md": "# News\n\nZorblat was renamed Quillon. Ask the Change Advisory Board (CAB) why.\n"})
    bible.build()
    assert "zorblat" not in bible.slugs()
    assert "after 9 tries" in bible.page("quillon")
    assert "5 votes" in bible.page("change-advisory-board")
    assert bible.get("/v1/teams/company/pages/zorblat").json()["slug"] == "quillon"

    (docs / "news.md").unlink()
    bible.build()
    assert bible.files(log=False) == before


def test_the_glossary_holds_what_the_reader_can_see_defined(bible, tmp_path):
    files = {
        "glossary.md": "# Glossary\n\n- Steep: a tank in which barley soaks.\n- Culm: a dried rootlet.\n",
        "rota.md": "# Rota\n\nThe Change Advisory Board (CAB) meets weekly.\n",
        "board.md": "# Change Advisory Board\n\nIt has five members.\n",
    }
    docs = write(tmp_path / "docs", files)
    bible.build(docs)
    bible.build(
        write(tmp_path / "closed", {"a.md": "# Deal\n\nThe Zeta Takeover Plan (ZTP) is secret.\n"}), readers=["ada"]
    )
    glossary = bible.page("glossary--glossary")
    assert "a dried rootlet" in bible.page("glossary")
    assert "(glossary.md)" in glossary
    assert re.findall(r"- \*\*(\w+)\*\*: .+\[\^\d\]", glossary) == ["CAB", "Culm", "Steep"]
    assert "See [Change Advisory Board](change-advisory-board.md)" in glossary
    assert "ZTP" in bible.pages("ada")["company/glossary--glossary"]["markdown"]
    assert "ZTP" not in str(bible.pages("eve"))

    (docs / "board.md").unlink()
    bible.build()
    assert "change-advisory-board.md" not in bible.page("glossary--glossary")
    (docs / "rota.md").unlink()
    bible.build()
    assert "glossary--glossary" not in bible.slugs()


def test_a_german_noun_is_no_name_for_having_a_capital(bible, tmp_path):
    text = "Die {0} in Zarvik hat {1} Räume. Wir nutzen die Umgebung in Zarvik seit {1} Jahren. Die Umgebung ist ruhig."
    names = ["Halle", "Werkstatt", "Kantine"]
    bible.build(write(tmp_path / "docs", {f"{name}.md": text.format(name, n) for n, name in enumerate(names, 3)}))
    assert "zarvik" in bible.slugs() and not {"umgebung", "raume"} & bible.slugs()
