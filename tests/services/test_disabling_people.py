"""Disabling people, and the tokens of those who no longer sign in at the identity provider."""

import re
from datetime import timedelta

import psycopg
import pytest
from fastapi.testclient import TestClient
from psycopg.rows import dict_row

from api.mcp import stdio
from schema.errors import ForbiddenError, NotFoundError, UsageError
from schema.progress import SILENT
from store.audit import audit_log
from store.db import migrations
from store.people import tokens
from tests.api.test_oidc import SITE, way_back
from tests.api.test_slack_bot import LUNCH, SALARY, Office
from tests.fakes.oidc_provider import CLIENT, SECRET, OidcServer
from tests.fakes.slack.bot_server import BotServer
from tests.support.installation import write

ADA = "ada@example.com"


def status(bible, token):
    return bible.client.get("/v1/teams", headers={"Authorization": f"Bearer {token.strip()}"}).status_code


def link_of(bible, email):
    return bible.shell(f"login {email}").strip().partition("8000")[2]


def is_signed_in(browser):
    return browser.get("/account", follow_redirects=False).status_code == 200


def own_token(browser):
    csrf = re.search(r'name="csrf" value="(\w+)"', browser.get("/account").text)[1]
    return re.search(r"bible_[\w-]{43}", browser.post("/account/tokens", data={"csrf": csrf}).text)[0]


def give_alias(bible, tmp_path, alias):
    bible.build(write(tmp_path / "docs", {"kiln.md": "# Kiln\n\nThe kiln fires at 900 degrees."}))
    bible.sql(
        """INSERT INTO accounts (principal, source_id, name, email, aliases, seen_emails, standing, as_of)
        SELECT 'google:c:1', min(id), 'Ada', %(email)s, %(aliases)s, %(all)s, 'employee', '{0,0}' FROM sources""",
        {"email": ADA, "aliases": [alias], "all": [ADA, alias]},
    )


@pytest.fixture
def provider():
    with OidcServer(f"{SITE}/login/callback") as served:
        served.account["email"] = ADA
        yield served


@pytest.fixture
def site(bible, provider):
    made = bible.using(
        public_url=SITE,
        oidc_issuer=provider.issuer,
        oidc_client_id=CLIENT,
        oidc_client_secret=SECRET,
        oidc_domains="example.com",
    )
    yield made
    made.close()


def single_sign_on(site):
    browser = TestClient(site.client.app, base_url=SITE, headers={"Accept": "text/html"}, follow_redirects=False)
    return browser, browser.get(way_back(browser))


def test_disabling_ends_and_blocks_every_way_in_under_every_address(bible, site, tmp_path):
    give_alias(bible, tmp_path, "park@example.com")
    browser, other = bible.browser("ada"), bible.shell("token create bo@example.com")
    held = [bible.shell(f"token create {ADA}"), bible.shell("token create park@example.com"), own_token(browser)]
    link, stranger = link_of(bible, "park@example.com"), TestClient(bible.client.app)

    def check_that_the_old_ones_are_dead():
        assert [status(bible, token) for token in (*held, other)] == [401, 401, 401, 200]
        assert not is_signed_in(browser)
        assert stranger.post(link).status_code == 403
        with pytest.raises(ForbiddenError, match="revoked"):
            stdio.serve(bible.store, held[0].strip(), SILENT)

    assert "5 credentials" in bible.shell("person disable ADA@example.com")
    check_that_the_old_ones_are_dead()
    for line in (f"token create {ADA}", "login park@example.com --role admin"):
        with pytest.raises(ForbiddenError, match="is disabled"):
            bible.shell(line)
    assert single_sign_on(site)[1].status_code == 403

    bible.shell("person enable park@example.com")
    check_that_the_old_ones_are_dead()
    assert is_signed_in(single_sign_on(site)[0]) and status(bible, bible.shell(f"token create {ADA}")) == 200
    log = bible.shell("audit log --action person")
    assert "person.disable" in log and "person.enable" in log


