"""Meeting transcripts and subtitles (WebVTT and SubRip), as turns that begin with their time and speaker."""

import html
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from parsers.decoding import decode
from schema.documents import Block, Document
from schema.errors import UnreadableError
from text import sentences

_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3}))?"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*(?:-->|,(?=\d+:))[ \t]*{_TIME}.*$", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_MARKUP = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<\d[\d:.]*>|\{\\[^{}]*\}")
_LABEL = re.compile(r"(?:>>|-)? ?(?:\[([^\[\]]{1,60})\]: +|([\w+][^:!?]{0,59})(?:: +|：))")
_TURN = re.compile(r">>+ *|- +(?=[A-Z])")
# Meet puts the speaker in brackets on a line of their own, and Webex in the cue's name.
_BRACKETED = re.compile(r"\(((?:[^\W\d][^()]{0,59})?)\)")
_CUE_SPEAKER = re.compile(r'\d+ "(.*)"(?: \(\d+\))?')
_CUE_NUMBER = re.compile(r"\d+|[0-9a-f]{4,}(?:[-/][0-9a-f]+)+")
_NOT_SPEECH = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_SENTENCE_END = tuple(".?!。？！")
# A long turn is broken up, so that its time stays near what was said.
_TURN_CHARACTERS, _MAX_TURN_CHARACTERS = 500, 1500
_PAUSE_SECONDS = 15
_MAX_INTERJECTIONS, _MAX_INTERJECTION_WORDS = 3, 5


@dataclass(frozen=True, kw_only=True)
class _Caption:
    start: float
    end: float
    text: str
    speaker: str | None = None  # empty for a new speaker who is not named


@dataclass(kw_only=True)
class _Turn:
    speaker: str
    lines: list[_Caption] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def finished(self) -> bool:
        return self.lines[-1].text.rstrip('"”)').endswith(_SENTENCE_END)

    def has_room_for(self, line: _Caption) -> bool:
        limit = _TURN_CHARACTERS if self.finished else _MAX_TURN_CHARACTERS
        return sum(len(own.text) for own in self.lines) <= limit and line.start - self.lines[-1].end <= _PAUSE_SECONDS


def parse(data: bytes) -> Document:
    source = decode(data)
    lines = list(_lines(source))
    if not lines and not _TIMING.search(source):
        raise UnreadableError("the transcript has no timed captions")
    return Document(blocks=tuple(block for turn in _turns(_with_speakers(lines)) for block in _blocks(turn)))


def _lines(source: str) -> Iterator[_Caption]:
    shown: list[str] = []
    until = 0.0
    for timing, name, payload in _cues(source):
        start, end = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
        named = _CUE_SPEAKER.fullmatch(name)
        cue = [
            _Caption(start=start, end=end, text=text, speaker=speaker)
            for speaker, speech in _voices(payload, named[1] if named else None)
            for raw in speech.split("\n")
            if (text := " ".join(html.unescape(_MARKUP.sub("", raw)).split()))
        ]
        yield from _new_captions(cue, shown if start - until < 0.1 else [])
        shown, until = [f"{line.speaker}>{line.text}" for line in cue] or shown, end


def _cues(source: str) -> Iterator[tuple[re.Match[str], str, str]]:
    """Each cue's timing, name and text. Some tools put an empty line after every line, and some put none anywhere."""
    timings = list(_TIMING.finditer(source))
    name = source[: timings[0].start()].strip().rpartition("\n")[2].strip() if timings else ""
    numbered = bool(_CUE_NUMBER.fullmatch(name) or _CUE_SPEAKER.fullmatch(name))
    for timing, following in pairwise([*timings, None]):
        assert timing is not None
        between, next_name = source[timing.end() : following.start() if following else None], ""
        before, _, last = between.rstrip().rpartition("\n")
        is_number = numbered and (_CUE_NUMBER.fullmatch(last.strip()) or _CUE_SPEAKER.fullmatch(last))
        # Any other name stands between an empty line and its timing.
        is_name = before.strip() and before.rstrip(" \t").endswith("\n") and between.endswith(f"{last}\n")
        if following and (is_number or is_name):
            between, next_name = before, last.strip()
        first, *rest = between.split("\n\n")
        yield timing, name, "\n".join([first, *(part for part in rest if not _NOT_SPEECH.match(part.lstrip()))])
        name = next_name


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _voices(payload: str, speaker: str | None) -> Iterator[tuple[str | None, str]]:
    unnamed, *rest = _VOICE.split(payload)
    yield speaker, unnamed
    yield from zip((" ".join(html.unescape(name).split()) for name in rest[::2]), rest[1::2], strict=True)


def _new_captions(cue: list[_Caption], shown: list[str]) -> list[_Caption]:
    """Drops repeated text. Rolling captions show each line again as it moves up, and live ones as it grows."""
    texts = [f"{line.speaker}>{line.text}" for line in cue]
    for count in range(min(len(cue), len(shown), 4), 0, -1):
        if shown[-count:-1] == texts[: count - 1] and f"{texts[count - 1]} ".startswith(f"{shown[-1]} "):
            rest = texts[count - 1][len(shown[-1]) :].strip()
            return [replace(cue[count - 1], text=rest), *cue[count:]] if rest else cue[count:]
    return cue


