import html
import json
import re

from schema.conventions import default_files
from store.wiki import conventions
from tests.fakes.slack.slack_server import TOKEN
from tests.support.installation import write
from tests.support.live_sources import connect, source, sync

LEAVE = {"leave.md": "# Leave\n\nStaff get 20 days of leave."}


def value(reply, name):
    return html.unescape(re.search(rf'name="{name}"[^>]* value="([^"]*)"', reply.text)[1])


def test_a_refused_source_comes_back_with_its_cause_and_all_but_its_secrets(bible, slack, google):
    typed = {"name": "chat", "api_url": slack.options().api_url, "include": "eng-*", "token": "xoxb-wrong"}
    unapproved = bible.browser("root").submit("/admin/connect?kind=slack", **typed)
    assert (unapproved.status_code, "BIBLE_API_URLS" in unapproved.text, slack.calls) == (403, True, [])
    root = bible.using(api_urls=f"{slack.url},{google.url}").browser("root")
    refused = root.submit("/admin/connect?kind=slack", **typed)
    assert (refused.status_code, value(refused, "name")) == (422, "chat")
    assert "invalid_auth" in refused.text and ">eng-*<" in refused.text and "xoxb-wrong" not in refused.text
    assert "The token is missing." in root.submit("/admin/connect?kind=slack", name="chat").text

    drive = {"api_url": google.url, "subject": google.options().subject, "key": google.key}
    replies = [root.submit("/admin/connect?kind=drive", name=name, **drive) for name in ("no name", "files", "files")]
    replies.append(root.get(f"/admin/sources/{source(bible, 'files').id}/settings"))
    assert [reply.status_code for reply in replies] == [422, 200, 422, 200]
    assert json.loads(google.key)["private_key"].splitlines()[3] not in "".join(reply.text for reply in replies)


def test_new_credentials_keep_the_channels_whose_names_are_withheld(bible, slack):
    ada = slack.add_user("ada").id
    slack.post(slack.add_channel("vault", [ada], private=True).id, ada, "The merger closes on 3 March.")
    added = connect(
        bible,
        "chat",
        slack.options(include=["vault"], exclude=["board", "tmp-*"]),
        slack.secrets(),
        allow_unmatched=True,
    )
    sync(bible, "chat")
    root, here = bible.using(api_urls=slack.url).browser("root"), f"/admin/sources/{added.id}"
    assert "Keep 2 further names" in root.get(f"{here}/settings").text
    root.submit(f"{here}/settings", token=TOKEN, api_url=slack.options().api_url, exclude="tmp-*", keep="on")
    options = source(bible, "chat").options
    assert (options["include"], options["exclude"]) == (["vault"], ["tmp-*", "board"])

    routed = root.submit(f"{here}/routes", place="#vault", team="company")
    assert "vault" not in routed.text
    root.submit(f"{here}/routes/remove", route=value(routed, "route"))
    assert source(bible, "chat").routes == []
    assert "Resume" in root.submit(f"{here}/pause").text
    assert "Resume it first" in root.submit(f"{here}/sync").text
    assert "Sync queued" in root.submit(f"{here}/resume").text
    assert "Nothing is connected yet" in root.submit(f"{here}/remove").text


