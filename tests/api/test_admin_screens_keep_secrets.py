"""Calls every admin screen that the app has, so that a new screen is covered without anyone remembering to."""

import itertools
import re

import pytest
from fastapi.routing import iter_route_contexts

from tests.support.installation import write
from tests.support.live_sources import connect

MARKER = re.compile("zq[a-z]+")
PAY = "Name,Salary,Bonus\nZqearner,91000,4000\nBo,78000,3000\nCy,81000,2000"


def routes(bible, wanted):
    found = iter_route_contexts(bible.client.app.routes)
    paths = [route.path for route in found if wanted in (route.methods or ()) and route.path.startswith("/admin")]
    assert len(paths) > 10
    return paths


@pytest.fixture
def values(bible, slack, google, tmp_path):
    """Ada can read every marker, and root none. Gives the values of each path parameter."""
    ada, bo = slack.add_user("ada").id, slack.add_user("bo").id
    slack.post(slack.add_channel("general", [ada, bo]).id, bo, "Lunch is served at 12:30 on Fridays.")
    closed = slack.add_channel("zqchannel", [ada], private=True).id
    slack.post(closed, ada, "The zqmerger closes on 3 March.")
    slack.attach(closed, ada, "zqattached.pdf", b"?")
    slack.add_channel("zqexcluded", [ada], private=True)
    options = slack.options(include=["general", "zqchannel"], exclude=["zqexcluded"])
    connect(bible, "chat", options, slack.secrets())
    google.add_user("ada@example.com")
    folder = google.add_drive("Zqcabinet")
    google.add_doc("Zqplan", "The zqlaunch is set for 4 May.", folder)
    google.share(folder, "ada@example.com")
    connect(bible, "files", google.options(), google.secrets)
    files = {"zqfolder/zqname.md": "# Zqtitle\n\nIt costs zqsecret.", "zqpay.csv": PAY, "zqskipped.raw": "?"}
    bible.build(write(tmp_path / "docs", files | {"zqbroken.pdf": "?"}), team="deals", readers=["ada"])
    bible.admin("POST", "/sources/chat/routes", place="zqchannel", team="deals").raise_for_status()
    cabinet = next(place for row in bible.sql("TABLE holdings") for place in row["places"] if "Zqcabinet" in place)
    bible.admin("POST", "/sources/files/routes", place=cabinet, team="deals").raise_for_status()
    bible.build()
    bible.ask("Is zqquestion known?", "bo")
    items = [row["public_id"] for row in bible.sql("SELECT public_id FROM items ORDER BY key")]
    bible.admin("PUT", f"/hidden/{bible.search('zqearner', 'ada')[0]['sources'][0]['id']}").raise_for_status()
    return {"source": [source.id for source in bible.status().sources], "team": ["company", "deals"], "item": items}


def filled(path, values):
    names = re.findall(r"{(\w+)}", path)
    return [
        path.format(**dict(zip(names, chosen, strict=True))) for chosen in itertools.product(*map(values.get, names))
    ]


def state(bible):
    tables = bible.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return {row["tablename"]: str(bible.sql(f"SELECT t::text FROM {row['tablename']} t")) for row in tables}


def test_an_admin_sees_only_the_markers_that_they_can_read_and_looking_changes_nothing(bible, values):
    addresses = [url for path in routes(bible, "GET") for url in filled(path, values)]
    addresses += [f"/admin/access?item={item}&email=ada@example.com" for item in values["item"]]
    addresses += ["/admin/person?email=bo@example.com", "/admin/schema?team=deals"]
    addresses += ["/admin/connect?kind=drive", "/admin/connect?kind=folder"]

    def markers(who):
        browser = bible.browser(who)
        before = state(bible)
        replies = [browser.get(url) for url in addresses]
        assert state(bible) == before
        for action in ("test", "preview"):
            replies += [browser.submit(f"/admin/sources/{source}/{action}") for source in values["source"]]
        replies.append(browser.submit("/admin/teams/deals/members", readers="ada@example.com, bo@example.com"))
        assert "would lose" in replies[-1].text
        assert [reply.url for reply in replies if reply.status_code != 200] == []
        return {word for reply in replies for word in MARKER.findall(f"{reply.text}{reply.headers}".lower())}

    assert markers("root") == set()
    bible.sql("UPDATE people SET role = 'admin'")
    seen = markers("ada")
    assert seen >= {"zqchannel", "zqattached", "zqcabinet", "zqplan", "zqname", "zqpay", "zqskipped", "zqbroken"}
    assert "zqquestion" not in seen


def test_every_route_refuses_a_stranger_and_an_employee_and_every_form_needs_its_token(bible):
    root, eve = bible.browser("root"), bible.browser("eve")
    for method in ("GET", "POST"):
        for url in (re.sub(r"{\w+}", "1", path) for path in routes(bible, method)):
            assert bible.client.request(method, url, follow_redirects=False).headers["location"].startswith("/login")
            refused = eve.get(url) if method == "GET" else eve.submit(url)
            assert (refused.status_code, "admin role" in refused.text) == (403, True), url
            if method == "POST":
                forged = root.post(url)
                assert (forged.status_code, "another site" in forged.text) == (403, True), url
