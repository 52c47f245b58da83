import os

import pytest

from tests.fakes.slack.exports import channel, message, user, write_export

MONDAY, TUESDAY, FRIDAY = (f"{1700438400 + day * 86400}.000100" for day in (0, 1, 4))
USERS = [user("U1", "Ada Park"), user("U2", "Bo Lund")]


def export(path, public=(), private=(), members=("U1",), users=USERS):
    return write_export(
        path,
        users=users,
        channels=[channel("C1", "general")],
        groups=[channel("G1", "vault", members)],
        messages={"general": public, "vault": private},
    )


def test_a_thread_is_read_whole_across_days_with_names_for_mentions(bible, tmp_path):
    thread = [
        message(MONDAY, "Who owns the pager rota?", thread_ts=MONDAY),
        message(TUESDAY, "Lunch is here."),
        message(FRIDAY, "<@U2> took it over in May.", thread_ts=MONDAY),
    ]
    bible.build(export(tmp_path / "export.zip", thread))
    best = bible.search("pager rota")[0]
    assert best["text"].endswith("Who owns the pager rota?\n@Bo Lund took it over in May.")
    assert [(source["path"], source["ts"]) for source in best["sources"]] == [("general", MONDAY), ("general", FRIDAY)]
    assert bible.ask("Who owns the pager rota?")["citations"][-1]["quote"] == "@Bo Lund took it over in May."


def test_a_webhooks_attachment_is_searchable(bible, tmp_path):
    hook = message(MONDAY, "", None, bot_id="B1", attachments=[{"text": "Release 4.2 went to production."}])
    bible.build(export(tmp_path / "export", [hook]))
    assert "Release 4.2" in bible.found("release")


def test_employees_members_guests_and_the_deactivated_each_read_their_own(bible, tmp_path):
    users = [*USERS, user("U3", "Gus Roe", is_restricted=True), user("U4", "Dee Poe", deleted=True)]
    public, private = [message(MONDAY, "openword")], [message(MONDAY, "closedword")]
    bible.build(export(tmp_path / "export", public, private, ["U1", "U3", "U4"], users))
    seen = {who: {w for w in ("openword", "closedword") if w in bible.found(w, who)} for who in ("ada", "bo", "gus")}
    assert seen == {"ada": {"openword", "closedword"}, "bo": {"openword"}, "gus": {"closedword"}}
    assert bible.get("/v1/teams", "dee").status_code == 401


def test_a_guest_whose_address_changes_does_not_become_an_employee(bible, tmp_path):
    for address in ("gus@example.com", "gus@elsewhere.example"):
        users = [*USERS, user("U3", "Gus Roe", address, is_restricted=True)]
        bible.build(export(tmp_path / "export", [message(MONDAY, "openword")], users=users))
    assert bible.found("openword", "gus") == ""


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_overlapping_exports_agree_in_either_order(bible, tmp_path, order):
    gone = TUESDAY.replace("100", "200")
    old = [message(MONDAY, "mondayword"), message(TUESDAY, "draftword"), message(gone, "deletedword")]
    new = [message(TUESDAY, "editedword", edited={"ts": FRIDAY}), message(FRIDAY, "fridayword")]
    export(tmp_path / "old", old, [message(MONDAY, "closedword")], ["U1", "U2"])
    export(tmp_path / "new", new, members=["U1"])
    for name in order:
        bible.build(tmp_path / name)

    def words(who):
        return sorted(
            word for word in bible.found("closedword mondayword fridayword", who).split() if word.endswith("word")
        )

    assert words("ada") == ["closedword", "editedword", "fridayword", "mondayword"]
    assert "closedword" not in words("bo")
    bible.remove(tmp_path / "new")
    assert "fridayword" not in words("ada")
    assert "closedword" not in words("bo")


def test_removing_an_export_takes_back_the_access_that_it_gave(bible, tmp_path):
    bible.build(export(tmp_path / "old", private=[message(MONDAY, "closedword")]))
    bible.build(export(tmp_path / "new", [message(FRIDAY, "fridayword")], members=["U1", "U2"]))
    assert "closedword" in bible.found("closedword", "bo")
    bible.remove(tmp_path / "new")
    assert bible.found("closedword", "bo") == ""
    assert "closedword" in bible.found("closedword", "ada")


def test_a_later_export_of_earlier_dates_still_revokes(bible, tmp_path):
    old = export(tmp_path / "old.zip", private=[message(FRIDAY, "closedword")], members=["U1", "U2"])
    os.utime(old, (1701000000, 1701000000))
    bible.build(old, export(tmp_path / "later.zip", [message(MONDAY, "mondayword")]))
    assert "closedword" not in bible.found("closedword", "bo")
    assert "disputed" in [readers.doubt for readers in bible.status().sources[0].readers]


def test_a_message_that_was_alone_on_its_day_is_deleted_too(bible, tmp_path):
    messages = [message(MONDAY, "mondayword"), message(TUESDAY, "deletedword"), message(FRIDAY, "fridayword")]
    bible.build(export(tmp_path / "export", messages))
    assert bible.build(export(tmp_path / "export", messages[::2])).changes == {("removed", "message"): 1}
    assert "deletedword" not in bible.found("deletedword")


def test_a_public_channel_that_a_newer_export_omits_closes_to_its_members(bible, tmp_path):
    channels = [channel("C1", "general"), channel("C2", "ops", ["U1"])]
    write_export(tmp_path / "old", users=USERS, channels=channels, messages={"ops": [message(MONDAY, "opsword")]})
    bible.build(tmp_path / "old", export(tmp_path / "new", [message(FRIDAY, "fridayword")]))
    assert "opsword" in bible.found("opsword", "ada")
    assert "opsword" not in bible.found("opsword", "bo")


def test_an_export_replaced_by_one_of_other_dates_deletes_nothing(bible, tmp_path):
    bible.build(export(tmp_path / "export.zip", [message(MONDAY, "mondayword")]))
    report = bible.build(export(tmp_path / "export.zip", [message(FRIDAY, "fridayword")]))
    assert report.changes == {("added", "message"): 1}
    assert "mondayword" in bible.found("mondayword")


def test_a_channel_that_turned_private_closes_with_its_history(bible, tmp_path):
    bible.build(export(tmp_path / "old", [message(MONDAY, "mondayword")]))
    groups, messages = [channel("C1", "general", ["U1"])], {"general": [message(FRIDAY, "fridayword")]}
    bible.build(write_export(tmp_path / "new", users=USERS, channels=[], groups=groups, messages=messages))
    assert bible.found("mondayword", "bo") == ""
    assert "mondayword" in bible.found("mondayword", "ada")


def test_the_bots_answers_and_questions_to_it_are_no_sources(bible, tmp_path):
    said = [("U1", "<@UB> how long is zqleave?"), ("UB", "Zqleave is 20 days. [1]"), ("U1", "Zqleave starts in May.")]
    export = write_export(
        tmp_path / "export",
        users=[user("U1", "Ada Park"), user("UB", "Company Bible", is_bot=True)],
        channels=[channel("C1", "general", ["U1"])],
        messages={"general": [message(f"170000000{at}.000100", text, who) for at, (who, text) in enumerate(said)]},
    )
    assert bible.build(export).changes == {("added", "message"): 1}
