from datetime import UTC, datetime, timedelta

from compiler.pages.changes import digest
from tests.fakes.slack.chats import body, chat
from tests.support.installation import git, write

SLUG = "weekly-digest--digest"
FEES = "# Fees\n\nThe audit fee is ${} a year.\n\n{}"


def test_the_digest_has_last_weeks_news_in_order_and_lets_go_of_it_with_its_sources(bible, tmp_path, monkeypatch):
    def build_in(weeks):
        monkeypatch.setattr(digest, "today", lambda: today + timedelta(weeks=weeks))
        bible.build()

    today = datetime.now(UTC).date()
    files = {"a.md": "# Desks\n\nThe teams share desks.", "fees.md": FEES.format(900, "Zqmistake was pasted.")}
    docs = write(tmp_path / "docs", files | {"dated.md": f"---\ndate: {today}\n---\n# Imported\n\nThis was there."})
    closed = write(tmp_path / "closed", {"pay.md": "# Pay\n\nThe bonus is 17 percent."})
    thread = (
        str(today),
        "ada: Where do I send an invoice for Falcon?",
        "bo: Invoices go to Finance by mail before the 25th, with the order number.",
    )
    bible.build(docs, chat(tmp_path / "chat", thread))
    bible.build(closed, readers=["ada"])
    write(docs, {"a.md": "# Desks\n\nThe groups share desks.", "fees.md": FEES.format(950, "")})
    write(docs, {"bikes.md": "# Zqbikes\n\nBikes are free."})
    bible.build(write(closed, {"pay.md": "# Pay\n\nThe bonus is 19 percent."}))
    assert SLUG not in bible.slugs()

    build_in(1)
    page = bible.page(SLUG)
    places = [body(page).index(text) for text in ("$900 → ", "teams → groups", "[Zqbikes]", "go to Finance")]
    assert places == sorted(places) and "2 changed pages, 1 new page, 1 answered question" in page
    assert not any(text in page for text in ("Imported", "Zqmistake", "bonus", "Pay"))
    assert "17 → 19" in bible.get(f"/v1/teams/company/pages/{SLUG}", "ada").json()["markdown"]
    commits = bible.commits()
    build_in(1)
    assert bible.commits() == commits

    (docs / "bikes.md").unlink()
    build_in(1)
    assert "$900 → " in bible.page(SLUG)
    assert "zqbikes" not in git(bible.settings.wiki("company"), "log", "-p", "--all").lower()
    build_in(2)
    assert SLUG not in bible.slugs()
