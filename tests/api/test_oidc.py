"""Single sign-on against a loopback provider."""

import html
import re
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from fastapi.testclient import TestClient

from answers.retrieve.rankers import SearchModels
from api.app import create_app
from api.auth.oidc_client import is_protected
from api.rate_limits import RateLimits
from schema.settings import Settings
from store.db.database import open_store
from tests.fakes.oidc_provider import CLIENT, SECRET, OidcServer
from tests.fakes.slack.exports import user, write_export
from tests.support.installation import Installation

SITE = "https://bible.test"
NO_MODELS = SearchModels(embedder=None, reranker=None, words=None, load_qa=None)
ENTRA = {"email_verified": None, "tid": "tenant"}


@pytest.fixture(scope="module")
def site(new_database, tmp_path_factory):
    """One installation and app for all, since each test brings its own provider and browser."""
    with open_store(Settings(home=tmp_path_factory.mktemp("home"), database_url=new_database())) as store:
        yield Installation(store), create_app(store, NO_MODELS)


@pytest.fixture
def provider():
    with OidcServer(f"{SITE}/login/callback") as served:
        yield served


@pytest.fixture
def visit(site, provider):
    def browser(app=site[1], **changes):
        settings = {
            "public_url": SITE,
            "oidc_issuer": provider.issuer,
            "oidc_client_id": CLIENT,
            "oidc_client_secret": SECRET,
            "oidc_domains": "example.com, @Example.org",
        }
        app.state.store = site[0].using(**settings | changes).store
        app.state.limits = RateLimits(app.state.store.settings)
        return TestClient(app, base_url=SITE, headers={"Accept": "text/html"}, follow_redirects=False)

    return browser


def way_back(browser, then="/"):
    """Goes to the provider, and gives the address that it sends the browser back to."""
    url = urlsplit(browser.get("/login/start", params={"then": then}).headers["location"])
    connection = HTTPConnection(url.netloc)
    try:
        connection.request("GET", f"{url.path}?{url.query}")
        with connection.getresponse() as reply:
            return reply.headers["Location"]
    finally:
        connection.close()


def signed_in(browser):
    reply = browser.get("/account")
    return re.search(r"\w+@example\.\w+", reply.text)[0] if reply.status_code == 200 else None


def cause(browser, reply, status=403):
    assert reply.status_code == status
    assert "/login/start" in reply.text and "zqsecret" not in reply.text
    assert signed_in(browser) is None
    return html.unescape(re.search(r'role="alert">(.*?)<', reply.text)[1])


def test_a_sign_in_that_one_process_begins_is_finished_by_another(site, visit, provider):
    first, second = visit(), visit(create_app(site[0].store, NO_MODELS))
    assert "/login/start?then=%2Faccount" in first.get("/login?then=/account").text
    back = way_back(first, "/search?q=a%20b.c")
    second.cookies = first.cookies
    reply = second.get(back)
    assert (reply.status_code, reply.headers["location"]) == (303, "/search?q=a%20b.c")
    assert signed_in(second) == "ada@example.com"
    assert list(second.cookies) == ["__Host-bible"]
    assert "/userinfo" not in provider.paths


def test_the_cookie_is_short_lived_and_closed_to_scripts(visit):
    reply = visit().get("/login/start", params={"then": "/" + "ü" * 2000})
    kept, *attributes = reply.headers["set-cookie"].split("; ")
    assert set(attributes) == {"HttpOnly", "Max-Age=600", "Path=/", "SameSite=lax", "Secure"}
    assert kept.startswith("__Host-") and len(kept) < 4000
    assert kept.partition("=")[2].rstrip(".") not in reply.headers["location"]


@pytest.mark.parametrize("then", ["//elsewhere.test", "https://elsewhere.test", "/\\elsewhere.test"])
def test_it_leads_nowhere_outside_the_site(visit, then):
    browser = visit()
    assert browser.get(way_back(browser, then)).headers["location"] == "/"


