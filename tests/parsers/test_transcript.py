import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers.text import subtitles
from schema.errors import UnreadableError


def read(*cues: str, srt: bool = False) -> list[str]:
    mark = "," if srt else "."
    body = "".join(
        f"{n + 1}\n00:00:{n:02}{mark}000 --> 00:00:{n + 1:02}{mark}000\n{cue}\n\n" for n, cue in enumerate(cues)
    )
    data = body.replace("\n", "\r\n") if srt else f"WEBVTT\n\nNOTE made by a tool\n\n{body}"
    return [block.text for block in subtitles.parse(data.encode()).blocks]


def test_cues_join_into_turns() -> None:
    assert read("<v Ann Lee>We <i>ship</i>\nin May,</v>", "<v Ann Lee>R&amp;D says.", "<v.loud Bo>Fine.") == [
        "[00:00:00] Ann Lee: We ship in May, R&D says.",
        "[00:00:02] Bo: Fine.",
    ]


def test_a_colon_in_speech_names_no_speaker() -> None:
    assert read("Here is", "the plan: we wait", ">> Why?") == [
        "[00:00:00] Here is the plan: we wait",
        "[00:00:02] Why?",
    ]


def test_rolling_and_growing_captions_are_not_repeated() -> None:
    assert read(
        " \nwe<00:00:00.500><c> ship</c>", "we ship\n ", "we ship\nin", "we ship\nin May", "in May\nor June"
    ) == ["[00:00:00] we ship in May or June"]


def test_a_long_speech_is_timed_again() -> None:
    turns = read(*(f"This is sentence number {n} of a speech." for n in range(30)))
    assert [turn[:10] for turn in turns] == ["[00:00:00]", "[00:00:14]", "[00:00:27]"]


def test_text_without_times_is_refused() -> None:
    with pytest.raises(UnreadableError, match="no timed captions"):
        subtitles.parse(b"WEBVTT\n\nHello")


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(st.sampled_from(["Ann Lee", "Bo", "李明"]), min_size=1, max_size=12))
def test_each_word_stays_with_its_speaker_in_either_format(speakers: list[str]) -> None:
    turns = read(*(f"<v {name}>{n}" for n, name in enumerate(speakers)))
    assert turns == read(*(f"{name}: {n}" for n, name in enumerate(speakers)), srt=True)
    said = [(name, word) for name, words in (turn[11:].split(": ") for turn in turns) for word in words.split()]
    assert said == [(name, str(n)) for n, name in enumerate(speakers)]
