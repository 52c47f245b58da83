"""Who reads public channels on Enterprise Grid and with several workspaces, and how readers limit an export."""

import pytest

from store.acl import access
from store.db.queries import sql
from tests.fakes.slack.exports import channel, message, user, write_export
from tests.fakes.slack.workspace import TEAM
from tests.support.installation import write
from tests.support.live_sources import connect, deliver, follow, source, sync

MONDAY, FRIDAY = "1700438400.000100", "1700784000.000100"
OPEN, CLOSED = "Falcon keeps zqopen logs for 90 days.", "Falcon pays $9 million for zqclosed."
FALCON = {"falcon.md": "# Falcon\n\nFalcon is our billing service."}
WORDS = ("zqopen", "zqclosed", "zqlive", "zqlater")


@pytest.fixture(autouse=True)
def falcon(bible, tmp_path):
    """What is said in chat reaches git on the page of its subject."""
    bible.build(write(tmp_path / "docs", FALCON), everyone=True)


def seen(bible, who):
    found = bible.found(" ".join(WORDS), who) + str(bible.pages(who))
    return {word for word in WORDS if word in found}


def published(bible):
    """The words in git, which must be those that may be sent to a model."""
    query = f"""SELECT n.text FROM ({sql("access.sendable")}) u JOIN unit_items m ON m.unit_id = u.id
        JOIN renditions n ON n.id = m.rendition_id"""
    with bible.store.reading() as db:
        sendable = db.execute(query, access.outbound(db, bible.settings).parameters).fetchall()
    in_git, for_model = ({word for word in WORDS if word in str(text)} for text in (bible.files(), sendable))
    assert in_git == for_model
    return in_git


def export(path, team="T1", people=("Ada Park", "Bo Lund", "Cy Roe"), said=(MONDAY, OPEN), general="C1"):
    """Ada and Cy are in its private channel."""
    return write_export(
        path,
        users=[user(f"U{number}", name, team_id=team) for number, name in enumerate(people, 1)],
        channels=[channel(general, "general", ["U1"])],
        groups=[channel("G1", "vault", ["U1", "U3"])],
        messages={"general": [message(*said)], "vault": [message(MONDAY, CLOSED)]},
    )


def live(bible, slack):
    dee = slack.add_user("dee").id
    slack.add_user("eli")
    room = slack.add_channel("general", [dee]).id
    slack.post(room, dee, "Falcon runs on 12 zqlive servers.")
    connect(bible, "chat", slack.options(), slack.secrets())
    bible.build()
    return room


def test_a_grid_workspace_is_for_its_members_until_an_admin_opens_it(bible, slack):
    slack.organisation = "E0ACME"
    slack.add_user("fay", teams=["T0SALES", TEAM])
    slack.add_user("sal", teams=["T0SALES"])
    live(bible, slack)
    assert [who for who in ("dee", "eli", "fay", "sal", "eve") if seen(bible, who)] == ["dee", "eli", "fay"]
    assert published(bible) == set()
    assert "To open them to all employees, run `bible source add slack chat --everyone`" in bible.shell("status")
    deliver(bible, slack, slack.add_user("new"))
    follow(bible)
    assert seen(bible, "new") == {"zqlive"}

    bible.shell("source add slack chat --everyone")
    bible.build()
    assert seen(bible, "eve") == published(bible) == {"zqlive"}
    assert source(bible, "chat").access == []
    bible.shell("source add slack chat --no-everyone")
    assert seen(bible, "eve") == set()


@pytest.mark.parametrize("export_first", [True, False])
def test_a_second_workspace_closes_both_to_their_members_and_its_removal_opens_neither(
    bible, slack, tmp_path, export_first
):
    steps = [lambda: bible.build(export(tmp_path / "export")), lambda: live(bible, slack)]
    first, second = steps if export_first else reversed(steps)
    first()
    assert seen(bible, "eve") == published(bible) == {"zqopen" if export_first else "zqlive"}
    second()
    assert [seen(bible, who) for who in ("bo", "eli", "eve")] == [{"zqopen"}, {"zqlive"}, set()]
    assert published(bible) == set()
    assert f"`bible build {tmp_path / 'export'} --everyone`" in source(bible, "export").access[0]

    bible.build(tmp_path / "export", everyone=True)
    assert seen(bible, "eve") == published(bible) == {"zqopen"}
    bible.remove(tmp_path / "export")
    assert seen(bible, "eve") == set()


def test_opening_an_old_export_does_not_open_what_is_read_live(bible, slack, tmp_path):
    slack.organisation = "E0ACME"
    room = live(bible, slack)
    bible.build(export(tmp_path / "export", TEAM, general=room), everyone=True)
    assert seen(bible, "eve") == set()
    assert "newest source" in source(bible, "export").access[0]


