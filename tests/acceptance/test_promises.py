"""The five promises, over random sources, orders of arrival, readers, edits, deletions and revocations."""

import json
import re
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from services.integrity import verify
from tests.support.installation import git
from tests.support.random_companies import CHANNELS, EMPLOYEES, FOLDERS, MARKER, READERS, Company, Thing

HISTORY = {"revisions": "id", "revision_contents": "revision_id", "renditions": "id", "audit": "id"}


@pytest.fixture
def company(tmp_path, company_seed):
    return Company(tmp_path, company_seed)


def evolve(company, bible, rounds=2):
    company.build(bible)
    for _ in range(rounds):
        for _ in range(3):
            company.change()
        company.build(bible)


def markers(value):
    return set(MARKER.findall(json.dumps(value)))


def test_evidence_every_statement_cites_words_that_its_source_holds_now(company, bible):
    evolve(company, bible)
    pages = [page for who in ("ada", "bo") for page in bible.pages(who).values()]
    assert pages
    for page in pages:
        cited = {citation["n"]: citation for citation in page["citations"]}
        for citation in cited.values():
            source = citation["source"]
            keys = [(source["path"], source["ts"])] if source["ts"] else [(f, source["path"]) for f in FOLDERS]
            texts = [unlinked(company.things[key].text) for key in keys if key in company.things]
            assert any(is_quoted(citation["quote"], text) for text in texts)
        if page["type"] in ("person", "channel", "glossary"):  # their lines are more than quotes
            continue
        body = re.split(r"\n## Related pages|\n## Backlinks|\n\[\^1\]: ", page["markdown"])[0]
        for line, marks in cited_lines(body.split("dated", 1)[1]):
            quotes = [part for n in marks for part in cited[n]["quote"].split("\n")]
            assert any(quote in line for quote in quotes) or line.startswith("*The same text is in")
    assert verify(bible.store).damage == []


def is_quoted(quote, text):
    """A run of a document is quoted with one line for each block."""
    return re.search(".*".join(map(re.escape, quote.split("\n"))), text, re.DOTALL)


def cited_lines(body):
    """Each line of text, with its marks and the later ones, since a run's mark stands at its end."""
    lines = [line for line in body.splitlines()[1:] if line and not line.startswith(("#", ">"))]
    for at, line in enumerate(lines):
        marks = re.findall(r"\[\^(\d+)\]", "".join(lines[at:]))
        yield re.sub(r"^- |\[\^\d+\]|\\", "", unlinked(line)), [*map(int, marks)]


def unlinked(markdown):
    return re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", markdown)


def test_access_readers_get_only_what_they_can_read_now(company, bible):
    evolve(company, bible)
    for who in READERS:
        pages = bible.pages(who)
        hidden = sorted({thing.marker for thing in company.things.values()} - company.markers(who)) or ["unknown"]
        question = f"What is the {hidden[0]} service?"
        # A reply without an answer repeats the question, as what was searched for.
        answer = str(bible.ask(question, who)).replace(question, "")
        replies = [bible.search(" ".join([*hidden, "service for invoices"]), who, limit=50), answer]
        assert markers([pages, replies, bible.areas(who)]) <= company.markers(who)
        readable = [thing.text for (place, _), thing in company.things.items() if company.can_read(who, place)]
        assert markers(replies[0]) == markers([text for text in readable if "redirect_to" not in text])
    for team, members in (("company", EMPLOYEES), ("crew", company.named["crew"])):
        in_git = markers([text for path, text in bible.files().items() if path.startswith(team)])
        assert all(in_git <= company.markers(who) for who in members)


def test_access_earlier_text_is_news_only_to_those_who_could_read_it_then_and_can_now(company, bible):
    def news(who):
        next_week = datetime.now(UTC).date() + timedelta(weeks=1)
        listed = bible.get("/v1/changes", who, since="2023-01-01", limit=200).raise_for_status().json()
        return listed, bible.get("/v1/teams/company/pages/weekly-digest--digest", who, as_of=next_week).json()

    kept = ("open", "kept.md")
    company.things[kept] = Thing("mk0x", "# Kept\n\nThe mk0x desk closes at 17:00.")
    company.build(bible)
    earlier, then = dict(company.things), {who: company.markers(who) for who in READERS}
    for key in sorted(earlier):
        if company.random.random() < 0.6:
            company.edit(key)
    del company.things[company.random.choice(sorted(company.things.keys() - {kept}))]
    company.things[kept] = Thing("mk00x", "# Kept\n\nThe mk00x desk closes at 18:00.")
    company.build(bible)
    company.named |= {place: company.random.sample(READERS, 2) for place in ("closed", "crew")}
    company.build(bible)
    for who in READERS:
        files = [key for key in company.things if key[0] in FOLDERS and company.can_read(who, key[0])]
        assert markers(news(who)) <= company.markers(who) | then[who] & {earlier[key].marker for key in files}
    before = news("eve")
    assert all("mk0x" in markers(part) for part in before)
    company.add(next((place for place in ("closed", "crew") if "eve" not in company.named[place]), "vault"))
    company.build(bible)
    assert news("eve") == before


