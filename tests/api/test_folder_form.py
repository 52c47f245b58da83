import pytest

from tests.support.installation import write


@pytest.fixture
def console(bible, tmp_path):
    made = bible.using(folder_roots=str(tmp_path))
    made.build(write(tmp_path / "pay", {"day.md": "Pay day is the 25th."}), team="hr", readers=["ada"])
    return made


def add(console, path, **fields):
    """With the fields as the form first shows them."""
    form = {"path": str(path), "who": "", "team": "company"} | fields
    return console.browser("root").submit("/admin/connect?kind=folder", **form)


def state(console, path):
    console.build()
    source = next(source for source in console.status().sources if source.location == str(path))
    return source.team, source.never_send, {who for who in ("ada", "eve") if "Zqcorp" in console.found("Zqcorp", who)}


@pytest.mark.parametrize("as_subfolder", [True, False])
def test_choosing_the_teams_members_closes_an_open_path_and_keeps_never_send(console, tmp_path, as_subfolder):
    docs = write(tmp_path / "docs", {"deals/merger.md": "The merger with Zqcorp closes in May.", "a.md": "Desks."})
    console.build(docs, team="hr", everyone=True, never_send=True)
    if not as_subfolder:
        console.remove(docs)
    path = docs / "deals" if as_subfolder else docs
    assert add(console, path, team="hr").status_code == 200
    assert state(console, path) == ("hr", True, {"ada"})
    assert [team.members for team in console.status().teams if team.name == "hr"] == [["email:ada@example.com"]]


@pytest.mark.parametrize("removed", [True, False])
def test_adding_a_known_path_again_changes_nothing(console, tmp_path, removed):
    docs = write(tmp_path / "docs", {"merger.md": "The merger with Zqcorp closes in May."})
    console.build(docs, team="hr", never_send=True)
    if removed:
        console.remove(docs)
    assert ("is a source already" in add(console, docs).text) != removed
    assert state(console, docs) == ("hr", True, {"ada"})
