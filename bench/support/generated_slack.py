"""A seeded Slack export of any size, in today's export format. Its words are drawn as often as English uses them."""

import json
import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate, groupby, islice
from pathlib import Path
from typing import Any

from wordfreq import get_frequency_dict

from text.word_lists import FUNCTION_WORDS

Record = dict[str, Any]

TEAM, START, PEOPLE, CHANNELS, VOCABULARY = "T0BENCH", 1_672_650_000, 200, 20, 60_000
REPLIES = ["Thanks!", "+1", "Sounds good", "On it", "Done :tada:", "Yes", "Nice, thank you", "lol", "Good morning"]
# Each with its share. The rest of a sentence is running text, so that not every line has one of these shapes.
SENTENCES = {
    "{Text}.": 30,
    "{text}": 15,
    "Does anyone know {text}?": 6,
    "Can you check the {word} {word} in {Name}?": 6,
    "I think {text}.": 8,
    "It {text}.": 6,
    "The {word} {word} is {text}.": 8,
    "{Name} has {number} {word} {word} {text}.": 6,
    "We moved the {word} {word} to {Name} on {day}.": 4,
    "Every {word} must be {word} within {number} days.": 3,
    "I updated the {Name} {word} {text}.": 4,
    "Let's {text} on {day}.": 4,
}


class Zipf:
    """Draws from a list by the given weights. By default, the nth value is drawn 1/n as often as the first."""

    def __init__(self, chance: random.Random, values: list[Any], weights: list[float] | None = None) -> None:
        self._chance, self.values = chance, values
        self._totals = list(accumulate(weights or (1 / rank for rank in range(1, len(values) + 1))))

    def some(self, count: int) -> list[Any]:
        return self._chance.choices(self.values, cum_weights=self._totals, k=count)

    def one(self) -> Any:
        return self.some(1)[0]


class Workspace:
    def __init__(self, seed: int) -> None:
        self._chance = chance = random.Random(seed)
        frequencies = get_frequency_dict("en")
        common = [word for word in islice(frequencies, VOCABULARY) if word.isascii() and word.isalpha()]
        content = [word for word in common if word not in FUNCTION_WORDS and len(word) > 2]
        self._text = Zipf(chance, common, [frequencies[word] for word in common])
        self._words = Zipf(chance, content, [frequencies[word] for word in content])
        rare = iter(chance.sample(content[10_000:], 3000))
        self.people = Zipf(chance, [_person(at, next(rare), next(rare)) for at in range(PEOPLE)])
        self._names = Zipf(chance, [word.title() for word in rare])
        self._sentences = Zipf(chance, list(SENTENCES), [*map(float, SENTENCES.values())])
        names = ["general", "random", *(f"proj-{name.lower()}" for name in self._names.values[: CHANNELS - 2])]
        self.channels = Zipf(chance, [self._channel(at, name) for at, name in enumerate(names)])

    def messages(self, channel: Record, count: int) -> Iterator[Record]:
        """Generates messages in conversations, of which a third are threads."""
        chance, now = self._chance, float(START)
        while count:
            size = min(count, 1 + int(chance.expovariate(1 / 5)))
            speakers, thread = self.people.some(3), None
            now += chance.expovariate(1 / 10_000)
            threaded = size > 1 and chance.random() < 1 / 3
            for _ in range(size):
                now += 1 + chance.expovariate(1 / 120)
                thread = thread or (f"{now:.6f}" if threaded else None)
                yield self._message(chance.choice(speakers), f"{now:.6f}") | ({"thread_ts": thread} if thread else {})
            count -= size

    def __getitem__(self, slot: str) -> str:
        """Fills a slot of `SENTENCES`."""
        match slot:
            case "word":
                return str(self._words.one())
            case "Name":
                return str(self._names.one())
            case "number":
                return str(int(self._chance.lognormvariate(3, 1.5)) + 2)
            case "day":
                return self._chance.choice(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"])
        text = " ".join(self._text.some(2 + int(self._chance.lognormvariate(1.8, 0.6))))
        return text.capitalize() if slot == "Text" else text

    def _channel(self, number: int, name: str) -> Record:
        members = sorted({person["id"] for person in self.people.some(60)})
        return {"id": f"C{number:08}", "name": name, "members": members, "is_private": number % 7 == 6}

    def _message(self, author: Record, ts: str) -> Record:
        chance = self._chance
        shapes = self._sentences.some(1 + int(chance.expovariate(1 / 0.9)))
        text = chance.choice(REPLIES) if chance.random() < 0.2 else " ".join(shape.format_map(self) for shape in shapes)
        elements: list[Record] = [{"type": "text", "text": text}]
        more: Record = {}
        if chance.random() < 0.12:
            other = self.people.one()["id"]
            elements = [{"type": "user", "user_id": other}, {"type": "text", "text": f" {text}"}]
            text = f"<@{other}> {text}"
        if chance.random() < 0.08:
            url = f"https://{self['Name'].lower()}.example.com/{self['word']}/{chance.randrange(10**5)}"
            elements += [{"type": "text", "text": " "}, {"type": "link", "url": url}]
            text += f" <{url}>"
            if chance.random() < 0.5:
                more["attachments"] = [{"from_url": url, "title": self["Text"], "text": f"{self['Text']}."}]
        if chance.random() < 0.15:
            more["reactions"] = [{"name": "+1", "users": [self.people.one()["id"]], "count": 1}]
        section = {"type": "rich_text_section", "elements": elements}
        return {
            "type": "message",
            "user": author["id"],
            "ts": ts,
            "client_msg_id": str(uuid.UUID(int=chance.getrandbits(128))),
            "text": text,
            "team": TEAM,
            "user_team": TEAM,
            "source_team": TEAM,
            "user_profile": author["profile"] | {"name": author["name"], "team": TEAM, "is_restricted": False},
            "blocks": [{"type": "rich_text", "block_id": f"{chance.getrandbits(20):05x}", "elements": [section]}],
            **more,
        }


def slack_export(folder: Path, messages: int, seed: int = 0, *, people: int = PEOPLE) -> Path:
    """Writes an export to `folder`. The busiest of its channels has over a quarter of the messages."""
    workspace = Workspace(seed)
    channels = workspace.channels.values
    silent = [_person(number, f"person{number}", "silent") for number in range(PEOPLE, people)]
    _write(folder / "users.json", [*workspace.people.values, *silent])
    _write(folder / "channels.json", [channel for channel in channels if not channel["is_private"]])
    _write(folder / "groups.json", [channel for channel in channels if channel["is_private"]])
    homes = [channel["id"] for channel in workspace.channels.some(messages)]
    for channel in channels:
        said = workspace.messages(channel, homes.count(channel["id"]))
        for day, own in groupby(said, lambda message: datetime.fromtimestamp(float(message["ts"]), UTC).date()):
            _write(folder / channel["name"] / f"{day}.json", list(own))
    return folder


def _person(number: int, first: str, last: str) -> Record:
    profile = {"real_name": f"{first} {last}".title(), "display_name": first, "email": f"{first}@example.com"}
    return {"id": f"U{number:08}", "team_id": TEAM, "name": first, "profile": profile}


def _write(path: Path, records: list[Record]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(records, indent=4), encoding="utf-8")
