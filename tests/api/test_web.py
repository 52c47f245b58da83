import io
import re
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from fastapi.testclient import TestClient
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from answers.feedback import ratings
from store.people import tokens
from tests.fakes.slack.chats import chat
from tests.support.installation import write

LEAVE = "---\ndate: {}\n---\n# Leave\n\nStaff get {} days of paid leave a year.\n\nBook it in the [portal](portal.md)."
DOCS = {"leave.md": LEAVE.format("2020-01-01", 20), "portal.md": "# Portal\n\nRequests must be filed by Friday."}
QUESTION = "How many days of paid leave do staff get?"


def parsed(reply):
    return BeautifulSoup(reply.raise_for_status().text, "lxml")


def link(bible, who="ada@example.com", **options):
    with bible.store.writing() as db:
        return f"/login/link/{tokens.create(db, 'test', who, kind='link', **options)}"


def asked(browser, question=QUESTION):
    return parsed(browser.submit("/ask", question=question)).select_one("[data-id]")


@pytest.fixture
def docs(bible, tmp_path):
    bible.build(folder := write(tmp_path / "docs", DOCS))
    return folder


def test_a_link_works_once_and_in_time_and_no_kind_of_token_stands_for_another(bible):
    client, once = TestClient(bible.client.app, follow_redirects=False), link(bible)
    assert client.get("/wiki?x=1").headers["location"] == "/login?then=%2Fwiki%3Fx%3D1"
    assert client.post(link(bible, lifetime=timedelta(0))).status_code == 403
    assert "ada@example.com" in client.get(once).text and not client.cookies
    assert client.post(once, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert [client.post(once).status_code for _ in range(2)] == [303, 403]
    assert client.get("/wiki").status_code == 200

    api = bible.headers("ada")["Authorization"].split()[1]
    for other in (client.cookies["bible"], link(bible).rpartition("/")[2]):
        assert client.get("/v1/teams", headers={"Authorization": f"Bearer {other}"}).status_code == 401
    assert client.post(f"/login/link/{api}").status_code == 403
    assert TestClient(bible.client.app, cookies={"bible": api}).get("/wiki").url.path == "/login"


def test_the_cookie_is_secure_under_https_and_ends_with_signing_out_or_its_time(bible):
    secure = bible.using(public_url="https://wiki.example")
    cookie = secure.client.post(link(bible), follow_redirects=False).headers["set-cookie"]
    assert cookie.startswith("__Host-") and {"Secure", "HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))

    ada, bo = bible.browser("ada"), bible.browser("bo")
    stolen = TestClient(bible.client.app, cookies=dict(ada.cookies))
    ada.submit("/logout")
    assert (stolen.get("/").url.path, bo.get("/").url.path) == ("/login", "/")
    headers = bible.headers("bo")
    bible.sql("UPDATE tokens SET expires_at = expires_at - interval '91 days'")
    assert (bo.get("/").url.path, bible.client.get("/v1/teams", headers=headers).status_code) == ("/login", 401)


def test_people_make_and_revoke_only_their_own_tokens(bible):
    ada, bo = bible.browser("ada"), bible.browser("bo")
    headers = {"Authorization": f"Bearer {parsed(ada.submit('/account/tokens', days=7)).select_one('.note code').text}"}
    revoking = parsed(ada.get("/account")).select("form[action$=revoke]")[-1]["action"]
    assert (bo.submit(revoking).status_code, bible.client.get("/v1/teams", headers=headers).status_code) == (404, 200)
    assert (ada.submit(revoking).status_code, bible.client.get("/v1/teams", headers=headers).status_code) == (200, 401)


def test_limits_are_for_each_person_and_say_when_to_come_back(bible):
    bible = bible.using(questions_per_minute=2)
    ada = bible.browser("ada")
    assert [bible.get("/v1/search", "ada", q="leave").status_code for _ in range(2)] == [200, 200]
    refused = ada.get("/search?q=leave")
    assert (refused.status_code, 0 < int(refused.headers["retry-after"]) <= 30) == (429, True)
    assert "Not so fast" in refused.text
    assert (bible.get("/v1/search", "bo", q="leave").status_code, ada.get("/wiki").status_code) == (200, 200)
    assert ada.submit("/ask", question="x" * 70_000).status_code == 413


def test_source_text_stays_text_and_loads_nothing(bible, tmp_path):
    bait = '<img src="https://e.example" onerror="alert(1)"> ![x](https://e.example) [^1] [z](javascript:alert(1))'
    bible.build(
        write(tmp_path / "docs", {'"><script>.txt': f"Kiln rules\n==========\n\nThe kiln must fire at 900 {bait}."})
    )
    ada = bible.browser("ada")
    page = parsed(ada.get("/wiki/company/kiln-rules"))
    screens = [page, parsed(ada.get(page.select_one(".cite")["href"])), parsed(ada.get("/search", params={"q": bait}))]
    screens += [
        parsed(ada.get("/wiki/company/kiln-rules/history")),
        parsed(ada.submit("/ask", question=f"Kiln fire {bait}")),
    ]
    for screen in screens:
        assert '<img src="' in screen.main.text
        assert not screen.main.select("img, script, [onerror], [href^=javascript]")
    assert len(page.select(".cite")) == 1
    assert "default-src 'none'" in ada.get("/").headers["content-security-policy"]


def test_a_page_has_its_links_and_its_history_shows_what_changed(bible, docs):
    bible.build(write(docs, {"leave.md": LEAVE.format("2021-06-01", 25)}))
    ada = bible.browser("ada")
    page = parsed(ada.get("/wiki/company/portal"))
    assert page.select_one("#backlinks + p a")["href"] == "/wiki/company/leave"
    assert "Backlinks" not in page.text and "[^" not in page.text
    assert [link["data-ends"] for link in parsed(ada.get("/graph/company")).select("path")] == ["leave portal"]

    latest = parsed(ada.get("/wiki/company/leave/history")).select_one(".day")
    assert (latest.strong.text, latest.find("del").text, latest.ins.text) == ("2021-06-01", "20", "25")
    assert parsed(ada.get("/changes/company")).select_one(".change h2 a")["href"] == "/wiki/company/leave"

    now = parsed(ada.get("/wiki/company/leave")).select_one(".cite")["href"]
    before = now.replace("revision=2", "revision=1")
    assert "25 days" in parsed(ada.get(now)).mark.text and "has changed since" in ada.get(before).text
    (docs / "leave.md").unlink()
    bible.build()
    assert [ada.get(path).status_code for path in (now, before)] == [404, 404]
    assert "Leave" not in ada.get("/changes/company").text


def test_a_message_opens_in_its_thread(bible, tmp_path):
    bible.build(
        chat(tmp_path / "slack", ("2026-03-01", "ada: When does the kiln fire?", "bo: The kiln fires at 06:00."))
    )
    eve = bible.browser("eve")
    thread = parsed(eve.get(asked(eve, "When does the kiln fire?").select_one(".cite")["href"]))
    assert [message.strong.text for message in thread.select(".message")] == ["Ada Park", "Bo Lind"]
    assert thread.select_one(".cited #quote").text == "The kiln fires at 06:00."


def test_a_pdf_opens_as_its_page_with_the_quote_marked_unless_it_holds_a_credential(bible, tmp_path):
    def pdf(last):
        canvas = Canvas(buffer := io.BytesIO(), pagesize=(600, 600))
        canvas.drawString(50, 500, "The workshop opens early on weekdays.")
        canvas.showPage()
        canvas.drawString(50, 150, last)
        canvas.save()
        return buffer.getvalue()

    files = {"kiln.pdf": pdf("The kiln fires at 900 degrees."), "vpn.pdf": pdf("The VPN password is Tr0ub4dor-x9.")}
    bible.build(write(tmp_path / "docs", files))
    eve = bible.browser("eve")
    source = parsed(eve.get(asked(eve, "At how many degrees does the kiln fire?").select_one(".cite")["href"]))
    image = Image.open(io.BytesIO(eve.get(source.figure.img["src"]).content))
    _, top, _, bottom = image.convert("HSV").getchannel("S").point(lambda value: value > 60).getbbox()
    assert source.figcaption.text == "Page 2" and 0.72 < top / image.height < bottom / image.height < 0.77

    secret = parsed(eve.get("/search?q=VPN+password")).select_one(".results a[href^='/source']")["href"]
    assert "[redacted]" in eve.get(secret).text and not parsed(eve.get(secret)).figure
    assert eve.get(re.sub(r"\?", "/page.png?", secret)).status_code == 404


def test_a_correction_reaches_the_owner_and_its_outcome_the_asker(bible, docs):
    bible.admin("PUT", "/teams/company", owner="bo@example.com").raise_for_status()
    ada, bo, eve = map(bible.browser, ("ada", "bo", "eve"))
    answer = asked(ada)["data-id"]
    assert eve.submit(f"/answers/{answer}/correct", text="Mine.").status_code == 404
    assert "went to bo@example.com" in ada.submit(f"/answers/{answer}/correct", text="It is 25 now.").text
    assert "25 now" not in eve.get("/corrections").text + bible.browser("root").get("/corrections").text
    (docs / "leave.md").unlink()
    bible.build()

    deciding = parsed(bo.get("/corrections")).article.form["action"]
    assert [browser.submit(deciding, verdict="accept").status_code for browser in (eve, ada)] == [404, 403]
    bo.submit(deciding, verdict="accept", note="Fixed today.").raise_for_status()
    assert bo.submit(deciding, verdict="reject").status_code == 422
    outcome = parsed(ada.get("/corrections")).text
    assert "Accepted by bo@example.com: Fixed today." in outcome and "20 days" not in outcome
    assert [row["recipient"] for row in bible.sql("TABLE outbox ORDER BY id")] == ["bo@example.com", "ada@example.com"]


def test_a_correction_does_not_reach_an_owner_who_cannot_read_its_sources(bible, tmp_path):
    bible.build(write(tmp_path / "docs", DOCS), readers=["ada"])
    bible.admin("PUT", "/teams/company", owner="bo@example.com")
    ada = bible.browser("ada")
    assert "no other owner or admin" in ada.submit(f"/answers/{asked(ada)['data-id']}/correct", text="Zqnote.").text
    assert ["Zqnote" in bible.browser(who).get("/corrections").text for who in ("bo", "root", "ada")] == [
        False,
        False,
        True,
    ]


def test_a_question_with_no_answer_is_kept_without_its_asker(bible, docs):
    for who in ("ada", "bo"):
        assert "noted as a gap" in asked(bible.browser(who), "Who feeds the office tortoise?").text
    asked(bible.browser("ada"))
    with bible.store.reading() as db:
        assert [(gap.question, gap.count) for gap in ratings.gaps(db)] == [("Who feeds the office tortoise?", 2)]
    assert "example.com" not in str(bible.sql("TABLE gaps"))


def test_a_saved_follow_up_does_not_publish_the_question_before_it(bible, docs):
    ada = bible.browser("ada")
    first = asked(ada, "Whom do I tell about the zqfraud?")["data-id"]
    second = parsed(ada.submit("/ask", question="And how many days of paid leave do staff get?", follows=first))
    ada.submit(f"/answers/{second.select_one('[data-id]')['data-id']}/save").raise_for_status()
    assert "how many days" in (shown := str(bible.pages("bo"))) and "zqfraud" not in shown


def test_a_sources_own_brackets_are_no_citation(bible, tmp_path):
    bible.build(write(tmp_path / "docs", {"key.txt": "The spare key is in drawer [1] of the rack room."}))
    answer = asked(bible.browser("ada"), "Where is the spare key?").select_one(".prose")
    assert len(answer.select(".cite")) == 1 and "drawer [1] of" in answer.text.replace("\u2060", "")


def test_questions_are_deleted_in_time_with_no_new_one_to_prompt_it(bible, docs):
    asked(bible.browser("ada"), "Who feeds the office tortoise?")
    bible.sql("UPDATE turns SET at = at - interval '8 days'; UPDATE gaps SET day = day - 91")
    bible.build()
    assert bible.sql("TABLE turns") == bible.sql("TABLE gaps") == []


def test_a_failure_tells_nothing_and_keeps_the_headers(bible, monkeypatch, caplog):
    ada = bible.browser("ada")
    monkeypatch.setattr("answers.reader_service.ReaderService.search", lambda _, text, *rest: {}[text])
    reply = ada.get("/search?q=" + "zqquery")
    assert (reply.status_code, reply.headers["cache-control"]) == (500, "no-store")
    assert "KeyError" in caplog.text and "zqquery" not in caplog.text + reply.text