def _with_speakers(lines: list[_Caption]) -> list[_Caption]:
    """Gives a speaker to each line that names one, or that shows that someone else is speaking."""
    lines = list(_with_labels(list(_with_bracketed_names(lines))))
    opening = [at for at, line in enumerate(lines) if not at or line.start != lines[at - 1].start]
    speakers = [lines[at].speaker for at in opening]
    repeated = any(speaker and speaker == following for speaker, following in pairwise(speakers))
    # Zoom and Teams name the speaker in every cue, so a sentence without a name is not the last speaker's.
    if repeated and sum(map(bool, speakers)) > 2 * speakers.count(None):
        for at in opening[1:]:
            if lines[at].speaker is None and lines[at - 1].text.endswith(_SENTENCE_END):
                lines[at] = replace(lines[at], speaker="")
    return lines


def _with_bracketed_names(lines: list[_Caption]) -> Iterator[_Caption]:
    speaker = None
    for line, following in pairwise([*lines, None]):
        assert line is not None
        name = _BRACKETED.fullmatch(line.text)
        # "(laughs)" is not capitalised, and "(Applause)" has its cue to itself.
        heads = following is not None and following.start == line.start
        if (
            name
            and heads
            and not name[1].isupper()
            and not name[1][:1].islower()
            and not name[1].rpartition(" ")[2].islower()
        ):
            speaker = name[1]
        elif line.text != "-":
            yield line if speaker is None else replace(line, speaker=speaker)
            speaker = None


def _with_labels(lines: list[_Caption]) -> Iterator[_Caption]:
    """Finds speakers typed into the text, as in `Ann Lee: Hello`."""
    labels = [None if line.speaker else _LABEL.match(line.text) for line in lines]
    counts = Counter(label[1] or label[2] for label in labels if label)
    usual = counts.total() * 2 > len({line.start for line in lines})
    for line, label in zip(lines, labels, strict=True):
        name = (label[1] or label[2]) if label else ""
        # "The plan is this: we wait" has no speaker. Pronouns in brackets are no part of a name.
        words = name.partition("(")[0].split()
        named = name[:1].isalpha() and all(not word[0].islower() for word in words)
        named = named and (counts[name] > 1 or len(words) > 1 or name.isupper())
        if label and (label[1] or named or (usual and (counts[name] > 1 or len(words) < 5))):
            yield replace(line, speaker=name.strip(), text=line.text[label.end() :])
        elif turn := _TURN.match(line.text):
            yield replace(line, speaker=line.speaker or "", text=line.text[turn.end() :])
        else:
            yield line


def _turns(lines: list[_Caption]) -> list[_Turn]:
    turns: list[_Turn] = []
    turn = None
    # Where nothing is punctuated, no sentence is known to be unfinished.
    punctuated = sum(line.text.endswith(_SENTENCE_END) for line in lines) * 10 > len(lines)
    for line in lines:
        speaker = line.speaker if line.speaker is not None else turn.speaker if turn else ""
        if turn and line.speaker is not None and (speaker != turn.speaker or not speaker):
            turn = _interrupted(turns, line) if speaker and punctuated else None
        elif turn and turn is not turns[-1] and turn.finished:
            turn = None  # the sentence is whole, and what follows may answer whoever broke in
        if turn is None or not turn.has_room_for(line):
            turns.append(turn := _Turn(speaker=speaker))
        turn.lines.append(line)
    return turns


def _interrupted(turns: list[_Turn], line: _Caption) -> _Turn | None:
    """The turn whose last sentence this line goes on with, after others spoke over it."""
    words = 0
    for turn in reversed(turns[-_MAX_INTERJECTIONS - 1 :]):
        if turn.speaker == line.speaker:
            goes_on = line.text[:1].islower() or words <= _MAX_INTERJECTION_WORDS
            return turn if goes_on and not turn.finished else None
        if turn.text.endswith(("?", "？")) and not line.text[:1].islower():
            return None  # the line is the answer
        words += len(turn.text.split())
    return None


def _blocks(turn: _Turn) -> Iterator[Block]:
    """Each statement names its speaker, because "I will do it" may be quoted alone."""
    text, ends = turn.text, list(accumulate(len(line.text) + 1 for line in turn.lines))
    for start, end in sentences.statements(text) if turn.speaker else [(0, len(text))]:
        minutes, seconds = divmod(int(turn.lines[bisect_right(ends, start)].start), 60)
        words = [
            f"[{minutes // 60:02}:{minutes % 60:02}:{seconds:02}]",
            turn.speaker and f"{turn.speaker}:",
            text[start:end],
        ]
        yield Block(kind="paragraph", text=" ".join(filter(None, words)))
