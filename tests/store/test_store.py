from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.resources import files

import psycopg
import pytest
from psycopg.rows import dict_row

from compiler import pipeline
from compiler.verify import quote_check
from schema.errors import BibleError
from schema.settings import Settings
from services.integrity import verify
from store.audit import hash_chain
from store.db import migrations
from store.db.database import open_store
from tests.support.installation import git, write

DOCS = {"a.md": "# Leave\n\nStaff get 20 days.", "copy/a.md": "# Leave\n\nStaff get 20 days."}


def test_equal_files_share_one_original(bible, tmp_path):
    bible.build(write(tmp_path / "docs", DOCS))
    assert [path.read_text() for path in bible.settings.home.glob("blobs/*/*")] == [DOCS["a.md"]]


@pytest.mark.parametrize(
    ("tampering", "finding"),
    [
        ("DELETE FROM revisions WHERE id = 2", "revision 2 is missing"),
        ("DELETE FROM revision_contents WHERE revision_id = 1", "the content of revision 1 is missing"),
        ("UPDATE items SET key = 'other' WHERE id = 1", "revision 1 belongs to another item"),
        ("UPDATE audit SET action = 'x' WHERE id = 1", "audit entry 1 was changed"),
        ("UPDATE claims SET record = replace(record::text, '20 days', '40 days')::jsonb", "does not stand"),
        ("UPDATE renditions SET text = text || ' And a car.'", "not what its original says"),
    ],
)
def test_verify_names_damage_in_the_database(bible, tmp_path, tampering, finding):
    bible.build(write(tmp_path / "docs", DOCS))
    bible.tamper(tampering)
    assert finding in "\n".join(verify(bible.store).damage)


def test_verify_names_a_changed_original_and_a_forged_commit(bible, tmp_path):
    bible.build(write(tmp_path / "docs", DOCS))
    next(bible.settings.home.glob("blobs/*/*")).write_text("other")
    repo = write(bible.settings.wiki("company"), {"pages/leave.md": "Staff get a car."})
    git(repo, "-c", "user.name=x", "-c", "user.email=x@example.com", "-c", "commit.gpgsign=false", "commit", "-am", "x")
    damage = "\n".join(verify(bible.store).damage)
    assert "was changed. Restore" in damage
    assert "leave.md is not what was compiled" in damage


def test_new_rules_derive_everything_again_without_new_revisions(bible, tmp_path, monkeypatch):
    bible.build(write(tmp_path / "docs", DOCS))
    units, pages = bible.sql("SELECT id FROM units"), bible.files()
    monkeypatch.setattr(pipeline, "RULES", pipeline.RULES + 1)
    meanwhile = []
    monkeypatch.setattr(quote_check, "check", lambda *_: meanwhile.append(len(bible.pages())))
    assert not bible.build().changes
    assert set(meanwhile) == {1}
    assert not [unit for unit in bible.sql("SELECT id FROM units") if unit in units]
    assert bible.files() == pages


def test_an_interrupted_sync_leaves_no_original_behind(bible, tmp_path, monkeypatch):
    docs = write(tmp_path / "docs", {"a.md": "A first draft."})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(hash_chain, "seal", lambda salt, about, blob=b"": 1 / 0 if blob else bytes(32))
        bible.build(docs)
    bible.build(write(docs, {"a.md": "The final text."}))
    assert [path.read_text() for path in bible.settings.home.glob("blobs/*/*")] == ["The final text."]


def test_migrations_are_numbered_without_gaps_and_a_newer_database_is_refused(bible):
    numbers = sorted(int(file.name[:4]) for file in (files("schema") / "migrations").iterdir())
    assert [row["number"] for row in bible.sql("TABLE migrations")] == numbers == [*range(1, len(numbers) + 1)]
    bible.sql("INSERT INTO migrations (number) VALUES (9999)")
    with pytest.raises(BibleError, match="Upgrade"), open_store(bible.settings):
        pass


@pytest.mark.parametrize("url", ["postgresql://u:hunter2@/x?host={}", "hunter2 is no address"])
def test_a_bad_database_address_is_explained_without_its_password(tmp_path, url):
    settings = Settings(home=tmp_path, database_url=url.format(tmp_path))
    with pytest.raises(BibleError, match="BIBLE_DATABASE_URL") as caught, open_store(settings):
        pass
    assert "hunter2" not in str(caught.value)


def test_the_chains_hashing_never_changes():
    """Stored histories verify only while these hold."""
    seal = hash_chain.seal(b"salt", {"path": "é.md", "author": None}, b"blob")
    link = hash_chain.link(hash_chain.GENESIS, 1, datetime(2026, 1, 2, tzinfo=UTC), seal, [7, 1])
    assert (seal.hex()[:16], link.hex()[:16]) == ("8f1b597b95145c7a", "96e4ab124c1029bb")


def test_processes_that_start_together_migrate_once(new_database):
    address = new_database(template="template0")

    def start(_):
        with psycopg.connect(address, autocommit=True, row_factory=dict_row) as db:
            return migrations.migrate(db)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(start, range(4))) == [[], [], [], list(migrations.scripts())]


def test_a_lost_original_holds_back_no_other_file(bible, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("services.build.full_build.derive", lambda *_, **__: 1 / 0)
        bible.build(write(tmp_path / "docs", DOCS | {"0.md": "# Kiln\n\nThe kiln is hot."}))
    next(path for path in bible.settings.home.glob("blobs/*/*") if "kiln" in path.read_text()).unlink()
    bible.build()
    assert (bible.status().backlog.items, len(bible.sql("TABLE units"))) == (1, len(DOCS))
