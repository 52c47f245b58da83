"""Random companies for the property tests. Each version of each item holds a marker word of its own."""

import random
import re
from dataclasses import dataclass

from tests.fakes.slack.exports import channel, message, user, write_export
from tests.support.installation import write

EMPLOYEES = ("ada", "bo", "eve")
READERS = (*EMPLOYEES, "gus")
NAMES = ("Falcon", "DataMart", "Zorblat", "Travel Card")
TITLES = (*NAMES, "Project Falcon", "Travel card policy", "Data marts", "Overview", "Zorblat Runner (ZR)")
PATHS = [f"{folder}{stem}.md" for folder in ("", "ops/", "ops/old/") for stem in ("a", "a-v2", "b", "index")]
FOLDERS, CHANNELS = ("open", "closed", "crew"), ("general", "falcon", "vault")
START, DAY = 1_700_006_400, 86_400
MARKER = re.compile(r"mk\d+x")


@dataclass(frozen=True)
class Thing:
    marker: str
    text: str
    thread: str | None = None


class Company:
    """`things` is keyed by (folder, path) or (channel, ts); `named` says who reads the narrow places."""

    def __init__(self, root, seed, size=22):
        self.root, self.random, self.serial = root, random.Random(seed), 0
        self.things = {}
        self.named = {"closed": ["ada"], "crew": ["ada", "bo"], "vault": ["bo"], "falcon": ["gus"]}
        for _ in range(size):
            self.add()

    def can_read(self, who, place):
        public = place in ("open", "general", "falcon") and who in EMPLOYEES
        return public or who in self.named.get(place, ())

    def markers(self, who):
        return {thing.marker for (place, _), thing in self.things.items() if self.can_read(who, place)}

    def add(self, place=None):
        place = place or self.random.choice([*FOLDERS, "open", *CHANNELS, "general"])
        if place in FOLDERS:
            key = (place, self.random.choice(PATHS))
        else:
            second = START + self.random.randrange(2) * DAY + self.random.randrange(4) * 15_000
            key = (place, f"{second}.{self.serial:06}")
        self.edit(key)

    def edit(self, key):
        self.serial += 1
        marker = f"mk{self.serial}x"
        if key[0] in FOLDERS:
            self.things[key] = Thing(marker, self._document(marker))
            return
        earlier = [ts for place, ts in self.things if place == key[0] and ts < key[1]]
        thread = self.random.choice(earlier) if earlier and self.random.random() < 0.3 else None
        kept = self.things[key].thread if key in self.things else thread
        self.things[key] = Thing(marker, " ".join(self._sentences(marker)), kept)

    def pick(self):
        return self.random.choice(sorted(self.things))

    def change(self):
        kind = self.random.choice(["add", "edit", "delete", "delete", "readers"])
        if kind == "add":
            self.add()
        elif kind == "edit":
            self.edit(self.pick())
        elif kind == "delete":
            del self.things[self.pick()]
        else:
            self.named[self.random.choice(sorted(self.named))] = self.random.sample(READERS, self.random.randint(1, 2))

    def save(self, only=None):
        things = {key: thing for key, thing in self.things.items() if only is None or key in only}
        for folder in FOLDERS:
            # The hidden file tells an emptied folder from an unmounted one.
            write(self.root / folder, {".keep": ""})
            for file in (self.root / folder).rglob("*.md"):
                file.unlink()
            write(self.root / folder, {path: thing.text for (place, path), thing in things.items() if place == folder})
        # A join on each day, so that the export covers a day whose messages were all deleted.
        messages = {
            name: [message(f"{START + day * DAY}.999999", "joined", "ada", subtype="channel_join") for day in (0, 1)]
            for name in CHANNELS
        }
        for (place, ts), thing in things.items():
            if place in CHANNELS:
                messages[place].append(message(ts, thing.text, "bo", thread_ts=thing.thread))
        write_export(
            self.root / "slack",
            users=[user(name, f"{name.title()} Doe", is_restricted=name == "gus") for name in READERS],
            channels=[channel("C1", "general", EMPLOYEES), channel("C2", "falcon", self.named["falcon"])],
            groups=[channel("G1", "vault", self.named["vault"])],
            messages=messages,
        )

    def register(self, bible):
        """Adds the sources in a random order, or brings their readers up to date."""
        steps = [
            lambda: bible.build(self.root / "open", self.root / "slack"),
            lambda: bible.build(self.root / "closed", readers=self.named["closed"]),
            lambda: bible.build(self.root / "crew", team="crew", readers=self.named["crew"]),
        ]
        for step in self.random.sample(steps, len(steps)):
            step()

    def build(self, bible):
        self.save()
        self.register(bible)

    def _sentences(self, marker):
        name, other = self.random.sample(NAMES, 2)
        count = self.random.randint(2, 3)
        marked = [f"{name} is the {marker} service for invoices.", f"The {marker} rota covers {name} and {other}."]
        plain = [f"{name} keeps audit records for {count} years.", f"{other} has {count} owners.", "Thanks, all!"]
        return [self.random.choice(marked), *self.random.sample(plain, self.random.randint(0, 2))]

    def _document(self, marker):
        target = self.random.choice(PATHS)
        title = self.random.choice([*TITLES, f"Plan {marker}"])
        if self.random.random() < 0.1:
            return f"---\ntitle: {title}\nredirect_to: /{target}\n---\n"
        link = f"\n## Rules\n\n- Ask for [the forms](/{target}) in 2 days.\n" if self.random.randint(0, 1) else ""
        return f"# {title}\n\n" + "\n\n".join(self._sentences(marker)) + f"\n{link}"