@pytest.mark.parametrize(
    "ways",
    [
        pytest.param({"claims": {"email_verified": None}}, id="Okta"),
        pytest.param({"claims": {"email_verified": None, "email": None}}, id="all at userinfo"),
        pytest.param({"claims": ENTRA | {"xms_edov": True}}, id="Entra"),
        pytest.param({"claims": {"email": "Ada@Example.COM", "email_verified": "true"}}, id="loosely written"),
        pytest.param({"authentication": "client_secret_post"}, id="secret in the form"),
    ],
)
def test_each_kind_of_provider_signs_in(visit, provider, ways):
    vars(provider).update(ways)
    browser = visit()
    browser.get(way_back(browser))
    assert signed_in(browser) == "ada@example.com"


def test_a_new_key_works_at_once(visit, provider):
    for name in ("first", "second"):
        provider.published = provider.signing = name
        browser = visit()
        browser.get(way_back(browser))
        assert signed_in(browser) == "ada@example.com"


def test_google_must_name_the_workspace(visit, provider, monkeypatch):
    monkeypatch.setattr("api.auth.verified_email.GOOGLE", provider.issuer)
    browser = visit()
    for domain in (None, "other.test"):
        provider.claims = {"hd": domain}
        assert "Google Workspace" in cause(browser, browser.get(way_back(browser)))
    provider.claims = {"hd": "example.com", "iss": provider.issuer.removeprefix("http://")}
    browser.get(way_back(browser))
    assert signed_in(browser) == "ada@example.com"


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ({"signing": "second"}, "bad_signature"),
        ({"algorithm": "none"}, "unsupported_algorithm"),
        ({"algorithm": "HS256"}, "unsupported_algorithm"),
        ({"tokens": {"id_token": None}}, "missing or malformed"),
        ({"tokens": {"id_token": "a.b.c"}}, "not valid"),
        ({"tokens": {"access_token": "another"}}, "(at_hash)"),
        ({"claims": {"iss": "https://other.test"}}, "(iss)"),
        ({"claims": {"aud": "another"}}, "(aud)"),
        ({"claims": {"aud": [CLIENT, "another"], "azp": "another"}}, "(azp)"),
        ({"claims": {"exp": 1_700_000_000}}, "expired"),
        ({"claims": {"exp": None}}, "(exp)"),
        ({"claims": {"nonce": "another"}}, "(nonce)"),
        ({"claims": {"nonce": None}}, "(nonce)"),
        ({"claims": {"email_verified": False}}, "is verified"),
        ({"claims": {"email_verified": "false", "xms_edov": True}}, "is verified"),
        ({"claims": {"email_verified": None}, "userinfo": {"email_verified": None}}, "email_verified"),
        ({"claims": {"email_verified": None}, "userinfo": {"sub": "u2"}}, "another account"),
        ({"claims": {"email_verified": None}, "userinfo": {"email": "ada@other.test"}}, "BIBLE_OIDC_DOMAINS"),
        ({"claims": ENTRA, "userinfo": {"email_verified": None}}, "xms_edov"),
        ({"claims": ENTRA | {"xms_edov": False}}, "xms_edov"),
        ({"claims": {"email": None}, "userinfo": {"email": None}}, "no usable email"),
        ({"claims": {"email": "\N{KELVIN SIGN}im@example.com"}}, "no usable email"),
        ({"claims": {"email": "ada@other.test@example.com"}}, "no usable email"),
        ({"claims": {"email": "ada@sub.example.com"}}, "BIBLE_OIDC_DOMAINS"),
        ({"claims": {"email": "ada@notexample.com"}}, "BIBLE_OIDC_DOMAINS"),
        ({"refusal": "access_denied"}, "cancelled or denied"),
        ({"refusal": "server_error"}, "server_error"),
        ({"refusal": "Call 555 0100 now"}, "an unknown error"),
    ],
    ids=str,
)
def test_a_refusal_says_why(visit, provider, fault, told):
    vars(provider).update(fault)
    browser = visit()
    assert told in cause(browser, browser.get(way_back(browser)))
    assert not browser.cookies


