"""Pages that a model writes from all their claims: what they show, and when their text must go."""

import re
from datetime import date

import pytest

from compiler.verify import cited_text
from compiler.versions import in_force
from services.build import full_build
from tests.fakes.llm.fake_llm import cite, claim, subject
from tests.fakes.slack.chats import body, chat
from tests.support.installation import write
from tests.support.reviewer import decide

OWNER, BUDGET, SIZE = "Ada Park owns Falcon for now.", "Falcon has a budget of $500.", "Falcon runs on 4 big nodes."
HANDOVER = "Bo Lind takes over Falcon from today."
KICK_OFF = ("2026-01-05", f"ada: {OWNER} {BUDGET}", "bo: Sounds good to me")
SIZING = ("2026-01-06", f"bo: {SIZE}")


@pytest.fixture
def falcon(fake_llm):
    """A model that files every sentence under the project Falcon."""
    honest = fake_llm.reading

    def reading(prompt):
        said = [one["quotes"][0] for one in honest(prompt)["claims"] if "Falcon" in one["text"]]
        moved = {"changes": True, "starts": "2026-02-02"}
        claims = [claim(text, about=["Falcon"], **(moved if text == HANDOVER else {})) for text in said]
        return {"subjects": [subject("Falcon", "project")], "claims": claims}

    fake_llm.reading = reading
    fake_llm.compare = lambda pair: "updates" if OWNER in pair and HANDOVER in pair else "unrelated"
    return fake_llm


def writes(server):
    return [request.user for request in server.requests if request.user.startswith("Page: Falcon")]


def test_a_page_has_a_lead_dated_facts_and_sections_and_lists_what_they_leave_out(llm_bible, falcon, server, tmp_path):
    def writing(prompt):
        if not prompt.startswith("Page: Falcon"):
            return {"lead": ""}
        budget, size, handover = (cite(prompt, text) for text in (BUDGET, SIZE, HANDOVER))
        return {
            "lead": f"Bo Lind has taken over Falcon. {handover} Falcon is small. {budget}{size}{{concluded}}",
            "facts": [{"label": "Owner", "value": f"Bo Lind {handover}"}, {"label": "Nodes", "value": f"9 {size}"}],
            "body": f"## Goals\nFalcon has a budget of $125 for each node. {budget}{size}{{= 500 / 4}}\n## Empty",
        }

    falcon.writing = writing
    llm_bible.build(chat(tmp_path, KICK_OFF, SIZING, ("2026-02-02", f"bo: {HANDOVER}")))
    (prompt,) = writes(server)
    assert f"[1] (replaced by 4) Ada Park: {OWNER}" in prompt and "## #general (2026-01-05)" in prompt
    page = re.sub(r"\[\^\d+\]|\\", "", body(llm_bible.page("falcon")))
    assert "Project · 3 sources" in page
    assert "Bo Lind has taken over Falcon. Falcon is small. *(conclusion)*" in page
    assert "| **Owner** | Bo Lind | since 2026-02-02 |\n\n## Goals" in page and "Empty" not in page
    assert "## Working\n\n- Falcon has a budget of $125 for each node.\n  - 500 / 4 = 125" in page
    # A sentence that cites a claim without saying it does not stand for it.
    further = page.partition("## Further evidence")[2]
    assert BUDGET in further and SIZE in further and f"**Superseded:** ~~{OWNER}~~" in further
    assert llm_bible.get("/v1/search", q="Falcon").json()["pages"][0]["summary"] == "Bo Lind has taken over Falcon."
    assert "taken over" not in llm_bible.get("/v1/teams/company/pages/falcon", as_of="2026-03-01").text

    server.requests.clear()
    llm_bible.ask("Who owns Falcon?")
    opening = server.requests[0].user
    assert opening.index("The wiki's page “Falcon” says: Bo Lind has taken over") < opening.index(OWNER)


def test_a_reply_drops_nothing_and_a_busy_page_waits_for_tomorrow(llm_bible, falcon, server, tmp_path, monkeypatch):
    llm_bible.build(chat(tmp_path, KICK_OFF, SIZING))
    replied = (*KICK_OFF, "eve: Falcon also needs a new logo.")
    llm_bible.using(llm_model=None).build(chat(tmp_path, replied, SIZING))
    assert f"Indeed: {OWNER}" in llm_bible.page("falcon")

    llm_bible.build()
    llm_bible.build(chat(tmp_path, replied, SIZING, ("2026-01-07", "eve: Falcon will be painted blue.")))
    page = llm_bible.page("falcon")
    assert len(writes(server)) == 2 and "Indeed: Falcon also needs a new logo." in page
    assert "**Since this was written.**\n>\n> - **2026-01-07**: Falcon will be painted blue." in page

    monkeypatch.setattr(in_force, "today", lambda: date(2099, 1, 1))
    llm_bible.build()
    assert "Indeed: Falcon will be painted blue." in llm_bible.page("falcon")


def test_text_goes_at_once_when_a_source_is_overtaken_rejected_or_deleted(llm_bible, falcon, server, tmp_path):
    def shown():
        return llm_bible.get("/v1/teams/company/pages/falcon").json()["markdown"]

    others = [
        SIZING,
        ("2026-01-07", "eve: Falcon will be painted blue."),
        ("2026-01-08", "eve: Falcon runs in Zqville."),
    ]
    llm_bible.build(chat(tmp_path, KICK_OFF, *others))
    working, falcon.writing = falcon.writing, lambda _: {"lead": 5}
    llm_bible.build(chat(tmp_path, KICK_OFF, *others, handover := ("2026-02-02", f"bo: {HANDOVER}")))
    assert "Indeed" not in shown() and f"~~{OWNER}~~" in shown()

    falcon.writing = working
    llm_bible.sql("DELETE FROM failed_prompts")
    llm_bible.build()
    assert "Indeed" in shown()
    decide(llm_bible, "reject", "painted blue")
    assert "Indeed" not in shown() and "blue" not in shown()

    llm_bible.build()
    assert "Indeed: Falcon runs in Zqville" in shown()
    chat(tmp_path, KICK_OFF, *others[:2], ("2026-01-08", "eve: ok"), handover)
    full_build.ingest(llm_bible.store, "test")
    assert "Indeed" not in shown() and "Zqville" not in shown() and SIZE in shown()
    full_build.commit_now(llm_bible.store)
    assert "Zqville" not in str([llm_bible.sql("TABLE articles"), llm_bible.files()])


