"""Calls every route that the app has, so that a new one is covered without anyone remembering to."""

import io
import itertools
import re
import zipfile
from datetime import date

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from api.errors import FOR_PROGRAMS
from tests.fakes.slack.exports import channel, user, write_export
from tests.support.colleagues import person, threads
from tests.support.installation import write
from tests.support.research import Researcher

SECRET = re.compile("zq[a-z]+", re.IGNORECASE)
QUESTIONS = ["What is the Falcon budget?", "Who is being promoted?", "Falcon", "Who knows about Falcon?"]
LOSS = "Falcon is losing 4 zqcustomers a week to cheaper rivals."
FOR_STAFF = ("/v1/admin", "/v1/compliance", "/metrics")
# Routes that refuse fields which they do not take.
WRITING = {
    ("POST", "/v1/documents"): {"name": "zqupload.md", "text": "Falcon is fine."},
    ("PUT", "/v1/admin/teams/{team}"): {"readers": ["ada@example.com", "new@example.com"]},
}


@pytest.fixture(params=["extractive", "model"])
def company(request, bible, server, fake_llm):
    fake_llm.questions = lambda _: {"questions": []}
    if request.param == "extractive":
        return bible
    return bible.using(llm_model="fake-llm", openai_base_url=server.url, llm_send_restricted=True)


@pytest.fixture
def secrets(company, tmp_path):
    """Markers in each thing that could leak: text, title, file name, folder, team, channel, author and answer."""
    falcon = "# Falcon\n\nFalcon is our billing service.\n\nThe Falcon budget is $100 a month.\n"
    company.build(write(tmp_path / "open", {"falcon.md": falcon}))
    twin = "---\ndate: {}\n---\n# Falcon\n\nFalcon has a {} in 3 places.\n"
    closed = {
        "zqfolder/zqname.md": "# Zqtitle\n\nThe Falcon budget is $900 a month.\n\nFalcon is sold to Zqbuyer in 2030.",
        "zqpay.csv": "Name,Salary\nZqearner,91000\nBo,78000",
        "zqskipped.raw": "?",
        "zqbroken.pdf": "?",
        "zqtwin.md": twin.format("2020-01-01", "zqformer"),
    }
    company.build(write(tmp_path / "zqsource", closed), readers=["ada"])
    write(tmp_path / "zqsource", {"zqtwin.md": twin.format("2021-01-01", "zqflaw")})
    promotions = write(tmp_path / "hr", {"p.md": "# Zqpromotions\n\nZqperson is being promoted in May."})
    company.build(promotions, team="zqteam", readers=["ada"])
    export = write_export(
        tmp_path / "export",
        users=[person("U1", "Ada Zqauthor", "Zqrole", "ada@example.com"), user("U2", "Gus Guest", is_restricted=True)],
        channels=[],
        groups=[channel("G1", "zqchannel", ["U1"], purpose={"value": "Zqpurpose"})],
        messages={"zqchannel": threads([("U3: Who runs Falcon zqbilling?", *[f"U1: {LOSS}"] * 2)], 1_700_000_000)},
    )
    company.build(export)
    answer = company.ask("Is Zqperson being promoted?", "ada")["id"]
    saving = company.client.post("/v1/teams/company/pages", headers=company.headers("ada"), json={"answer": answer})
    assert saving.status_code == 201, saving.text
    sent = {"name": "zqupload.md", "text": "Falcon owes Zqlender 4 million."}
    company.client.post("/v1/documents", headers=company.headers("ada"), json=sent).raise_for_status()
    correction = {"answer": answer, "text": "Zqcorrection."}
    proposed = company.client.post("/v1/corrections", headers=company.headers("ada"), json=correction).json()
    company.build()
    proposals = proposed_pages(company, tmp_path)
    pages = company.pages("ada")
    assert {"company/ada-zqauthor--person", "company/zqchannel--channel"} <= pages.keys()
    return {
        "team": ["company", "zqteam"],
        "slug": sorted({key.partition("/")[2] for key in pages}),
        "item": sorted({citation["source"]["id"] for page in pages.values() for citation in page["citations"]}),
        "answer": [answer],
        "source": ["zqsource", "export"],
        "number": ["1"],
        "change": ["1"],
        "verdict": ["confirm"],
        "email": ["ada@example.com"],
        "correction": [proposed["id"]],
        "proposal": proposals,
    }


def proposed_pages(company, tmp_path):
    askers = ["kim", "lee", "max"]
    rota = write(tmp_path / "rota", {"rota.md": "# Zqrota\n\nThe zqrota changes every 2 weeks."})
    company.build(rota, team="zqcrew", readers=["ada", *askers])
    company.admin("PUT", "/teams/zqcrew", owner="ada@example.com").raise_for_status()
    for who in askers:
        company.ask("How often does the zqrota change?", who)
    return [proposal["id"] for proposal in company.get("/v1/proposals", "ada").json()["proposals"]]


