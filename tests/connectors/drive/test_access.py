"""Who may read what a Drive source holds."""

from datetime import UTC, datetime, timedelta

import pytest

from connectors.drive.acl.permissions import Role, granted, shares_of
from schema.events import EMPLOYEES, Account, Acl, AllReported, Group, Item, ItemUnchanged, SyncCheckpoint
from tests.fakes.drive.drive_server import DRIVE_SCOPE
from tests.fakes.drive.source import (
    ADA,
    BO,
    CY,
    DriveUnderTest,
    google_fixture,  # noqa: F401
)
from tests.fakes.drive.workspace import ADMIN, CUSTOMER, ROBOT

ENG, OPS = "eng@acme.test", "ops@acme.test"
READER = {"type": "user", "role": "reader", "emailAddress": "Ada@Acme.test"}


def grants(permissions, **options):
    return granted(shares_of(permissions, **options), download=Role.READER)


@pytest.mark.parametrize(
    ("permission", "principals"),
    [
        (READER, {f"email:{ADA}"}),
        ({**READER, "type": "group"}, {f"group:google:{ADA}"}),
        ({"type": "domain", "domain": "Other.test", "allowFileDiscovery": True}, {"domain:other.test"}),
        ({"type": "anyone", "allowFileDiscovery": True}, {EMPLOYEES}),
        ({"type": "domain", "domain": "acme.test", "allowFileDiscovery": False}, set()),
        ({"type": "anyone"}, set()),
        ({"type": "user", "role": "reader"}, set()),
        ({**READER, "deleted": True}, set()),
        ({**READER, "view": "metadata"}, set()),
        ({**READER, "view": "published"}, set()),
        ({**READER, "role": "publishedReader"}, set()),
        ({**READER, "expirationTime": "soon"}, set()),
    ],
)
def test_what_a_permission_grants(permission, principals):
    assert grants([permission]).acl("n").principals == principals


def test_of_two_grants_the_longer_holds():
    early, late = ({**READER, "expirationTime": f"{year}-01-01T00:00:00.000Z"} for year in (2030, 2031))
    for pair in ((early, late), (late, early)):
        assert grants(pair).acl("n").expiring == {f"email:{ADA}": datetime(2031, 1, 1, tzinfo=UTC)}
    assert grants([early, READER, late]) == grants([READER])


def test_only_managers_inherit_past_a_limited_folder_whatever_the_server_lists():
    details = [{"inherited": True, "inheritedFrom": "drive"}]
    member, manager = ({**READER, "role": role, "permissionDetails": details} for role in ("writer", "organizer"))
    assert not grants([member], cut_off={"drive"}).ends
    assert grants([manager], cut_off={"drive"}) == grants([member]) == grants([READER])


def test_there_is_one_audience_for_each_set_of_permissions(google):
    docs, end = [google.add_doc("Secret", "x") for _ in range(3)], datetime.now(UTC) + timedelta(days=1)
    for doc, role, expires in zip(docs, ("reader", "writer", "reader"), (None, None, end), strict=True):
        google.share(doc, ADA, role, expires=expires)
    source = DriveUnderTest(google).read()
    lasting, ending = source.last(Acl)
    assert [source.item(doc).acl for doc in docs] == [lasting.key, lasting.key, ending.key]
    assert lasting.key.startswith("drive:test:") and lasting.label == "Drive files shared with 2 people"
    assert ending.expiring == {f"email:{ADA}": end}


def test_case_10_a_member_who_leaves_a_shared_drive_loses_access(google):
    drive = google.add_drive("People", {ADMIN: "organizer", ADA: "reader", BO: "writer"})
    limited = google.add_folder("Pay", drive)
    handbook, pay = google.add_doc("Handbook", "x", drive), google.add_doc("Pay", "x", limited)
    google.limit_access(limited)
    google.share(limited, CY)
    source = DriveUnderTest(google).read()
    assert (source.who(handbook), source.who(pay)) == ({ADMIN, ADA, BO}, {ADMIN, CY})
    google.unshare(drive, ADA)
    google.unshare(limited, CY)
    source.read("sweep")
    assert (source.who(handbook), source.who(pay)) == ({ADMIN, BO}, {ADMIN}) and not source.downloads


