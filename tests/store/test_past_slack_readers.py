"""Text that was edited out of a Slack message is kept from those who came to its channel later."""

import pytest

from tests.fakes.slack.exports import channel, message, user, write_export
from tests.services.erasure.test_git_history import has_secret, set_members
from tests.services.sources.test_slack_workspaces import FALCON, FRIDAY, MONDAY, export
from tests.support.installation import write

PEOPLE = ["Ada Park", "Bo Lund", "Cy Roe"]


def chat(path, people, text, *later):
    return write_export(
        path,
        users=[user(f"U{number}", name, team_id="T1") for number, name in enumerate(people, 1)],
        channels=[channel("C1", "general", ["U1"])],
        messages={"general": [message(MONDAY, text), *later]},
    )


@pytest.mark.parametrize(("limited", "members_only"), [(True, False), (False, True), (True, True)])
def test_a_new_member_gets_no_text_that_was_edited_out_of_a_message(bible, tmp_path, limited, members_only):
    if members_only:
        bible.build(export(tmp_path / "other", team="T2", people=["Oz Kay"], general="C2"))
    bible.build(write(tmp_path / "docs", FALCON), team="people", readers=["ada", "bo"])
    people, path = PEOPLE[:2] if members_only else PEOPLE, tmp_path / "chat"
    chat(path, people, "Falcon is sold to Zqbuyer for $9 million.")
    bible.build(path, team="people", readers=["ada", "bo"] if limited else None)
    if limited:  # by the team's members, whoever they come to be
        bible.build(path, tmp_path / "docs", readers=["ada", "bo"])
    repo, edited = bible.settings.wiki("people"), "Falcon keeps its logs for 90 days."
    bible.build(chat(path, people, edited))
    set_members(bible, "ada")
    set_members(bible, "ada", "bo")
    assert has_secret(repo)

    bible.build(chat(path, PEOPLE, edited, message(FRIDAY, "Falcon sends 40 invoices a day.")))
    set_members(bible, "ada", "bo", "cy")
    assert "90 days" in bible.page("falcon", "people") and not has_secret(repo)