def routes(bible, *, screens=False):
    """Those for programs, or else the web app's. MCP's tools and the admin's screens have tests of their own."""
    contexts = [
        context for context in iter_route_contexts(bible.client.app.routes) if context.path not in ("/static", "/mcp")
    ]
    found = [(method, context.path) for context in contexts for method in context.methods if method != "HEAD"]
    assert ("POST", "/v1/ask") in found
    found = [route for route in found if route[1].startswith((*FOR_PROGRAMS, "/docs", "/openapi")) != screens]
    # What removes comes last.
    return sorted(found, key=lambda route: route[0] == "DELETE" or route[1].endswith(("/remove", "/logout")))


def variants(bible, method, path, answer):
    """The fields to send, as query and as body. A route gets every variant whose own field it takes."""
    api = bible.client.app.openapi()
    operation = api["paths"].get(path, {}).get(method.lower(), {})
    taken = {parameter["name"] for parameter in operation.get("parameters", []) if parameter["in"] == "query"}
    for body in operation.get("requestBody", {}).get("content", {}).values():
        schema = api["components"]["schemas"].get(body["schema"].get("$ref", "").rpartition("/")[2], body["schema"])
        taken |= schema.get("properties", {}).keys()
    if (method, path) in WRITING:
        return [WRITING[method, path]]
    if method == "POST" and path.startswith("/v1/corrections"):
        return [{"accept": True} if "{" in path else {"answer": answer, "text": "No."}]
    if path.startswith("/v1/proposals"):
        return [{}]
    base = {"q": QUESTIONS[0], "question": QUESTIONS[0], "since": "2020-06-01", "answer": answer}
    base |= {"topic": "Falcon"}
    others = [{name: question} for question in QUESTIONS[1:] for name in ("q", "question", "topic")]
    others += [{"team": "zqteam"}, {"as_of": "2020-06-01"}, {"follows": answer}, {"include_restricted": True}]
    return [base, *(base | other for other in others if other.keys() <= taken)]


def calls(bible, secrets, headers, wanted=lambda method, path: True):
    for method, path in (route for route in routes(bible) if wanted(*route)):
        names = re.findall(r"{(\w+)}", path)
        # A route with a new parameter fails here until `secrets` has values for it, or with a 422 until `variants` has.
        for values in itertools.product(*(secrets[name] for name in names)):
            url = path.format(**dict(zip(names, values, strict=True)))
            for fields in variants(bible, method, path, *secrets["answer"]):
                body = fields if method != "GET" else None
                yield (method, path), bible.client.request(method, url, headers=headers, params=fields, json=body)


def text_of(reply):
    """Of a zip, its files' names and contents."""
    if reply.headers.get("content-type") != "application/zip":
        return reply.text
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        return "\n".join(f"{name}\n{archive.read(name).decode()}" for name in archive.namelist())


def test_no_route_shows_an_outsider_the_markers_that_it_shows_an_insider(company, secrets, server):
    server.requests.clear()
    for who in ("eve", "gus"):
        for route, reply in calls(company, secrets, company.headers(who), lambda *called: called not in WRITING):
            refused = route[0] == "DELETE" or route[1].startswith((*FOR_STAFF, "/slack"))
            assert reply.status_code in ((401, 403, 404) if refused else (200, 404)), route
            assert not SECRET.search(text_of(reply) + str(reply.headers)), route
            assert "$900" not in text_of(reply) and "disagree" not in text_of(reply), route
    assert bool(server.requests) == bool(company.settings.writer)
    assert not SECRET.search(str([request.body for request in server.requests]))
    assert not SECRET.search(str({k: v for k, v in company.files().items() if k.startswith("company")}))
    check_that_hidden_looks_like_absent(company, secrets)

    replies = list(calls(company, secrets, company.headers("ada"), for_employees))
    showing = {
        route
        for route, reply in replies
        if reply.status_code == 204 or (reply.is_success and SECRET.search(text_of(reply)))
    }
    assert showing == {route for route in routes(company) if for_employees(*route)}


def test_no_research_tool_shows_a_marker_to_an_outsider_or_to_a_model_that_may_not_have_it(company, secrets, tmp_path):
    def showing(who, **options):
        shown = Researcher(company, who, **options).everything(
            words=["Falcon", "promoted", "Salary"],
            handles=[*secrets["item"], "#zqchannel", "zqpay.csv", "unsent.md"],
            titles=[*secrets["slug"], "Unsent"],
            people=["Ada"],
        )
        return {tool: {word.lower() for word in SECRET.findall(text)} for tool, text in shown.items()}

    unsent = (
        "---\ndate: 2020-02-01\n---\n# Unsent\n\nFalcon is 5 years old.\n\n| Name | Zqunsent |\n|-|-|\n| Falcon | 2 |"
    )
    folder = write(tmp_path / "unsent", {"unsent.md": unsent})
    company.build(folder, readers=["ada"], never_send=True)
    for as_of in (None, date(2020, 6, 1)):
        assert not any(showing("eve", as_of=as_of).values()) and not any(showing("gus", as_of=as_of).values())
        assert all("zqunsent" in markers for markers in showing("ada", as_of=as_of).values())
        sent = set().union(*showing("ada", as_of=as_of, sending=True).values())
        assert "zqunsent" not in sent and bool(sent) == company.settings.llm_send_restricted
        assert not as_of or sent.isdisjoint({"zqflaw", "zqcustomers", "zqchannel"})


