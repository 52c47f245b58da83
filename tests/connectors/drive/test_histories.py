"""Random histories: after each sync, what is stored and who may read it equal the stand-in's."""

import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

from connectors.drive.connector import Drive
from schema.errors import SourceError
from schema.events import EMPLOYEES
from tests.fakes.drive.drive_server import DriveServer
from tests.fakes.drive.workspace import ADMIN, CUSTOMER, DOC, DOMAIN, FOLDER, SHORTCUT
from tests.support.memory_store import Mirror

STAFF = [f"{name}@{DOMAIN}" for name in ("ada", "bo", "cy")]
PEOPLE = [ADMIN, *STAFF, "guest@other.test"]
GROUPS = [f"{name}@{DOMAIN}" for name in ("eng", "ops")]
SELECTIONS = ("everything", "drives", "folders", "my drives", "mixed")


def populate(google, selection):
    for email in STAFF:
        google.add_user(email)
    google.set_group(GROUPS[0], [STAFF[0], GROUPS[1]])
    google.set_group(GROUPS[1], [STAFF[1]])
    drives = [google.add_drive(name, {ADMIN: "organizer", GROUPS[1]: "writer"}) for name in ("One", "Two")]
    folders = [google.add_folder("Chosen", parent) for parent in (None, drives[1], google.home(STAFF[0]))]
    google.share(folders[2], ADMIN, "writer")
    google.home(STAFF[1])
    choices = {
        "everything": {},
        "drives": {"drives": drives[:1]},
        "folders": {"folders": folders},
        "my drives": {"my_drives": STAFF[:2]},
        "mixed": {"my_drives": STAFF[:1], "drives": ["One"], "folders": folders[:1]},
    }
    return google.options(**choices[selection])


def change_a_file(google, chance):
    """Something that a log tells of."""
    folder = chance.choice([file.id for file in google.nodes.values() if file.mime_type == FOLDER])
    node = chance.choice([file for file in google.nodes.values() if file.parent] or [None])
    text, who = f"Fact {chance.random()}", chance.choice([*PEOPLE, *GROUPS, DOMAIN, "anyone"])
    ends = (
        chance.choice([None, None, datetime.now(UTC) + timedelta(days=chance.choice([-1, 1]))]) if "@" in who else None
    )
    match chance.randrange(14) if node else 0:
        case 0 | 1:
            google.add_folder("Folder", folder)
        case 2 | 3:
            google.add_doc("Doc", text, folder)
        case 4:
            google.add_file(chance.choice(["notes.txt", "film.mp4"]), text, folder)
        case 5:
            google.shortcut(node.id, folder)
        case 6 if node.mime_type not in (FOLDER, SHORTCUT):
            google.edit(node.id, text)
        case 6 | 7:
            google.move(node.id, folder)
        case 8:
            (google.untrash if node.trashed else chance.choice([google.trash, google.trash, google.delete]))(node.id)
        case 9 | 10:
            link_only = "@" not in who and chance.random() < 0.5
            google.share(node.id, who, chance.choice(["reader", "writer"]), discoverable=not link_only, expires=ends)
        case 11 if node.shares:
            google.unshare(node.id, chance.choice(list(node.shares)))
        case 12 if node.mime_type == FOLDER:
            google.limit_access(node.id, not node.limited)
        case _:
            google.rename(node.id, "Renamed" if node.mime_type in (DOC, FOLDER) else chance.choice(["a.txt", "a.bin"]))


def change_people(google, chance):
    google.set_group(chance.choice(GROUPS), chance.sample([*PEOPLE, *GROUPS, CUSTOMER], 2))
    chance.choice([google.share, google.unshare])(chance.choice(google.drives), chance.choice(STAFF))


def compare(google, options, mirror):
    assert {key: item.content.decode() for key, item in mirror.held.items()} == google.expected(options)
    for key in mirror.held:
        for email in PEOPLE:
            own = {
                f"email:{email}",
                f"domain:{email.partition('@')[2]}",
                *([EMPLOYEES] if email in google.users else []),
            }
            assert bool(own & mirror.readers(key)) == google.may_read(email, key, options), (key, email)


def play(selection, seed, *, rounds):
    chance, mirror = random.Random(f"{selection} {seed}"), Mirror()
    with DriveServer() as google:
        options = populate(google, selection)
        google.page_size = chance.choice([3, 1000])
        drive = Drive(options, google.secrets, namespace="n", sleep=lambda _: None)
        for number in range(rounds):
            depth = chance.choice(["changes"] * 5 + ["sweep"])
            for _ in range(chance.randint(1, 4) if number else 25):
                change_a_file(google, chance)
            if depth == "sweep":
                change_people(google, chance)
            if chance.random() < 0.25:
                google.fail_randomly(0.6, seed=chance.random())
                events = drive.read(known=mirror, cursor=mirror.cursor, depth=depth)
                with suppress(SourceError):
                    mirror.apply(islice(events, chance.randint(1, 40)))
                events.close()
                google.heal()
                change_a_file(google, chance)
            compare(google, options, mirror.sync(drive, depth))


@pytest.mark.parametrize("selection", SELECTIONS)
def test_the_store_follows_a_random_history(selection):
    play(selection, 0, rounds=6)
