import json
import logging
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from typer.testing import CliRunner

from answers.drafts import NOT_FOUND, Draft
from answers.reader_service import ReaderService
from api.rate_limits import RateLimits
from api.slack_bot import digests
from api.slack_bot.bots import THREADS, Bots
from cli.commands.admin import source
from compiler.pages.changes import digest
from compiler.verify.checked_text import Piece
from schema.api.responses import Notice
from schema.settings import Settings
from services.erasure import user_written_text
from services.people import teams
from services.sources import connector_factory, folders
from store.db.database import open_store
from tests.fakes.slack.bot_server import BotServer, of_type, texts
from tests.support.installation import Installation, write
from tests.support.live_sources import connect, eventually, follow, held, sync, working
from tests.support.reviewer import decide

LUNCH, MERGER, SALARY = "When is lunch served?", "When does the merger close?", "What is the salary of an engineer?"
UNKNOWN = "Which planet has the most moons?"
FILES = {
    "leave.md": "# Leave\n\nStaff get 20 days of annual leave.",
    "parking.md": "# Parking\n\nThe parking garage closes at 22:00 every night.",
    "garage.md": "# Garage\n\nThe parking garage closes at 23:00 every night.",
}
PAY = {"zqfile.md": "# Salaries zqtitle\n\nThe salary of an engineer is 91,000 zqcoins."}


class Office:
    """Ada alone reads the restricted file, and Ada and Cy the private channel. Gus is a guest, and Oz an outsider."""

    def __init__(self, bible, slack, folder):
        self.bible, self.slack, self.socket = bible, slack, None
        self.ada, self.bo, self.cy = (slack.add_user(name).id for name in ("ada", "bo", "cy"))
        self.gus, self.oz = slack.add_user("gus", guest=True).id, slack.add_user("oz", outsider=True).id
        other_bot = slack.add_user("deploys").id
        slack.change_user(other_bot, is_bot=True)
        self.general = slack.add_channel("general", [self.ada, self.bo, self.cy, other_bot]).id
        self.vault = slack.add_channel("zqchannel", [self.ada, self.cy, other_bot], private=True).id
        self.lobby = slack.add_channel("lobby", [self.ada, self.bo, self.cy, self.gus]).id
        self.shared = slack.add_channel("partners", [self.ada, self.oz], shared=True).id
        slack.post(self.general, self.bo, "Lunch is served at 12:30 on Fridays.", ago=9)
        slack.post(self.vault, self.ada, "The merger with zqsecret closes on 3 March.", ago=8)
        slack.post(self.shared, self.ada, "The launch party starts at 18:00.", ago=7)
        connect(bible, "chat", slack.options(), slack.secrets())
        sync(bible, "chat")
        with bible.store.pool.connection() as db:
            teams.set_members(db, "test", "zqteam", teams.principals("ada@example.com", False))
            teams.set_owner(db, "test", "company", "cy@example.com")
            self.source = folders.find(db, "chat")
        bible.build(write(folder / "open", FILES))
        bible.build(write(folder / "pay", PAY), team="zqteam", readers=["ada"])
        self.bots = bible.client.app.state.bots

    def listen(self):
        self.socket = self.bots.listener(
            self.source, *connector_factory.slack_settings(self.bible.settings, self.source)
        )
        self.socket.start()

    def send(self, *payloads):
        """Returns once each is acknowledged."""
        for payload in payloads:
            kind = "events_api" if "event" in payload else "slash_commands" if "command" in payload else "interactive"
            if self.socket:
                self.slack.push(payload, kind=kind)
            else:
                body, headers = (self.slack.sign if kind == "events_api" else self.slack.sign_form)(payload)
                reply = self.bible.client.post("/slack/events/chat", content=body, headers=headers)
                assert (reply.status_code, reply.content) == (200, b"")

    def do(self, *payloads):
        """What the bot says in return."""
        before = len(self.slack.said)
        self.send(*payloads)
        for pool in (self.bots.answering, self.bots.clicking):
            idle = threading.Barrier(THREADS, timeout=90)
            for future in [pool.submit(idle.wait) for _ in range(THREADS)]:
                future.result()
        return self.slack.said[before:]

    def mention(self, channel, user, text, **fields):
        return self.do(*self.slack.mention(channel, user, text, **fields))

    def write(self, user, text, **fields):
        return self.do(self.slack.write(user, text, **fields))

    def click(self, said, user, label):
        return self.do(self.slack.click(said, user, label))

    def correct(self, said, user, text):
        assert self.click(said, user, "Wrong") == []
        return self.do(self.slack.submit(user, text))

    def notifications(self):
        before = len(self.slack.said)
        self.bots.send_notifications()
        return self.slack.said[before:]

    def is_direct(self, said, user):
        return said.channel == self.slack.direct_channel(user)

    def gaps(self):
        return [row["question"] for row in self.bible.sql("TABLE gaps")]