def for_employees(method, path):
    """Short of proposing and deciding corrections and dismissing proposals, which show their sender no source."""
    shows_nothing = (method == "POST" and "/corr" in path) or (method == "DELETE" and "/proposals" in path)
    needs_model = path.startswith("/v1/overtaken")  # their own tests have the markers
    return path.startswith("/v1") and not (path.startswith(FOR_STAFF) or shows_nothing or needs_model)


@pytest.mark.parametrize("company", ["extractive"], indirect=True)
def test_an_admin_sees_sources_and_teams_by_name_but_nothing_that_they_cannot_read(company, secrets):
    def shown(who):
        replies = calls(company, secrets, company.headers(who), looking)
        return {word.lower() for _, reply in replies for word in SECRET.findall(reply.text)}

    def looking(method, path):
        return path.startswith("/v1/admin") and (method == "GET" or path.endswith(("test", "preview", "{team}")))

    for item in secrets["item"][::2]:
        company.admin("PUT", f"/hidden/{item}").raise_for_status()
    assert shown("root") == {"zqsource", "zqteam", "zqcrew"}
    company.sql("UPDATE people SET role = 'admin'")
    assert shown("ada") > {"zqskipped", "zqbroken", "zqfolder", "zqchannel"}


@pytest.mark.parametrize("company", ["extractive"], indirect=True)
def test_no_screen_shows_an_outsider_the_markers_that_it_shows_an_insider(company, secrets):
    ada = company.browser("ada")
    company.admin("PUT", "/teams/zqteam", owner="eve@example.com").raise_for_status()
    values = secrets | {"token": ["1"], "key": ["0"]}
    screens = [route for route in routes(company, screens=True) if not route[1].startswith(("/admin", "/login"))]
    fields = {"q": QUESTIONS[1], "question": QUESTIONS[0], "text": "No.", "verdict": "reject", "whole": "true"}

    def visit(browser):
        for method, path in screens:
            names = re.findall(r"{(\w+)}", path)
            for chosen in itertools.product(*(values[name] for name in names)):
                url = path.format(**dict(zip(names, chosen, strict=True)))
                yield (
                    (method, path),
                    browser.get(url, params=fields) if method == "GET" else browser.submit(f"{url}?end=5", **fields),
                )

    for who in ("eve", "gus"):
        for route, reply in visit(company.browser(who)):
            assert reply.status_code in (200, 403, 404), route
            # A new token is random, and may spell a marker.
            text = re.sub(r"bible_[\w-]{43}", "", reply.text.replace(reply.url.path, ""))
            assert not SECRET.search(text) and "$900" not in text, route
    showing = {route for route, reply in visit(ada) if reply.is_success and SECRET.search(reply.text)}
    assert {("GET", "/search"), ("POST", "/ask"), ("GET", "/corrections"), ("GET", "/source/{item}")} < showing
    assert {
        route for route in screens if route[0] == "GET" and "{team}" in route[1] and "compliance" not in route[1]
    } < showing

    stranger, eve = TestClient(company.client.app), company.browser("eve")
    for method, path in screens:
        url = re.sub(r"{\w+}", "1", path)
        assert stranger.request(method, url).url.path == "/login", path
        assert method == "GET" or eve.post(url, data=fields).status_code == 403, path


def check_that_hidden_looks_like_absent(bible, secrets):
    original = next(item for item in secrets["item"] if bible.get(f"/v1/items/{item}/original").status_code == 404)
    saved = next(slug for slug in secrets["slug"] if "--answer-" in slug)
    for hidden, absent in [
        ("/v1/teams/zqteam/pages", "/v1/teams/none/pages"),
        ("/v1/teams/company/pages/zqtitle", "/v1/teams/company/pages/none"),
        (f"/v1/teams/company/pages/{saved}", "/v1/teams/company/pages/none"),
        ("/v1/teams/company/pages/zqtitle/changes", "/v1/teams/company/pages/none/changes"),
        (f"/v1/items/{original}/original", "/v1/items/none/original"),
    ]:
        assert bible.get(hidden, "ada", since="2020-06-01").status_code == 200
        one, other = bible.get(hidden, since="2020-06-01"), bible.get(absent, since="2020-06-01")
        assert (one.status_code, one.text, one.headers) == (404, other.text, other.headers)


def test_every_data_route_needs_a_token(bible):
    for headers in [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic YTpi"}]:
        for method, path in routes(bible):
            reply = bible.client.request(method, re.sub(r"{\w+}", "company", path), headers=headers)
            assert reply.status_code == (401 if path.startswith(("/v1", "/slack", "/metrics")) else 200), path
