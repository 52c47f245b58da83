from datetime import UTC, datetime, timedelta
from pathlib import PurePath

from services.people import teams
from services.sources import hide_items
from store.acl import access
from store.acl.explanation import explain
from tests.fakes.drive.workspace import DOMAIN
from tests.support.installation import write
from tests.support.live_sources import connect, readable, sync

ADA, BO, CY = (f"{name}@{DOMAIN}" for name in ("ada", "bo", "cy"))
PEOPLE = (ADA, "ada@example.com", BO, CY, "gus@example.com", "lee@example.com", "zed@other.test")


def test_the_verdict_and_its_reasons_agree_with_real_access_for_every_kind_of_grant(bible, slack, google, tmp_path):
    google.add_user(ADA, aliases=["ada@example.com"])
    google.add_user(BO)
    google.add_user(CY)
    google.set_group(f"finance@{DOMAIN}", [BO])
    docs = {name: google.add_doc(name, f"The {name} rule is 5 days.") for name in ("Own", "Group", "Wide", "Brief")}
    google.share(docs["Own"], ADA)
    google.share(docs["Group"], f"finance@{DOMAIN}")
    google.share(docs["Wide"], DOMAIN)
    google.share(docs["Brief"], CY, expires=datetime.now(UTC) + timedelta(days=1))
    ada, lee, gus = slack.add_user("ada").id, slack.add_user("lee").id, slack.add_user("gus", guest=True).id
    slack.post(slack.add_channel("general", [ada]).id, ada, "Lunch is served at 12:30 on Fridays.")
    slack.post(slack.add_channel("vault", [ada, gus, lee], private=True).id, ada, "The merger closes on 3 March.")
    slack.deactivate(lee)
    connect(bible, "files", google.options(), google.secrets)
    connect(bible, "chat", slack.options(), slack.secrets())
    sync(bible, "files")
    with bible.store.writing() as db:
        teams.set_members(db, "test", "money", teams.selected_principals(db, [], [f"finance@{DOMAIN}"], everyone=False))
    bible.build(write(tmp_path / "books", {"ledger.md": "# Ledger\n\nThe books close on day 5."}), team="money")
    items = bible.sql(
        "SELECT key, public_id, about->>'path' AS path FROM items JOIN revision_contents ON revision_id = head_id"
    )
    assert len(items) == 7

    def reasons():
        """For each person and item, having checked the verdict."""
        found = {}
        for email in PEOPLE:
            actual = readable(bible, email)
            with bible.store.reading() as db:
                viewer = access.reader(db, email)
                for item in items:
                    why = explain(db, viewer, item["public_id"], email)
                    effects = {step.effect for step in why.steps}
                    assert why.allowed == (item["key"] in actual), (email, item)
                    assert "allows" in effects if why.allowed else "denies" in effects, (email, item, why)
                    if "An admin has hidden" not in str(why):
                        assert ("allows" in effects) == why.allowed == bool(why.name), (email, item, why)
                    found[email, PurePath(item["path"]).stem] = " ".join(step.text for step in why.steps)
        return found

    said = reasons()
    assert f"{ADA} is another address of theirs" in said["ada@example.com", "Own"]
    assert f"lists them in the group finance@{DOMAIN}" in said[BO, "Group"]
    assert "in the team money. The source files lists them in the group" in said[BO, "ledger"]
    assert f"everyone at {DOMAIN}" in said[CY, "Wide"]
    assert "That share expires on" in said[CY, "Brief"]
    assert "a member of its channel. Their Slack account" in said[ADA, "vault"]
    assert "not a member of its channel" in said[BO, "vault"]
    assert "a guest, according to Slack (the source chat)" in said["gus@example.com", "general"]
    assert "guests read only" in said["gus@example.com", "general"]
    assert "deactivated, according to Slack" in said["lee@example.com", "vault"]

    google.delete(docs["Own"])
    sync(bible, "files")
    bible.sql("UPDATE grants SET expires_at = now() WHERE expires_at IS NOT NULL")
    bible.sql("UPDATE sources SET trusted_until = now() WHERE trusted_until IS NOT NULL")
    with bible.store.writing() as db:
        hide_items.hide(db, "test", next(item["public_id"] for item in items if item["path"] == "general"))
    said = reasons()
    assert "that share expired on" in said[CY, "Brief"]
    assert "deleted at its source" in said[ADA, "Own"]
    assert "the source chat have been out of date" in said[ADA, "vault"]
    assert "its groups do not count" in said[BO, "ledger"]
    assert "hidden it from everyone" in said[ADA, "general"]
