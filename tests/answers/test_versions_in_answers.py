from datetime import UTC, datetime, timedelta

from tests.support.installation import write

POLICY = "# Travel Policy\n\nEffective date: {}\n\n{}"
SOON = datetime.now(UTC).date() + timedelta(days=400)
FILES = {
    "Travel Policy v1.md": POLICY.format("1 February 2020", "The hotel limit is 120 euros per night."),
    "Travel Policy v2.md": POLICY.format("1 March 2022", "The hotel limit is 150 euros per night."),
    "Travel Policy v10.md": POLICY.format("1 April 2024", "Hotels may cost up to 185 euros a night."),
    "Travel Policy v11.md": POLICY.format(SOON, "The hotel limit is 200 euros per night."),
    "Parking.md": "# Parking\n\nStaff parking costs 55 euros per month.",
    "Parking (1).md": "# Parking\n\nStaff parking costs 60 euros per month.",
}


def test_search_and_answers_follow_the_version_that_is_asked_about(bible, tmp_path):
    bible.build(write(tmp_path / "docs", FILES))
    results = bible.search("hotel limit per night")
    assert (results[0]["sources"][0]["path"], results[0]["version"]) == ("Travel Policy v10.md", "current")
    assert sorted(result["version"] for result in results[1:4]) == ["coming", "replaced", "replaced"]
    assert "v2.md [an earlier version" in bible.shell("search 'hotel limit'")

    answer = bible.ask("What is the hotel limit?")
    assert [citation["source"]["path"] for citation in answer["citations"]] == ["Travel Policy v10.md"]
    assert [notice["kind"] for notice in answer["notices"]] == ["version"] and str(SOON) in answer["answer"]

    for question, limit in [
        ("What was the hotel limit in v1 of the travel policy?", "120"),
        ("What was the hotel limit in 2021?", "120"),
        ("What was the hotel limit in the previous travel policy?", "150"),
    ]:
        answer = bible.ask(question)["answer"]
        assert f"{limit} euros" in answer and "185 euros" not in answer and "an earlier version" in answer
    then = bible.ask("What is the hotel limit per night?", as_of="2023-01-01")
    assert "150 euros" in then["answer"] and not then["notices"]

    unclear = bible.ask("How much does staff parking cost?")["answer"]
    assert "55" in unclear and "60" in unclear and "cannot be told which version" in unclear
