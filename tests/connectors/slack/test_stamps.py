from datetime import UTC, datetime

from connectors.slack.live.sync.stamps import stamped
from schema.events import Item


def test_a_message_keeps_the_stamp_that_earlier_versions_stored():
    message = Item(
        key="slack:T1:C1:1.0",
        kind="message",
        content=b"{}",
        media_type="text/plain",
        origin="slack:T1:C1",
        path="general",
        url="https://example.com/1",
        scope="slack:T1:C1:1970-01-01",
        acl="slack:T1:C1",
        edited_at=2.0,
        author="Ada",
        authored_at=datetime(2026, 1, 5, tzinfo=UTC),
        details={"ts": "1.0"},
        places=("general", "C1"),
    )
    assert stamped(message, "1.0").stamp == "d6838c590f849f19c4053a90a6f1416e:1.0"
