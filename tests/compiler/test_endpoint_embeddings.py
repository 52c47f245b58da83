from compiler.index import embed_passages
from inference import embedder
from tests.fakes.llm.llm_server import error, vector
from tests.support.installation import write

DOCS = {
    "it.md": "# Laptops\n\nThe service desk replaces a broken laptop.\n",
    "food.md": "# Lunch\n\nLunch is served at noon.\n",
    "pets.md": "# Pets\n\nDogs may visit on Fridays.\n",
}


def stored(bible):
    """How many vectors there are of each embedder and size."""
    found = bible.sql("SELECT model, vector_dims(vector) AS size, count(*) FROM embeddings GROUP BY 1, 2")
    return {(row["model"].replace(embedder.ENGLISH.repository, "local"), row["size"]): row["count"] for row in found}


def size(model):
    return len(vector("", model))


def searchable(bible, *, by_meaning=True):
    """No document has a word of the second query, so only vectors can lead to one."""
    assert bible.search("laptop")[0]["sources"][0]["path"] == "it.md"
    assert ("Laptops" in bible.found("my computer died")) == by_meaning


def test_search_works_through_every_change_of_embedder(bible, server, tmp_path, monkeypatch):
    monkeypatch.setattr(embed_passages, "REMOTE_BATCH", 2)
    bible.build(write(tmp_path / "docs", DOCS))
    (texts,) = stored(bible).values()
    one, two = (bible.using(embedding_model=name, openai_base_url=server.url) for name in ("one", "two"))
    searchable(one)

    working, left = server.embed, [True]
    server.embed = lambda request: working(request) if left and left.pop() else error(503)
    one.build()
    assert stored(bible) == {("local", 384): texts, ("endpoint:one", size("one")): 2}
    searchable(one)

    server.embed = working
    server.requests.clear()
    one.build()
    one.build()
    assert sum(len(request.texts) for request in server.requests) == texts - 2
    assert stored(bible) == {("endpoint:one", size("one")): texts}
    searchable(one)
    server.embed = lambda _: error(503)
    searchable(one, by_meaning=False)

    server.embed = working
    searchable(two, by_meaning=False)
    two.build()
    assert stored(bible) == {("endpoint:two", size("two")): texts}
    searchable(two)

    # Another model behind the same name, noticed first by a search, and then by a build with a new text.
    server.embed = lambda request: [[*entry, 1.0] for entry in working(request)]
    searchable(two, by_meaning=False)
    two.build()
    assert stored(bible) == {("endpoint:two", size("two") + 1): texts}
    server.embed = working
    two.build(write(tmp_path / "docs", {"pets.md": DOCS["pets.md"].replace("Dogs", "Cats")}))
    assert ("endpoint:two", size("two") + 1) not in stored(bible)
    searchable(two)

    searchable(bible, by_meaning=False)
    bible.build()
    searchable(bible)


def test_what_may_not_leave_is_embedded_here_and_found_all_the_same(bible, server, tmp_path):
    remote = bible.using(embedding_model="one", openai_base_url=server.url)

    def sent():
        return " ".join(text for request in server.requests for text in request.texts)

    remote.build(write(tmp_path / "open", {"food.md": DOCS["food.md"]}))
    remote.build(write(tmp_path / "closed", {"it.md": DOCS["it.md"]}), readers=["eve"])
    remote.build(write(tmp_path / "never", {"pets.md": DOCS["pets.md"]}), never_send=True)
    assert "noon" in sent() and "desk" not in sent()
    searchable(remote)

    remote.using(llm_send_restricted=True).build()
    assert "desk" in sent() and "Dogs" not in sent()
    assert remote.search("puppy")[0]["sources"][0]["path"] == "pets.md"

    remote.build(tmp_path / "open", never_send=True)
    assert stored(bible).keys() == {("local", 384)}
