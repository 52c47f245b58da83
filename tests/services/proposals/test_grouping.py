import numpy as np
import pytest

from inference import embedder
from schema.settings import Settings
from services.proposals import grouping, likeness, wording
from store.answers.proposals import AnsweredQuestion, QuoteSpan


@pytest.fixture(scope="module")
def local():
    return embedder.load(Settings())


def question(text, person, vector, start=0):
    cited = (QuoteSpan(1, start, start + 40),)
    return AnsweredQuestion(text=text, person=person, stands_alone=True, is_wrong=False, cited=cited, vector=vector)


def asked(local, *texts):
    """Each by another person, and all answered by one sentence."""
    return [question(text, str(person), local.embed_question(text)) for person, text in enumerate(texts)]


def one_group(local, texts):
    """However unlike they are."""
    return [variant for one in asked(local, *texts) for (variant,) in grouping.groups(local, [one], 1)]


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("What was our revenue in 2024?", "What was our revenue in 2025?"),
        ("What changed in version 2.1?", "What changed in version 2.2?"),
        ("What is the hotel limit per night?", "What is the hotel limit per night in London?"),
        ("how do i fire the gas kiln", "how do i fire the electric kiln"),
        ("Which expenses are reimbursed?", "Which expenses aren't reimbursed?"),
    ],
)
def test_a_near_miss_is_not_counted_even_if_one_sentence_answers_both(local, usual, other):
    (group,) = grouping.groups(local, asked(local, usual, usual, other, usual.upper()), 3)
    assert grouping.people(group) == {"0", "1", "3"}


def test_questions_that_sound_alike_but_have_different_answers_stay_apart(local):
    who, when = "Who approves expense reports?", "When are expense reports approved?"
    other = question(when, "2", local.embed_question(when), start=41)
    assert grouping.groups(local, [*asked(local, who, who), other], 3) == []


def test_a_chain_of_small_steps_makes_no_group_and_the_order_of_asking_does_not_matter(local):
    steps = [question("how " * (at + 1), str(at), np.array([np.cos(at * 0.6), np.sin(at * 0.6)])) for at in range(5)]
    assert grouping.groups(local, steps, 4) == []
    for order in ([0, 1, 2], [0, 2, 1], [1, 0, 2]):
        assert len(grouping.groups(local, [steps[at] for at in order], 3)) == 1


def test_comparisons_are_bounded_and_a_common_question_is_still_found(local, monkeypatch):
    compared, compare = [], likeness.worded_alike
    monkeypatch.setattr(likeness, "worded_alike", lambda *given: compared.append(len(given[2])) or compare(*given))
    vectors = np.random.default_rng(0).normal(size=(900, 384)) / 384**0.5
    common = vectors[0] / np.linalg.norm(vectors[0])
    questions = [
        question(f"rare {at}", str(at), vector) if at % 3 else question("how " * (at + 1), str(at), common)
        for at, vector in enumerate(vectors)
    ]
    (group,) = grouping.groups(local, questions, 3)
    assert len(grouping.people(group)) == 300
    assert len(compared) == 2 * 900 and max(compared) == grouping.MAX_COMPARED


@pytest.mark.parametrize(
    ("texts", "shown"),
    [
        (
            ["How long is parental leave for twins?", *["how long is parental leave?"] * 2],
            "How long is parental leave?",
        ),
        (
            [f"{lead}, how long is parental leave? 🤰" for lead in ("I'm pregnant", "We're adopting", "I have twins")],
            "How long is parental leave?",
        ),
        (
            [f"How long is parental leave for {whom}?" for whom in ("twins", "my husband", "a surrogate")],
            "How long is parental leave for …",
        ),
    ],
)
def test_the_wording_has_no_word_of_one_person(local, texts, shown):
    assert wording.shared_wording(one_group(local, texts), "owner") == shown


def test_the_viewer_cannot_bring_out_a_word_by_typing_it(local):
    texts = [f"How long is parental leave for {whom}?" for whom in ("twins", "twins", "a surrogate")]
    group = one_group(local, texts)
    assert "twins" in wording.shared_wording(group, "owner") and "twins" not in wording.shared_wording(group, "0")