@pytest.fixture(scope="module")
def built(new_database, tmp_path_factory):
    options = {"public_url": "https://wiki.example.com", "questions_per_minute": 1000}
    settings = Settings(home=tmp_path_factory.mktemp("home"), database_url=new_database(), **options)
    with open_store(settings) as store, BotServer() as slack:
        made = Office(Installation(store), slack, tmp_path_factory.mktemp("files"))
        yield made
        made.bots.close()


@pytest.fixture
def office(built):
    """Over signed HTTP, with everyone introduced and nothing said yet."""
    built.bible.sql("DELETE FROM gaps; DELETE FROM corrections; DELETE FROM ratings; DELETE FROM saved_answers")
    built.bible.sql("INSERT INTO bot_notices SELECT principal FROM accounts ON CONFLICT DO NOTHING")
    built.slack.said.clear()
    built.slack.withdrawn.clear()
    yield built
    built.slack.heal()
    built.slack.facts.clear()
    if built.socket:
        built.socket.close()
        built.socket = None


@pytest.fixture(params=["socket", "http"])
def either(office, request):
    if request.param == "socket":
        office.listen()
    return office


@pytest.fixture
def asked(monkeypatch):
    """The questions that reach the core, each with its answer."""
    found, ask = [], ReaderService.ask

    def noting(service, question, on_step):
        found.append((question, ask(service, question, on_step)))
        return found[-1][1]

    monkeypatch.setattr(ReaderService, "ask", noting)
    return found


def rewrite(monkeypatch, change):
    ask = ReaderService.ask
    monkeypatch.setattr(ReaderService, "ask", lambda *given: (a := ask(*given)).model_copy(update=change(a)))


def saying(text):
    return {"answer": text, "blocks": Draft(lines=[(Piece(text=text),)]).blocks()}


def test_a_mention_is_answered_in_its_thread_with_numbered_quoted_dated_and_linked_sources(either):
    posted, mention = either.slack.mention(either.general, either.bo, LUNCH)
    (said,) = either.do(posted, mention)
    assert (said.channel, said.sent["thread_ts"]) == (either.general, posted.id)
    assert re.search(r"\[1\] <https://acme\.slack\.com/archives/\w+/p\d+\|.+> · Bo · \d{4}-\d\d-\d\d", said.text)
    assert "\n“Lunch is served at 12:30 on Fridays.”\n" in said.text
    assert list(said.buttons) == ["Helpful", "Wrong", "Save to wiki"]


def test_a_question_in_a_channel_is_in_the_audit_log_under_its_asker(office):
    office.mention(office.general, office.bo, LUNCH)
    logged = office.bible.shell("audit log --person bo@example.com --action question --limit 2")
    assert LUNCH in logged and "to='channel'" in logged and "revision 1" in logged


def test_a_command_is_answered_to_its_asker_alone_and_once(either):
    command = either.slack.command(either.general, either.ada, SALARY)
    (said,) = either.do(command, command)
    assert said.only == either.ada and "zqcoins" in said.text
    assert "<https://wiki.example.com/source/" in said.text


def test_a_slow_answer_is_acknowledged_first_and_given_once_however_it_is_repeated(either, monkeypatch):
    acknowledged = threading.Event()
    rewrite(monkeypatch, lambda _: {} if acknowledged.wait(60) else saying("Not acknowledged"))
    posted, mention = either.slack.mention(either.slack.direct_channel(either.bo), either.bo, LUNCH)
    either.send(posted, posted, {**posted, "event_id": "EvOther"}, mention)
    elsewhere = Bots(
        either.bible.store, lambda: either.bible.client.app.state.models, RateLimits(either.bible.settings)
    )
    elsewhere.of(either.source).receive(posted)
    assert either.slack.said == []
    acknowledged.set()
    elsewhere.close()
    either.do()
    (said,) = either.slack.said
    assert "12:30" in said.text and "Not acknowledged" not in said.text


