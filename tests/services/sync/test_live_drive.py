import random
import re
from datetime import UTC, datetime, timedelta

from compiler import publish
from store.raw.revisions import public_id
from tests.fakes.drive.drive_server import USERS_SCOPE
from tests.fakes.drive.workspace import DOMAIN
from tests.support.live_sources import Hasty, connect, held, readable, source, sync

ADA, BO, CY = (f"{name}@{DOMAIN}" for name in ("ada", "bo", "cy"))


def connected(bible, google, **options):
    for email in {ADA, BO, CY} - google.users.keys():
        google.add_user(email)
    connect(bible, "files", google.options(**options), google.secrets)
    sync(bible, "files")


def test_other_readers_need_no_download_revision_or_recompile(bible, google):
    drive = google.add_drive("Product")
    google.add_doc("Plan", "The zqlaunch is set for 4 May.", drive)
    google.share(drive, ADA)
    google.share(drive, BO)
    connected(bible, google)
    units = bible.sql("SELECT id FROM units")
    google.unshare(drive, BO)
    google.calls.clear()
    sync(bible, "files")
    assert ("zqlaunch" in bible.found("zqlaunch", ADA), bible.found("zqlaunch", BO)) == (True, "")
    assert google.called("files.export") == []
    assert (bible.sql("SELECT id FROM units"), len(bible.sql("TABLE revisions"))) == (units, 1)


def test_git_holds_what_the_whole_domain_can_find_and_loses_it_with_the_share(bible, google):
    wide, link, foreign = (google.add_doc(name, f"The {name} rule is 5 days.") for name in ("Leave", "Link", "Other"))
    google.share(wide, DOMAIN)
    google.share(link, DOMAIN, discoverable=False)
    google.share(foreign, "other.test")
    connected(bible, google)
    bible.build()
    assert bible.slugs() == {"leave"}
    assert readable(bible, None) == readable(bible, ADA) == {f"drive:{wide}"}
    assert readable(bible, "zed@other.test") == {f"drive:{foreign}"}
    google.unshare(wide, DOMAIN)
    bible.build()
    assert bible.slugs() == set()


def test_a_share_ends_by_the_clock_with_no_sync(bible, google):
    plan = google.add_doc("Plan", "We ship in May.")
    google.share(plan, ADA, expires=datetime.now(UTC) + timedelta(days=1))
    connected(bible, google)
    assert readable(bible, ADA) == {f"drive:{plan}"}
    bible.sql("UPDATE grants SET expires_at = expires_at - interval '25 hours'")
    assert readable(bible, ADA) == set()


def test_one_person_across_slack_google_and_their_aliases(bible, google, slack):
    google.add_user(ADA, aliases=["ada@example.com"])
    google.add_user(BO, aliases=["bo@example.com"])
    plan = google.add_doc("Plan", "We ship in May.")
    google.share(plan, ADA)
    google.share(plan, BO)
    ada, bo = slack.add_user("ada").id, slack.add_user("bo", guest=True).id
    vault, general = slack.add_channel("vault", [ada, bo], private=True).id, slack.add_channel("general", [ada]).id
    closed, public = (slack.key(room, slack.post(room, ada, "It is on.").id) for room in (vault, general))
    connected(bible, google)
    connect(bible, "chat", slack.options(), slack.secrets())
    sync(bible, "chat")
    assert readable(bible, ADA) == readable(bible, "ada@example.com") == {f"drive:{plan}", closed, public}
    # A Google account does not make a Slack guest an employee.
    assert readable(bible, BO) == {f"drive:{plan}", closed}

    google.suspend(ADA)
    sync(bible, "files")
    assert bible.get("/v1/teams", "ada@example.com").status_code == 401


