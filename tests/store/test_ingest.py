import time

import pytest

from bench.support.generated_slack import slack_export
from compiler import pipeline
from compiler.chunk import group_messages
from compiler.extract import from_chat
from compiler.index import keyword_weights
from compiler.parse import originals
from schema.progress import SILENT
from services.build import full_build, parallel_chat
from services.integrity import verify
from services.sources import folders
from services.sync import sync_source
from store.db import session
from store.db.database import advisory_lock
from store.raw import ingest
from store.search.keyword_index import IndexEntry
from store.sources import sources
from store.wiki import pending_work
from tests.fakes.slack.exports import channel, message, user, write_export

DAY = 86_400
FACTS = ["The Zebulon cluster has 12 nodes.", "The Quillon gateway has 3 ports.", "The Marlowe archive has 9 disks."]


def export(path, texts, channels=("general",)):
    """Each text is a conversation of its own, in each channel."""
    said = [message(f"{1_700_000_000 + at * DAY}.000100", text) for at, text in enumerate(texts)]
    listed = [channel(f"C{at}", name, ["U1"]) for at, name in enumerate(channels)]
    return write_export(path, users=[user("U1", "Ada Park")], channels=listed, messages=dict.fromkeys(channels, said))


def read(bible, path):
    """Syncs it, and derives nothing."""
    with bible.store.pool.connection() as db:
        folders.register(db, bible.settings.home, "test", [path], None, None, None)
        for source in sources.active(db):
            sync_source.sync(db, bible.settings, source, "full", SILENT, wait=True)


def stored(bible):
    return "\n".join(sorted(row["text"] for row in bible.sql("SELECT text FROM probes")))


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(parallel_chat, "MIN_MESSAGES", 1)
    monkeypatch.setattr(parallel_chat, "cores", lambda: 2)


def test_small_batches_and_a_second_process_give_the_same_units(install, tmp_path, monkeypatch, request):
    alone, helped, path = install(), install(), slack_export(tmp_path / "export", 400)
    full_build.ingest(alone.store, "test", [path])
    request.getfixturevalue("eager")
    for module, name, small in (
        (ingest, "MAX_EVENTS", 30),
        (pending_work, "BATCH_SIZE", 7),
        (group_messages, "BATCH_SIZE", 121),
    ):
        monkeypatch.setattr(module, name, small)
    full_build.ingest(helped.store, "test", [path])
    assert stored(helped) == stored(alone) != ""
    assert helped.status().backlog == alone.status().backlog


def test_the_assistant_derives_chat_and_ends_with_its_build(bible, tmp_path, eager):
    read(bible, export(tmp_path / "export", FACTS))
    with parallel_chat.managed(bible.settings) as started:
        started.start_if_many(len(FACTS))
        while bible.sql("SELECT id FROM items WHERE pending"):
            assert started._process.poll() is None
            time.sleep(0.05)
        started._process.stdin.close()  # as when the build is killed
        assert started._process.wait(60) == 0
    assert all(fact in stored(bible) for fact in FACTS)


def test_a_build_does_what_a_dead_assistant_leaves(bible, tmp_path, eager, monkeypatch):
    monkeypatch.setattr(parallel_chat.sys, "executable", "false")
    full_build.ingest(bible.store, "test", [export(tmp_path / "export", FACTS)])
    assert all(fact in stored(bible) for fact in FACTS)


def test_a_claimed_channel_is_left_to_its_claimant_but_holds_up_no_build(bible, tmp_path):
    read(bible, export(tmp_path / "export", FACTS[:1], ["general", "tools"]))
    with bible.store.pool.connection() as other, bible.store.pool.connection() as db:
        with advisory_lock(other, "derive:slack:T1:C0"):
            pipeline.derive_unclaimed(db, bible.settings, SILENT)
            assert "#tools" in stored(bible) and "#general" not in stored(bible)
            pipeline.derive(db, bible.settings, SILENT)
        assert "#general" in stored(bible)


def test_a_message_edited_during_extraction_is_never_stored_as_it_was(bible, tmp_path, monkeypatch):
    path, extract = export(tmp_path / "export", FACTS[:2]), from_chat.extract

    def editing(unit):
        monkeypatch.setattr(from_chat, "extract", extract)
        with bible.store.reading() as db:
            assert not session.is_locked(db, "items")
        read(bible, export(path, [FACTS[2], FACTS[1]]))
        return extract(unit)

    monkeypatch.setattr(from_chat, "extract", editing)
    full_build.ingest(bible.store, "test", [path])
    assert [fact in stored(bible) for fact in FACTS] == [False, True, False]
    full_build.ingest(bible.store, "test")
    assert [fact in stored(bible) for fact in FACTS] == [False, True, True]


def test_a_conversation_that_cannot_be_stored_holds_back_none_of_its_lot(bible, tmp_path, monkeypatch):
    entry, unstorable = keyword_weights.entry, IndexEntry(weights={"a": 1}, probe="\0")
    monkeypatch.setattr(
        keyword_weights, "entry", lambda passage: unstorable if FACTS[1] in passage.text else entry(passage)
    )
    full_build.ingest(bible.store, "test", [export(tmp_path / "export", FACTS)])
    assert [fact in stored(bible) for fact in FACTS] == [True, False, True]
    assert [row["failed"] for row in bible.sql("SELECT failure > '' AS failed FROM items ORDER BY ts")] == [
        None,
        1,
        None,
    ]
    assert not bible.sql("SELECT id FROM items WHERE pending")


def test_large_wordless_and_unreadable_messages_are_dealt_with_beside_the_others(bible, tmp_path, monkeypatch):
    usual = originals.message.parse
    monkeypatch.setattr(originals.message, "parse", lambda data: 1 / 0 if b"Quillon" in data else usual(data))
    monkeypatch.setattr(pending_work, "MAX_INLINE_BYTES", 500)
    full_build.ingest(
        bible.store, "test", [export(tmp_path / "export", [*FACTS[:2], ":tada:", FACTS[2] + " Yes." * 100])]
    )
    assert [fact in stored(bible) for fact in FACTS] == [True, False, True]
    assert not bible.sql("SELECT id FROM items WHERE pending")
    assert verify(bible.store).damage == []


def test_mentions_go_with_their_unit(bible, tmp_path):
    path = export(tmp_path / "export", FACTS[:2])
    full_build.ingest(bible.store, "test", [path])
    assert bible.sql("SELECT key FROM mentions WHERE key = 'zebulon'")
    full_build.ingest(bible.store, "test", [export(path, [FACTS[2], FACTS[1]])])
    assert not bible.sql("SELECT key FROM mentions WHERE key = 'zebulon' OR unit_id NOT IN (SELECT id FROM units)")