def test_one_connection_takes_in_events_too_but_never_the_bots_messages(either):
    (said,) = either.mention(either.general, either.bo, "How many days of annual leave do staff get?")
    posted = either.slack.post(either.general, either.bo, "The lift is serviced in May.")
    assert either.do(said.event, posted, {**posted, "event_id": "EvOther"}) == []
    follow(either.bible)
    stored = held(either.bible)
    assert either.slack.key(either.general, posted.id) in stored
    assert either.slack.key(either.general, said.ts) not in stored
    assert either.bible.sql("SELECT max(number) FROM revisions") == [{"max": 1}]


@pytest.mark.parametrize("words", [0, 14000])
def test_a_long_answer_arrives_whole(office, monkeypatch, words):
    text = "a&b " * words + "x" * 3001
    rewrite(monkeypatch, lambda answer: {**saying(text), "citations": answer.citations * 60})
    said = office.do(office.slack.command(office.general, office.bo, LUNCH))
    assert "".join(part["text"] for message in said for part in of_type(message.blocks, "text")) == text
    assert "Helpful" in said[-1].buttons and office.slack.seen_by(office.ada) == []


def test_a_guest_gets_only_what_their_own_channels_hold(office):
    (said,) = office.write(office.gus, LUNCH)
    assert NOT_FOUND in said.text and "12:30" not in said.text


def test_a_guest_in_the_channel_narrows_what_is_said_there(office):
    public, private = office.mention(office.lobby, office.bo, LUNCH)
    assert public.channel == office.lobby and "12:30" not in public.text
    assert office.is_direct(private, office.bo) and "12:30" in private.text
    assert office.gaps() == []


def test_marked_words_reach_the_insider_and_nobody_else(either):
    for question, marker in ((MERGER, "zqsecret"), (SALARY, "zqcoins")):
        public, private = either.mention(either.general, either.ada, question)
        assert either.is_direct(private, either.ada) and marker in private.text
    assert "zqtitle" in private.text
    assert "zqteam" in either.click(private, either.ada, "Save to wiki")[0].text
    (unaided,) = either.mention(either.general, either.bo, SALARY)
    assert unaided.text == public.text
    assert "no longer kept" in either.click(private, either.bo, "Save to wiki")[0].text
    either.write(either.bo, SALARY)
    for user in (either.bo, either.gus, either.oz):
        assert "zq" not in json.dumps([message.sent for message in either.slack.seen_by(user)])
    assert either.gaps() == [SALARY]


def test_a_private_channel_hears_what_all_of_its_members_may(office):
    (said,) = office.mention(office.vault, office.ada, MERGER)
    assert said.channel == office.vault and "zqsecret" in said.text
    public, private = office.mention(office.vault, office.ada, SALARY)
    assert "zq" not in public.text and "zqcoins" in private.text


def test_a_member_whom_no_sync_has_seen_yet_counts_as_reading_nothing(office):
    newcomer = office.slack.add_user("new").id
    room = office.slack.add_channel("new", [office.ada, newcomer], private=True).id
    public, private = office.mention(room, office.ada, MERGER)
    assert "zq" not in public.text and "zqsecret" in private.text
    (said,) = office.write(newcomer, LUNCH)
    assert "cannot tell yet" in said.text


@pytest.mark.parametrize("doubt", ["shared", "pending", "conversations.info", "conversations.members"])
def test_in_a_shared_channel_or_in_doubt_the_answer_is_private(office, doubt):
    if doubt == "pending":
        office.slack.facts[office.general] = {"is_pending_ext_shared": True}
    elif doubt != "shared":
        office.slack.fail(doubt, "missing_scope", nth=2 if doubt.endswith("members") else 1)
    (said,) = office.mention(office.shared if doubt == "shared" else office.general, office.ada, LUNCH)
    assert office.is_direct(said, office.ada) and "12:30" in said.text


def test_an_outsider_gets_nothing_at_all(office):
    slack, oz, question = office.slack, office.oz, "When does the launch party start?"
    (said,) = office.write(office.ada, question)
    assert "18:00" in said.text
    attempts = [*slack.mention(office.shared, oz, question), slack.write(oz, question), slack.write(oz, "help")]
    assert office.do(*attempts, slack.command(office.shared, oz, question), slack.click(said, oz, "Helpful")) == []


@pytest.mark.parametrize("change", [{"deleted": True}, {"is_restricted": True}])
def test_someone_whom_slack_has_demoted_gets_no_answer_even_before_a_sync(office, monkeypatch, change):
    monkeypatch.setitem(office.slack.users, office.bo, office.slack.users[office.bo] | change)
    assert "12:30" not in "".join(message.text for message in office.write(office.bo, LUNCH))


