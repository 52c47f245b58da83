import shutil

import pytest

from compiler.extract import from_document
from connectors.files import stamps
from schema.errors import UsageError
from services.integrity import verify
from tests.support.installation import git, write

LEAVE = {"leave.md": "# Leave\n\nStaff get 20 days of annual leave.", "desk.md": "# Desks\n\nDesks are shared."}


def readers(bible, word="leave"):
    return {who for who in ("ada", "bo", "eve") if word in bible.found(word, who)}


def test_a_changed_file_is_a_new_revision_that_replaces_the_old_value(bible, tmp_path):
    docs = write(tmp_path / "docs", LEAVE)
    bible.build(docs)
    write(docs, {"leave.md": "# Leave\n\nStaff get 25 days of annual leave."})
    assert bible.build().changes == {("changed", "file"): 1}
    answer = bible.ask("How many days of annual leave do staff get?")
    assert answer["answer"] == "Staff get 25 days of annual leave. [1]"
    assert answer["citations"][0]["source"]["revision"] == 2
    assert "20 days" not in str(bible.files()) + bible.found("20 days")
    assert len(bible.sql("TABLE embeddings")) == len(bible.sql("SELECT DISTINCT digest FROM probes"))


def test_an_unchanged_file_is_not_even_read_again(bible, tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "TIME_RESOLUTION_SECONDS", 0)
    bible.build(write(tmp_path / "docs", LEAVE))
    before = bible.sql("SELECT xmin::text FROM holdings")
    assert not bible.build().changes
    assert bible.sql("SELECT xmin::text FROM holdings") == before


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_a_missing_folder_is_an_error_and_other_sources_still_build(bible, tmp_path, leaves_mount_point):
    docs = write(tmp_path / "docs", LEAVE)
    bible.build(docs)
    docs.rename(tmp_path / "away")
    if leaves_mount_point:
        docs.mkdir()
    bible.build(write(tmp_path / "more", {"pay.md": "# Pay\n\nPayday is the 25th."}))
    assert bible.slugs() == {"leave", "desks", "pay"}
    assert "mount" in bible.status().sources[0].error
    shutil.copytree(tmp_path / "away", docs, dirs_exist_ok=True)
    assert not bible.build().changes
    assert bible.status().sources[0].error is None


def test_an_unreadable_file_is_named_with_its_cause_and_the_rest_builds(bible, tmp_path):
    bible.build(write(tmp_path / "docs", {**LEAVE, "broken.pdf": b"%PDF-1.4 nothing", "photo.raw": b"x"}))
    skipped = {skip.path: skip.reason for skip in bible.status().sources[0].skipped}
    assert "damaged" in skipped["broken.pdf"]
    assert "unsupported" in skipped["photo.raw"]
    assert bible.slugs() == {"leave", "desks"}


def test_credentials_reach_nothing_derived(bible, tmp_path):
    secrets = ["AKIA" + "QW3RTY7UIOP2ASDF", "Tr0ub4dor3x", "ghp_" + "a1B2" * 9]
    files = {
        "vpn.md": f"# VPN {secrets[0]}\n\nThe VPN password is {secrets[1]} for 2 days. Type {secrets[1]} twice.\n\n"
        f"Use the [portal](https://e.example/?token={secrets[2]}) or the [wiki](https://w.example/).",
        "keys.csv": f"System,Password\nRouter,{secrets[1]}\n",
    }
    bible.build(write(tmp_path / "docs", files))
    answer = bible.ask("What is the VPN password?")
    original = bible.get(answer["citations"][0]["source"]["url"]).text
    tables = [bible.sql(f"TABLE {name}") for name in ("renditions", "claims", "passages", "probes", "mentions")]
    everything = str([tables, bible.files(), bible.pages(), answer, original]).lower()
    assert "[redacted]" in answer["answer"]
    assert "[wiki](https://w.example/)" in everything
    assert not [secret for secret in secrets if secret.lower() in everything]


def test_readers_are_replaced_when_given_and_kept_when_not(bible, tmp_path):
    docs = write(tmp_path / "docs", LEAVE)
    bible.build(docs, readers=["ada"])
    bible.build(docs)
    assert readers(bible) == {"ada"}
    bible.build(docs, readers=["bo"])
    assert readers(bible) == {"bo"}
    bible.build(docs, everyone=True)
    assert readers(bible) == {"ada", "bo", "eve"}
    assert "leave" in bible.slugs()
    bible.build(docs, readers=["bo"])
    assert "leave" not in str(bible.files()["company/index.md"] + bible.files()["company/log.md"]).lower()


