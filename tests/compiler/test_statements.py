import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from compiler.extract.from_document import extract
from compiler.link import conflicts_and_duplicates
from compiler.pages.catalog import slug_key
from compiler.verify import quote_check
from parsers import formats, media_types
from schema.derived import Provenance
from schema.documents import Block, Document
from schema.parsed_texts import ParsedText, Unit
from text import chat_statements, markup, sentences
from text.naming import key_phrases
from text.words import key_of, slugify

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
prose = st.text(st.sampled_from([*"abC1 .?!\n*_[]()<>&#;`\\|~=$-+:é。"]), max_size=60)


def test_a_rule_keeps_its_exception_and_abbreviations_end_nothing():
    text = "Ask Dr. Lee, e.g. by mail. Leave is capped at 5 days. However, parents get 9. Desks are shared by all."
    assert [text[a:b] for a, b in sentences.statements(text)] == [
        "Ask Dr. Lee, e.g. by mail.",
        "Leave is capped at 5 days. However, parents get 9.",
        "Desks are shared by all.",
    ]


@quick
@example("a" + " " * 40 + "b", 5)
@given(prose, st.integers(2, 30))
def test_pieces_lose_nothing_and_respect_their_limit(text, limit):
    pieces = [text[a:b] for a, b in sentences.pieces(text, limit)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(piece) <= limit and piece.strip() for piece in pieces)


@quick
@given(prose.filter(str.strip))
def test_escaped_text_renders_as_itself(text):
    tokens = MarkdownIt("commonmark").enable("strikethrough").parse(markup.line_start(markup.escape(text)))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert {child.type for child in tokens[1].children} == {"text"}
    assert "".join(child.content for child in tokens[1].children).split() == text.split()


@quick
@given(st.text(max_size=150))
def test_a_slug_is_a_safe_file_name_that_leads_back_to_its_key(name):
    slug = slugify(name)
    assert not set(slug) & set("/\\. \0")
    assert len(slug.encode()) <= 100
    assert slug_key(f"{slug}--folder") == key_of(name)


@pytest.mark.parametrize(
    ("one", "other", "same", "conflict"),
    [
        ("The leave cap is 240 hours.", "FYI: the leave cap is 240 hours", True, False),
        ("The leave cap is 240 hours.", "The leave cap is 120 hours.", False, True),
        ("The leave cap is 240 hours.", "The sick advance is 240 hours.", False, False),
        ("The meal limit is $1.50 a day.", "The meal limit is $150 a day.", False, True),
        ("Contractors can use the gym.", "Contractors can't use the gym.", False, True),
        ("The 2024 meal limit is $50 a day.", "The 2025 meal limit is $60 a day.", False, False),
        ("Ada approves Bo's leave.", "Bo approves Ada's leave.", False, False),
    ],
)
def test_statements_merge_or_conflict_only_on_good_grounds(one, other, same, conflict):
    assert (conflicts_and_duplicates.wording(one) == conflicts_and_duplicates.wording(other)) is same
    assert conflicts_and_duplicates.conflict(one, other) is conflicts_and_duplicates.conflict(other, one) is conflict


@pytest.mark.parametrize(
    ("sentence", "fact"),
    [
        ("Hi all, the office closes at 16:00 on Friday.", True),
        ("@Bo Lund we moved the billing service to Frankfurt", True),
        ("Employees get 20 days of vacation.", True),
        ("I migrated the billing database last night", True),
        ("does the office close early on Friday", False),
        ("Let's move the billing service to Frankfurt", False),
        ("I'm in for the billing workshop on Friday", False),
        ("went to the billing workshop last week", False),
        ("It takes three days for the whole migration", False),
    ],
)
def test_only_statements_are_facts(sentence, fact):
    assert chat_statements.is_fact(sentence) is fact


def test_names_are_told_from_ordinary_words():
    found = key_phrases.mentions(
        "Contact PeopleOps or the Office of Consulting by Friday about 2 Google Drives.", chat=False
    )
    assert {mention.name for mention in found if mention.named} == {
        "PeopleOps",
        "Office of Consulting",
        "Google Drives",
    }


def test_the_gate_refuses_a_quote_that_its_unit_does_not_hold():
    def unit(text):
        source = Provenance(item="i", revision=1, kind="file", title="Leave", path="a.md", url="file:///a.md")
        document = Document(blocks=(Block(kind="paragraph", text=text),))
        return Unit(origin="/", parsed_texts=(ParsedText(id=1, source=source, document=document),))

    quotes = [claim.evidence for claim, _ in extract(unit("Staff get 20 days.")).claims]
    quote_check.check(unit("Staff get 20 days."), quotes)
    with pytest.raises(quote_check.UnsupportedQuoteError):
        quote_check.check(unit("Staff get 40 days."), quotes)


def test_a_caption_heads_its_rows_and_nothing_after_them():
    table = "|City|Cap|\n|-|-|\n|Oslo|9|"
    text = f"# Travel\n\n## Limits\n\nTable 1: Hotels\n\n{table}\n\n{table.replace('Cap', 'Tax')}\n\nKeep 2 receipts."
    source = Provenance(item="i", revision=1, kind="file", title="Travel", path="a.md", url="file:///a.md")
    parsed = ParsedText(id=1, source=source, document=formats.parse(media_types.MARKDOWN, text.encode()))
    extraction = extract(Unit(origin="/", parsed_texts=(parsed,)))
    paths = [claim.headings for claim, _ in extraction.claims]
    assert paths == [("Limits", "Table 1: Hotels"), ("Limits",), ("Limits",)]
    assert next(iter(extraction.passages)).context == "Travel › Limits › Table 1: Hotels"
