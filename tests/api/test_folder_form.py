import pytest

from tests.support.installation import write


@pytest.fixture
def with_roots(bible, tmp_path):
    made = bible.using(folder_roots=str(tmp_path))
    made.build(write(tmp_path / "pay", {"day.md": "Pay day is the 25th."}), team="hr", readers=["ada"])
    return made


def add(with_roots, path, **fields):
    """With the fields as the form first shows them."""
    form = {"path": str(path), "who": "", "team": "company"} | fields
    return with_roots.browser("root").submit("/admin/connect?kind=folder", **form)


def state(with_roots, path):
    with_roots.build()
    source = next(source for source in with_roots.status().sources if source.location == str(path))
    return (
        source.team,
        source.never_send,
        {who for who in ("ada", "eve") if "Zqcorp" in with_roots.found("Zqcorp", who)},
    )


@pytest.mark.parametrize("as_subfolder", [True, False])
def test_choosing_the_teams_members_closes_an_open_path_and_keeps_never_send(with_roots, tmp_path, as_subfolder):
    docs = write(tmp_path / "docs", {"deals/merger.md": "The merger with Zqcorp closes in May.", "a.md": "Desks."})
    with_roots.build(docs, team="hr", everyone=True, never_send=True)
    if not as_subfolder:
        with_roots.remove(docs)
    path = docs / "deals" if as_subfolder else docs
    assert add(with_roots, path, team="hr").status_code == 200
    assert state(with_roots, path) == ("hr", True, {"ada"})
    assert [team.members for team in with_roots.status().teams if team.name == "hr"] == [["email:ada@example.com"]]


@pytest.mark.parametrize("removed", [True, False])
def test_adding_a_known_path_again_changes_nothing(with_roots, tmp_path, removed):
    docs = write(tmp_path / "docs", {"merger.md": "The merger with Zqcorp closes in May."})
    with_roots.build(docs, team="hr", never_send=True)
    if removed:
        with_roots.remove(docs)
    assert ("is a source already" in add(with_roots, docs).text) != removed
    assert state(with_roots, docs) == ("hr", True, {"ada"})
