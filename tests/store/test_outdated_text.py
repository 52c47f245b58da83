import pytest

from store.raw.revisions import public_id
from tests.fakes.drive.workspace import DOMAIN
from tests.support.live_sources import Hasty, Killed, connect, readable, sync

ADA, BO, CY, STAFF = (f"{name}@{DOMAIN}" for name in ("ada", "bo", "cy", "staff"))
OLD, NEW = "The offer is sent in May.\n\nThe zqsalary is $91,234.", "The offer is sent in May."


@pytest.fixture
def offer(google):
    for email in (ADA, BO, CY):
        google.add_user(email)
    return google.add_doc("Offer", OLD)


def connected(bible, google):
    connect(bible, "files", google.options(), google.secrets)
    sync(bible, "files")
    bible.sql("UPDATE units SET since = since - 30")  # text that is replaced on its first day is not kept


def readers(bible, offer):
    return {who for who in (ADA, BO, CY) if f"drive:{offer}" in readable(bible, who)}


def know_the_salary(bible, offer):
    screen = f"/source/{public_id(f'drive:{offer}')}"
    first = {"revision": 1, "whole": True}
    return {who for who in (ADA, BO, CY) if "91,234" in bible.browser(who).get(screen, params=first).text}


@pytest.mark.parametrize("depth", ["changes", "sweep"])
@pytest.mark.parametrize("newcomer", [CY, DOMAIN])
def test_text_that_was_edited_out_gains_no_reader_while_the_download_fails(bible, google, offer, depth, newcomer):
    google.share(offer, ADA)
    google.share(offer, BO)
    # The file's new readers have long been those of another.
    other = google.add_doc("Menu", "Lunch is at noon.")
    for who in (ADA, BO, newcomer):
        google.share(other, who)
    connected(bible, google)
    sync(bible, "files", "changes")
    google.edit(offer, NEW)
    google.share(offer, newcomer)
    google.fail("files.export", times=None)
    for _ in range(2):
        sync(bible, "files", depth)
        assert readers(bible, offer) == {ADA, BO}
    google.unshare(offer, BO)
    sync(bible, "files", depth)
    left = {ADA, BO} if newcomer == DOMAIN else {ADA}
    assert readers(bible, offer) == left
    google.heal()
    sync(bible, "files", depth)
    assert (readers(bible, offer), know_the_salary(bible, offer)) == (left | {CY}, left)


def test_nor_does_it_gain_the_new_members_of_a_group(bible, google, offer):
    google.set_group(STAFF, [ADA, BO])
    google.share(offer, STAFF)
    connected(bible, google)
    google.edit(offer, NEW)
    google.fail("files.export", times=None)
    for members, expected in (([ADA, BO, CY], {ADA, BO}), ([ADA, CY], {ADA})):
        google.set_group(STAFF, members)
        sync(bible, "files", "sweep")
        assert readers(bible, offer) == expected
    google.heal()
    sync(bible, "files", "changes")
    assert (readers(bible, offer), know_the_salary(bible, offer)) == ({ADA, CY}, {ADA})


def test_a_file_that_is_narrowed_to_one_of_its_readers_stays_with_them(bible, google, offer):
    google.share(offer, DOMAIN)
    connected(bible, google)
    google.edit(offer, NEW)
    google.unshare(offer, DOMAIN)
    google.share(offer, ADA)
    google.share(offer, "zed@other.test")
    google.fail("files.export", times=None)
    sync(bible, "files", "changes")
    assert (readers(bible, offer), readable(bible, "zed@other.test")) == ({ADA}, set())


def test_a_permission_sync_gives_no_one_the_old_text_before_it_stores_the_new(bible, google, offer):
    class StopsAtDownload(Hasty):
        def track(self, steps, label):
            for step in steps:
                if google.called("files.export"):
                    raise Killed
                yield step

    google.share(offer, ADA)
    connected(bible, google)
    google.edit(offer, NEW)
    google.share(offer, CY)
    google.calls.clear()
    with pytest.raises(Killed):
        sync(bible, "files", "sweep", StopsAtDownload())
    assert readers(bible, offer) == {ADA}
    sync(bible, "files", "sweep")
    assert (readers(bible, offer), know_the_salary(bible, offer)) == ({ADA, CY}, {ADA})


def test_a_file_whose_edit_changed_nothing_gets_its_new_readers(bible, google, offer):
    google.share(offer, ADA)
    connected(bible, google)
    for newcomer, expected in ((BO, {ADA, BO}), (CY, {ADA, BO, CY})):
        google.edit(offer, OLD)
        google.share(offer, newcomer)
        google.fail("files.export", times=None)
        sync(bible, "files", "changes")
        assert readers(bible, offer) == expected - {newcomer}
        google.heal()
        sync(bible, "files", "changes")
        assert readers(bible, offer) == expected