def test_only_members_get_written_text_and_no_approval_stands_on_it(llm_bible, falcon, tmp_path):
    docs = write(
        tmp_path / "docs",
        {f"{n}.md": f"# Note {n}\n\n{text} Falcon has a plan {n}0." for n, text in enumerate([OWNER, BUDGET, SIZE])},
    )
    falcon.documentreading = lambda prompt: {
        "subjects": [subject("Note", "source"), subject("Falcon", "project")],
        "facts": [{"lines": [1, 2], "about": [{"subject": "Falcon"}]}],
    }
    llm_bible.build(docs, team="ops", everyone=True)
    llm_bible.build(docs, everyone=True)
    decide(llm_bible, "approve", "$500")
    llm_bible.shell("team set ops --readers ada@example.com --yes")
    llm_bible.build()
    member, outsider = (llm_bible.get("/v1/teams/ops/pages/falcon", who).json() for who in ("ada", "eve"))
    assert "Indeed" in member["markdown"] and "Indeed" not in outsider["markdown"] and SIZE in outsider["markdown"]
    (approved,) = (citation["n"] for citation in member["citations"] if citation["approval"])
    lines = [line for line in body(member["markdown"]).splitlines() if f"[^{approved}]" in line]
    assert len(lines) == 1 and "Indeed" not in lines[0] and BUDGET in lines[0]


def test_an_area_gets_an_overview_that_goes_with_any_of_its_sources(llm_bible, fake_llm, server, tmp_path):
    costs = {"Desks": 300, "Chairs": 80, "Lamps": 25, "Phones": 640}
    files = {f"kit/{name}.md": f"# {name}\n\n{name} cost ${cost} to replace." for name, cost in costs.items()}

    def writing(prompt):
        rows = (
            f"| {name} | ${cost} {cite(prompt, name + ' cost')} |" for name, cost in costs.items() if name in prompt
        )
        return {"lead": "", "body": "\n".join(["| Item | Cost |", "| - | - |", *rows])}

    fake_llm.writing = writing
    llm_bible.build(docs := write(tmp_path / "docs", files))
    assert [request.user.split("\n")[0] for request in server.requests if request.shape == "Writing"] == ["Page: Kit"]
    assert "| [Phones](phones.md) | $640[^" in llm_bible.page("kit--area")
    assert "(pages/kit--area.md)" in llm_bible.files()["company/index.md"]

    (docs / "kit/Phones.md").unlink()
    llm_bible.using(llm_model=None).build()
    assert "kit--area" not in llm_bible.slugs() and "640" not in str(llm_bible.sql("TABLE articles"))
    llm_bible.build()
    assert "$300" in llm_bible.page("kit--area") and "Phones" not in llm_bible.page("kit--area")


def test_older_statements_of_a_busy_page_go_to_a_later_part(llm_bible, falcon, tmp_path, monkeypatch):
    monkeypatch.setattr("compiler.pages.assembly.outliner.MAX_GATHERED", 2)
    said = [f"Falcon has a shelf for {word}." for word in ("keys", "coats", "boots", "maps", "tools", "books")]
    llm_bible.build(chat(tmp_path, *((f"2026-01-0{day}", f"ada: {text}") for day, text in enumerate(said, 1))))
    first, second = llm_bible.page("falcon"), llm_bible.page("falcon--part--2")
    assert all((text in body(first)) != (text in body(second)) for text in said)
    assert "[Next](falcon--part--2.md)" in first and "Older statements" in second


def test_a_sentence_from_before_a_rename_gets_the_new_name_and_cites_the_rename(llm_bible, falcon, server, tmp_path):
    usual, renamed = falcon.reading, "Kestrel is now called Falcon."

    def reading(prompt):
        if "Kestrel has" in prompt:
            return {
                "subjects": [subject("Kestrel", "project")],
                "claims": [claim("Kestrel has 3 testers.", about=["Kestrel"])],
            }
        former = {"former_names": ["Kestrel"]} if renamed in prompt else {}
        return usual(prompt) | {"subjects": [subject("Falcon", "project") | former]}

    falcon.reading = reading
    falcon.writing = lambda prompt: {"lead": "Falcon has 3 testers. [1]" * prompt.startswith("Page: Falcon")}
    days = [
        ("2026-01-02", "ada: Kestrel has 3 testers."),
        KICK_OFF,
        ("2026-01-06", f"ada: {renamed}"),
        ("2026-01-07", f"bo: {SIZE}"),
    ]
    llm_bible.build(chat(tmp_path, *days))
    assert "(use the new name: Kestrel is now called Falcon) Ada Park: Kestrel has 3" in writes(server)[-1]
    page = llm_bible.page("falcon")
    assert "Falcon has 3 testers.[^1][^2]" in page and f'[^2]: "{renamed}"' in page


def test_a_list_item_keeps_the_day_of_a_german_date():
    (item,) = cited_text.parse("- 7. Oktober 2026: Der Vertrag beginnt.", {})
    assert (item.kind, item.level, item.statements[0].text) == ("bullet", 1, "7. Oktober 2026: Der Vertrag beginnt.")
