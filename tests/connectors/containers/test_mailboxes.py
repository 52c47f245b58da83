import io

import pytest

from connectors.containers import mailboxes
from parsers import limits
from tests.connectors.containers.test_zips import read
from tests.support.containers import mail, mailbox, zipped

FIRST, SECOND = (
    mail("Kickoff", "It is in Porto.\n\nFrom 10:00 to 12:00 we plan.\nAgenda: follows"),
    mail("Desks", "Two."),
)


@pytest.mark.parametrize(
    ("path", "separator", "header", "line_end"),
    [
        ("All mail.mbox", "From 1790@xxx Wed Mar 04 10:00:00 +0000 2026", "X-Gmail-Labels: Inbox,\n Opened\n", b"\r\n"),
        ("Mail/Inbox", "From - Wed Mar 04 10:00:00 2026", "X-Mozilla-Status: 0001\n", b"\r\n"),
        ("Mail/Clients.2026", "From ", "", b"\n"),
        ("Inbox.mbox/mbox", "From ada@example.com Wed Mar  4 10:00:00 2026", "Status: RO\n", b"\n"),
    ],
)
def test_each_mail_is_a_document(tmp_path, path, separator, header, line_end):
    data = mailbox(header + FIRST, header + SECOND, SECOND, separator=separator).replace(b"\n", line_end)
    found, skipped = read(tmp_path, {path: data, "takeout.zip": zipped({path: data})})
    assert [content.decode().replace("\r", "") for content in found.values()] == [FIRST, SECOND] * 2
    assert next(iter(found)).startswith(f"{path}/2026-03-04 ") and not skipped


def test_a_mail_stays_the_same_when_it_is_read_or_others_go(tmp_path):
    before, _ = read(tmp_path, {"Inbox": mailbox(FIRST, "X-Mozilla-Status: 0000\n" + SECOND)})
    after, _ = read(tmp_path, {"Inbox": mailbox("X-Mozilla-Status: 0001\n" + SECOND)})
    assert [*after.items()] == [*before.items()][1:]


def test_deleted_mail_and_spam_are_left_out_and_escapes_are_undone(tmp_path):
    marks = ["X-Mozilla-Status: 0009\n", "X-Gmail-Labels: Opened,Trash\n", "X-Gmail-Labels: Spam\n"]
    found, skipped = read(tmp_path, {"a.mbox": mailbox(*(m + FIRST for m in marks), mail("A", ">From me\n>>From you"))})
    assert [*found.values()] == [mail("A", "From me\n>From you").encode()]
    assert "deleted" in skipped["a.mbox"]


def test_a_separator_is_found_across_the_edge_of_a_block(monkeypatch):
    data = mailbox(*(mail("A", "x" * size) for size in range(400, 1400, 7)))
    whole = mailboxes.spans(io.BytesIO(data))
    monkeypatch.setattr(mailboxes, "_BLOCK_BYTES", 700)
    assert mailboxes.spans(io.BytesIO(data)) == whole and len(whole) == 143


def test_too_many_mails_and_other_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MEMBERS", 1)
    files = {"a.mbox": mailbox(FIRST, SECOND), "b.mbox": "Notes", "c.patch": mailbox(FIRST), "d.eml": mailbox(FIRST)}
    found, skipped = read(tmp_path, files)
    assert [*found] == ["d.eml"]
    assert "limit is 1" in skipped["a.mbox"] and "not a mailbox" in skipped["b.mbox"]
