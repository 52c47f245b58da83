import pytest

from compiler.extract import definitions
from parsers import formats
from schema.derived import Provenance
from schema.parsed_texts import ParsedText
from text.naming import acronyms

CAB = [("acronym", "CAB", "Change Advisory Board")]
SSO = [("acronym", "SSO", "single sign-on")]
ATLAS = [("former", "Phoenix", "Atlas")]
DEFINED = {
    "Ask the Change Advisory Board (CAB) first.": CAB,
    "The Change Advisory Board (the “CAB”) decides.": CAB,
    "Change Advisory Board (CAB, see below)": CAB,
    "The CAB (Change Advisory Board) decides.": CAB,
    "CAB stands for Change Advisory Board and it meets weekly.": CAB,
    "'CAB' is short for the Change Advisory Board.": CAB,
    "The Change Advisory Board, or CAB, decides.": CAB,
    "The Change Advisory Board, CAB for short, decides.": CAB,
    "The CAB is our Change Advisory Board.": CAB,
    "- **CAB**: Change Advisory Board, which decides": CAB,
    "- CAB — Change Advisory Board": CAB,
    "- Change Advisory Board - CAB": CAB,
    "## Change Advisory Board (CAB)\n\nIt meets weekly.": CAB,
    "## CAB\n\nThe Change Advisory Board. It meets weekly.": CAB,
    "| Body | Code |\n|---|---|\n| Change Advisory Board | CAB |": CAB,
    "| Term | Meaning |\n|---|---|\n| CAB | Change Advisory Board |": CAB,
    "The Change Advisory Board is called the CAB.": CAB,
    "## Glossary\n\n**CAB** Change Advisory Board": CAB,
    "## Glossary\n\nSSO: single sign-on\nCAB: Change Advisory Board": [*SSO, *CAB],
    "fyi sso = single sign-on": SSO,
    "sso stands for single sign-on btw": SSO,
    "Ask the Office of General Counsel (OGC).": [("acronym", "OGC", "Office of General Counsel")],
    "See the Data Act of 2018 (DA).": [("acronym", "DA", "Data Act")],
    "We sign non-disclosure agreements (NDAs).": [("acronym", "NDA", "non-disclosure agreements")],
    "Our research and development (R&D) budget": [("acronym", "R&D", "research and development")],
    "Use two-factor authentication (2FA).": [("acronym", "2FA", "two-factor authentication")],
    "Das Mobile Arbeiten (MA) ist erlaubt.": [("acronym", "MA", "Mobile Arbeiten")],
    "| Abbreviation | Meaning |\n|---|---|\n| VAT | Mehrwertsteuer |": [("acronym", "VAT", "Mehrwertsteuer")],
    "## Glossary\n\n- K8s: Kubernetes": [("acronym", "K8s", "Kubernetes")],
    "Atlas, formerly Phoenix, holds the orders.": ATLAS,
    "Orders are in Atlas (formerly known as Project Phoenix).": ATLAS,
    "Atlas (previously Phoenix) holds the orders.": ATLAS,
    "In March Phoenix was renamed Atlas.": ATLAS,
    "Project Phoenix has been renamed to Atlas by the board.": ATLAS,
    "The Phoenix service is now called Atlas.": ATLAS,
    "We renamed Phoenix to Atlas last week.": ATLAS,
    "Phoenix changed its name to Atlas in 2021.": ATLAS,
    "Phoenix, our order service, was renamed Atlas in May.": ATLAS,
    "Atlas is our order service. It was formerly called Phoenix.": ATLAS,
    "The order service was renamed from Phoenix to Atlas.": ATLAS,
    "Phoenix (now Atlas) holds the orders.": ATLAS,
    "Phoenix is the old name of Atlas.": ATLAS,
    "Reminder: Atlas (formerly Phoenix) is down.": ATLAS,
    "| System | Notes |\n|---|---|\n| Atlas | Order service, formerly Phoenix |": ATLAS,
    "The People team (formerly HR) hires.": [("former", "HR", "People team")],
    "Sadly, the kiln shed was renamed Hades.": [("former", "kiln shed", "Hades")],
    "Atlas used to be called Phoenix.": ATLAS,
    "Atlas is the new name for Phoenix.": ATLAS,
    "## Atlas\n\nHolds the orders. Formerly known as Phoenix.": ATLAS,
    "| Old name | New name |\n|---|---|\n| Phoenix | Atlas |": ATLAS,
    "heads up, billing-svc is now called ledger": [("former", "billing-svc", "ledger")],
    "People Operations (formerly Human Resources) hires.": [("former", "Human Resources", "People Operations")],
    "The Annex, also known as Building Two, is shut.": [("alias", "Building Two", "Annex")],
    "## Definitions\n\n- Float: Cash kept in a till. It is counted daily.\n\n## Rules\n\n- Note: Count twice.": [
        ("term", "Float", "Cash kept in a till.")
    ],
    "## Glossary\n\n### Float\n\nCash kept in a till.": [("term", "Float", "Cash kept in a till.")],
    "## Glossary\n\n- CAB: Meets on Wednesdays.": [("term", "CAB", "Meets on Wednesdays.")],
    "“Working Day” means any day but Sunday.": [("term", "Working Day", "any day but Sunday.")],
}
NOT_DEFINED = [
    "Send the signed form (PDF) to us.",
    "Fly from Dulles International Airport (IAD).",
    "PTO is paid to others on request.",
    "ACME stands for quality.",
    "NOTE: Never open the east door.",
    "Does CAB mean Change Approval Body?",
    "Ann Lee, formerly Head of Sales, joins us.",
    "Ann Lee, formerly of Initech, joins us.",
    "We meet in Room 4 (previously Room 2).",
    "Owner: Ann (previously Bob)",
    "Owner: Bob (now Ann)",
    "Ann Lee (now Head of Sales) joins us.",
    "PM: please merge.",
    "The meeting is now called off.",
    "Bob was once named Employee of the Month.",
    "Should Phoenix be renamed Atlas?",
    "If Phoenix is renamed Atlas, tell us.",
    "Phoenix was not renamed Atlas.",
    "It was renamed Atlas.",
    "I renamed the file to Notes.",
    "```\nCAB = Change Advisory Board\n```",
    "| Team | Lead |\n|---|---|\n| HR | Ann Lee |",
    "| Term | Rate |\n|---|---|\n| Five years | Fixed |",
]


