import json
import logging

import pytest

from cli.service import log_lines
from cli.service.literals import written
from schema.logs import Public, about
from schema.progress import LOGGED

SECRET = "ZQ".lower() + " two three"


@pytest.fixture
def lines(caplog):
    """Each as JSON and as text, made while it is logged."""
    made, handler = [], logging.Handler()
    handler.emit = lambda record: made.append((json.loads(log_lines.as_json(record)), log_lines.as_text(record)))
    logging.root.addHandler(handler)
    yield made
    logging.root.removeHandler(handler)
    assert "zq" not in str(made)


def test_a_message_keeps_only_what_is_written_in_the_code():
    cause = f"The quota of {SECRET}{SECRET} is spent."
    assert written(f"It stops here, at {SECRET!r}. {cause}", [__file__]) == (
        "It stops here, at [withheld]. The quota of [withheld] is spent."
    )
    assert written(cause + SECRET, [__file__]) == written(cause, ["<string>"]) == "[withheld]"


def test_only_our_own_numbers_and_public_words_are_filled_in(lines):
    with about(job=Public("sync"), name=SECRET):
        for name in ("jobs.tasks", "library"):
            logging.getLogger(name).warning("It read %d files of %s in %s.", 7, SECRET, Public("Drive"))
    assert lines[0][1].endswith("WARNING It read 7 files of [withheld] in Drive. job=sync name=[withheld]")
    assert lines[1][0]["message"] == "It read [withheld] files of [withheld] in [withheld]."


def test_a_notice_tells_of_the_error_being_handled_and_its_cause(lines):
    try:
        try:
            raise FileNotFoundError(2, SECRET, SECRET)
        except OSError as cause:
            raise ValueError(f"The page {SECRET} has no source.") from cause
    except ValueError:
        LOGGED.announce(f"Warning: 100% of {SECRET} is left out.")
    ((line, _),) = lines
    assert line["message"] == "Warning: 100% of [withheld] is left out."
    assert [(each["type"], each.get("code"), each.get("message")) for each in line["errors"]] == [
        ("ValueError", None, "The page [withheld] has no source."),
        ("FileNotFoundError", "ENOENT", None),
    ]
