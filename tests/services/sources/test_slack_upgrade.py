"""What was stored about Slack and Drive before their access had its present limits."""

import psycopg
import pytest
from psycopg.rows import dict_row

from store.acl import access
from store.db.migrations import migrate
from tests.fakes.slack.exports import channel, message, user, write_export

SOURCE = """
WITH source AS (
    INSERT INTO sources (name, kind, location, team_id, trusted_until)
    VALUES (%(key)s, %(kind)s, %(key)s, 1, now() + interval '1 day' - make_interval(days => %(silent)s)) RETURNING id
), audience AS (
    INSERT INTO audiences (key, label) VALUES (%(key)s, '') RETURNING id
), stated AS (
    INSERT INTO audience_statements
    SELECT a.id, s.id, '', '{employees}', '{}', '{1,1}', true, now() FROM audience a, source s
), member AS (
    INSERT INTO accounts SELECT %(key)s, id, '', %(email)s, '{}', ARRAY[%(email)s], 'employee', '{1,1}' FROM source
)
INSERT INTO grants SELECT id, 'employees' FROM audience
"""


@pytest.fixture
def upgraded(new_database):
    """Upgrades sources that are open to all employees, and gives what a reader can then read of them."""
    address = new_database(template="template0")
    with psycopg.connect(address, autocommit=True, row_factory=dict_row) as db:

        def upgrade(*sources):
            migrate(db, until=10)
            for kind, key, silent, email in sources:
                db.execute(SOURCE, {"kind": kind, "key": key, "silent": silent, "email": email})
            migrate(db)
            return lambda email: access.readable_keys(db, access.reader(db, email), [source[1] for source in sources])

        yield upgrade
    new_database.drop(address)


def test_company_wide_access_is_bounded_without_a_sync(upgraded):
    reads = upgraded(("slack", "slack:T1:C1", 13, "ada@example.com"), ("drive", "drive:1", 14, "bo@example.com"))
    assert reads(None) == {"slack:T1:C1"}


def test_two_workspaces_close_to_their_members_without_a_sync(upgraded):
    reads = upgraded(
        ("slack", "slack:T1:C1", 0, "ada@example.com"), ("slack-export", "slack:T2:C2", None, "bo@example.com")
    )
    assert [reads(who) for who in ("ada@example.com", "bo@example.com", None)] == [
        {"slack:T1:C1"},
        {"slack:T2:C2"},
        set(),
    ]


def test_an_unchanged_export_is_read_again_for_its_people_alone(bible, tmp_path, monkeypatch):
    ada = user("U1", "Ada Park", enterprise_user={"enterprise_id": "E1", "teams": ["T1"]})
    said = {"general": [message("1700438400.000100", "The zqlunch is at 12:30.")]}
    monkeypatch.setattr("connectors.files.stamps.TIME_RESOLUTION_SECONDS", 0)
    with monkeypatch.context() as earlier:
        earlier.setattr("connectors.slack.export.connector.PERMISSIONS_VERSION", 1)
        earlier.setattr("store.sources.workspaces.record", lambda *_: set())
        earlier.setattr("connectors.slack.directory.Directory.user_name", lambda *_: "Another Rendering")
        bible.build(write_export(tmp_path / "export", users=[ada], channels=[channel("C1", "general")], messages=said))
    assert "zqlunch" in bible.found("zqlunch")
    assert not bible.build().changes
    assert ("zqlunch" in bible.found("zqlunch", "ada"), bible.found("zqlunch")) == (True, "")
