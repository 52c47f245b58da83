import json
import re
import threading
from datetime import UTC, datetime, timedelta

import pytest

from api.slack_bot.bots import THREADS
from services.backup import create_backup
from services.build.rebuild import rebuild
from services.integrity import verify
from services.overtaken import notices
from tests.fakes.llm.fake_llm import claim, entries, subject, verdicts
from tests.fakes.slack.bot_server import BotServer
from tests.support import reviewer
from tests.support.erasure import erase, traces
from tests.support.installation import write
from tests.support.live_sources import connect, sync
from tests.support.restore import restored_copy

HOTELS, TAXIS = "Hotels may cost {} dollars a night.", "Taxis may cost {} dollars a ride."
PARKING, LAPTOPS = "The garage keeps {} spaces for visitors.", "Laptops are replaced after {} years of use."
TRAVEL = f"# Travel\n\nOwner: Bo Lind.\n\n{HOTELS.format(150)}\n\n{TAXIS.format(40)}\n"
TODAY = datetime.now(UTC).date()


class Company:
    """Bo owns the travel policy. Only Ada and Cy read #vault."""

    def __init__(self, bible, slack, folder):
        self.bible, self.slack, self.folder = bible, slack, folder
        self.ada, self.bo, self.cy = (slack.add_user(name).id for name in ("ada", "bo", "cy"))
        slack.change_user(self.bo, profile={"real_name": "Bo Lind", "email": "bo@example.com"})
        self.general = slack.add_channel("general", [self.ada, self.bo, self.cy]).id
        self.vault = slack.add_channel("vault", [self.ada, self.cy], private=True).id
        connect(bible, "chat", slack.options(), slack.secrets())

    def correct(self, *texts, channel=None, ago=1):
        text = " ".join(f"Correction: {text}" for text in texts)
        return self.slack.post(channel or self.general, self.ada, text, ago=ago).id

    def build(self, **files):
        dated = {f"{name}.md": f"---\ndate: 2020-01-01\n---\n{text}" for name, text in files.items()}
        self.bible.build(write(self.folder, dated))

    def listed(self, who="bo", **query):
        return self.bible.get("/v1/overtaken", who, **query).raise_for_status().json()["passages"]

    def decide(self, entry, verdict, who="bo"):
        return self.bible.client.post(f"/v1/overtaken/{entry['id']}/{verdict}", headers=self.bible.headers(who))

    def page(self, who="eve", **query):
        return self.bible.get("/v1/teams/company/pages/travel", who, **query).json()["markdown"]

    def told(self, bible=None):
        """What the bot sends once all its waits are over."""
        self.bible.sql("UPDATE suggested_wordings SET notify_at = now() WHERE notify_at IS NOT NULL")
        before = len(self.slack.said)
        (bible or self.bible).client.app.state.bots.send_notifications()
        return self.slack.said[before:]

    def click(self, said, user, label):
        before, (body, headers) = len(self.slack.said), self.slack.sign_form(self.slack.click(said, user, label))
        self.bible.client.post("/slack/events/chat", content=body, headers=headers).raise_for_status()
        idle = threading.Barrier(THREADS, timeout=90)
        for future in [self.bible.client.app.state.bots.clicking.submit(idle.wait) for _ in range(THREADS)]:
            future.result()
        (reply,) = self.slack.said[before:]
        return reply


@pytest.fixture
def company(llm_bible, tmp_path):
    bible = llm_bible.using(llm_send_restricted=True)
    with BotServer() as slack:
        yield Company(bible, slack, tmp_path / "docs")
        bible.close()


def wording_calls(server):
    """The prompts for suggested wordings and for their checks, since the last look."""
    found = [one.user for one in server.requests if one.shape == "Wordings" or "New wordings for" in one.user]
    server.requests.clear()
    return found