def test_a_team_follows_a_nested_group_and_gets_the_folder_routed_to_it(bible, google):
    drive = google.add_drive("Company")
    folder = google.add_folder("Payroll", google.add_folder("Finance", drive))
    run = google.add_doc("Pay run", "The pay run closes on the 25th of each month.", folder)
    google.set_group(f"clerks@{DOMAIN}", [BO])
    google.share(drive, google.set_group(f"finance@{DOMAIN}", [ADA, f"clerks@{DOMAIN}"]))
    connected(bible, google)
    bible.admin("PUT", "/teams/finance", groups=[f"finance@{DOMAIN}"]).raise_for_status()
    assert bible.admin("POST", "/sources/files/routes", place="Company/Finance", team="finance").is_success
    bible.build()
    assert bible.slugs("finance") == {"pay-run"}
    # Drive does not show a file's folders to someone who can read only the file.
    assert "Payroll" not in str(bible.pages(BO))

    wider = {"groups": [f"finance@{DOMAIN}"], "readers": [CY]}
    refused = bible.admin("PUT", "/teams/finance", **wider).json()
    assert refused == {"team": "finance", "applied": False, "loses": [{"path": "[restricted]", "items": 1}]}
    assert bible.get("/v1/teams/finance/pages", CY).status_code == 404
    assert bible.admin("PUT", "/teams/finance", confirm=True, **wider).json()["applied"]
    bible.build()
    assert bible.slugs("finance") == set()

    google.move(run, drive)
    sync(bible, "files", "changes")
    assert set(bible.pages(BO)) == {"company/pay-run"}


def test_a_file_that_fails_is_named_and_no_success_until_it_is_read(bible, google):
    good, big, flaky = (google.add_doc(name, f"About {name}.") for name in ("Good", "Zqbig", "Zqflaky"))
    google.refuse(big)
    google.fail("files.export", 500, times=None, id=flaky)
    connected(bible, google)
    state = source(bible, "files")
    assert set(held(bible)) == {f"drive:{good}"}
    assert (state.state, state.synced_at, state.error) == ("incomplete", None, None)
    assert [(skip.path[:5], skip.missed) for skip in state.skipped] == [("Zqfla", True), ("Zqbig", False)]
    assert "Zq" not in bible.admin("GET", "/status").text
    google.heal()
    sync(bible, "files", "changes")
    state = source(bible, "files")
    assert (state.state, state.files, [skip.path[:5] for skip in state.skipped]) == ("ok", 2, ["Zqbig"])


def test_retry_after_is_honoured(bible, google):
    google.add_doc("Plan", "We ship in May.")
    connected(bible, google)
    google.fail("files.list", 429, retry_after=17)
    sync(bible, "files", progress=(patient := Hasty()))
    assert patient.waits == [17]


def test_a_preview_stores_nothing_and_a_flagged_file_can_be_hidden_before_it_arrives(bible, google):
    rows = "Name,Salary\nAda,91000\nBo,78000"
    wide, narrow = google.add_sheet("Staff", rows), google.add_sheet("Zqprivate", rows)
    for doc in (wide, google.add_doc("Leave", "Staff get 20 days of leave.")):
        google.share(doc, DOMAIN)
    google.share(narrow, ADA)
    connect(bible, "files", google.options(), google.secrets, paused=True)
    reply = bible.admin("POST", "/sources/files/preview")
    (flag,) = reply.json()["flagged"]
    assert (flag["id"], flag["signs"], flag["readers"]) == (
        public_id(f"drive:{wide}"),
        ["pay"],
        f"everyone at {DOMAIN}",
    )
    assert "Zq" not in reply.text and held(bible) == {}
    assert not bible.admin("POST", "/sources/files/preview?limit=1").json()["complete"]

    bible.admin("PUT", f"/hidden/{flag['id']}").raise_for_status()
    bible.admin("POST", "/sources/files/resume")
    bible.build()
    assert bible.slugs() == {"leave"}
    bible.admin("DELETE", f"/hidden/{flag['id']}").raise_for_status()
    bible.build()
    assert bible.slugs() == {"leave", "staff"}