def test_someone_never_seen_can_be_disabled_and_a_later_alias_is_too(bible, tmp_path):
    token = bible.shell("token create park@example.com")
    with pytest.raises(NotFoundError, match="Check the spelling"):
        bible.shell(f"person disable {ADA}")
    bible.shell(f"person disable {ADA} --unknown")
    give_alias(bible, tmp_path, "park@example.com")
    assert status(bible, token) == 401
    bible.shell(f"person enable {ADA}")
    assert status(bible, token) == 401
    with pytest.raises(NotFoundError, match="is not disabled"):
        bible.shell(f"person enable {ADA}")
    with pytest.raises(UsageError, match="not an email address"):
        bible.shell("person disable ada")


def test_only_an_admin_disables_by_route_or_button_and_never_the_last_admin(bible):
    root = bible.browser("root")
    assert bible.get("/v1/teams", "ada").status_code == 200
    assert bible.admin("POST", f"/people/{ADA}/disable", who="eve").status_code == 403
    assert bible.admin("POST", f"/people/{ADA}/disable").json() == {"email": ADA, "disabled": True, "ended": 1}
    assert bible.get("/v1/teams", "ada").status_code == 401
    assert "/admin/people/enable" in root.get("/admin/person", params={"email": ADA}).text
    assert "Disabled" in root.get("/admin/people").text
    assert "/admin/people/disable" in root.submit("/admin/people/enable", email=ADA).text
    assert "An admin has disabled" in root.submit("/admin/people/disable", email=ADA).text
    assert bible.admin("POST", f"/people/{ADA}/enable").json()["disabled"] is False

    assert "last admin" in bible.admin("POST", "/people/root@example.com/disable").text
    assert is_signed_in(root)


def test_the_bot_ignores_a_disabled_person_and_nobody_reads_more_for_their_absence(bible, tmp_path):
    with BotServer() as slack:
        office = Office(bible, slack, tmp_path)
        assert "12:30" in office.write(office.cy, LUNCH)[-1].text

        bible.shell("person disable cy@example.com")
        assert office.write(office.cy, LUNCH) == []
        assert "91,000" in office.mention(office.vault, office.ada, SALARY)[-1].text
        assert "91,000" not in str([said.text for said in slack.seen_by(office.cy)])


def a_week_passes(bible):
    bible.sql("UPDATE people SET sign_in_by = sign_in_by - interval '7 days 1 minute'")


def test_a_token_from_single_sign_on_works_only_while_its_owner_keeps_signing_in(bible, site):
    own, for_a_program = own_token(single_sign_on(site)[0]), bible.shell(f"token create {ADA}")
    without_provider = own_token(bible.browser("bo"))
    assert status(site, own) == 200

    a_week_passes(bible)
    refusal = site.client.get("/v1/teams", headers={"Authorization": f"Bearer {own}"})
    assert refusal.status_code == 401 and f"Sign in at {SITE}/login" in refusal.text
    with pytest.raises(ForbiddenError, match="has not signed in lately"):
        stdio.serve(bible.store, own, SILENT)
    assert bible.shell("token list").count("paused") == 1
    assert [status(site, token) for token in (for_a_program, without_provider)] == [200, 200]

    single_sign_on(site)
    assert status(site, own) == 200


def test_the_tokens_of_the_first_release_follow_the_same_rule(new_database):
    with psycopg.connect(new_database(template="template0"), autocommit=True, row_factory=dict_row) as db:
        migrations.migrate(db, until=10)
        made = {"own": (ADA, ADA), "program": ("shell:ops", ADA), "by link": ("bo@example.com", "bo@example.com")}
        for token, (actor, email) in made.items():
            number = db.execute(
                """INSERT INTO tokens (person_id, digest, expires_at)
                VALUES (%s, sha256(%s), now() + interval '90 days') RETURNING id""",
                [tokens.person_id(db, email), token.encode()],
            ).fetchone()["id"]
            audit_log.record(db, "sign-in:oidc" if email == ADA else "sign-in:link", "session.create", email=email)
            audit_log.record(db, actor, "token.create", email=email, token=number, role="unchanged")
        migrations.migrate(db)
        assert all(tokens.authenticate(db, token) for token in made)
        db.execute("UPDATE people SET sign_in_by = sign_in_by - %s", [timedelta(days=7, minutes=1)])
        assert [token for token in made if tokens.authenticate(db, token)] == ["program", "by link"]
