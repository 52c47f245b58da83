"""The sample company under model-written replies, through the real SDK."""

import re
import shutil

import pytest

from schema.settings import Settings
from services.integrity import verify
from store.db.database import open_store
from tests.fakes.llm.llm_server import ModelServer
from tests.fakes.llm.recorded import Recorded
from tests.fakes.slack.chats import body
from tests.support import sample_company
from tests.support.installation import Installation


@pytest.fixture(scope="module")
def sample(new_database, tmp_path_factory):
    with ModelServer(Recorded()) as server:
        model = {"llm_model": "recorded", "openai_base_url": server.url, "llm_send_restricted": True}
        with open_store(Settings(home=tmp_path_factory.mktemp("home"), database_url=new_database())) as store:
            # As in the demo, the files lie elsewhere than when the replies were recorded.
            copy = shutil.copytree(sample_company.SAMPLE, tmp_path_factory.mktemp("copy") / "quillfeather")
            sample_company.compile_sample(store, replay=True, folder=copy)
            yield Installation(store).using(**model)


def test_the_wiki_holds_the_facts_once_and_answers_from_them(sample):
    assert (sample.status().model.pending, sample.status().model.unwritten) == (0, 0)
    assert len(sample_company.missing_facts(sample.files())) <= 0.1 * len(sample_company.table("demo_facts.txt"))
    pages = sample.pages("ines@quillfeather.example")
    for name in ("magpie", "birdbath", "okonkwo", "lindqvist", "hartley", "larkmoor", "expense", "overview"):
        about = [key for key, page in pages.items() if name in key and page["type"] not in ("decision", "channel")]
        assert len([key for key in about if key.startswith("company/")]) == 1, name
    assert [
        key for key in pages if "--" in key and not re.search(r"--(channel|person|glossary|digest|area)", key)
    ] == []
    assert {"person", "project", "system", "customer", "policy", "decision", "overview"} <= {
        page["type"] for page in pages.values()
    }

    assert re.search(
        r"Sources disagree.*\n>\n> - .*2026-01-19.*\$600.*\n> - .*2026-02-17.*\$750", sample.page("remote-work-policy")
    )
    assert re.search(r"(?s)backed up every night at 04:00.*## Timeline.*wrongly.*02:00", sample.page("birdbath"))
    text = "".join(body(sample.page(slug)) for slug in sample.slugs())
    assert not re.search("pension|Thistledown", text)
    proposed = [line for line in text.splitlines() if "every Friday" in line]
    assert proposed and all(re.search("rather than|would not|rejected", line) for line in proposed)
    assert verify(sample.store).damage == []
    assert [
        (question, answer["answer"]) for question, answer, right in sample_company.answers(sample) if not right
    ] == []
