import io

import psycopg
import pytest
from psycopg.rows import dict_row
from reportlab.pdfgen.canvas import Canvas

from store.db import migrations
from store.raw.revisions import public_id
from tests.fakes.drive.workspace import ADMIN, DOMAIN
from tests.services.sync.test_live_drive import ADA, BO, CY, connected
from tests.support.live_sources import readable, sync

QUOTE, REST = "The kiln fires at 900 degrees.", "The glaze needs zqcobalt."


def pdf():
    canvas = Canvas(buffer := io.BytesIO(), pagesize=(600, 600))
    canvas.drawString(50, 500, QUOTE)
    canvas.drawString(50, 300, REST)
    canvas.save()
    return buffer.getvalue()


def downloaders(bible, file):
    path = f"/v1/items/{public_id(f'drive:{file}')}/original"
    return {who for who in (ADA, BO, CY, ADMIN) if bible.get(path, who).status_code == 200}


def test_a_drive_that_is_closed_to_non_members_leaves_search_and_git(bible, google):
    drive = google.add_drive("Board", {ADMIN: "organizer", ADA: "reader"})
    plan = google.add_doc("Plan", "The zqlaunch is set for 4 May.", drive)
    google.share(plan, DOMAIN)
    connected(bible, google)
    bible.build()
    assert bible.slugs() == {"plan"} and "zqlaunch" in bible.found("zqlaunch", BO)
    google.restrict(drive, "driveMembersOnly")
    sync(bible, "files", "changes")
    assert (readable(bible, ADA), readable(bible, BO)) == ({f"drive:{plan}"}, set())
    bible.build()
    assert bible.slugs() == set()


@pytest.mark.parametrize("banned_on", ["file", "drive"])
def test_a_ban_on_downloads_follows_drive_with_no_new_revision(bible, google, banned_on):
    editors = google.set_group(f"editors@{DOMAIN}", [CY])
    drive = google.add_drive("Workshop", {ADMIN: "organizer", ADA: "commenter", BO: "writer", editors: "fileOrganizer"})
    file = google.add_file("kiln.md", QUOTE, drive)
    connected(bible, google)
    units = bible.sql("SELECT id FROM units")
    for whom, expected in (("readers", {BO, CY, ADMIN}), ("writers", {ADMIN}), (None, {ADA, BO, CY, ADMIN})):
        google.forbid_downloads(file if banned_on == "file" else drive, whom)
        sync(bible, "files", "changes")
        assert downloaders(bible, file) == expected == {who for who in google.users if google.may_download(who, file)}
        assert QUOTE in bible.found("kiln", ADA)
    assert (bible.sql("SELECT id FROM units"), len(bible.sql("TABLE revisions"))) == (units, 1)


def test_a_viewer_gets_the_quote_and_the_link_to_drive_in_place_of_the_file(bible, google):
    file = google.add_file("kiln.pdf", pdf())
    google.share(file, ADA)
    google.share(file, BO, "writer")
    google.forbid_downloads(file)
    connected(bible, google)
    item, link = public_id(f"drive:{file}"), f"https://drive.google.test/open/{file}"
    ada, bo = bible.browser(ADA), bible.browser(BO)
    refusals = [bible.get(f"/v1/items/{item}/original", ADA)]
    refusals += [ada.get(f"/source/{item}/{name}") for name in ("original", "page.png")]
    for refusal in refusals:
        assert refusal.status_code == 403 and "restricted" in refusal.text and link in refusal.text
    cited = f"/source/{item}?start=0&end={len(QUOTE)}&whole=true"
    shown = ada.get(cited).text
    assert QUOTE in shown and link in shown and REST not in shown and "page.png" not in shown
    assert REST in bo.get(cited).text and bo.get(f"/source/{item}/page.png").status_code == 200
    # Someone who cannot read the file does not learn that it exists.
    assert bible.get(f"/v1/items/{item}/original", CY).status_code == 404


def test_after_an_upgrade_originals_from_drive_wait_for_a_sync(bible, google, new_database):
    with psycopg.connect(new_database(template="template0"), autocommit=True, row_factory=dict_row) as db:
        migrations.migrate(db, until=10)
        db.execute("INSERT INTO audiences (key, label) VALUES ('drive:1:abc', ''), ('source:2', '')")
        migrations.migrate(db)
        upgraded = [row["downloaders"] for row in db.execute("SELECT downloaders FROM audiences ORDER BY key")]
    assert upgraded == [[], None]

    file = google.add_file("kiln.md", QUOTE)
    google.share(file, ADA)
    connected(bible, google)
    bible.sql("UPDATE audiences SET downloaders = %s", upgraded[:1])
    bible.sql("UPDATE sources SET cursor = (cursor::jsonb - 'restrictions')::text")
    assert downloaders(bible, file) == set()
    sync(bible, "files", "changes")
    assert downloaders(bible, file) == {ADA, ADMIN}