def test_an_owner_is_told_once_and_sees_the_passages_until_a_source_changes(company, server, fake_llm):
    bible = company.bible
    thread = company.correct(HOTELS.format(200), TAXIS.format(55))
    company.build(travel=TRAVEL)
    assert len(wording_calls(server)) == 2
    hotels, taxis = company.listed()
    assert (hotels["passage"]["quote"], hotels["suggestion"]) == (HOTELS.format(150), HOTELS.format(200))
    assert taxis["suggestion"] == TAXIS.format(55) and taxis["suggested_by_model"] and taxis["kind"] == "replaced"
    said, yesterday = hotels["statement"], str(TODAY - timedelta(days=1))
    assert (said["author"], said["channel"], said["day"]) == ("Ada", "#general", yesterday)
    assert hotels["holds_from"] == yesterday and company.listed("ada") == []
    assert json.loads(bible.shell("overtaken --as bo@example.com --json"))["passages"] == [hotels, taxis]
    assert f"Suggested wording: '{HOTELS.format(200)}'" in bible.shell("overtaken")
    (read, *_) = reviewer.staff(bible, "GET", "/audit", action="overtaken.list", person="bo@example.com").json()[
        "entries"
    ]
    assert "travel.md" in str(read) and "general" in str(read)
    browser = bible.browser("bo")
    assert (
        "overtaken 1 document of yours" in browser.get("/").text and TAXIS.format(55) in browser.get("/overtaken").text
    )

    silent = bible.using(notify_owners=False)
    assert company.told(silent) == []
    silent.close()
    company.slack.fail("chat.postMessage", 503)
    assert company.told() == []
    (message,) = company.told()
    assert message.channel == company.slack.direct_channel(company.bo)
    assert all(text in message.text for text in (HOTELS.format(150), HOTELS.format(200), TAXIS.format(55), "Ada"))

    company.decide(hotels, "confirm").raise_for_status()
    fake_llm.reword = lambda text: text.removeprefix("Correction: ").rstrip(".") + ", they say."
    company.slack.reply(company.general, thread, company.cy, "Thanks!")
    company.build(travel=TRAVEL + "\nReceipts go to the office.\n")
    rebuild(bible.store, "test", vectors=False)
    assert wording_calls(server) == [] and company.told() == []
    waiting, confirmed = company.listed()
    assert waiting["id"] == taxis["id"] and "they say" in waiting["statement"]["text"] and waiting["suggested_by_model"]
    assert confirmed["decision"]["state"] == "confirmed" and bible.page("travel").count("owner confirmed") == 1

    company.build(travel=TRAVEL.replace("150", "200"))
    assert [entry["id"] for entry in company.listed()] == [taxis["id"]]
    company.slack.delete(company.general, thread)
    sync(bible, "chat")
    assert company.listed() == [] and company.decide(taxis, "confirm").status_code == 404
    assert bible.sql("TABLE suggested_wordings") == []