def test_case_11_a_file_whose_permissions_are_hidden_stays_closed(google):
    hidden, seen = google.add_doc("Secret", "x"), google.add_doc("Open", "x")
    google.share(hidden, ROBOT, "reader")
    google.share(seen, ROBOT, "writer")
    source = DriveUnderTest(google, subject=None).read()
    [skip] = source.skipped
    assert (source.who(hidden), source.who(seen)) == (set(), {ADMIN, ROBOT})
    assert "editor" in skip.reason and "Secret" not in skip.reason and not skip.missed
    assert skip.acl == source.item(hidden).acl
    assert source.events.index(skip) > source.events.index(source.item(hidden)), "storing an item clears its notice"


def test_any_account_that_can_see_the_permissions_opens_the_file(google):
    chosen = google.add_folder("Chosen")
    doc = google.add_doc("Doc", "x", google.add_drive("Drive", {ADMIN: "reader", ADA: "writer"}))
    google.shortcut(doc, chosen)
    google.shortcut(doc, owner=ADA)
    assert DriveUnderTest(google, folders=[chosen], my_drives=[ADA]).read().who(doc) == {ADMIN, ADA}


def test_an_owner_who_cannot_sign_in_does_not_stop_the_sync(google):
    folder = google.add_folder("Folder", owner=ADA)
    doc = google.add_doc("Doc", "x", folder)
    google.share(folder, ADMIN, "reader")
    google.suspend(ADA)
    assert DriveUnderTest(google, folders=[folder], my_drives=[ADA]).read().who(doc) == set()


def test_a_passing_failure_of_permissions_closes_the_file_until_the_next_read(google):
    doc = google.add_doc("Doc", "x", google.add_drive("Drive"))
    source = DriveUnderTest(google).read()
    google.fail("permissions.list", 500, times=None)
    assert source.read("sweep").who(doc) == set() and source.missed
    google.heal()
    assert source.read("changes").who(doc) == {ADMIN} and not source.downloads


def test_permissions_are_paged_and_shared_only_by_siblings_that_inherit_all(google):
    drive = google.add_drive("Drive", {ADMIN: "organizer", **{f"p{n}@acme.test": "reader" for n in range(120)}})
    docs = [google.add_doc("Doc", "x", drive) for _ in range(4)]
    google.share(docs[0], ADA)
    source = DriveUnderTest(google).read()
    assert [len(source.who(doc)) for doc in docs] == [122, 121, 121, 121]
    assert [call.id for call in google.called("permissions.list")] == [docs[0], docs[0], docs[1], docs[1]]
    google.omitted = {"hasAugmentedPermissions"}
    source.read()
    assert {call.id for call in google.called("permissions.list")} == set(docs)


def test_a_share_made_after_the_listing_does_not_spread_to_siblings(google):
    drive = google.add_drive("Drive")
    first, second = google.add_doc("First", "x", drive), google.add_doc("Second", "x", drive)
    google.fail("permissions.list", id=first, when=lambda call: google.share(first, ADA))
    source = DriveUnderTest(google).read()
    assert (source.who(first), source.who(second)) == ({ADMIN, ADA}, {ADMIN})


@pytest.mark.parametrize("depth", ["sweep", "changes"])
def test_files_go_when_their_folder_is_limited_to_others(google, depth):
    folder = google.add_folder("Pay", google.add_drive("People", {ADMIN: "writer"}))
    google.add_doc("Pay", "x", folder)
    source = DriveUnderTest(google).read()
    google.limit_access(folder)
    assert not source.read(depth).ids and "limited-access" in source.skipped[0].reason