def test_each_workspace_of_a_grid_export_is_for_its_own_members(bible, tmp_path):
    ada, bo, cy = (user(f"U{n}", name, team_id="E1") for n, name in enumerate(("Ada Park", "Bo Lund", "Cy Roe"), 1))
    files = {
        "users.json": None,
        "org_users.json": [ada, bo, cy],
        "teams/legal/users.json": [ada, bo, cy | {"deleted": True}],
        "teams/legal/channels.json": [channel("C2", "suits", ["U1"], context_team_id="T2")],
        "teams/legal/suits/2023-11-20.json": [message(MONDAY, CLOSED)],
    }
    shared = {"channels": [channel("C1", "shared", ["U3"])], "messages": {"shared": [message(MONDAY, OPEN, "U3")]}}
    bible.build(write_export(tmp_path / "grid", users=[], files=files, **shared))
    assert [seen(bible, who) for who in ("bo", "cy", "eve")] == [{"zqclosed"}, {"zqopen"}, set()]


def test_a_colleague_from_a_sibling_workspace_is_an_employee_until_they_leave_the_company(bible, slack, tmp_path):
    slack.organisation = "E0ACME"
    sal, pat = slack.add_user("sal", teams=["T0SALES"]).id, slack.add_user("pat", outsider=True).id
    shared = slack.add_channel("shared", [sal, pat]).id
    slack.post(shared, sal, OPEN)
    live(bible, slack)

    def status_of(email):
        with bible.store.reading() as db:
            return access.reader(db, email).status

    assert (status_of("sal@example.com"), status_of("pat@partner.example")) == ("employee", "guest")
    assert seen(bible, "sal") == {"zqopen"}
    slack.leave(shared, sal)
    slack.leave(shared, pat)
    sync(bible, "chat", "sweep")
    assert (status_of("sal@example.com"), status_of("pat@partner.example")) == ("employee", "deactivated")
    assert seen(bible, "sal") == set()
    slack.fail("users.info", 503, times=None)
    sync(bible, "chat", "sweep")
    assert status_of("sal@example.com") == "employee"
    slack.heal()
    slack.deactivate(sal)
    sync(bible, "chat", "sweep")
    assert status_of("sal@example.com") == "deactivated"


def test_a_reader_of_an_export_needs_both_its_readers_and_the_channel(bible, tmp_path):
    path = export(tmp_path / "export")
    bible.build(path, readers=["ada", "bo"])
    bible.build(export(path, said=(FRIDAY, "Falcon has a zqlater audit every 6 months.")))
    public = {"zqopen", "zqlater"}
    assert [seen(bible, who) for who in ("ada", "bo", "cy", "eve")] == [{*public, "zqclosed"}, public, set(), set()]
    assert published(bible) == set()
    assert "limited to ada@example.com, bo@example.com" in bible.shell("status")
    item = bible.search("zqclosed", "ada")[0]["sources"][0]["id"]
    explained = bible.browser("root").get("/admin/access", params={"item": item, "email": "cy@example.com"})
    assert "not among the readers" in explained.text

    bible.build(path, everyone=True)
    assert (seen(bible, "cy"), seen(bible, "eve"), published(bible)) == ({*public, "zqclosed"}, public, public)


def test_an_export_that_makes_a_team_follows_its_members(bible, tmp_path):
    bible.build(export(tmp_path / "export"), write(tmp_path / "deals", FALCON), team="deals", readers=["ada"])
    assert (seen(bible, "bo"), seen(bible, "cy")) == (set(), set())
    assert "zqclosed" in str(bible.files())
    bible.admin("PUT", "/teams/deals", readers=["ada@example.com", "bo@example.com"], confirm=True)
    assert (seen(bible, "bo"), seen(bible, "cy")) == ({"zqopen"}, set())


@pytest.mark.parametrize("limited_first", [True, False])
def test_an_overlapping_export_lifts_no_limit_and_neither_does_a_removal(bible, tmp_path, limited_first):
    old, new = (
        export(tmp_path / "old"),
        export(tmp_path / "new", said=(FRIDAY, "Falcon has a zqlater audit every 6 months.")),
    )
    steps = [lambda: bible.build(old, readers=["ada", "bo"]), lambda: bible.build(new)]
    for step in steps if limited_first else reversed(steps):
        step()
    assert seen(bible, "cy") == seen(bible, "eve") == published(bible) == set()
    bible.remove(old)
    assert (seen(bible, "bo"), seen(bible, "cy")) == ({"zqlater"}, set())
    assert "the removed export old" in source(bible, "new").access[0]
    bible.build(new, everyone=True)
    assert seen(bible, "cy") == {"zqlater", "zqclosed"}


def test_two_limits_on_one_channel_both_hold(bible, tmp_path):
    bible.build(export(tmp_path / "one"), readers=["ada", "bo"])
    bible.build(export(tmp_path / "two"), readers=["bo", "cy"])
    assert [who for who in ("ada", "bo", "cy") if seen(bible, who)] == ["bo"]


def test_a_live_workspace_lifts_no_limit_and_a_group_can_be_the_limit(bible, slack, tmp_path):
    room = live(bible, slack)
    slack.set_group("deals", [key for key, known in slack.users.items() if known["name"] == "eli"])
    sync(bible, "chat")
    path = export(tmp_path / "export", TEAM, general=room)
    added = bible.using(folder_roots=str(tmp_path)).admin(
        "POST", "/sources", kind="folder", path=str(path), groups=["@deals"]
    )
    added.raise_for_status()
    bible.build()
    assert "zqlive" in seen(bible, "eli")
    assert seen(bible, "dee") == seen(bible, "ada") == published(bible) == set()
    assert "limited to the group @deals" in source(bible, "chat").access[0]
