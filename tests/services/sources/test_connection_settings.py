"""Naming channels, and saving a live source's settings again, by the command, the route and the form."""

import html

import pytest

from schema.errors import UsageError
from services.sources import connector_factory, folders
from tests.fakes.slack.slack_server import APP_TOKEN, SIGNING_SECRET, TOKEN, SlackServer
from tests.support.live_sources import connect, deliver, follow, held, source, sync

WAYS = ["command", "route", "form"]
STORED = {"token": TOKEN, "app_token": APP_TOKEN, "signing_secret": SIGNING_SECRET}


@pytest.fixture
def rooms(slack):
    ada, root = slack.add_user("ada").id, slack.add_user("root").id
    made = {name: slack.add_channel(name, [ada]).id for name in ("general", "hr-cases")}
    made["board"] = slack.add_channel("board", [ada], private=True).id
    made["admins"] = slack.add_channel("admins", [root], private=True).id
    for name, key in made.items():
        slack.post(key, ada, name)
    return made


@pytest.fixture
def save(bible, slack, rooms, monkeypatch):
    """Saves the connected source's settings, with blank secrets unless they are given. Returns the refusal, if any."""
    added = connect(bible, "chat", slack.options(), slack.secrets())

    def saving(way, *, url=slack.url, token="", remove="", allow=False, **lists):
        approving, api_url = bible.using(api_urls=url), f"{url}/api/"
        if way == "command":
            monkeypatch.setenv("BOT_TOKEN", token)
            line = ["source", "add", "slack", "chat", "--api-url", api_url, "--token-env", token and "BOT_TOKEN"]
            line += [part for name, entry in lists.items() for part in (f"--{name}", entry)]
            line += ["--remove-secret", remove.replace("_", "-")] if remove else []
            try:
                bible.shell([*line, "--allow-unmatched"] if allow else line)
            except UsageError as error:
                return str(error)
            return None
        if way == "route":
            body = {"secrets": {"token": token, "app_token": ""}, "remove_secrets": [remove] if remove else []}
            options = {"api_url": api_url} | {name: [entry] for name, entry in lists.items()}
            body |= {"kind": "slack", "name": "chat", "options": options, "allow_unmatched": allow}
            reply = approving.admin("POST", "/sources", **body)
        else:
            fields = {"api_url": api_url, "token": token, "app_token": "", f"remove_{remove}": "on", "join": "on"}
            fields |= {"allow_unmatched": "on" if allow else "", **lists}
            reply = approving.browser("root").submit(f"/admin/sources/{added.id}/settings", **fields)
        assert reply.status_code in (200, 201, 422)
        return None if reply.is_success else html.unescape(reply.text)

    return saving


def stored(bible):
    with bible.store.reading() as db:
        return connector_factory.slack_settings(bible.settings, folders.find(db, "chat"))[1].model_dump()


def read(bible):
    sync(bible, "chat")
    return set(held(bible).values())


@pytest.mark.parametrize("way", WAYS)
def test_a_name_that_matches_no_channel_is_refused(bible, save, way):
    for field, entry in (("exclude", "hr-csaes"), ("exclude", "rh-*"), ("exclude", "C0NOWHERE"), ("include", "genral")):
        assert f"can see matches '{entry}'" in save(way, token=TOKEN, **{field: entry})
    assert "matches 'hr" in save(way, exclude="hr cases")
    assert source(bible, "chat").options.keys() == {"api_url"}
    assert save(way, exclude=" #HR-Cases") is None
    assert read(bible) == {"general", "board", "admins"}


def test_a_private_channel_that_the_admin_is_not_in_is_refused_like_one_that_does_not_exist(bible, save):
    assert save("route", exclude="board").replace("board", "bored") == save("route", exclude="bored")
    assert save("route", exclude="b*").replace("b*", "x*") == save("route", exclude="x*")
    assert save("route", exclude="admins") is None
    assert save("route", exclude="board", allow=True) is None
    assert read(bible) == {"general", "hr-cases", "admins"}


def test_a_channel_can_be_excluded_before_the_bot_sees_it_and_status_names_the_entry_until_then(bible, slack, save):
    assert save("command", exclude="layoffs", allow=True) is None
    assert save("command", exclude="layoffs") is None
    before = read(bible)
    assert [skip.path for skip in source(bible, "chat").skipped] == ["layoffs"]
    slack.post(slack.add_channel("layoffs", private=True).id, None, "layoffs")
    assert (read(bible), source(bible, "chat").skipped) == (before, [])


def test_a_named_channel_is_followed_through_a_rename_and_a_new_id(bible, slack, rooms):
    connect(bible, "chat", slack.options(include=["general", "*-*"], exclude=["hr-cases"]), slack.secrets())
    slack.rename(rooms["general"], "all")
    deliver(bible, slack, slack.rename(rooms["hr-cases"], "people-cases"))
    deliver(bible, slack, slack.post(rooms["hr-cases"], None, "A new case."))
    follow(bible)
    assert read(bible) == {"general"}
    slack.change_id(rooms["hr-cases"])
    bible.shell("source add slack chat --never-send")
    assert read(bible) == {"general"}
    bible.shell("source add slack chat --exclude ''")
    assert read(bible) == {"general", "hr-cases", "A new case."}


@pytest.mark.parametrize("way", WAYS)
def test_a_blank_secret_keeps_the_stored_one_and_removing_one_takes_a_word(bible, save, way):
    assert save(way, token=TOKEN) is None
    assert stored(bible) == STORED
    assert save(way, remove="app_token") is None
    assert stored(bible) == STORED | {"app_token": None}


@pytest.mark.parametrize("way", WAYS)
def test_a_stored_secret_is_not_sent_to_another_address(bible, save, way):
    with SlackServer() as other:
        assert "give the token and the app-level token again" in save(way, url=other.url)
        assert "give the app-level token again" in save(way, url=other.url, token=TOKEN)
        assert other.calls == []
        assert save(way, url=other.url, token=TOKEN, remove="app_token") is None
        assert {call.token for call in other.calls} == {TOKEN}


def test_drive_keeps_its_key_and_its_selection_but_not_for_another_address(bible, google, slack):
    google.share(google.add_drive("Product"), google.options().subject)
    connect(bible, "files", google.options(drives=["Product"]), google.secrets)
    bible.shell("source add drive files --never-send")
    assert (source(bible, "files").options["drives"], source(bible, "files").never_send) == (["Product"], True)
    with pytest.raises(UsageError, match="give the key again"):
        bible.shell(f"source add drive files --api-url {slack.url}")
    assert slack.calls == []


def test_the_route_and_the_form_open_a_grid_workspace(bible, slack):
    slack.organisation = "E0ACME"
    slack.post(slack.add_channel("general").id, None, "The zqlunch is at 12:30.")
    added, bible = connect(bible, "chat", slack.options(), slack.secrets()), bible.using(api_urls=slack.url)
    sync(bible, "chat")
    root, form = bible.browser("root"), f"/admin/sources/{added.id}/settings"
    bible.admin("POST", "/sources", kind="slack", name="chat", everyone=True).raise_for_status()
    assert "zqlunch" in bible.found("zqlunch")
    assert 'name="everyone" checked' in root.get(form).text
    assert "Only the members of its Slack workspace" in root.submit(form, api_url=slack.options().api_url).text
    assert bible.found("zqlunch") == ""
    root.submit(form, api_url=slack.options().api_url, everyone="on")
    assert "zqlunch" in bible.found("zqlunch")
