import json

import pytest

from tests.fakes.drive.source import (
    ADA,
    BO,
    CY,
    DriveUnderTest,
    google_fixture,  # noqa: F401
)
from tests.fakes.drive.workspace import ADMIN, DOMAIN, ROBOT

OUTSIDER = "oz@partner.test"


def team_drive(google):
    drive = google.add_drive("Board", {ADMIN: "organizer", ADA: "reader"})
    return drive, google.add_doc("Plan", "We buy Initech.", drive)


@pytest.mark.parametrize("logged", [True, False])
@pytest.mark.parametrize("chosen", ["drives", "folders"])
def test_members_only_narrows_and_widens_with_no_change_to_a_file(google, logged, chosen):
    drive, _ = team_drive(google)
    folder = google.add_folder("Deals", drive)
    plan = google.add_doc("Deal", "We buy Hooli.", folder)
    for who in (BO, DOMAIN, "anyone", google.set_group(f"all@{DOMAIN}", [ADA, CY])):
        google.share(plan, who)
    source = DriveUnderTest(google, **{chosen: [drive if chosen == "drives" else folder]}).read()
    everyone = source.who(plan)
    assert {BO, CY, "employees"} <= everyone
    google.restrict(drive, "driveMembersOnly", logged=logged)
    assert source.read("changes").who(plan) == {ADMIN, ADA}
    assert source.downloads == []
    google.restrict(drive, logged=logged)
    assert source.read("changes").who(plan) == everyone


def test_a_member_through_a_group_keeps_their_own_share_in_a_limited_folder(google):
    board = google.set_group(f"board@{DOMAIN}", [ADA, BO])
    drive = google.add_drive("Board", {ADMIN: "organizer", board: "reader"})
    folder = google.add_folder("Pay", drive)
    google.limit_access(folder)
    direct, grouped = (google.add_doc(name, "x", folder) for name in ("Direct", "Grouped"))
    google.share(direct, ADA)
    google.share(direct, CY)
    google.share(grouped, google.set_group(f"hr@{DOMAIN}", [BO, CY]))
    google.restrict(drive, "driveMembersOnly")
    source = DriveUnderTest(google).read()
    assert (source.who(direct), source.who(grouped)) == ({ADMIN, ADA}, {ADMIN, BO})
    for file in (direct, grouped):
        assert source.who(file) == {who for who in google.users if google.may_read(who, file)}


def test_domain_only_keeps_out_outsiders_however_they_are_named(google):
    google.domains.add("acme-labs.test")
    colleague = google.add_user("lee@acme-labs.test")
    drive, plan = team_drive(google)
    google.share(drive, "member@partner.test")
    mixed = google.set_group(f"mixed@{DOMAIN}", [BO, OUTSIDER])
    for who in (OUTSIDER, "partner.test", mixed, colleague):
        google.share(plan, who)
    elsewhere = google.add_doc("Notes", "x")
    google.share(elsewhere, mixed)
    source = DriveUnderTest(google).read()
    assert OUTSIDER in source.who(plan)
    google.restrict(drive, "domainUsersOnly")
    assert source.read("changes").who(plan) == {ADMIN, ADA, BO, colleague}
    assert OUTSIDER in source.who(elsewhere)
    google.share(plan, "anyone")
    assert source.read("changes").who(plan) == {ADMIN, ADA, BO, colleague, f"domain:{DOMAIN}", "domain:acme-labs.test"}


def test_restrictions_that_cannot_be_read_count_as_switched_on(google):
    drive, plan = team_drive(google)
    google.share(plan, BO)
    google.fail("drives.list", 403, "forbidden", times=None)
    assert DriveUnderTest(google, drives=[drive]).read().who(plan) == {ADMIN, ADA}


@pytest.mark.parametrize(("status", "reason"), [(403, "insufficientFilePermissions"), (500, None)])
def test_a_file_for_members_only_is_closed_while_they_cannot_be_listed(google, status, reason):
    drive, plan = team_drive(google)
    source = DriveUnderTest(google).read()
    google.restrict(drive, "driveMembersOnly")
    google.fail("permissions.list", status, reason, id=drive, times=None)
    assert source.read().who(plan) == set()
    assert "closed to everyone" in source.skipped[0].reason


@pytest.mark.parametrize(("account", "expected"), [(ADMIN, {BO}), (ROBOT, {BO, OUTSIDER})])
def test_an_account_that_is_no_member_grants_only_what_its_own_access_shows_to_be_allowed(google, account, expected):
    folder = google.add_folder("Shared", google.add_drive("Board", {BO: "organizer"}))
    plan = google.add_doc("Plan", "x", folder)
    google.share(folder, account, "writer")
    google.share(plan, OUTSIDER)
    source = DriveUnderTest(google, folders=[folder], subject=None if account == ROBOT else account).read()
    assert source.who(plan) == {account, *expected}


def test_a_cursor_that_knows_no_restrictions_leads_to_a_sweep(google):
    team_drive(google)
    source = DriveUnderTest(google).read()
    assert not source.read("changes").vouched
    source.cursor = json.dumps({key: kept for key, kept in json.loads(source.cursor).items() if key != "restrictions"})
    assert source.read("changes").vouched