def test_access_an_unreadable_item_changes_no_page(company, bible):
    company.build(bible)
    before, areas, commits = bible.pages("eve"), bible.areas("eve"), bible.commits()
    insider = bible.pages("ada")
    for place in ("closed", "crew", "vault") * 3:
        company.add(place)
    company.build(bible)
    assert bible.pages("ada") != insider
    assert bible.pages("eve") == before and bible.areas("eve") == areas
    assert bible.commits() == commits


def test_retraction_old_text_goes_and_only_nearby_pages_change(company, bible):
    company.build(bible)
    for _ in range(4):
        key = company.random.choice(sorted(key for key in company.things if company.can_read("eve", key[0])))
        old, before = company.things[key], bible.files()
        if "redirect_to" in old.text:
            continue  # a stub has no statements
        if company.random.random() < 0.5:
            company.edit(key)
        else:
            del company.things[key]
        company.save()
        bible.build()
        after = bible.files()
        assert old.marker not in markers([after, bible.pages("eve"), bible.areas("eve"), bible.search(old.marker)])

        both = {path: before.get(path, "") + after.get(path, "") for path in before | after if "/pages/" in path}
        # An item feeds the pages that cite it, and those that cite the conversation that it is part of.
        footnote = rf'(?m)^\[\^\d+\]: ".*"( …)? {re.escape(key[1])}( ›|$)' if key[0] == "open" else ""
        link = re.compile(footnote or f"archives/C{CHANNELS.index(key[0]) + 1}/")
        fed = {path.rpartition("/")[2] for path, text in both.items() if link.search(text)}
        linked = {
            name for path, text in both.items() if link.search(text) for name in re.findall(r"\(([\w-]+\.md)\)", text)
        }
        for path, text in both.items():
            # The pages of people and channels count messages that they do not cite, and list subjects by name.
            is_summary = re.search(r"--(person|channel)", path)
            if path in before and path in after and before[path] != after[path] and not is_summary:
                assert path.rpartition("/")[2] in fed | linked or any(f"({name})" in text for name in fed)


def test_append_only_history_only_grows_and_any_tampering_shows(company, bible):
    def history():
        return {table: bible.sql(f"SELECT * FROM {table} ORDER BY {key}") for table, key in HISTORY.items()}

    company.build(bible)
    before = history()
    company.edit(company.pick())
    evolve(company, bible, rounds=1)
    after = history()
    assert len(after["revisions"]) > len(before["revisions"])
    assert all(after[table][: len(rows)] == rows for table, rows in before.items())

    for table, key in {**HISTORY, "blobs": "size", "audit_contents": "audit_id"}.items():
        for statement in (f"UPDATE {table} SET {key} = DEFAULT", f"DELETE FROM {table}", f"TRUNCATE {table} CASCADE"):
            with pytest.raises(psycopg.errors.RestrictViolation, match="append-only"):
                bible.sql(statement)
    assert verify(bible.store).damage == []
    victim = company.random.choice(after["revision_contents"][:-1])["revision_id"]
    tampering = [
        f"DELETE FROM revisions WHERE id = {victim}",
        f"UPDATE revisions SET observed_at = now() WHERE id = {victim}",
        f'UPDATE revision_contents SET about = about || \'{{"author": "x"}}\' WHERE revision_id = {victim}',
    ]
    bible.tamper(company.random.choice(tampering))
    assert any(f"revision {victim} " in damage for damage in verify(bible.store).damage)


def test_rebuild_pages_depend_on_current_inputs_alone(company, install):
    gradual, direct = install(), install()
    arrival = company.random.sample(sorted(company.things), len(company.things))
    company.save(only=arrival[: len(arrival) // 2])
    company.register(gradual)
    evolve(company, gradual, rounds=1)
    for _ in range(5):
        del company.things[company.pick()]
        company.edit(company.pick())
        company.save()
        gradual.build()
    company.register(direct)

    assert gradual.files(log=False) == direct.files(log=False)
    for who in ("ada", "gus"):
        texts = [
            {key: page["markdown"] for key, page in installation.pages(who).items()}
            for installation in (gradual, direct)
        ]
        assert texts[0] == texts[1] and gradual.areas(who) == direct.areas(who)
    commits = gradual.commits()
    assert not gradual.build().changes
    assert gradual.commits() == commits
    assert git(gradual.settings.wiki("company"), "status", "--porcelain") == ""