def test_a_wrong_client_secret_is_named_but_not_shown(visit):
    browser = visit(oidc_client_secret="zqsecret-old")
    told = cause(browser, browser.get(way_back(browser)))
    assert "invalid_client" in told and "BIBLE_OIDC_CLIENT_SECRET" in told


def test_only_the_browser_that_began_can_finish_and_only_once(visit, provider):
    browser, other = visit(), visit()
    back = way_back(browser)
    assert "Start again" in cause(other, other.get(back))
    way_back(other)
    assert "Start again" in cause(other, other.get(back))
    assert "Start again" in cause(browser, browser.get("/login/callback?code=x&state=ü"))
    assert "/token" not in provider.paths
    other.cookies = browser.cookies
    browser.get(back)
    assert signed_in(browser) == "ada@example.com"
    assert "invalid_grant" in cause(other, other.get(back))


def test_a_code_is_of_no_use_in_another_sign_in(visit):
    browser, other = visit(), visit()
    mixed = way_back(browser).partition("&state=")[0] + "&state=" + way_back(other).partition("&state=")[2]
    assert "invalid_grant" in cause(other, other.get(mixed))


@pytest.mark.parametrize("path", ["/.well-known/openid-configuration", "/token", "/keys", "/userinfo"])
def test_a_failing_provider_is_reported(visit, provider, path):
    provider.claims, browser = {"email_verified": None}, visit()
    for reply in ((503, "Down"), (200, "<html>"), (200, []), (302, f"{provider.issuer}/moved")):
        provider.broken = {}
        back = way_back(browser)
        provider.broken = {path: reply}
        assert "no usable reply" in cause(browser, browser.get(back), 502)
    assert "/moved" not in provider.paths


def test_a_provider_that_is_down_is_reported(visit):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        browser = visit(oidc_issuer=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "cannot be reached" in cause(browser, browser.get("/login/start"), 502)


def test_discovery_must_name_the_issuer_and_safe_endpoints(visit, provider):
    browser = visit()
    provider.metadata = {"issuer": provider.issuer.replace("tenant", "{tenantid}")}
    assert "tenant's id" in cause(browser, browser.get("/login/start"), 502)
    provider.metadata = {"authorization_endpoint": "javascript:void(0)"}
    assert "without https" in cause(browser, browser.get("/login/start"), 502)


def test_plain_http_is_for_loopback_only(visit, provider, monkeypatch):
    assert all(map(is_protected, ["https://id.test", "http://localhost:1/a", "http://[::1]:1"]))
    assert not any(map(is_protected, ["http://id.test", "http://localhost.id.test", "http://localhost@id.test"]))
    monkeypatch.setattr("api.auth.oidc_client.LOOPBACK", ())
    browser = visit()
    assert "https address" in cause(browser, browser.get("/login/start"), 502)
    assert provider.paths == []


def test_someone_deactivated_is_refused(site, visit, provider, tmp_path):
    users = [user("U1", "Dan Gone", deleted=True)]
    site[0].build(write_export(tmp_path / "export", users=users, channels=[], messages={}))
    provider.account["email"], browser = "dan@example.com", visit()
    assert "deactivated" in cause(browser, browser.get(way_back(browser)))


def test_both_routes_count_against_the_limit(visit, monkeypatch):
    monkeypatch.setattr("api.rate_limits.SIGN_INS", 2)
    browser = visit()
    paths = ["/login/start", "/login/callback"] * 2
    assert [browser.get(path).status_code for path in paths] == [303, 403, 429, 429]


def test_without_an_issuer_there_are_no_such_routes(visit):
    browser = visit(oidc_issuer=None)
    assert [browser.get(path).status_code for path in ("/login/start", "/login/callback")] == [404, 404]