def test_an_account_without_an_address_is_not_answered(office, asked):
    office.bible.sql("UPDATE accounts SET email = NULL WHERE name = 'Bo'")
    said = office.write(office.bo, LUNCH)
    office.bible.sql("UPDATE accounts SET email = 'bo@example.com' WHERE name = 'Bo'")
    assert "cannot tell yet" in said[0].text and asked == []


def test_follow_ups_keep_their_thread_and_a_private_answer_never_feeds_a_public_one(office, asked):
    public, private = office.mention(office.general, office.ada, MERGER)
    aloud, alone = (answer.id for _, answer in asked)
    office.mention(office.general, office.ada, "And with whom?", thread_ts=public.sent["thread_ts"])
    assert [question.follows for question, _ in asked[2:]] == [aloud, alone]
    office.mention(office.general, office.bo, "Why is that?", thread_ts=public.sent["thread_ts"])
    assert {question.follows for question, _ in asked[4:]} == {asked[2][1].id}
    (said,) = office.write(office.ada, "Which day?", thread_ts=private.ts)
    assert asked[-1][0].follows == alone and "3 March" in said.text
    assert "zq" not in json.dumps([message.sent for message in office.slack.seen_by(office.bo)])


def test_a_dispute_is_shown(office, monkeypatch):
    notice = Notice(kind="disputed", text="Sources disagree on this.")
    rewrite(monkeypatch, lambda answer: {"answer": f"{answer.answer}\n\n{notice.text}", "notices": [notice]})
    (said,) = office.write(office.bo, "When does the parking garage close?")
    assert "22:00" in said.text and "23:00" in said.text and "[2] <" in said.text
    assert [text["text"] for text in texts(said.blocks) if notice.text in text["text"]] == [f"⚠️ {notice.text}"]


def test_source_text_can_neither_ping_nor_unfurl(office, monkeypatch):
    loud = "<!channel> <@U000001> @here <https://example.com/a|b>"

    def shouting(answer):
        fields = {"title": loud, "author": loud, "url": "https://example.com/?a=1&b=|><!here>"}
        source = answer.citations[0].source.model_copy(update=fields)
        script = source.model_copy(update={"url": "javascript:alert(1)"})
        cited = [
            answer.citations[0].model_copy(update={"quote": loud, "source": cited_source})
            for cited_source in (source, script)
        ]
        return {**saying(loud), "citations": cited}

    rewrite(monkeypatch, shouting)
    posted, whispered = (
        *office.write(office.bo, LUNCH),
        *office.do(office.slack.command(office.general, office.bo, LUNCH)),
    )
    for said in (posted, whispered):
        parsed = [*of_type(said.blocks, "plain_text", "mrkdwn")]
        markup = "\n".join([said.sent["text"], *(text["text"] for text in parsed)])
        assert re.findall("<[^|]*", markup) == ["<https://example.com/?a=1&amp;b=%7C%3E%3C!here%3E"]
        assert not re.search("@here|<[!@]", said.text) and not [*of_type(said.blocks, "link", "user", "broadcast")]
        assert all(text["type"] == "plain_text" or text["verbatim"] for text in parsed)
        assert {said.sent["unfurl_links"], said.sent["unfurl_media"]} <= {"false", False}


def test_not_knowing_is_said_and_noted_without_a_name(office):
    (said,) = office.mention(office.general, office.ada, UNKNOWN)
    assert NOT_FOUND in said.text and list(said.buttons) == ["I know the answer"]
    (gap,) = office.bible.sql("TABLE gaps")
    assert (gap["question"], gap["count"]) == (UNKNOWN, 1) and "ada" not in str(gap)


def test_an_erased_persons_question_leaves_the_follow_ups_of_others(office):
    (said,) = office.mention(office.general, office.ada, f"{LUNCH} Zqword asks.")
    office.mention(office.general, office.bo, "And where?", thread_ts=said.sent["thread_ts"])
    assert ["Zqword" in str(row) for row in office.bible.sql("TABLE turns")].count(True) >= 2
    with office.bible.store.pool.connection() as db, db.transaction(force_rollback=True):
        user_written_text.erase(db, [], None, ["ada@example.com"])
        assert "Zqword" not in str(db.execute("TABLE turns").fetchall())


def test_first_use_says_what_is_kept_once_and_privately(office):
    office.bible.sql("DELETE FROM bot_notices")
    notice, _ = office.mention(office.general, office.bo, LUNCH)
    assert office.is_direct(notice, office.bo) and "for 7 days" in notice.text and "runs the server" in notice.text
    (said,) = office.write(office.bo, "help")
    assert "Ask me" in said.text


