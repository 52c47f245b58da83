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


def test_a_sentence_stays_whole_when_someone_speaks_over_it() -> None:
    assert read("<v Lee, Ann>We move on the ninth", "<v Bo>Mhm.", "<v Lee, Ann>of May.", "<v Lee, Ann>Any news?") == [
        "[00:00:00] Lee, Ann: We move on the ninth of May.",
        "[00:00:01] Bo: Mhm.",
        "[00:00:03] Lee, Ann: Any news?",
    ]
    assert len(read("<v Ann>We could", "<v Bo>Is it paid?", "<v Ann>No.")) == 3


@pytest.mark.parametrize(
    "cue",
    [
        pytest.param("{n}\n{time}\n{name}: {text}\n\n", id="Zoom"),
        pytest.param("0a1b2c3d-77aa/{n}-0\n{time}\n<v {name}>{text}</v>\n\n", id="Teams"),
        pytest.param("NOTE Confidence: 0.9\n\nintro {n}\n{time}\n<v {name}>{text}\n\n", id="Stream"),
        pytest.param("{n}\n{time}\n({name})\n{text}\n-\n\n", id="Meet"),
        pytest.param('{n} "{name}" (1234)\n{time}\n{text}\n\n', id="Webex"),
        pytest.param("{time} align:start\n\n{name}: {text}\n\n", id="text after an empty line"),
        pytest.param("{n}\n\n{time}\n\n{name}:  {text}\n\n\n\n", id="double spaced"),
        pytest.param("{n}\n{time}\n{name}: {text}\n", id="no empty lines"),
    ],
)
def test_each_tool_s_layout_reads_alike(cue: str) -> None:
    said = [("Ann Lee", "The budget is"), ("Ann Lee", "400"), ("Ann Lee", "euros."), ("Bo Lind", "Fine.")]
    source = "".join(
        cue.format(n=n + 1, time=f"00:00:0{n}.000 --> 00:00:0{n + 1}.000", name=name, text=text)
        for n, (name, text) in enumerate(said)
    )
    assert [block.text for block in subtitles.parse(source.encode()).blocks] == [
        "[00:00:00] Ann Lee: The budget is 400 euros.",
        "[00:00:03] Bo Lind: Fine.",
    ]


def test_a_caller_and_an_unnamed_voice_are_not_the_last_speaker() -> None:
    assert read("Bo (he/him): Hello.", "Bo (he/him): Ready?", "I object.", "+1 555 0100: So do I.") == [
        "[00:00:00] Bo (he/him): Hello. Ready?",
        "[00:00:02] I object.",
        "[00:00:03] +1 555 0100: So do I.",
    ]


def test_each_statement_names_its_speaker() -> None:
    assert read("<v Ann>The lease ends in May. That is soon.", "<v Ann>I will ask for another year.") == [
        "[00:00:00] Ann: The lease ends in May. That is soon.",
        "[00:00:01] Ann: I will ask for another year.",
    ]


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