@pytest.mark.long
def test_a_dispute_shows_both_sides_until_it_is_undone_or_resolved(company, install, tmp_path):
    bible = company.bible
    company.correct(HOTELS.format(200))
    company.build(travel=TRAVEL)
    (message,), (entry,) = company.told(), company.listed()
    assert "no such change" in company.click(message, company.ada, "Dispute").text
    assert company.decide(entry, "dispute", "root").status_code == 404 and "Overtaken" in company.page()

    reply = company.click(message, company.bo, "Dispute")
    assert re.search(r"Sources disagree.*\n>\n> - .*150.*\n> - .*200", company.page())
    assert "Overtaken" not in company.page() and "disagree" not in company.page(as_of=TODAY - timedelta(days=1))
    sides = {result["sources"][0]["kind"]: result["changes"] for result in bible.search("hotels cost a night")}
    assert [(one["kind"], "200" in one["text"]) for one in sides["file"]] == [("disputed", True)]
    assert [(one["kind"], "150" in one["text"]) for one in sides["message"]] == [("disputed", True)]
    assert "conflict" in reviewer.find(bible, "150")["risks"]
    answer = bible.ask("What may hotels cost a night?")
    assert all(words in answer["answer"] for words in ("150", "200", "Sources disagree"))

    assert "Undone" in company.click(reply, company.bo, "Undo").text
    assert "disagree" not in company.page() and "conflict" not in reviewer.find(bible, "150")["risks"]
    assert "Confirmed by bo@example.com" in bible.browser("bo").submit(f"/overtaken/{entry['id']}/confirm").text
    assert f"**The document's owner confirmed this change** on {TODAY}." in company.page()

    company.decide(entry, "dispute").raise_for_status()
    company.build()
    assert "Sources disagree" in bible.page("travel") and company.listed()[0]["decision"]["state"] == "disputed"
    create_backup.backup(bible.store, "test", tmp_path / "backup.zip")
    assert "Sources disagree" in restored_copy(install, archive=tmp_path / "backup.zip").shell("page travel")
    claims = [reviewer.find(bible, figure)["id"] for figure in ("150", "200")]
    reviewer.staff(bible, "POST", "/resolutions", claims=claims, keep=claims[0]).raise_for_status()
    assert "200 dollars" not in company.page() and company.listed() == []

    bible.tamper("UPDATE change_decisions SET verdict = 'confirm' WHERE verdict = 'undo'")
    bible.tamper("DELETE FROM change_decisions WHERE id = (SELECT min(id) FROM change_decisions)")
    assert [re.sub(r" \d+", "", fault) for fault in verify(bible.store).damage] == [
        "owner's decision is missing",
        "owner's decision was changed",
    ]


def test_only_those_who_can_read_both_sources_get_anything_and_an_erasure_leaves_nothing(company, server):
    bible, slack = company.bible, company.slack
    company.correct("Hotels may cost 200 dollars a night, zqword.", channel=company.vault)
    company.correct(PARKING.format(9))
    company.build(travel=TRAVEL, parking=f"# Parking\n\n{PARKING.format(4)}")
    assert sorted(("zqword" in prompt, "garage" in prompt) for prompt in wording_calls(server)) == [
        *[(False, True)] * 2,
        *[(True, False)] * 2,
    ]
    assert company.listed() == company.told() == [] and "of yours" not in bible.browser("bo").get("/").text
    assert bible.get("/v1/overtaken", "cy", unowned=True).status_code == 403
    bible.admin("PUT", "/teams/company", owner="cy@example.com").raise_for_status()
    for who in ("cy", "root"):
        (unowned,) = company.listed(who, unowned=True)
        assert unowned["document"]["title"] == "Parking" and not unowned["decidable"]
    assert PARKING.format(9) in bible.browser("cy").get("/overtaken?unowned=true").text

    slack.join(company.vault, company.bo)
    sync(bible, "chat")
    (message,) = company.told()
    assert "Disputed" in company.click(message, company.bo, "Dispute").text
    assert "disagree" in company.page("ada") and "disagree" not in company.page()
    slack.leave(company.vault, company.bo)
    sync(bible, "chat")
    assert "no such change" in company.click(message, company.bo, "Confirm").text
    slack.change_user(company.cy, profile={"real_name": "Bo Lind", "email": "cy@example.com"})
    sync(bible, "chat")
    assert company.listed("cy") == [] and len(company.listed("cy", unowned=True)) == 2
    assert len(company.listed("root", unowned=True)) == 1

    erase(bible, mentions=["zqword"])
    assert traces(bible) == set() and bible.sql("TABLE change_decisions") == [] and verify(bible.store).damage == []
    assert [row["wording"] for row in bible.sql("TABLE suggested_wordings")] == [PARKING.format(9)]


