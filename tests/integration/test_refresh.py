import psycopg
import pytest

from compiler import refresh
from store.queries import texts
from tests.installation import write

NAMES = ["Kiln", "Lathe", "Forge", "Press", "Loom", "Crane", "Anvil", "Boiler"]
STOCK = "Safety goggles must be replaced every {} days by the workshop."


def document(name, days=30, opening=""):
    return f"# {name}\n\n{opening}The {name.lower()} stands in the hall.\n\n## Safety\n\n{STOCK.format(days)}\n"


@pytest.fixture
def written(monkeypatch):
    """The slugs of the pages that are rendered."""
    slugs, render = [], refresh.render
    monkeypatch.setattr(refresh, "render", lambda catalog, page: slugs.append(page.head.slug) or render(catalog, page))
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
        return sum("FROM claims" in each or "FROM mentions" in each for each in map(str, taken))

    assert reads(5) == reads(2)


def test_any_text_survives_as_an_array(bible):
    for given in ([], [""], ["NULL", 'a "b", {c}', "back\\slash\\", " é\n"]):
        assert bible.sql("SELECT %s::text[] AS found", [texts(given)]) == [{"found": given}]