def found(text, media_type="text/markdown"):
    text = f"# Notes\n\n{text}" if media_type == "text/markdown" else text
    source = Provenance(item="a", revision=1, kind="file", title="Notes", path="notes", url="")
    parsed_text = ParsedText(id=1, source=source, document=formats.parse(media_type, text.encode()))
    return definitions.of_texts([parsed_text])


def test_each_way_of_defining_a_name_is_found():
    assert {text: [(one.kind, one.name, one.meaning) for one in found(text)] for text in DEFINED} == DEFINED


@pytest.mark.parametrize("text", NOT_DEFINED)
def test_text_that_only_looks_like_a_definition_is_none(text):
    assert found(text) == []


def test_a_definition_list_and_a_spreadsheet_define_too():
    (listed,) = found("<dl><dt>CAB</dt><dd>Change Advisory Board</dd></dl>", "text/html")
    (row,) = found("Acronym,Owner,Stands for\nCAB,Ann Lee,Change Advisory Board\n", "text/csv")
    assert listed.meaning == row.meaning == "Change Advisory Board"


def test_a_definition_quotes_its_own_sentence():
    (one,) = found("Plan ahead. Ask the Change Advisory Board (CAB). Then deploy.")
    assert one.evidence.quote == "Ask the Change Advisory Board (CAB)."


def test_ordinary_words_are_told_from_acronyms_in_lower_case():
    words = ["cab", "toil", "it", "us", "far", "art", "swift", "smart", "ace", "who", "sow", "coop", "prism", "eye"]
    letters = ["sso", "hr", "pto", "qbr", "vpn", "kpi", "faq", "nda", "okr", "mfa", "gdpr", "fmla"]
    assert [text for text in (*words, *letters) if acronyms.is_word(text)] == words
