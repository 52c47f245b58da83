from dataclasses import replace
from datetime import date

from answers.retrieve.queries import other_names
from store.acl import access
from store.search import definitions
from tests.support.installation import write
from tests.support.research import Researcher, texts

OPEN = {
    "glossary.md": "# Glossary\n\n| Term | Meaning |\n|---|---|\n| CAB | Change Advisory Board |\n"
    "| TOIL | Time off in lieu |\n| Float | Cash kept in a till |\n",
    "login.md": "# Login\n\nWe use single sign-on (SSO). Information Technology (IT) runs it.\n",
    "orders.md": "# Orders\n\nPhoenix was renamed Atlas in 2020. Atlas is now called Orion.\n",
    "sales.md": "# Sales\n\nThe Customer Advocacy Bureau (CAB) hears complaints.\n",
}
CLOSED = {
    "deal.md": "# Deal\n\nThe Corporate Acquisition Bid (CAB) is secret. Orion, also known as Nightjar, is sold.\n"
}
BOTH = ["Change Advisory Board", "Customer Advocacy Bureau"]
NAMES = {
    "When does the CAB meet?": {"CAB": BOTH},
    "the CAB's chair, and other CABs": {"CAB": BOTH, "CABs": BOTH},
    "who chairs the change advisory board": {"change advisory board": ["CAB"]},
    "TOIL or sso?": {"TOIL": ["Time off in lieu"], "sso": ["single sign-on"]},
    "single sign on for IT": {"single sign on": ["SSO"], "IT": ["Information Technology"]},
    "who owns phoenix": {"phoenix": ["Atlas", "Orion"]},
    "Who owns Orion?": {"Orion": ["Atlas", "Phoenix"]},
    "Cab fares: is it a cab, or cabs?": {"Cab": [], "cab": []},
    "CAN I TAKE A CAB": {},
    "What is the Float?": {},
    "": {},
}


def spans(bible, query, who="eve", **changes):
    with bible.store.reading() as db:
        reader = replace(access.reader(db, f"{who}@example.com"), **changes)
        return other_names.find(db, reader, query, team=None)


def names(bible, query, who="eve", **changes):
    found = spans(bible, query, who, **changes)
    return {query[span.start : span.end]: sorted(other.name for other in span.names) for span in found}


def test_the_readers_own_sources_give_names_in_both_directions_but_not_to_ordinary_words(bible, tmp_path):
    bible.build(write(tmp_path / "open", OPEN))
    bible.build(write(tmp_path / "closed", CLOSED), readers=["ann"])
    assert {query: names(bible, query) for query in NAMES} == NAMES

    ((other,),) = (span.names for span in spans(bible, "sso"))
    (passage,) = bible.sql("SELECT record::text FROM passages WHERE id = %s", [other.passage])
    assert other.definition.evidence.quote == "We use single sign-on (SSO)."
    assert other.definition.evidence.quote in passage["record"]

    assert names(bible, "CAB Nightjar", "ann") == {
        "CAB": sorted([*BOTH, "Corporate Acquisition Bid"]),
        "Nightjar": ["Atlas", "Orion"],
    }
    assert names(bible, "Nightjar, corporate acquisition bid") == {}
    assert names(bible, "CAB", as_of=date(2000, 1, 1)) == {}
    with bible.store.reading() as db:
        listed = definitions.readable(db, access.reader(db, "eve@example.com"), team=None)
    assert [found.definition.name for found in listed] == [
        *("Atlas", "CAB", "CAB", "Float", "IT", "Phoenix", "SSO", "TOIL")
    ]


def test_a_definition_goes_when_its_text_is_rejected_edited_or_removed(bible, tmp_path):
    docs = write(tmp_path / "docs", OPEN)
    bible.build(docs)
    (claim,) = bible.sql("SELECT id FROM claims WHERE record #>> '{evidence,quote}' LIKE 'The Customer%'")
    bible.shell(f"review reject {claim['id']} --note wrong")
    assert names(bible, "CAB") == {"CAB": ["Change Advisory Board"]}
    (docs / "glossary.md").unlink()
    bible.build(write(docs, {"login.md": "# Login\n\nAsk the site safety officer (SSO).\n"}))
    assert names(bible, "CAB, SSO") == {"SSO": ["site safety officer"]}
    # What an earlier version stored gains its definitions in the next build.
    bible.sql("DELETE FROM definitions; UPDATE units SET passage_version = 0")
    bible.build()
    assert names(bible, "CAB, SSO") == {"SSO": ["site safety officer"]}


def test_the_models_search_shows_the_definition_that_links_a_hit_to_its_query(bible, tmp_path, monkeypatch):
    rules = "# Meetings\n\nThe Change Advisory Board meets every Wednesday at 14:00.\n"
    long = "# Names\n\nChange Advisory Board (CAB) is what we say.\n"
    bible.build(write(tmp_path / "open", {"meetings.md": rules}))
    bible.build(write(tmp_path / "closed", {"names.md": long}), readers=["ann"])
    monkeypatch.setattr("answers.tools.search.HITS", 1)
    query = ["Which CAB meets every Wednesday at 14:00?"]
    shown = {who: texts(Researcher(bible, who).call("search", queries=query)) for who in ("ann", "eve")}
    assert shown == {"ann": [rules.split("\n")[2], long.split("\n")[2]], "eve": [rules.split("\n")[2]]}
