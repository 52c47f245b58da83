from datetime import date

import pytest

from compiler.extract import title_and_type
from compiler.versions import grouping, in_force, marks
from schema.conventions import default_files, parse
from schema.derived import Provenance
from schema.documents import Block, Document
from schema.parsed_texts import ParsedText, Unit
from store.wiki.version_marks import StoredMarks

SCHEMA = parse(default_files())
RULE = "Staff book their own trips, and claim the cost afterwards. A hotel room may cost {} euros a night."


def decided(files, day=date(2026, 6, 1)):
    """Each document as its files' statuses. A file is "path", or "path: line / line", whose first may be a title."""
    stored = []
    for at, file in enumerate(files):
        path, _, opening = file.partition(": ")
        origin, path = ("Uploads", path[1:]) if path[0] == "^" else ("/srv/docs", path)
        lines = [*filter(None, opening.split(" / "))]
        title = lines.pop(0)[2:] if opening.startswith("# ") else None
        lines = lines[:-1] if lines[-1:] == ["."] else [*lines, RULE.format(100 + at)]
        document = Document(blocks=tuple(Block(kind="paragraph", text=line) for line in lines), title=title)
        name = title_and_type.title(document, path, origin)
        source = Provenance(item=path, revision=1, kind="file", title=name, path=path, url=path)
        unit = Unit(origin=origin, parsed_texts=(ParsedText(id=at, source=source, document=document),))
        stored.append(StoredMarks(unit=at, item=at, marks=marks.read(unit), shared=True))
    histories = [in_force.decide(group, day, SCHEMA) for group in grouping.documents(stored)]
    statuses = {one.unit: "copy" if one.copy_of is not None else one.status for found in histories for one in found}
    return len(histories), [statuses[at] for at in range(len(files))]


@pytest.mark.parametrize(
    ("earlier", "current"),
    [
        ("Travel v2.docx", "Travel v10.docx"),
        ("travel_v1.9.pdf", "travel_v1.10.docx"),
        ("TravelPolicyV1.docx", "TravelPolicyV2.docx"),
        ("Travel Rev A.pdf", "Travel rev B.pdf"),
        ("Travel.docx", "Travel v2.docx"),
        ("Travel.docx", "Travel FINAL.docx"),
        ("Travel v2.docx", "Travel_FINAL.docx"),
        ("Travel FINAL.docx", "Travel FINAL v2.docx"),
        ("Travel_final.docx", "Travel_final2.docx"),
        ("Travel v1 FINAL.docx", "Travel v2.docx"),
        ("Travel (old).docx", "Travel.docx"),
        ("old_travel.docx: # Travel", "travel.docx: # Travel"),
        ("Archive/OLD - do not use - Travel.docx", "Travel.docx"),
        ("zz_Old versions/Travel v3.docx", "Office/Travel.docx"),
        ("Archive/2019/HR/Travel.docx", "HR/Travel.docx"),
        ("Travel policy 2024.docx", "Travel policy 2025.docx"),
        ("2025/Travel policy.docx", "2026/Travel policy.docx"),
        ("travel-policy-2025-11-30.md", "20260115_travel_policy.md"),
        ("Price list Dec 2025.xlsx", "Price list March 2026.xlsx"),
        ("Travel (1).docx: # Travel / Effective date: 1 May 2024", "Travel.docx: # Travel / Effective: 2025-05-01"),
        ("Travel.docx: # Travel / Version: 3.1", "Copy of Travel.docx: # Travel / Version 4 | Owner: Finance"),
        ("Travel.pdf: # Travel", "Travel.docx: # Travel / This version supersedes all earlier ones."),
        ("Travel.pdf: # Travel / Status: Superseded", "Travel.docx: # Travel"),
        ("a.md: # Home working policy", "b.md: # Hybrid policy / This policy replaces the Home Working Policy."),
        ("Trips.md: # Trips / This document has been superseded by Journeys.", "Journeys.md: # Journeys"),
        ("buying-v1.md: # Purchasing", "buying-v2.md: # Procurement"),
        ("Finance/Travel v1.docx", "Shared/Travel v2.docx"),
        ("Reisen.pdf: Gültig ab 1. März 2024", "Reisen.docx: Gültig ab 15.03.2025"),
        ("Minutes 2026-01-05 v1.docx", "Minutes 2026-01-05 v2.docx"),
    ],
)
def test_the_later_version_replaces_the_earlier(earlier, current):
    assert decided([earlier, current]) == (1, ["replaced", "current"])
    assert decided([current, earlier]) == (1, ["current", "replaced"])