def test_a_privacy_notice_that_slack_failed_to_post_is_sent_with_the_next_question(office):
    office.bible.sql("DELETE FROM bot_notices")
    office.slack.fail("chat.postMessage", "channel_not_found")
    (said,) = office.write(office.bo, LUNCH)
    assert "12:30" in said.text
    notice, _ = office.write(office.bo, LUNCH)
    assert "for 7 days" in notice.text


def test_anyone_in_the_thread_rates_and_corrects_as_themselves_but_cannot_pass_on_anothers_question(either):
    (said,) = either.mention(either.general, either.ada, LUNCH)
    (thanks,) = either.click(said, either.bo, "Helpful")
    assert thanks.only == either.bo and either.bible.sql("SELECT helpful FROM ratings") == [{"helpful": True}]
    assert "only the person who asked" in either.click(said, either.bo, "Save to wiki")[0].text
    (saved,) = either.click(said, either.ada, "Save to wiki")
    assert saved.only == either.ada and "<https://wiki.example.com/wiki/company/" in saved.text
    assert either.bible.sql("SELECT saver FROM saved_answers") == [{"saver": "ada@example.com"}]

    (receipt,) = either.correct(said, either.bo, "It moved to 13:00.")
    assert either.is_direct(receipt, either.bo) and "cy@example.com" in receipt.text
    (proposal,) = either.notifications()
    assert either.is_direct(proposal, either.cy)
    assert all(words in proposal.text for words in ("bo@example.com", "12:30", "13:00")) and LUNCH not in proposal.text
    assert "Someone else" in either.click(proposal, either.bo, "Accept")[0].text
    label, state = ("Replace sentence 1", "accepted") if either.socket else ("Reject", "rejected")
    either.click(proposal, either.cy, label)
    (outcome,) = either.notifications()
    assert either.is_direct(outcome, either.bo) and f"{state} by cy@example.com" in outcome.text
    assert either.notifications() == []
    if either.socket:  # other tests ask this too
        decide(either.bible, "reopen", "12:30", state="superseded")
        decide(either.bible, "reject", "13:00")


def test_a_notification_waits_out_a_temporary_failure_and_is_dropped_if_it_would_show_nothing(office):
    office.correct(office.write(office.ada, MERGER)[0], office.ada, "It is on 4 March.")
    office.bible.sql("INSERT INTO outbox (correction_id, recipient) SELECT id, 'bo@example.com' FROM corrections")
    office.slack.fail("chat.postMessage", 503)
    assert office.notifications() == []
    assert office.bible.sql("SELECT recipient FROM outbox") == [{"recipient": "cy@example.com"}]
    (said,) = office.notifications()
    assert office.is_direct(said, office.cy) and office.bible.sql("TABLE outbox") == []


def test_a_response_url_on_another_host_is_not_used(office):
    with BotServer() as elsewhere:
        command = office.slack.command(office.general, office.bo, LUNCH) | {"response_url": f"{elsewhere.url}/api/x"}
        (said,) = office.do(command)
    assert elsewhere.calls == [] and office.is_direct(said, office.bo)


def test_only_a_signed_form_is_a_command_and_odd_payloads_do_no_harm(office):
    body, headers = office.slack.sign_form(office.slack.command(office.general, office.bo, LUNCH), secret="other")
    assert office.bible.client.post("/slack/events/chat", content=body, headers=headers).status_code == 401
    odd = [{"type": "event_callback", "event": event} for event in (None, [], {}, {"type": "message", "user": 5})]
    assert office.do(*odd, {"type": "block_actions", "actions": []}, {"type": "view_submission"}) == []


def test_a_failure_is_owned_up_to_and_logs_no_question_or_token(office, monkeypatch, caplog):
    def failing(_, asked, on_step):
        raise RuntimeError(asked.question)

    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(ReaderService, "ask", failing)
    (said,) = office.mention(office.general, office.bo, "What is zqasked?")
    assert office.is_direct(said, office.bo) and "went wrong" in said.text
    assert "RuntimeError" in caplog.text and not re.search("zqasked|xoxb|xapp", caplog.text)


def test_questions_are_rate_limited(office):
    limits = RateLimits(office.bible.using(questions_per_minute=1).settings)
    limits.spend("question", "bo@example.com")
    bots = Bots(office.bible.store, lambda: office.bible.client.app.state.models, limits)
    bots.of(office.source).receive(office.slack.write(office.bo, LUNCH))
    bots.close()
    (said,) = office.slack.said
    assert "Try again in" in said.text


