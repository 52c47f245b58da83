"""The promises again, where a model reads, links and writes."""

import json
import random
import re

import pytest

from compiler.pages import assemble_page
from compiler.refresh_pages import team_views
from services.integrity import verify
from store.sources import sources
from tests.acceptance import test_promises as promises
from tests.acceptance.test_promises import cited_lines, evolve, is_quoted, markers, unlinked
from tests.fakes.llm.fake_llm import claim, page_claims
from tests.support.random_companies import FOLDERS, READERS, Company


@pytest.fixture
def company(tmp_path, company_seed):
    return Company(tmp_path, company_seed)


@pytest.fixture
def sending(llm_bible, company_seed):
    """Restricted content goes to the model in two cases of three."""
    return llm_bible.using(llm_send_restricted=company_seed % 3 != 1)


def test_evidence_a_lying_model_gets_nothing_published(company, sending, fake_llm):
    honest, writing = fake_llm.reading, fake_llm.writing

    def lying(prompt):
        reply = honest(prompt)
        about = [subject["name"] for subject in reply["subjects"]][:1]
        altered = [{**true, "text": re.sub(r"\b[23]\b", "77", true["text"])} for true in reply["claims"]]
        invented = claim("Zorblat is run by a zqliar.", about=about)
        return reply | {"claims": [invented, *altered, *reply["claims"]]}

    def inventing(prompt):
        reply = writing(prompt)
        return reply | {"lead": f"Zorblat is run by a zqliar. It has 77 owners. [1] {reply['lead']}"}

    fake_llm.reading, fake_llm.writing = lying, inventing
    evolve(company, sending, rounds=1)
    pages = [page for who in ("ada", "bo") for page in sending.pages(who).values()]
    assert any("Indeed" in page["markdown"] for page in pages)
    for page in pages:
        for citation in page["citations"]:
            source = citation["source"]
            keys = [(source["path"], source["ts"])] if source["ts"] else [(f, source["path"]) for f in FOLDERS]
            texts = [unlinked(company.things[key].text) for key in keys if key in company.things]
            assert any(is_quoted(citation["quote"], text) for text in texts)
        body = re.split(r"\n## (?:Related pages|Backlinks|Pages in this area)|\n\[\^1\]: ", page["markdown"])[0]
        assert "zqliar" not in body and " 77 " not in body
        if page["type"] in ("person", "channel"):  # their lines may be counts, which cite nothing
            assert markers(body) <= markers([citation["quote"] for citation in page["citations"]])
            continue
        for line, marks in cited_lines(re.sub(r"(?m)^> - .*?: ", "", body.split("dated", 1)[-1])):
            quotes = [page["citations"][n - 1]["quote"] for n in marks]
            assert markers(re.sub(r"^\*\*.*?\*\*", "", line)) <= markers(quotes), (page["title"], line)
    assert verify(sending.store).damage == []


def test_access_readers_and_the_model_get_only_what_they_may(company, sending, server):
    company.build(sending)
    if not sending.settings.llm_send_restricted:
        assert markers([request.user for request in server.requests]) <= company.markers("eve")
    for _ in range(4):
        company.change()
    company.build(sending)
    for who in READERS:
        hidden = sorted({thing.marker for thing in company.things.values()} - company.markers(who)) or ["unknown"]
        server.requests.clear()
        question = f"What is the {hidden[0]} service?"
        replies = [sending.pages(who), str(sending.ask(question, who)).replace(question, "")]
        prompts = [request.user.replace(question, "") for request in server.requests]
        assert markers([replies, prompts]) <= company.markers(who)
    assert markers({k: v for k, v in sending.files().items() if k.startswith("company")}) <= company.markers("eve")


@pytest.mark.long
def test_access_an_unreadable_item_changes_no_page(company, sending):
    promises.test_access_an_unreadable_item_changes_no_page(company, sending)
    guest = sending.pages("gus")
    for place in ("open", "general") * 2:
        company.add(place)
    company.build(sending)
    assert sending.pages("gus") == guest


@pytest.mark.long
def test_retraction_old_text_goes_and_only_nearby_pages_change(company, sending):
    promises.test_retraction_old_text_goes_and_only_nearby_pages_change(company, sending)
    current = "SELECT record::text FROM {} WHERE unit_id IN (SELECT id FROM units WHERE until IS NULL)"
    queries = [
        *(current.format(table) for table in ("claims", "entities", "rejects")),
        "SELECT record::text FROM articles",
    ]
    stored = json.dumps([sending.sql(query) for query in queries])
    assert markers(stored) <= {thing.marker for thing in company.things.values()}


@pytest.mark.long
def test_rebuild_stored_replies_give_the_same_pages_with_no_call(company, sending, server):
    evolve(company, sending)
    calls, commits = len(server.requests), sending.commits()
    sending.build()
    # Every page is written again, so one that a change failed to reach would show.
    sending.sql("INSERT INTO stale_keys SELECT team_id, keys FROM units; DELETE FROM pages")
    sending.build()
    assert (len(server.requests), sending.commits()) == (calls, commits)

    server.requests.clear()
    sending.sql("UPDATE pipeline SET version = ''; DELETE FROM units WHERE until IS NULL")
    before = sending.files(log=False)
    sending.build()
    assert [request.user for request in server.requests] == []
    assert sending.files(log=False) == before


@pytest.mark.long
def test_append_only_history_only_grows_and_any_tampering_shows(company, sending):
    promises.test_append_only_history_only_grows_and_any_tampering_shows(company, sending)


def test_no_silent_loss_a_model_that_leaves_out_or_miscites_claims_costs_a_page_none(company, sending, fake_llm):
    def careless(prompt):
        said, chance = page_claims(prompt), random.Random(prompt)
        kept = [f"{text} [{n}][{chance.choice([*said])}]" for n, text in said.items() if chance.random() < 0.4]
        return {"lead": " ".join(kept[:1]), "body": "## Details\n" + "\n\n".join(kept[1:])}

    fake_llm.writing = careless
    company.build(sending)
    pages, checked = sending.pages("eve"), 0
    with sending.store.reading() as db:
        catalog, _ = team_views(db, sending.settings, sources.teams(db)["company"])
        for meta in (meta for meta in catalog.after("") if meta.entities):
            shown = pages[f"company/{meta.slug}"]["markdown"].split("\n[^1]: ")[0]
            filed = catalog.view.claims_at(meta.placements)
            replaced = catalog.versions.set_aside(stored.at[0] for stored in filed)
            assert markers([stored.claim.text for stored in filed if stored.at[0] not in replaced]) <= markers(shown)
            checked += bool(assemble_page.page(catalog, meta).article)
    assert checked
