from datetime import UTC, datetime, timedelta

from compiler.versions import in_force
from tests.support.installation import write

POLICY = "# Travel Policy\n\nEffective date: {}\n\nThe hotel limit is {} euros per night.\n\n{}"
FILES = {
    "Travel Policy v1.md": POLICY.format("1 February 2022", 120, "Trips by Kestrel Rail are paid for in full."),
    "Travel Policy v2.md": POLICY.format("1 March 2024", 150, ""),
    "Copy of Travel Policy v2.md": POLICY.format("1 March 2024", 150, ""),
    "Kestrel Rail.md": "# Kestrel Rail\n\nThe line runs to the coast.",
    "Parking v2.md": "# Parking v2\n\nA space in the garage is 55 euros monthly.",
    "Archive/Parking v1.md": "# Parking v1\n\nStaff parking costs 20 euros per month.",
}


def page(bible, slug, who="eve", **parameters):
    return bible.get(f"/v1/teams/company/pages/{slug}", who, **parameters).raise_for_status().json()


def test_versions_are_one_page_that_the_one_in_force_leads(bible, tmp_path):
    bible.build(docs := write(tmp_path / "docs", FILES))
    assert {"travel-policy", "parking-v2"} <= bible.slugs() and "parking-v1" not in bible.slugs()
    travel = bible.page("travel-policy")
    assert "150 euros" in travel and "120 euros" not in travel and "disagree" not in travel
    assert "> - Travel Policy v1.md (effective 2022-02-01)[^" in travel
    assert "also as Copy of Travel Policy v2.md" in travel
    assert "paid for" not in bible.page("kestrel-rail")
    assert page(bible, "parking-v1")["title"] == "Parking"
    assert page(bible, "travel-policy--travel-policy-v1")["slug"] == "travel-policy"
    assert "120 euros" in page(bible, "travel-policy", as_of="2023-01-01")["markdown"]

    for name in ("Travel Policy v2.md", "Copy of Travel Policy v2.md"):
        (docs / name).unlink()
    bible.build(docs)
    assert "120 euros" in bible.page("travel-policy")
    assert "paid for" in bible.page("kestrel-rail")


def test_only_a_version_that_the_reader_can_see_replaces_another(bible, tmp_path):
    bible.build(write(tmp_path / "docs", FILES))
    before = bible.pages("eve"), bible.files(log=False)
    newer = {"Travel Policy v3.md": POLICY.format("1 April 2025", 185, "")}
    bible.build(write(tmp_path / "board", newer), team="company", readers=["ada"])
    assert (bible.pages("eve"), bible.files(log=False)) == before
    seen = page(bible, "travel-policy", "ada")["markdown"]
    assert "185 euros" in seen and "150 euros" not in seen and "Restricted" in seen


def test_the_repo_follows_on_the_day_that_a_version_takes_effect(bible, tmp_path, monkeypatch):
    then = datetime.now(UTC) + timedelta(days=30)
    bible.build(docs := write(tmp_path / "docs", FILES | {"Travel Policy v3.md": POLICY.format(then.date(), 185, "")}))
    assert "150 euros" in bible.page("travel-policy") and "**Coming.**" in bible.page("travel-policy")
    monkeypatch.setattr(in_force, "today", then.date)
    bible.build(docs)
    assert "185 euros" in bible.page("travel-policy") and "**Coming.**" not in bible.page("travel-policy")
