from text.snippets import from_best_match

TEXT = "Claims go to Owen.\nBook trains early. A hotel is booked by the office. The hotel limit is $120. Keep receipts."


def test_a_late_match_is_brought_into_view():
    assert from_best_match(TEXT, "hotel limits", 40) == "…The hotel limit is $120. Keep receipts."


def test_a_text_keeps_its_start_if_the_match_fits_or_there_is_none():
    assert from_best_match(TEXT, "trains", 40) == from_best_match(TEXT, "parking", 10) == TEXT
    assert from_best_match("", "hotel", 40) == ""