def test_files_that_each_have_their_own_readers_share_their_pages(bible, google):
    chance, people = random.Random(0), [google.add_user(f"p{number}@{DOMAIN}") for number in range(14)]
    projects = [name + ending for name in ("Falcon", "Heron", "Osprey", "Kestrel", "Condor") for ending in "ab"]
    files = {}
    for number, bits in enumerate(chance.sample(range(1, 2**14), 200)):
        project = projects[number % len(projects)]
        file = google.add_file(f"Memo {number}.md", f"The {project} service stores {7000 + number} invoices.")
        files[str(7000 + number)] = file, project
        for person in (address for at, address in enumerate(people) if bits >> at & 1):
            google.share(file, person)
    connected(bible, google)
    assert source(bible, "files").audiences == 200
    for person in people:
        assert readable(bible, person) == {
            f"drive:{file}" for file, _ in files.values() if google.may_read(person, file)
        }
    for person, project in zip(people[:4], projects, strict=False):
        page = bible.get(f"/v1/teams/company/pages/{project.lower()}", person).raise_for_status().json()
        theirs = {n for n, (file, about) in files.items() if about == project and google.may_read(person, file)}
        assert 3 < len(theirs) < 20
        assert set(re.findall(r"stores (\d+) invoices", page["markdown"])) == theirs

    google.calls.clear()
    assert not sync(bible, "files", "changes")
    assert len(google.calls) <= 10


def test_a_leavers_address_on_their_managers_account_does_not_make_them_one_person(bible, google):
    google.share(google.add_doc("Plan", "We ship in May."), ADA)
    connected(bible, google)
    bible.headers(BO)
    bible.sql("UPDATE people SET role = 'admin'")
    del google.users[BO]
    google.users[ADA]["aliases"].append(BO)
    sync(bible, "files")
    assert (readable(bible, BO), len(readable(bible, ADA))) == (set(), 1)
    assert bible.admin("GET", "/status", who=ADA).status_code == 403
    google.users[ADA]["aliases"].clear()
    google.add_user(BO)
    sync(bible, "files")
    assert bible.get("/v1/teams", BO).status_code == 401


def test_permissions_are_not_trusted_anew_while_suspensions_cannot_be_seen(bible, google):
    connected(bible, google)
    trusted = source(bible, "files").trusted_until
    google.delegated.remove(USERS_SCOPE)
    sync(bible, "files")
    assert (source(bible, "files").state, source(bible, "files").trusted_until) == ("incomplete", trusted)
    connected(bible, google)
    assert source(bible, "files").state == "ok"


def test_an_outsider_in_a_teams_group_keeps_what_is_for_employees_out_of_its_repo(bible, google):
    google.share(google.add_doc("Leave", "Staff get 20 days of leave."), "anyone")
    group = google.set_group(f"project@{DOMAIN}", [ADA])
    connected(bible, google)
    bible.admin("PUT", "/teams/project", groups=[group])
    connect(bible, "files", google.options(), google.secrets, team="project")
    bible.build()
    assert bible.slugs("project") == {"leave"}
    google.set_group(group, [ADA, "vendor@other.test"])
    bible.build()
    assert bible.slugs("project") == set()


def test_a_file_that_is_unshared_while_pages_are_written_is_not_committed(bible, google, monkeypatch):
    leave, plan = google.add_doc("Leave", "Staff get 20 days of leave."), google.add_doc("Plan", "We ship in May.")
    for doc in (leave, plan):
        google.share(doc, DOMAIN)
    connected(bible, google)
    write_pages = publish.refresh

    def slowly(*arguments):
        write_pages(*arguments)
        google.unshare(plan, DOMAIN)
        sync(bible, "files")

    monkeypatch.setattr(publish, "refresh", slowly)
    bible.build()
    assert (bible.slugs(), len(bible.commits())) == ({"leave"}, 1)
    assert bible.sql("SELECT rewritten FROM teams") == [{"rewritten": "never"}]