@pytest.mark.parametrize(
    "files",
    [
        ["Minutes 2026-01-05.docx", "Minutes 2026-02-02 v2.docx"],
        ["2026-01-05.md: # Platform team", "2026-01-12.md: # Platform team"],
        ["Sales March 2026.xlsx", "Sales April 2026 FINAL.xlsx"],
        ["Sales March.xlsx: # Sales", "Sales April.xlsx: # Sales"],
        ["2025/Annual report.pdf", "2026/Annual report.pdf"],
        ["Acme v1.docx: # Terms / Effective: 1 May 2024", "Globex v2.docx: # Terms / Effective: 1 May 2025"],
        ["Acme/Contract v1.docx", "Globex/Contract v2.docx: This agreement supersedes all earlier ones."],
        ["Leave policy.docx: # Leave policy", "Leave policy DE v2.docx: # Leave policy"],
        ["France/Leave policy v1.docx", "Germany/Leave policy v2.docx"],
        ["Leave policy.docx", "Germany/Leave policy v2.docx"],
        ["Leeds/Leave policy.docx: Effective: 1 May 2024", "York/Leave policy.docx: Effective: 1 May 2025"],
        ["Release notes v1.md", "Release notes v2.md"],
        ["Street office.docx", "Old Street office.docx"],
        ["Starters.docx", "New starters.docx"],
        ["scan.pdf: The van is blue. / .", "scan (1).pdf: Lunch is at noon. / ."],
        ["Travel policy.docx", "Rail.docx: This note replaces section 4 of the Travel policy."],
        ["Mileage.docx: Effective 1 May 2030, the rate rises."],
    ],
)
def test_a_series_and_namesakes_stay_apart(files):
    assert decided(files) == (len(files), [None] * len(files))


@pytest.mark.parametrize(
    ("files", "statuses"),
    [
        (["Travel v2.docx", "Travel v3 DRAFT.docx"], ["current", "draft"]),
        (["Travel.docx", "Drafts/Travel.docx"], ["current", "draft"]),
        (["Travel v2.docx", "Travel v3.docx: Effective from 1 July 2026"], ["current", "coming"]),
        (["Archive/Travel.docx", "Travel.docx: Effective from 1 July 2026"], ["archived", "coming"]),
        (["Travel policy 2026.docx", "Travel policy 2027.docx"], ["current", "coming"]),
        (["Travel.docx", "Travel (1).docx"], ["unclear", "unclear"]),
        (["Travel.docx", "Travel.pdf"], ["unclear", "unclear"]),
        (["Travel v1.docx", "Travel v2.docx", "Travel.docx"], ["replaced", "unclear", "unclear"]),
        (["Travel v1.md: Effective: 1 May 2025", "Travel v2.md: Effective: 1 May 2024"], ["unclear", "unclear"]),
        (["Travel.md: Pack light. / .", "Sales/Copy of Travel.pdf: Pack light. / ."], [None, "copy"]),
        (["Travel.md: Pack light. / .", "Archive/Travel.md: Pack light. / ."], [None, "copy"]),
        (["Travel policy v3.md", "^Travel policy v4 FINAL.md: Replaces all earlier ones."], ["current", "outranked"]),
        (["Archive/Travel.md", "^Travel.md"], ["archived", "outranked"]),
        (["Policies/Travel v1.md", "Travel v2.md"], ["current", "outranked"]),
    ],
)
def test_versions_that_are_not_simply_earlier(files, statuses):
    assert decided(files) == (1, statuses)


def test_a_coming_version_takes_over_on_its_day():
    files = ["Travel v1.md: Effective: 1 May 2024", "Travel v2.md: Owner: Ada. In force from 1 July 2026."]
    assert decided(files, date(2026, 6, 30))[1] == ["current", "coming"]
    assert decided(files, date(2026, 7, 1))[1] == ["replaced", "current"]


def test_an_archived_file_joins_no_two_countries():
    assert decided(["UK/Leave.md", "US/Leave.md", "Archive/Leave.md"]) == (3, [None, None, "archived"])


def test_an_upload_replaces_no_document_that_it_names():
    assert decided(["Travel policy.md", "^Perks.md: This replaces the Travel policy."]) == (2, [None, None])
