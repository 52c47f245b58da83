"""Meeting transcripts and subtitles (WebVTT and SubRip), as turns that begin with their time and speaker."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from parsers.decoding import decode
from schema.documents import Block, Document
from schema.errors import UnreadableError

_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3}))?"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*(?:-->|,(?=\d+:))[ \t]*{_TIME}.*$", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
_MARKUP = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<\d[\d:.]*>|\{\\[^{}]*\}")
_LABEL = re.compile(r"(?:>>|-)? ?(?:\[([^\[\]]{1,60})\]:|([^\W\d][^:!?]{0,59}):) +")
_TURN = re.compile(r">>+ *")
_SENTENCE_END = tuple(".?!。？！")
# A long turn is broken up, so that its time stays near what was said.
_TURN_CHARACTERS, _MAX_TURN_CHARACTERS = 500, 1500
_PAUSE_SECONDS = 15  # seconds


@dataclass(frozen=True, kw_only=True)
class _Caption:
    start: float
    end: float
    text: str
    speaker: str | None = None  # empty for a new speaker who is not named


def parse(data: bytes) -> Document:
    source = decode(data)
    lines = list(_lines(source))
    if not lines and not _TIMING.search(source):
        raise UnreadableError("the transcript has no timed captions")
    return Document(blocks=tuple(_turns(_with_labels(lines))))


def _lines(source: str) -> Iterator[_Caption]:
    shown: list[str] = []
    until = 0.0
    for timing, following in pairwise([*_TIMING.finditer(source), None]):
        assert timing is not None
        start, end = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
        payload = source[timing.end() : following.start() if following else None]
        # After an empty line come notes and the next cue's name. Without one, its number ends this cue.
        payload, gap, _ = re.sub(r"\n[ \t]+\n(?=(?:\S+\n)?\Z)", "\n\n", payload).partition("\n\n")
        if following and not gap:
            payload = re.sub(r"\n\d+\s*\Z", "", payload)
        cue = [
            _Caption(start=start, end=end, text=text, speaker=speaker)
            for speaker, speech in _voices(payload)
            for raw in speech.split("\n")
            if (text := " ".join(html.unescape(_MARKUP.sub("", raw)).split()))
        ]
        yield from _new_captions(cue, shown if start - until < 0.1 else [])
        shown, until = [f"{line.speaker}>{line.text}" for line in cue] or shown, end


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _voices(payload: str) -> Iterator[tuple[str | None, str]]:
    unnamed, *rest = _VOICE.split(payload)
    yield None, unnamed
    yield from zip((" ".join(html.unescape(name).split()) for name in rest[::2]), rest[1::2], strict=True)


def _new_captions(cue: list[_Caption], shown: list[str]) -> list[_Caption]:
    """Drops repeated text. Rolling captions show each line again as it moves up, and live ones as it grows."""
    texts = [f"{line.speaker}>{line.text}" for line in cue]
    for count in range(min(len(cue), len(shown), 4), 0, -1):
        if shown[-count:-1] == texts[: count - 1] and f"{texts[count - 1]} ".startswith(f"{shown[-1]} "):
            rest = texts[count - 1][len(shown[-1]) :].strip()
            return [replace(cue[count - 1], text=rest), *cue[count:]] if rest else cue[count:]
    return cue


def _with_labels(lines: list[_Caption]) -> Iterator[_Caption]:
    """Finds speakers typed into the text, as in `Ann Lee: Hello`."""
    labels = [None if line.speaker else _LABEL.match(line.text) for line in lines]
    counts = Counter(label[1] or label[2] for label in labels if label)
    usual = counts.total() * 2 > len(lines)
    for line, label in zip(lines, labels, strict=True):
        name = (label[1] or label[2]) if label else ""
        # "The plan is this: we wait" has no speaker.
        named = all(not word[0].islower() for word in name.split()) and (
            counts[name] > 1 or " " in name or name.isupper()
        )
        if label and (label[1] or named or (usual and (counts[name] > 1 or len(name.split()) < 4))):
            yield replace(line, speaker=name.strip(), text=line.text[label.end() :])
        elif turn := _TURN.match(line.text):
            yield replace(line, speaker="", text=line.text[turn.end() :])
        else:
            yield line


def _turns(lines: Iterator[_Caption]) -> Iterator[Block]:
    turn: list[_Caption] = []
    speaker, length = "", 0
    for line in lines:
        changed = line.speaker is not None and (line.speaker != speaker or not line.speaker)
        full = turn and length > (_TURN_CHARACTERS if turn[-1].text.endswith(_SENTENCE_END) else _MAX_TURN_CHARACTERS)
        if turn and (changed or full or line.start - turn[-1].end > _PAUSE_SECONDS):
            yield _block(turn, speaker)
            turn, length = [], 0
        speaker = speaker if line.speaker is None else line.speaker
        turn.append(line)
        length += len(line.text)
    if turn:
        yield _block(turn, speaker)


def _block(turn: list[_Caption], speaker: str) -> Block:
    minutes, seconds = divmod(int(turn[0].start), 60)
    words = [
        f"[{minutes // 60:02}:{minutes % 60:02}:{seconds:02}]",
        speaker and f"{speaker}:",
        *(line.text for line in turn),
    ]
    return Block(kind="paragraph", text=" ".join(filter(None, words)))