@pytest.mark.long
def test_coming_and_partial_changes_count_and_a_backlog_floods_nobody(company, server, fake_llm, monkeypatch):
    bible, later = company.bible, str(TODAY + timedelta(days=30))
    coming, brief = f"From {later}, {HOTELS.format(200)}", f"Until {later}, {TAXIS.format(55)}"
    fake_llm.readings[coming] = {"subjects": [], "claims": [claim(coming, changes=True, starts=later)]}
    fake_llm.readings[brief] = {"subjects": [], "claims": [claim(brief, changes=True, ends=later)]}
    verdict_on = {"Hotels": "replaces", "Taxis": "exception", "garage": "amends", "Laptops": "replaces"}
    fake_llm.compare = lambda pair: next((verdict_on[w] for w in verdict_on if pair.count(w) == 2), "unrelated")
    fake_llm.wordings = lambda prompt: {
        "wordings": [
            {
                "n": n,
                "text": "The garage is shut." if "garage" in text else LAPTOPS.format(77) if "Lap" in text else None,
            }
            for n, text in entries(prompt).items()
        ]
    }
    fake_llm.judgement = lambda prompt: verdicts(prompt, lambda text: "unsupported" if "shut" in text else "supported")
    for ago, text in ((1, coming), (2, brief), (3, f"Correction: {PARKING.format(9)}")):
        company.slack.post(company.general, company.ada, text, ago=ago)
    company.correct(LAPTOPS.format(5), ago=notices.MAX_AGE_DAYS + 2)
    company.build(travel=f"{TRAVEL}\n{PARKING.format(4)}\n\n{LAPTOPS.format(3)}\n")
    found = company.listed()
    assert [entry["kind"] for entry in found] == ["coming", "amended", "replaced"] and found[0]["holds_from"] == later
    assert all(entry["suggestion"] == entry["statement"]["text"] and not entry["suggested_by_model"] for entry in found)

    monkeypatch.setattr(notices, "MAX_DAILY", 1)
    (first,) = company.told()
    assert "Coming change" in first.text and company.told() == []
    monkeypatch.setattr(notices, "MAX_DAILY", 5)
    (second,) = company.told()
    assert "garage" in second.text and company.told() == []

    # As an upgrade leaves things.
    bible.sql("UPDATE units SET reading = '0.1.0'; DELETE FROM suggested_wordings; DELETE FROM owner_notices")
    bible.sql("DELETE FROM replies")
    server.requests.clear()
    company.build()
    assert server.requests == [] and company.told() == [] and len(company.listed()) == 3


@pytest.mark.long
def test_a_failed_wording_is_tried_again_and_a_correction_is_news_but_a_repeat_is_not(company, fake_llm):
    fake_llm.wordings = lambda _: {"unusable": True}
    thread = company.correct(HOTELS.format(200), TAXIS.format(55), ago=2)
    company.correct(HOTELS.format(200))
    company.build(travel=TRAVEL)
    (entry, _), (message,) = company.listed(), company.told()
    assert not entry["suggested_by_model"] and "200 dollars" in message.text and "55 dollars" in message.text
    del fake_llm.wordings
    company.build()
    assert company.listed()[0]["suggestion"] == HOTELS.format(200) and company.told() == []

    company.decide(entry, "dispute").raise_for_status()
    company.slack.reply(company.general, thread, company.ada, f"Correction: {HOTELS.format(220)}")
    company.build()
    (entry, _), (message,) = company.listed(), company.told()
    assert entry["suggestion"] == HOTELS.format(220) and not entry["decision"] and "220" in message.text
    assert "disagree" not in company.page()


def test_nobody_is_asked_to_rewrite_minutes(company, server, fake_llm):
    fake_llm.readings["Document: Travel"] = {"subjects": [subject("Travel", "meeting")], "claims": []}
    company.correct(HOTELS.format(200))
    company.build(travel=TRAVEL)
    assert "Overtaken" in company.page()
    assert (company.listed(), wording_calls(server), company.told()) == ([], [], [])
