from store.search.ranking import PassageRanker
from tests.support.installation import write
from tests.support.research import Researcher
from text.words import terms

POLICY = (
    "# Absence\n\n## Bereavement\n\nFive days of compassionate absence are granted.\n\n"
    "## Civic duty\n\nAttendance at court is remunerated in full.\n"
)
FUNERAL, JURY = "Can I go to my grandma's funeral?", "Do I get paid when I am picked for a jury?"
READING = {
    "subjects": [],
    "claims": [],
    "questions": [
        {"line": 2, "text": JURY},
        {"line": 1, "text": FUNERAL},
        {"line": 3, "text": "Where do I park?"},
        {"line": 1, "text": "What is form HR-77 for?"},
        "Not even an object?",
    ],
}


def questions(bible):
    return [row["own"] for row in bible.sql("SELECT record->'questions' AS own FROM passages ORDER BY id")]


def assert_indexed(bible):
    context = Researcher(bible).context
    ((model, vector),) = context.embedded(FUNERAL).vectors.items()
    with bible.store.reading() as db:
        ranker = PassageRanker(db=db, reader=context.reader, team=None)
        (matching,) = ranker.by_keywords(ranker.weigh(terms("grandma")), 10)
        nearest, _ = ranker.by_vector_exactly(model, vector, 10)
        assert nearest == matching and ranker.similarities(model, vector, [nearest])[nearest] > 0.9


def test_questions_find_their_passage_are_never_shown_and_go_with_its_text(llm_bible, fake_llm, tmp_path):
    fake_llm.readings["Document: Absence"] = READING
    llm_bible.build(write(tmp_path / "docs", {"absence.md": POLICY}))
    assert questions(llm_bible) == [[FUNERAL], [JURY]]
    assert_indexed(llm_bible)
    shown = [
        llm_bible.search("grandma's funeral"),
        llm_bible.files(),
        Researcher(llm_bible).shown("search", queries=["grandma's funeral"]),
    ]
    assert all("compassionate" in str(each) and "Can I go" not in str(each) for each in shown)

    llm_bible.sql("UPDATE units SET passage_version = 0")  # as after an upgrade that cuts passages anew
    llm_bible.build()
    assert questions(llm_bible) == [[FUNERAL], [JURY]]

    (rejected,) = llm_bible.sql("SELECT id FROM claims WHERE position = 0")
    llm_bible.shell(f"review reject {rejected['id']} --note wrong")
    assert questions(llm_bible) == [None, [JURY]]