def test_folders_are_confined_and_a_change_of_members_first_shows_what_is_lost(bible, tmp_path):
    docs, outside = write(tmp_path / "root" / "docs", LEAVE), write(tmp_path / "other", LEAVE)
    root = bible.using(folder_roots=str(docs.parent)).browser("root")
    refused = root.submit("/admin/connect?kind=folder", path=str(outside))
    assert (refused.status_code, value(refused, "path")) == (403, str(outside))
    refused = root.submit("/admin/teams", name="hr", readers="root@example.com", owner="nobody")
    assert (refused.status_code, value(refused, "owner"), len(bible.status().teams)) == (422, "nobody", 1)
    root.submit("/admin/teams", name="hr", readers="root@example.com")
    assert "already" in root.submit("/admin/teams", name="HR", who="everyone").text
    root.submit("/admin/connect?kind=folder", path=str(docs), team="hr", readers="root@example.com")
    bible.build()

    wider = {"who": "some", "readers": "root@example.com\r\nbo@example.com"}
    assert "leave.md" in root.submit("/admin/teams/hr/members", **wider).text
    assert bible.status().teams[1].members == ["email:root@example.com"]
    root.submit("/admin/teams/hr/members", confirm="on", **wider)
    root.submit("/admin/teams/hr/owner", owner="Bo@example.com")
    assert (len(bible.status().teams[1].members), bible.status().teams[1].owner) == (2, "bo@example.com")

    item = bible.search("leave", "root")[0]["sources"][0]["id"]
    assert root.submit("/admin/hidden", item="leave.md\0").status_code == 422
    assert "leave.md" in root.submit("/admin/hidden", item=f"https://wiki.test/source/{item}?revision=1#quote").text
    assert bible.found("leave", "root") == ""
    assert "Nothing is hidden" in root.submit(f"/admin/hidden/{item}/restore").text


def test_roles_are_set_and_tokens_revoked_but_the_last_admin_stays(bible):
    root, ada = bible.browser("root"), bible.browser("ada")
    refused = root.submit("/admin/people/role", email="root@example.com", role="employee")
    assert (refused.status_code, "last admin" in refused.text) == (422, True)
    assert root.submit("/admin/people/role", email="ada@example.com", role="owner").status_code == 422
    root.submit("/admin/people/role", email="ada@example.com", role="admin")
    assert bible.get("/v1/teams", "bo").status_code == 200
    ada.submit("/admin/tokens/revoke", token=value(ada.get("/admin/person?email=bo@example.com"), "token"))
    assert bible.get("/v1/teams", "bo").status_code == 401
    assert root.submit("/admin/people/role", email="root@example.com", role="employee").url.path == "/"
    assert root.get("/admin").status_code == 403


def test_a_schema_is_applied_only_as_it_was_reviewed_with_its_cost(llm_bible, server, tmp_path):
    bible = llm_bible.using(llm_price_in=100, llm_price_out=400, daily_budget=50)
    bible.build(write(tmp_path / "docs", LEAVE))
    server.requests.clear()
    root, files = bible.browser("root"), default_files()
    form = {f"text:{name}": text.replace("\n", "\r\n") for name, text in files.items()}
    form |= {"file": [name for name in files if name != "AGENTS.md"], "base": value(root.get("/admin/schema"), "base")}
    assert "Nothing changes" in root.submit("/admin/schema", **form).text
    broken = root.submit("/admin/schema", **form, new_type="vendor", new_text="No heading here")
    assert broken.status_code == 422 and "must open with a heading" in broken.text and "No heading here" in broken.text

    form |= {"new_type": "vendor", "new_text": "# Vendors\r\n\r\nA supplier."}
    review = root.submit("/admin/schema", **form)
    assert re.search(r"Estimated cost</dt><dd>\d", review.text) and "<ins>+# Vendors</ins>" in review.text
    edited = root.submit("/admin/schema", **form | {"new_type": "seller"}, apply=value(review, "apply"))
    assert ("not applied yet" in edited.text, bible.sql("TABLE schema_versions")) == (True, [])
    root.submit("/admin/schema", **form, apply=value(review, "apply"))
    with bible.store.reading() as db:
        assert conventions.texts(db) == {**files, "templates/vendor.md": "# Vendors\n\nA supplier.\n"}
    assert "Someone has changed the schema" in root.submit("/admin/schema", **form | {"new_type": "seller"}).text
    assert server.requests == []
    assert {"task_name": "compile"} in bible.sql("SELECT task_name FROM procrastinate_jobs")

    bible.sql("INSERT INTO ratings (turn, helpful) VALUES ('a', true), ('b', true), ('c', false)")
    spend = root.get("/admin/spend").text
    assert all(
        text in spend for text in ("of 50.00 spent today", ">fake-llm<", ">read_document<", "helpful</dt><dd>2<")
    )
