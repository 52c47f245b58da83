"""Calls every route that the app has, so that a new one is covered without anyone remembering to."""

import itertools
import re

import pytest
from fastapi.routing import iter_route_contexts

from tests.installation import write
from tests.slack_exports import channel, message, user, write_export

SECRET = re.compile("zq[a-z]+", re.IGNORECASE)
QUESTIONS = ["What is the Falcon budget?", "Who is being promoted?", "Falcon"]


@pytest.fixture
def secrets(bible, tmp_path):
    """Markers in each thing that could leak: text, title, file name, folder, team, channel and author."""
    falcon = "# Falcon\n\nFalcon is our billing service.\n\nThe Falcon budget is $100 a month.\n"
    bible.build(write(tmp_path / "open", {"falcon.md": falcon}))
    closed = {
        "zqfolder/zqname.md": "# Zqtitle\n\nThe Falcon budget is $900 a month.\n\nFalcon is sold to Zqbuyer in 2030.",
        "zqtwin.md": "# Falcon\n\nFalcon has a zqflaw in 3 places.\n",
    }
    bible.build(write(tmp_path / "zqsource", closed), readers=["ada"])
    promotions = write(tmp_path / "hr", {"p.md": "# Zqpromotions\n\nZqperson is being promoted in May."})
    bible.build(promotions, team="zqteam", readers=["ada"])
    export = write_export(
        tmp_path / "export",
        users=[user("U1", "Ada Zqauthor"), user("U2", "Gus Guest", is_restricted=True)],
        channels=[],
        groups=[channel("G1", "zqchannel", ["U1"])],
        messages={"zqchannel": [message("1700000000.000100", "Falcon is losing 4 zqcustomers a week.")]},
    )
    bible.build(export)
    pages = bible.pages("ada")
    return {
        "team": ["company", "zqteam"],
        "slug": [key.partition("/")[2] for key in pages],
        "item": sorted({each["source"]["id"] for page in pages.values() for each in page["citations"]}),
    }


def routes(bible):
    found = [(method, each.path) for each in iter_route_contexts(bible.client.app.routes) for method in each.methods]
    assert ("POST", "/v1/ask") in found
    return [(method, path) for method, path in found if method != "HEAD"]


def calls(bible, secrets, headers):
    for method, path in routes(bible):
        names = re.findall(r"{(\w+)}", path)
        # A route with a new parameter fails here until `secrets` has values for it.
        for values in itertools.product(*(secrets[name] for name in names)):
            url = path.format(**dict(zip(names, values, strict=True)))
            asks = path in ("/v1/ask", "/v1/search")
            for question, team in itertools.product(QUESTIONS, [None, "zqteam"]) if asks else [("Falcon", None)]:
                scope = {"team": team} if team else {}
                body = {"question": question, **scope} if method != "GET" else None
                yield (
                    path,
                    bible.client.request(method, url, headers=headers, params={"q": question, **scope}, json=body),
                )


def test_no_route_shows_an_outsider_a_marker(bible, secrets):
    for who in ("eve", "gus"):
        for path, reply in calls(bible, secrets, bible.headers(who)):
            assert reply.status_code in (200, 404), path
            assert not SECRET.search(reply.text + str(reply.headers)), path
            assert "$900" not in reply.text
            assert "disagree" not in reply.text
    assert not SECRET.search(str({k: v for k, v in bible.files().items() if k.startswith("company")}))


def test_the_same_calls_show_an_insider_markers_on_every_data_route(bible, secrets):
    showing = {path for path, reply in calls(bible, secrets, bible.headers("ada")) if SECRET.search(reply.text)}
    assert showing == {path for _, path in routes(bible) if path.startswith("/v1")}


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic YTpi"}])
def test_every_data_route_needs_a_token(bible, secrets, headers):
    for path, reply in calls(bible, secrets, headers):
        assert reply.status_code == (401 if path.startswith("/v1") else 200), path


def test_what_is_hidden_looks_like_what_does_not_exist(bible, secrets):
    original = next(item for item in secrets["item"] if bible.get(f"/v1/items/{item}/original").status_code == 404)
    for hidden, absent in [
        ("/v1/teams/zqteam/pages", "/v1/teams/none/pages"),
        ("/v1/teams/company/pages/zqtitle", "/v1/teams/company/pages/none"),
        (f"/v1/items/{original}/original", "/v1/items/none/original"),
    ]:
        assert bible.get(hidden, "ada").status_code == 200
        one, other = bible.get(hidden), bible.get(absent)
        assert (one.status_code, one.text, one.headers) == (404, other.text, other.headers)
