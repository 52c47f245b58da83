import json

import pytest

from schema.errors import UsageError
from services.evaluation import read_cases
from tests.support.installation import write

DOCS = {
    "travel.md": "# Travel\n\nThe hotel limit is $180 per night.\n",
    "food.md": "# Café\n\nLunch is served at noon in the café.\n",
}
HOTEL = "How much can I spend on a hotel room?"
CASES = [
    {"question": HOTEL, "answers": ["90", "180 PER-NIGHT"], "sources": ["travel.md"]},
    {"question": "Where is lunch served?", "answers": ["cafe\u0301"]},
    {"id": 3, "question": HOTEL, "answers": ["18"]},
    {"question": HOTEL, "answers": ["180"], "sources": ["food.md"]},
    {"question": HOTEL, "pages": [2]},
    {"question": "What is the dental plan's deductible?", "kind": "unanswerable"},
    {"question": HOTEL, "kind": "Unanswerable", "answers": []},
]
LINES = "\n".join(map(json.dumps, CASES)).replace("lunch served", "lunch served at the café")


def test_it_scores_each_kind_of_hit_and_miss_as_the_reader_and_notes_no_gap(bible, tmp_path):
    bible.build(write(tmp_path / "docs", DOCS), readers=["ada"])
    command = f"eval {write(tmp_path, {'q.jsonl': LINES}) / 'q.jsonl'}"
    scores = json.loads(bible.shell(f"{command} --as ada@example.com --json"))
    assert [scores[name] for name in ("questions", "found", "answered", "declined", "wrong")] == [
        7,
        0.4,
        0.4,
        0.5,
        0.571,
    ]
    assert [miss["found"] for miss in scores["misses"]] == [False, False, False, None]
    shown = bible.shell(f"{command} --as ada@example.com --misses")
    assert f"3: {HOTEL}\n  Wanted: 18 (not among the first five results)\n  Got: The hotel limit" in shown
    assert "Answered  40.0%" in shown
    assert "Answered   0.0%" in bible.shell(command)
    assert "dental" not in bible.shell("lint --json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_questions_read_the_same_however_they_were_saved(tmp_path, encoding):
    write(tmp_path, {"plain": LINES, "saved": f"\n{LINES}\n\n".replace("\n", "\r\n").encode(encoding)})
    assert read_cases(tmp_path / "saved") == read_cases(tmp_path / "plain")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("\n", "no questions"),
        (b"%PDF-1.7\n%\xe2\xe3", "not UTF-8"),
        (LINES.encode("utf-16"), "not UTF-8"),
        ('{"question": "Which café?"}'.encode("cp1252"), "not UTF-8"),
        (LINES + '\n{"question": ', "Line 8 .* not JSON"),
        ("[]", "Line 1 .* not a question"),
        ('{"answers": ["x"]}', '"question": Field required'),
        ('{"question": "Why?", "answers": "x"}', '"answers": .* list'),
        ('{"question": "Why?", "answer": ["x"]}', 'needs "answers"'),
        ('{"question": "Why?", "answers": ["?"]}', "a letter or a digit"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    write(tmp_path, {"q": content} if content else {})
    with pytest.raises(UsageError, match=cause):
        read_cases(tmp_path / "q")
