"""Random histories with faults and restarts. After a sync, the store and everyone's access equal the stand-in's."""

import random
from contextlib import suppress

from services.integrity import verify
from tests.connectors.drive.test_histories import PEOPLE, SELECTIONS, change_a_file, change_people, populate
from tests.support.live_sources import Hasty, Killed, connect, deliver, follow, held, readable, source, sync

ROUNDS = 6


def troubled_sync(bible, name, stand_in, chance):
    stand_in.fail_randomly(chance.choice([0.1, 0.6]), seed=chance.random())
    with suppress(Killed):
        sync(bible, name, chance.choice(["full", "changes"]), Hasty(steps=chance.choice([None, chance.randrange(60)])))
    stand_in.heal()


def change_slack(slack, people, chance):
    room = slack.rooms[chance.choice(list(slack.rooms))]
    who, text = chance.choice(people), f"The figure is {chance.randrange(10**6)}."
    said = [ts for ts, message in room.messages.items() if "subtype" not in message]
    ts = chance.choice(said) if said else None
    match chance.randrange(16) if ts else 0:
        case 0 | 1 | 2:
            return slack.post(room.id, who, text, ago=chance.choice([0, 0, 2, 50]))
        case 3 | 4:
            return slack.reply(
                room.id, room.messages[ts].get("thread_ts", ts), who, text, broadcast=chance.random() < 0.3
            )
        case 5 | 6:
            return slack.edit(room.id, ts, text)
        case 7 | 8:
            return slack.delete(room.id, ts)
        case 9:
            return slack.attach(room.id, who, "notes.md", text, text=text)
        case 10:
            return slack.delete_file(room.id, ts)
        case 11 | 12:
            return (slack.leave if who in room.members else slack.join)(room.id, who)
        case 13:
            return chance.choice([slack.deactivate, slack.reactivate, slack.make_guest])(who)
        case 14:
            return slack.make_private(room.id, not room.private)
        case _:
            rename = lambda key: slack.rename(key, f"room-{chance.randrange(10**6)}")  # noqa: E731
            return chance.choice([slack.kick_bot, slack.invite_bot, rename])(room.id)


def test_the_store_follows_slack(bible, slack, company_seed):
    chance = random.Random(company_seed)
    people = [slack.add_user(name, guest=name == "gus").id for name in ("ada", "bo", "cy", "gus")]
    people.append(slack.add_user("oz", outsider=True).id)
    for name in ("general", "plans", "vault"):
        slack.add_channel(name, chance.sample(people, 3), private=name == "vault", shared=True)
    connect(bible, "chat", slack.options(), slack.secrets())
    emails = [slack.users[key]["profile"]["email"] for key in people[:-1]]
    for number in range(ROUNDS):
        late = []
        for _ in range(chance.randint(2, 8) if number else 30):
            payload = change_slack(slack, people, chance)
            is_delivered, copies = slack.delivers(payload), chance.choice([0, 1, 2])
            if is_delivered:
                late += [payload] * copies
            if chance.random() < 0.15:
                troubled_sync(bible, "chat", slack, chance)
        for payload in chance.sample(late, len(late)):
            deliver(bible, slack, payload)
        follow(bible)
        sync(bible, "chat")
        expected = slack.expected_messages() | slack.expected_files()
        assert held(bible) == expected
        for email in emails:
            assert readable(bible, email) == {key for key in expected if email in slack.readers(key.split(":")[2])}
        assert source(bible, "chat").state == "ok"
    assert verify(bible.store).damage == []


def test_the_store_follows_drive(bible, google, company_seed):
    chance = random.Random(company_seed)
    options = populate(google, SELECTIONS[company_seed % len(SELECTIONS)])
    google.page_size = 3
    connect(bible, "files", options, google.secrets)
    # Whoever is given a token counts as an employee, and so gets what is shared with anyone.
    staff = [email for email in PEOPLE if email in google.users]
    for number in range(ROUNDS):
        depth = chance.choice(["changes", "full"])
        for _ in range(chance.randint(2, 8) if number else 40):
            change_a_file(google, chance)
            if chance.random() < 0.1:
                troubled_sync(bible, "files", google, chance)
        if depth == "full":
            change_people(google, chance)
        sync(bible, "files", depth)
        expected = google.expected(options)
        assert {key: content.decode() for key, content in held(bible).items()} == expected
        for email in staff:
            assert readable(bible, email) == {key for key in expected if google.may_read(email, key, options)}
    assert verify(bible.store).damage == []
