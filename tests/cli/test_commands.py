"""Every command has help texts, and the admin commands do what they say."""

import json

import pytest
import typer.main

from cli.main import app
from schema.errors import UsageError
from tests.support.installation import write

LEAVE = {"leave.md": "# Leave\n\nStaff get 20 days of leave."}


def commands(command, path):
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def test_every_command_argument_and_option_has_a_help_text():
    everything = dict(commands(typer.main.get_command(app), "bible"))
    assert len(everything) > 80
    assert [path for path, command in everything.items() if not command.help] == []
    parameters = [(path, parameter) for path, command in everything.items() for parameter in command.params]
    assert [f"{path} {parameter.name}" for path, parameter in parameters if not parameter.help] == []


def test_commands_manage_a_source_its_items_and_its_team_without_queueing_jobs(bible, tmp_path):
    run = bible.shell
    assert "Saved docs" in run(f"source add folder {write(tmp_path / 'docs', LEAVE)} --paused")
    assert "1 file" in run("source preview docs")
    assert "Resumed docs" in run("source resume docs")
    assert "added 1 file" in run("source sync docs")
    assert "Paused docs" in run("source pause docs")
    assert "older than 30 days" in run("source retain docs --days 30")

    item = json.loads(run("search leave --json"))["results"][0]["sources"][0]["id"]
    run(f"item hide {item}")
    assert item in run("item hidden") and bible.slugs() == set()
    run(f"item unhide {item}")
    assert "Nothing is hidden" in run("item hidden") and bible.slugs() == {"leave"}

    assert "Team hr: ada@example.com" in run("team set hr --readers ada@example.com")
    run("team owner hr ada@example.com")
    assert [team["owner"] for team in json.loads(run("team list --json"))["teams"]] == [None, "ada@example.com"]
    assert "No groups" in run("team groups")
    assert run("login ada@example.com --url https://wiki.example/").startswith("https://wiki.example/login/link/bible_")
    assert bible.sql("SELECT task_name FROM procrastinate_jobs WHERE task_name IN ('index', 'compile')") == []


def test_an_export_of_citations_is_not_written_where_a_source_would_read_it(bible, tmp_path):
    docs = write(tmp_path / "docs", LEAVE)
    bible.build(docs)
    with pytest.raises(UsageError, match="whose readers would get it"):
        bible.shell(f"review export {docs}/citations.csv")
    assert not (docs / "citations.csv").exists()