def test_a_new_team_needs_readers_who_become_its_members(bible, tmp_path):
    docs, pay = write(tmp_path / "docs", LEAVE), write(tmp_path / "pay", {"pay.md": "# Pay\n\nThe bonus is 5%."})
    with pytest.raises(UsageError, match="--readers"):
        bible.build(docs, team="hr")
    assert bible.status().sources == []
    bible.build(docs, team="hr", readers=["ada"])
    bible.build(pay, team="hr")
    assert readers(bible, "bonus") == {"ada"}
    bible.build(docs, everyone=True)
    assert readers(bible) == {"ada", "bo", "eve"}
    assert readers(bible, "bonus") == {"ada"}


def test_a_source_moves_between_teams(bible, tmp_path):
    docs = write(tmp_path / "docs", LEAVE)
    bible.build(docs)
    bible.build(docs, team="hr", readers=["ada"])
    assert (bible.slugs(), bible.slugs("hr"), readers(bible)) == (set(), {"leave", "desks"}, {"ada"})


def test_a_folder_inside_another_source_has_only_its_own_readers(bible, tmp_path):
    docs = write(tmp_path / "docs", {**LEAVE, "hr/pay.md": "# Pay\n\nThe bonus is 5%."})
    bible.build(docs)
    bible.build(docs / "hr", docs / "leave.md", readers=["ada"])
    assert "bonus" not in git(bible.settings.wiki("company"), "log", "--patch")
    assert readers(bible, "bonus") == readers(bible) == {"ada"}
    assert bible.slugs() == {"desks"}


def test_no_slip_opens_a_closed_folder(bible, tmp_path):
    docs = write(tmp_path / "docs", LEAVE)
    bible.build(docs, team="hr", readers=["ada"])
    bible.build(docs / "leave.md")
    assert (readers(bible), len(bible.status().sources)) == ({"ada"}, 1)
    bible.build(docs, team="company")
    assert readers(bible) == {"ada"}
    bible.remove(docs)
    bible.build(docs)
    assert readers(bible) == {"ada"}


def test_opening_a_teams_only_folder_does_not_open_the_team(bible, tmp_path):
    docs = write(tmp_path / "docs", LEAVE)
    bible.build(docs, team="hr", readers=["ada"])
    bible.build(docs, readers=["bo"])
    bible.build(docs, everyone=True)
    bible.build(write(tmp_path / "pay", {"pay.md": "The bonus is 5%."}), team="hr")
    assert readers(bible, "bonus") == {"bo"}


def test_renaming_a_closed_subfolder_does_not_hand_it_to_the_folder_around_it(bible, tmp_path):
    docs = write(tmp_path / "docs", {**LEAVE, "hr/pay.md": "The bonus is 5%."})
    bible.build(docs / "hr", readers=["ada"])
    bible.build(docs)
    (docs / "hr").rename(docs / "people")
    bible.build()
    assert readers(bible, "bonus") == {"ada"}
    assert [(s.name, s.error) for s in bible.status().sources] == [("docs", None), ("people", None)]


def test_a_fault_on_one_file_is_named_and_holds_back_no_retraction(bible, tmp_path, monkeypatch):
    docs = write(tmp_path / "docs", LEAVE)
    bible.build(docs)
    (docs / "leave.md").rename(docs / "odd.md")
    monkeypatch.setattr(from_document, "extract", lambda unit: 1 / 0)
    bible.build()
    assert bible.slugs() == {"desks"}
    assert "ZeroDivisionError" in bible.status().sources[0].skipped[0].reason


def test_removing_a_source_retracts_it_but_keeps_its_history(bible, tmp_path):
    docs = write(tmp_path / "docs", LEAVE)
    bible.build(docs)
    pages = bible.files(log=False)
    bible.remove(docs)
    assert (bible.slugs(), bible.pages(), readers(bible)) == (set(), {}, set())
    assert [row["seal"] is None for row in bible.sql("SELECT seal FROM revisions ORDER BY id")] == [0, 0, 1, 1]
    bible.build(docs)
    assert bible.files(log=False) == pages
    assert verify(bible.store).damage == []
