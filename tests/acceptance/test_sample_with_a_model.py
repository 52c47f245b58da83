"""The sample company under model-written replies, through the real SDK."""

import re

import pytest

from schema.settings import Settings
from services.integrity import verify
from store.db.database import open_store
from tests.fakes.llm.llm_server import ModelServer
from tests.fakes.llm.recorded import Recorded
from tests.fakes.slack.chats import body
from tests.support import checker_trial, sample_company
from tests.support.installation import Installation


@pytest.fixture(scope="module")
def sample(new_database, tmp_path_factory):
    with ModelServer(Recorded()) as server:
        model = {"llm_model": "recorded", "openai_base_url": server.url, "llm_send_restricted": True}
        with open_store(Settings(home=tmp_path_factory.mktemp("home"), database_url=new_database(), **model)) as store:
            sample_company.compile_sample(store)
            yield Installation(store)


def test_the_wiki_holds_the_facts_once_and_answers_from_them(sample):
    assert (sample.status().model.pending, sample.status().model.unwritten) == (0, 0)
    assert len(sample_company.missing_facts(sample.files())) <= 0.1 * len(sample_company.table("demo_facts.txt"))
    pages = sample.pages("ines@quillfeather.example")
    for name in ("magpie", "birdbath", "okonkwo", "lindqvist", "hartley", "larkmoor", "expense", "overview"):
        about = [key for key, page in pages.items() if name in key and page["type"] != "decision"]
        assert len([key for key in about if key.startswith("company/")]) == 1, name
    assert not any("--" in key for key in pages)
    assert {"person", "project", "system", "customer", "policy", "decision", "overview"} <= {
        page["type"] for page in pages.values()
    }

    assert re.search(
        r"Sources disagree.*\n>\n> - .*2026-01-19.*\$600.*\n> - .*2026-02-17.*\$750", sample.page("remote-work-policy")
    )
    assert re.search(r"(?s)04:00.*## Timeline.*Superseded:\*\* ~~[^~]*02:00", sample.page("birdbath"))
    assert not re.search(
        "pension|every Friday(?! during the pilot was rejected)|Thistledown",
        "".join(body(sample.page(slug)) for slug in sample.slugs()),
    )
    assert verify(sample.store).damage == []
    assert [
        (question, answer["answer"]) for question, answer, right in sample_company.answers(sample) if not right
    ] == []


def test_code_alone_catches_most_corruptions_and_passes_true_claims(llm_bible, fake_llm):
    true = Recorded().readings
    corrupted, kinds = checker_trial.plant(true, 150, seed=1)
    both = {prompt: reply | {"claims": reply["claims"] + true[prompt]["claims"]} for prompt, reply in corrupted.items()}
    fake_llm.reading, fake_llm.writing = both.__getitem__, lambda _: {"sentences": []}
    sending = llm_bible.using(llm_send_restricted=True)
    sample_company.compile_sample(sending.store)
    rejects, worded = checker_trial.rejected(sending.store), checker_trial.worded(true)
    assert checker_trial.caught(kinds, rejects).total() >= 0.95 * len(kinds)
    assert sum(claim["text"] in rejects for _, claim in worded) <= 0.05 * len(worded)