def test_the_manifest_asks_for_what_the_bot_uses_and_no_more():
    def printed(*options):
        return yaml.safe_load(CliRunner().invoke(source.source, ["manifest", *options]).stdout)

    full, reading = printed(), printed("--no-bot")
    assert set(full["oauth_config"]["scopes"]["bot"]) == BotServer().scopes
    assert "chat:write" not in reading["oauth_config"]["scopes"]["bot"] and "interactivity" not in reading["settings"]
    assert {"app_mention", "message.im", "message.channels"} <= {*full["settings"]["event_subscriptions"]["bot_events"]}
    assert full["features"]["slash_commands"][0]["command"] == "/bible"
    assert full["settings"]["interactivity"]["is_enabled"] and full["features"]["app_home"]["messages_tab_enabled"]


def test_a_worker_runs_the_bot_and_sends_its_notifications_even_for_a_paused_source(office):
    office.correct(office.write(office.bo, LUNCH)[0], office.bo, "It moved to 13:00.")
    office.bible.admin("POST", "/sources/chat/pause").raise_for_status()
    with working(office.bible.store, office.bots.listener, office.bots.send_notifications):
        office.slack.push(office.slack.command(office.general, office.ada, LUNCH), kind="slash_commands")
        eventually(lambda: office.slack.seen_by(office.ada) and office.slack.seen_by(office.cy))
    office.bible.admin("POST", "/sources/chat/resume").raise_for_status()
    assert "12:30" in office.slack.seen_by(office.ada)[0].text and "13:00" in office.slack.seen_by(office.cy)[0].text


def test_after_a_sync_neither_a_question_nor_the_bots_answer_is_a_source(office):
    (earlier,) = office.mention(office.general, office.bo, LUNCH)
    posted, mention = office.slack.mention(office.general, office.bo, "tell me the colour of the office sofa")
    sync(office.bible, "chat")
    assert office.slack.key(office.general, earlier.ts) not in held(office.bible)
    assert "sofa" not in str(held(office.bible))
    (said,) = office.do(posted, mention)
    assert NOT_FOUND in said.text and said.text.count("sofa") == said.text.count("Searched for: ") == 1


def test_the_digest_goes_once_a_week_to_those_who_ask_with_the_rights_they_have_then(office, tmp_path, monkeypatch):
    def go_forward(weeks):
        now = datetime.now(UTC).replace(hour=12) + timedelta(weeks=weeks)
        monkeypatch.setattr(digests, "_now", lambda: now)
        monkeypatch.setattr(digest, "today", now.date)

    bible, rule = office.bible, "# Bonus\n\nThe bonus is {} percent <!channel>."
    docs = write(tmp_path / "bonus", {"bonus.md": rule.format(17)})
    bible.build(docs, readers=["ada", "bo", "cy"])
    bible.build(write(docs, {"bonus.md": rule.format(19)}))
    (started,) = office.mention(office.general, office.ada, "Please send me the digest every week.")
    assert office.is_direct(started, office.ada) and "each Monday" in started.text
    for user in (office.bo, office.cy):
        office.write(user, "digest on")
    assert office.notifications() == []

    bible.build(docs, readers=["ada", "cy"])
    bible.shell("person disable cy@example.com")
    go_forward(1)
    office.slack.fail("chat.postMessage", 503)
    assert office.notifications() == []
    office.slack.said.clear()
    with ThreadPoolExecutor(3) as workers:
        list(workers.map(lambda _: office.bots.send_notifications(), range(3)))
    (sent,) = [said for said in office.slack.said if "Bonus" in said.text]
    assert office.is_direct(sent, office.ada) and "17 → 19" in sent.text and "<!channel>" not in sent.text
    assert not any(office.is_direct(said, office.cy) for said in office.slack.said)
    assert office.notifications() == [] and "17 → 19" in office.write(office.ada, "digest")[0].text

    assert "not send" in office.click(sent, office.ada, "Stop sending this")[0].text
    office.write(office.bo, "Stop the digest")
    assert [row["principal"].rpartition(":")[2] for row in bible.sql("TABLE digest_subscriptions")] == [office.cy]
    assert digests.request_in("What is the digest of a file?") is None
    bible.sql("DELETE FROM digest_subscriptions")
    bible.shell("person enable cy@example.com")
    monkeypatch.undo()
    bible.remove(docs)
