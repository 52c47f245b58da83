"""A backup has no key, and a restored copy keeps away from Slack and the remotes until it is activated."""

import zipfile

from services.integrity import verify
from services.sync.slack_listeners import Listeners
from store.sources import sources
from tests.api.test_slack_bot import LUNCH, Office
from tests.fakes.git_remote import serving
from tests.fakes.slack.bot_server import BotServer
from tests.services.test_doctor import faults
from tests.support.installation import git, write
from tests.support.live_sources import connect, eventually, source, sync, working
from tests.support.restore import restored_copy

KILN = {"kiln.md": "# Kiln\n\nThe kiln fires at 900 degrees."}


def doctor(bible, monkeypatch):
    monkeypatch.setenv("BIBLE_HOME", str(bible.settings.home))
    monkeypatch.setenv("BIBLE_DATABASE_URL", bible.settings.database_url)
    return "\n".join(faults())


def test_a_restore_without_the_key_works_and_names_what_needs_credentials(bible, slack, tmp_path, install, monkeypatch):
    slack.post(slack.add_channel("general", [ada := slack.add_user("ada").id]).id, ada, "Lunch is served at 12:30.")
    connect(bible, "chat", slack.options(), slack.secrets())
    bible.build(docs := write(tmp_path / "docs", KILN), everyone=True)
    bible.admin("PUT", "/sources/docs/passwords", passwords=["open sesame"]).raise_for_status()
    git(tmp_path, "init", "--bare", "wiki.git")
    monkeypatch.setenv("GIT_TOKEN", "bible:token")
    with serving(tmp_path, "bible:token") as address:
        bible.shell(f"team remote company {address}/wiki.git --token-env GIT_TOKEN --yes")
    assert "does not hold the key" in bible.shell(f"backup {tmp_path}/old.zip")
    key = (bible.settings.home / "secret.key").read_bytes()
    with zipfile.ZipFile(tmp_path / "old.zip") as archive:
        assert not [name for name in archive.namelist() if key.strip() in archive.read(name)]

    copy = restored_copy(install, archive=tmp_path / "old.zip")
    for said in (copy.said, copy.shell("status"), doctor(copy, monkeypatch)):
        assert all(name in said for name in ("credentials of chat", "passwords of docs", "remote of company"))
    assert verify(copy.store).damage == []
    write(docs, {"pets.md": "# Pets\n\nDogs may visit on Fridays."})
    copy.shell("build", status=1)
    assert "cannot be decrypted" in source(copy, "chat").error
    assert "Fridays" in copy.found("dogs") and "12:30" in copy.found("lunch")

    copy.shell("activate")
    assert "cannot be decrypted" in copy.status().teams[0].remote.error
    with working(copy.store):
        eventually(lambda: any("cannot be decrypted" in alert for alert in source(copy, "chat").alerts))
        assert copy.client.get("/healthz").status_code == 200

    connect(copy, "chat", slack.options(), slack.secrets())
    sync(copy, "chat")
    assert len(copy.status().needs_credentials) == 2 and "12:30" in copy.found("lunch")


def test_a_copy_pushes_nothing_until_it_is_activated(bible, tmp_path, install, monkeypatch):
    bible.build(docs := write(tmp_path / "docs", KILN), everyone=True)
    git(tmp_path, "init", "--bare", remote := tmp_path / "wiki.git")
    bible.shell(f"team remote company {remote} --yes")
    bible.shell(f"backup {tmp_path}/old.zip")

    copy = restored_copy(install, archive=tmp_path / "old.zip")
    copy.build(write(docs, {"pets.md": "# Pets\n\nDogs may visit on Fridays."}))
    assert git(remote, "rev-parse", "main").strip() == bible.commits()[0] != copy.commits()[0]
    assert all("bible activate" in said for said in (copy.said, copy.shell("status"), doctor(copy, monkeypatch)))
    assert "bible activate" in copy.browser("root").get("/admin").text

    copy.shell("activate")
    assert git(remote, "rev-parse", "main").strip() == copy.commits()[0]
    assert "bible activate" not in copy.shell("status") + doctor(copy, monkeypatch)


def test_a_copy_stays_out_of_slack_until_it_is_activated(bible, tmp_path, install):
    with BotServer() as slack:
        office = Office(bible, slack, tmp_path)
        bible.shell(f"backup {tmp_path}/old.zip --key")
        office.bible = copy = restored_copy(install, archive=tmp_path / "old.zip")
        office.bots, opened = copy.client.app.state.bots, []

        def listener(*given):
            opened.append(office.bots.listener(*given))
            return opened[-1]

        listeners = Listeners(copy.store, listener)
        with copy.store.reading() as db:
            active = sources.active(db)
        listeners.keep(active)
        body, headers = slack.sign(slack.write(office.ada, LUNCH))
        assert copy.client.post("/slack/events/chat", content=body, headers=headers).status_code == 503
        assert (opened, slack.said) == ([], [])

        assert copy.admin("POST", "/activate", who="eve").status_code == 403
        copy.admin("POST", "/activate").raise_for_status()
        assert "12:30" in office.write(office.ada, LUNCH)[-1].text
        listeners.keep(active)
        assert len(opened) == 1
        listeners.keep([])
