import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from compiler.link.conflicts_and_duplicates import conflict, wording
from compiler.verify.figures import plain, read_figures
from tests.support.installation import write
from text import list_labels, sentences
from text.words import words


@pytest.mark.parametrize("label", ["2.1", "2.1.", "IV.", "(a)", "iv)", "Article IV.", "Section 1.01", "§ 3", "A.2"])
def test_a_label_stays_with_its_sentence(label):
    text = f"{label} Notice is given in writing. It takes 120 days."
    assert list_labels.leading(text) == label
    assert text[slice(*next(sentences.sentences(text)))] == f"{label} Notice is given in writing."


@pytest.mark.parametrize(
    "text", ["2.5 million were sold", "Article IV applies", "No. It does not", "4.5 % is due", "2.5 GB of disk"]
)
def test_a_figure_is_no_label(text):
    assert not list_labels.leading(text)


def test_a_renumbered_clause_is_no_conflict():
    clause = "Either party may terminate with 120 days of notice."
    assert not conflict(f"2.1 {clause}", f"3.1 {clause}")
    assert conflict(f"2.1 {clause}", f"3.1 {clause.replace('120', '90')}")


def test_a_tick_is_part_of_what_is_said_and_a_transcript_s_time_is_not():
    assert wording("Staging cluster; Contractors: ✓") != wording("Staging cluster; Contractors: ✗")
    assert wording("☑ Rotate the keys") != wording("☐ Rotate the keys")
    assert not conflict(*(f"[00:0{minute}:00] Ann: The lease ends in May." for minute in (1, 2)))


def test_a_superscript_changes_no_number_and_no_word():
    text = "It is $40¹ for 10² days.² Ask first."
    assert {"40", "10", "days"} <= set(words(text))
    assert {figure.text for figure in read_figures(plain(text))} == {"40", "1", "10", "2"}
    assert len(list(sentences.sentences(text))) == 2


def test_a_page_shows_the_numbers_and_nesting_of_its_source(bible, tmp_path):
    source = "Terms\n\n1. Pay in May\n   4. By card\n   5. By cheque\n5. Sign in June\n6. Move in July\n1. Leave\n"
    bible.build(write(tmp_path, {"terms.txt": source}))
    page = BeautifulSoup(MarkdownIt().render(bible.page("terms")), "lxml")
    assert [
        (len(item.find_parents("ol")), int(item.parent.get("start", 1)) + len(item.find_previous_siblings("li")))
        for item in page.select("ol > li")
    ] == [(1, 1), (2, 4), (2, 5), (1, 5), (1, 6), (1, 1)]
