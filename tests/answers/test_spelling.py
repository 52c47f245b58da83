from tests.support.installation import write

DOCS = {
    "pay.md": "# Pay\n\nReimbursement takes nine days. Testing is done in Zorvatrix. The calendar shows each payday.\n",
    "food.md": "# Lunch\n\nLunch is served at noon.\n",
}
CORRECTED = {
    "how long does reimbusement take": "how long does reimbursement take",
    "Reimbrusement?": "reimbursement?",
    "the payday calender": "the payday calendar",
    "zorvatrx login": "zorvatrix login",
}
UNCHANGED = [
    "vesting schedule",
    "Who is Zorvatrax?",
    "zorvatrx@example.com",
    "zorvatrx.com",
    "zorvatrix",
    "lynch",
    "qqqqqq",
]


def corrected(bible, query, who="eve"):
    return bible.get("/v1/search", who, q=query).json()["mended"]


def test_typos_are_corrected_but_real_words_names_and_addresses_are_not(bible, tmp_path):
    bible.build(write(tmp_path / "docs", DOCS))
    assert {query: corrected(bible, query) for query in (*CORRECTED, *UNCHANGED)} == CORRECTED | dict.fromkeys(
        UNCHANGED
    )
    answer = bible.ask("How long does reimbrusement take?")["answer"]
    assert answer.startswith("Reimbursement takes nine days.")
    assert answer.endswith("The question was read as: How long does reimbursement take?")
    assert "Results for <strong>zorvatrix</strong>" in bible.browser("eve").get("/search?q=zorvatrx").text
    assert bible.shell("search zorvatrx").startswith("Results for: zorvatrix\n")


def test_a_closed_source_neither_lends_a_word_nor_keeps_one_from_being_corrected(bible, server, tmp_path):
    remote = bible.using(embedding_model="one", openai_base_url=server.url)
    remote.build(write(tmp_path / "open", DOCS))
    remote.build(write(tmp_path / "closed", {"plan.md": "We buy Quilltorn, and call it zorvatrx."}), readers=["ada"])
    assert [corrected(remote, query) for query in ("quiltorn", "zorvatrx")] == [None, "zorvatrix"]
    assert [corrected(remote, query, "ada") for query in ("quiltorn", "zorvatrx")] == ["quilltorn", None]
    assert "quilltorn" not in " ".join(text for request in server.requests for text in request.texts).lower()