def test_accounts_have_aliases_and_standings(google):
    google.add_user("dee@acme.test", name="Dee Fox", aliases=["D.Fox@acme.test"])
    google.suspend(ADA)
    google.users[BO]["archived"] = True
    google.page_size = 2
    source = DriveUnderTest(google).read()
    accounts = {event.email: event for event in source.last(Account)}
    assert [accounts[person].status for person in (ADA, BO, CY)] == ["deactivated", "deactivated", "employee"]
    dee = accounts["dee@acme.test"]
    assert (dee.provider, dee.tenant, dee.name, dee.aliases) == ("google", CUSTOMER, "Dee Fox", {"d.fox@acme.test"})
    assert {event.what for event in source.last(AllReported)} == {"accounts", "groups", "acls"}


def test_groups_are_flattened_through_cycles(google):
    google.set_group(ENG, [ADA, OPS], aliases=["dev@acme.test"])
    google.set_group(OPS, [BO, ENG])
    google.set_group("all@acme.test", [CUSTOMER])
    both = {f"email:{ADA}", f"email:{BO}"}
    groups = {group.name: group.members for group in DriveUnderTest(google).read().last(Group)}
    assert groups == {ENG: both, OPS: both, "dev@acme.test": both, "all@acme.test": {"domain:acme.test"}}
    assert len(google.called("members.list")) == 3


def test_drive_works_without_directory_rights_and_groups_then_grant_nothing(google):
    doc = google.add_doc("Doc", "x")
    google.share(doc, google.set_group(ENG, [ADA]))
    source = DriveUnderTest(google).read()
    assert source.who(doc) == {ADMIN, ADA}
    google.delegated = {DRIVE_SCOPE}
    source.read()
    assert source.who(doc) == {ADMIN} and source.vouched and not source.missed
    assert "admin.directory.group.readonly" in source.skipped[0].reason
    assert AllReported(what="accounts") not in source.events and len(google.called("token")) == 3


def test_a_named_group_is_asked_for_even_without_a_subject_or_a_listing(google):
    doc = google.add_doc("Doc", "x")
    google.share(doc, ROBOT, "writer")
    google.share(doc, google.set_group(ENG, [ADA]))
    google.share(doc, "partners@other.test", type="group")
    google.add_user(ROBOT, admin=True)
    google.fail("groups.list", 404, times=None)
    source = DriveUnderTest(google, subject=None).read()
    assert source.who(doc) == {ADMIN, ROBOT, ADA}
    assert [(skip.path, skip.missed) for skip in source.skipped] == [("partners@other.test", False)]


def test_a_group_that_fails_for_now_is_empty_until_the_next_read(google):
    doc = google.add_doc("Doc", "x")
    google.set_group(OPS, [BO])
    google.share(doc, google.set_group(ENG, [ADA, OPS]))
    google.fail("members.list", 503, id=OPS, times=None)
    source = DriveUnderTest(google).read()
    assert source.who(doc) == {ADMIN, ADA} and source.missed
    google.heal()
    assert source.read("changes").who(doc) == {ADMIN, ADA, BO}


@pytest.mark.parametrize("what", ["users", "groups"])
def test_a_failed_directory_listing_removes_nobody(google, what):
    google.set_group(ENG, [ADA])
    source = DriveUnderTest(google).read()
    google.fail(f"{what}.list", 500, times=None)
    assert source.read().missed and source.groups
    assert {account.status for account in source.accounts.values()} == {"employee"}


def test_revocations_are_stored_before_any_download(google):
    google.set_group(ENG, [ADA])
    edited, _ = google.add_doc("Edited", "x"), google.add_doc("Unchanged", "x")
    source = DriveUnderTest(google).read()
    google.edit(edited, "y")
    google.add_doc("New", "x")
    order = [type(event) for event in source.read().last(Group | SyncCheckpoint | ItemUnchanged | Item)]
    assert order == [Group, SyncCheckpoint, ItemUnchanged, ItemUnchanged, SyncCheckpoint, Item, Item, SyncCheckpoint]
