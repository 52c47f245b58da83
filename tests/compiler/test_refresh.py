import re

import psycopg
import pytest

from compiler import refresh_pages
from store.db.queries import texts
from tests.support.installation import write
from tests.support.live_sources import connect

NAMES = ["Kiln", "Lathe", "Forge", "Press", "Loom", "Crane", "Anvil", "Boiler"]
STOCK = "Safety goggles must be replaced every {} days by the workshop."


def document(name, days=30, opening=""):
    return f"# {name}\n\n{opening}The {name.lower()} stands in the hall.\n\n## Safety\n\n{STOCK.format(days)}\n"


@pytest.fixture
def written(monkeypatch):
    """The slugs of the pages that are rendered."""
    slugs, render = [], refresh_pages.render
    monkeypatch.setattr(
        refresh_pages, "render", lambda catalog, page: slugs.append(page.meta.slug) or render(catalog, page)
    )
    return slugs


def test_an_edit_beside_a_shared_statement_writes_only_its_own_page(bible, install, tmp_path, written):
    docs = write(tmp_path / "docs", {f"{name}.md": document(name) for name in NAMES})
    bible.build(docs)
    written.clear()
    bible.build(write(docs, {"Press.md": document("Press", opening="It was bought in 2020.\n\n")}))
    assert written == ["press"]

    bible.build(write(docs, {"Press.md": document("Press", days=45)}))
    assert "Sources disagree" in bible.page("kiln")
    bible.build(write(docs, {"Press.md": document("Press", days=45, opening="It was sold in 2024.\n\n")}))
    current = "SELECT rendition_id FROM unit_items JOIN units ON id = unit_id WHERE until IS NULL"
    assert bible.sql(f"SELECT DISTINCT rendition_id IN ({current}) AS stands FROM disputes") == [{"stands": True}]
    afresh = install()
    afresh.build(docs)
    assert bible.files(log=False) == afresh.files(log=False)

    (docs / "Press.md").unlink()
    bible.build()
    assert "45 days" not in "".join(bible.files().values())


def test_more_pages_take_no_more_reads(install, tmp_path, monkeypatch):
    def reads(count):
        bible, taken, execute = install(), [], psycopg.Connection.execute
        bible.build(write(tmp_path / str(count), {f"{name}.md": document(name) for name in NAMES[:count]}))
        bible.sql("INSERT INTO stale_keys SELECT team_id, keys FROM units")
        with monkeypatch.context() as patch:
            patch.setattr(psycopg.Connection, "execute", lambda *given: taken.append(given[1]) or execute(*given))
            bible.build()
        # A page's own document is read singly, along with the descriptions of its pictures.
        others = (statement for statement in map(str, taken) if "document_parts" not in statement)
        return sum("FROM claims" in statement or "FROM mentions" in statement for statement in others)

    assert reads(5) == reads(2)


def test_any_text_survives_as_an_array(bible):
    for given in ([], [""], ["NULL", 'a "b", {c}', "back\\slash\\", " é\n"]):
        assert bible.sql("SELECT %s::text[] AS found", [texts(given)]) == [{"found": given}]


def test_commits_of_only_the_changes_add_up_to_a_whole_build(bible, install, tmp_path):
    docs = write(tmp_path / "docs", {"first.md": document("Attic")})
    steps = [
        {"b.md": document("Barn"), "c.md": document("Barn rules")},
        {"d.md": document("Éa"), "e.md": document("3D room"), "f.md": document("Ώρα")},
        {"b.md": document("Barn", opening="The barn is a red building.\n\n")},
        {"b.md": document("Attic door"), "d.md": document("Leave policy")},
        {"b.md": "", "e.md": "", "f.md": ""},
        {"c.md": "", "first.md": "", "d.md": "", "x/y/g.md": document("Gate"), "x/y/h.md": document("Hut")},
        {"x/y/z/i.md": document("Inn"), "x/y/z/j.md": document("Jetty")},
        {"x/Y.md": document("Y")},
        {"x/Y.md": document("Y", opening="Y is a yard.\n\n"), "k.md": document("Kiln")},
        {f"x/y/z/{n}.md": document(f"Shed {n}") for n in range(39)},
        {"x/Y.md": "", "x/y/z/0.md": "", "k.md": ""},
    ]
    bible.build(docs)
    for files in steps:
        bible.build(write(docs, files))
        bible.sql("UPDATE teams SET committed = NULL")
        assert bible.build().wikis[0].commit is None
    afresh = install()
    afresh.build(docs)
    assert bible.files(log=False) == afresh.files(log=False)


def test_the_log_counts_what_the_team_can_read_now(bible, slack):
    def logged():
        bible.build()
        return re.findall(r"\| (#\w+\s+)?(\d+) message", bible.files()["company/log.md"])

    ada = slack.add_user("ada").id
    general, vault = slack.add_channel("general", [ada]).id, slack.add_channel("vault", [ada], private=True).id
    posted = [slack.post(general, ada, f"The kiln fires at {n}00 degrees.") for n in range(3)]
    slack.post(vault, ada, "The merger closes on 3 March.")
    connect(bible, "chat", slack.options(), slack.secrets())
    assert logged() == [("#general\n\n", "3")]
    slack.delete(general, posted[0]["event"]["ts"])
    assert sorted(logged()) == [("", "1"), ("#general\n\n", "2")]
