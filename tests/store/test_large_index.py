"""The pruned and indexed searches that only a large installation takes, here with their bounds lowered."""

import random

import pytest
from pgvector import HalfVector

from answers.retrieve.rankers import load_models
from store.acl import access
from store.search import vector_index
from store.search.keyword_index import sparse_vector
from store.search.ranking import PassageRanker
from tests.support.installation import write
from text.words import terms

WORDS = ["invoice", "badge", "laptop", "holiday", "server", "contract", "parking", "lunch", "audit", "travel", "roof"]


def sections(seed, count, ending=""):
    chance = random.Random(seed)
    return "".join(f"## Part {n}\n\nReport on {' '.join(chance.sample(WORDS, 4))}{ending}.\n\n" for n in range(count))


@pytest.fixture
def large(bible, tmp_path, monkeypatch):
    monkeypatch.setattr("store.search.vector_index.MIN_INDEXED", 100)
    monkeypatch.setattr("store.search.ranking.EXACT_SEARCH_FACTOR", 0)
    monkeypatch.setattr("store.search.ranking.MAX_SCORED", 30)
    bible.build(write(tmp_path / "closed", {"a.md": sections(1, 150, " for the zeppelin")}), readers=["ada"])
    bible.build(write(tmp_path / "open", {"b.md": sections(2, 12), "c.md": "The kiln report is on the roof."}))
    return bible


def ranked(bible, who, query, limit):
    """The texts that keywords lead to, and those that vectors do."""
    embedder = load_models(bible.store).embedder
    texts = {row["passage_id"]: row["text"] for row in bible.sql("TABLE probes")}
    with bible.store.reading() as db:
        db.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off")
        finder = PassageRanker(db=db, reader=access.reader(db, f"{who}@example.com"), team=None)
        near = finder.by_vector(embedder.name, embedder.embed(query), limit)
        db.execute("RESET enable_seqscan; RESET enable_bitmapscan")
        return [[texts[at] for at in ids] for ids in (finder.by_keywords(finder.weigh(terms(query)), limit), near)]


def test_they_find_what_comparing_every_passage_finds(large, monkeypatch):
    query = "kiln report roof lunch"
    matching, near = ranked(large, "ada", query, 10)
    monkeypatch.setattr("store.search.ranking.EXACT_SEARCH_FACTOR", 1000)
    exactly_matching, exactly_near = ranked(large, "ada", query, 10)
    assert "kiln" in matching[0] and matching == exactly_matching
    assert len(set(near) & set(exactly_near)) >= 9


def test_a_reader_of_little_gets_all_of_it_and_nothing_else(large):
    for found in ranked(large, "eve", "report for the zeppelin", 40):
        assert len(found) == 13
        assert "zeppelin" not in " ".join(found)


def test_the_vector_index_is_made_used_and_kept_up(large, tmp_path):
    embedder = load_models(large.store).embedder
    with large.store.reading() as db:
        db.execute("SET LOCAL enable_sort = off")
        asked = {"model": embedder.name, "vector": HalfVector(embedder.embed("x")), "limit": 5, "team": None}
        query = "EXPLAIN " + vector_index.sized("ranking.vectors", 384).as_string(db)
        assert "_384 on embeddings" in str(db.execute(query, asked | access.reader(db, None).parameters).fetchall())
    large.build(write(tmp_path / "open", {"c.md": "Puppies may visit on Fridays."}))
    _, near = ranked(large, "ada", "dogs at work", 5)
    assert "Puppies" in near[0]
    assert len(large.sql("TABLE embeddings")) == len(large.sql("SELECT DISTINCT digest FROM probes"))
    assert large.sql("TABLE changed_probes") == []


def test_weights_are_stored_as_earlier_versions_stored_them(bible):
    with bible.store.reading() as db:
        sent = db.execute("SELECT %s::text AS text", [sparse_vector({1_000_000_000: 1.23456, 1: 0.5})]).fetchone()
    assert sent["text"] == "{1:0.5,1000000000:1.235}/1000000000"
