import math

import pytest

from inference.llm.tokens import Usage, cut, estimate
from inference.remote_embedder import RemoteEmbedder
from schema.errors import ModelUnavailableError, ReplyError, TooLongError
from schema.settings import Endpoint
from tests.fakes.llm.llm_server import ModelServer, Raw, error, vector


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def spent():
    return []


@pytest.fixture
def embed(server, spent):
    embedder = RemoteEmbedder(Endpoint(model="e", url=server.url), retries=0)
    return lambda texts: embedder.embed_all(texts, spent=spent.append)


def unit(text):
    numbers = vector(text, "e")
    length = math.hypot(*numbers)
    return [number / length for number in numbers]


def listed(*entries):
    return Raw({"data": [{"index": index, "embedding": numbers} for index, numbers in entries]})


def test_texts_become_unit_vectors(embed, spent):
    assert embed(["paid leave", "robot arm arm"]) == [unit("paid leave"), unit("robot arm arm")]
    assert spent == [Usage(sent=5)]


def test_nothing_needs_no_request(server, embed):
    assert embed([]) == server.requests == []


def test_case_16_batches_stay_under_the_token_cap(server, embed, spent):
    assert len(embed(["word " * 1000] * 400)) == 400
    assert len(server.requests) == len(spent) == 4
    assert sum(usage.sent for usage in spent) == 400_000


def test_batches_stay_under_the_count_cap(server, embed, spent):
    texts = [f"w{number}" for number in range(2100)]
    assert embed(texts) == [unit(text) for text in texts]
    assert len(server.requests) == len(spent)


def test_blank_and_huge_texts_are_made_acceptable(server, embed):
    assert len(embed(["", " \n", "\0\ud800", "word " * 20_000, "語" * 20_000])) == 5
    assert len(server.requests) == 1


def test_a_small_server_gets_halves_and_then_a_shorter_text(server, embed):
    server.context = 512
    one, two, long, four = embed(["one", "two", "long " * 900 + "tail " * 100, "four"])
    assert (one, two, four) == (unit("one"), unit("two"), unit("four"))
    assert long == pytest.approx(unit("long"), abs=0.01)


def test_shortening_ends(server, embed):
    server.embed = lambda request: error(413)
    with pytest.raises(TooLongError, match="batch size"):
        embed(["word " * 100])


def test_another_server_error_is_not_taken_for_length(server, embed):
    server.embed = lambda request: error(500)
    with pytest.raises(ModelUnavailableError):
        embed(["one", "two"])
    assert len(server.requests) == 1


def test_floats_are_ordered_by_index_and_missing_usage_is_estimated(server, embed, spent):
    server.embed = lambda request: listed((1, [0, 2]), (0, [3, 4]))
    assert embed(["one", "two"]) == [[0.6, 0.8], [0, 1]]
    assert spent == [Usage(sent=2)]


def test_a_server_without_base64_gets_asked_for_floats(server, embed):
    refused = error(400, None, "encoding_format must be float")
    server.embed = lambda request: [[2.0]] if request.body["encoding_format"] == "float" else refused
    assert embed(["one"]) == embed(["two"]) == [[1]]
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ([[1, 0]], "1 vectors for 2 texts"),
        ([[1, 0], [1, 0, 0]], "mixed dimensions"),
        ([[1, 0], [math.nan, 1]], "not finite"),
        ([[1, 0], [math.inf, 1]], "not finite"),
        ([[1, 0], [0, 0]], "zero"),
        ([[], []], "zero"),
        (listed((0, [1]), (0, [1])), "indexes"),
        (listed((0, [1]), (1, [None])), "other than a vector"),
        (listed((0, [1]), (1, [[1, 2]])), "other than a vector"),
        (listed((0, [1]), (1, "no base64")), "other than a vector"),
    ],
)
def test_bad_vectors_are_refused_but_billed(server, embed, spent, reply, words):
    server.embed = lambda request: reply
    with pytest.raises(ReplyError, match=words):
        embed(["one", "two"])
    assert len(spent) == 1


def test_dimensions_must_agree_across_batches(server, embed):
    server.embed = lambda request: [[1] * len(server.requests)] * len(request.texts)
    with pytest.raises(ReplyError, match="mixed dimensions"):
        embed(["word"] * 300)


@pytest.mark.parametrize(
    ("text", "least", "most"),
    [
        ("", 0, 0),
        ("Employees get twenty days of paid leave each year.", 9, 12),
        ("def total(rows):\n    return sum(row['price'] for row in rows)", 14, 22),
        ("员工每年享有二十天带薪休假。", 9, 18),
    ],
)
def test_estimates_are_sensible(text, least, most):
    assert least <= estimate(text) <= most
    assert estimate(cut(text, 5)) == min(5, most)
