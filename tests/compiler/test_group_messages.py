import random

from compiler.chunk import group_messages
from compiler.parse import originals
from store.db.queries import rows
from store.wiki.pending_work import ParsedMessage
from tests.support.live_sources import connect, sync


def test_conversations_formed_bit_by_bit_are_those_of_the_whole_channel(bible, slack, company_seed, monkeypatch):
    for name, small in {"MAX_SESSION_MESSAGES": 4, "OPENING_MESSAGES": 2, "BATCH_SIZE": 9}.items():
        monkeypatch.setattr(group_messages, name, small)
    chance, ada = random.Random(company_seed), slack.add_user("ada").id
    room = slack.rooms[slack.add_channel("general", [ada]).id]
    slack.page_size = 200
    connect(bible, "chat", slack.options(), slack.secrets())
    for count in (70, 1, 3, 10, 2):
        for _ in range(count):
            said = [ts for ts, message in room.messages.items() if "subtype" not in message]
            if not said or chance.random() < 0.7:
                slack.post(room.id, ada, "Noted.", ago=chance.uniform(1, 5))
            elif chance.random() < 0.5:
                slack.delete(room.id, chance.choice(said))
            else:
                slack.reply(room.id, room.messages[ts := chance.choice(said)].get("thread_ts", ts), ada, "Yes.")
        sync(bible, "chat")
        (stream,) = bible.sql("SELECT DISTINCT origin, team_id AS team, audience_id AS audience FROM items WHERE live")
        with bible.store.reading() as db:
            said = rows(db, "pending_work.messages", parser=originals.VERSION, **stream)
            whole = group_messages.conversations(ParsedMessage(**row) for row in said)
        stored = bible.sql("SELECT array_agg(item_id) AS items FROM unit_items GROUP BY unit_id")
        assert {frozenset(row["items"]) for row in stored} == {
            frozenset(m.item_id for m in conversation) for conversation in whole
        }
        assert bible.status().backlog.items == 0
