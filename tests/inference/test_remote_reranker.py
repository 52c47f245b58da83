import math

import pytest

from inference import reranker
from inference.remote_reranker import RemoteReranker
from schema.errors import ModelUnavailableError, ReplyError
from schema.settings import Settings
from tests.fakes.llm.llm_server import Raw, error
from tests.support.installation import write


def ranked(scores, field="relevance_score"):
    return sorted(({"index": at, field: score} for at, score in enumerate(scores)), key=lambda entry: -entry[field])


def cohere(request):
    return Raw({"id": "1", "results": ranked(map(len, request.body["documents"]))})


def tei(request):
    if "texts" not in request.body:
        return Raw("Failed to deserialize the JSON body into the target type: missing field `texts`", 422)
    if len(request.body["texts"]) > 32:
        return Raw({"error": "batch size > maximum allowed batch size 32", "error_type": "Validation"}, 413)
    return Raw(ranked(map(len, request.body["texts"]), "score"))


@pytest.fixture
def score(server):
    settings = Settings(rerank_model="r", rerank_base_url=f"{server.url}/rerank", openai_api_key="for-another-server")
    remote = RemoteReranker(settings.reranker)
    return lambda texts: remote.scores("why?", texts, spent=lambda _: None)


@pytest.mark.parametrize("serve", [cohere, tei])
def test_scores_come_in_the_order_of_the_texts(server, score, serve):
    server.rerank, lengths = serve, list(range(1, 41))
    assert score(["x" * length for length in lengths]) == lengths
    assert not any("authorization" in request.headers for request in server.requests)


def test_a_text_that_is_too_long_is_judged_by_its_start(server, score):
    refusal = error(500, 500, "input is too large to process. increase the physical batch size")
    server.rerank = lambda request: refusal if max(map(len, request.body["documents"])) > 600 else cohere(request)
    assert score(["x" * 1000, "short"]) == [500, 5]


@pytest.mark.parametrize("results", [[], ranked([1]), ["a", "b"], ranked([1, math.nan]), [{"index": 0}, {"index": 1}]])
def test_a_reply_without_every_score_is_refused(server, score, results):
    server.rerank = lambda _: Raw({"results": results})
    with pytest.raises(ReplyError, match="did not score every text"):
        score(["a", "b"])


def test_an_error_names_the_rerankers_own_setting(server, score):
    server.rerank = lambda _: error(401)
    with pytest.raises(ModelUnavailableError, match="BIBLE_RERANK_API_KEY"):
        score(["a"])


def test_the_endpoint_ranks_only_what_may_be_sent(bible, server, tmp_path):
    def probabilities(request):
        texts = request.body["documents"]
        logits = reranker.load(Settings()).scores(request.body["query"], texts)
        scores = [0.0 if "canteen" in text else 1 / (1 + math.exp(-x)) for text, x in zip(texts, logits, strict=True)]
        return Raw({"results": ranked(scores)})

    lunch = {
        "a.md": "# Lunch\n\nLunch is served at noon in the canteen.\n",
        "b.md": "# Guests\n\nLunch is served to guests at one.\n",
    }
    bible.build(write(tmp_path / "open", lunch))
    bible.build(write(tmp_path / "closed", {"c.md": "# Merger\n\nThe takeover closes in March.\n"}), readers=["eve"])
    server.rerank, remote = probabilities, bible.using(rerank_model="r", rerank_base_url=server.url)
    assert bible.search("When is lunch served?")[0]["sources"][0]["path"] == "a.md"
    assert remote.search("When is lunch served?")[0]["sources"][0]["path"] == "b.md"
    assert not remote.ask("Who audits the pension fund?")["answered"]
    # Neither the restricted text is sent, nor its word as the correction of a typo.
    assert "March" in remote.ask("When does the takeovr close?")["answer"]
    assert "takeover" not in str([request.body for request in server.requests])
    assert bible.status().model.total.calls == len(server.requests)

    server.requests.clear()
    server.rerank = lambda _: error(503)
    for _ in range(2):
        assert remote.search("When is lunch served?")[0]["sources"][0]["path"] == "a.md"
    assert len(server.requests) == 1
