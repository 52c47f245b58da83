import ast
import json
import logging
import pickle
import re
from pathlib import Path

import pytest

from cli.service import log_lines
from inference.llm.client import LlmClient
from schema.errors import ModelError, StorageError
from schema.logs import Loggable, Public, log_context
from schema.progress import LOGGED
from schema.settings import Settings
from tests.fakes.llm.llm_server import error

ROOT = Path(__file__).parents[2]
LEVELS = ("debug", "info", "warning", "error", "exception", "critical")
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


def test_a_message_keeps_only_its_template_and_public_values():
    cause = StorageError(Loggable("The quota of %s is spent.", SECRET))
    message = Loggable("It stops at %s, after %s of %s. %s", SECRET, 7, Public("Drive"), cause)
    assert message == f"It stops at {SECRET}, after 7 of Drive. The quota of {SECRET} is spent."
    assert message.redacted == "It stops at [withheld], after 7 of Drive. The quota of [withheld] is spent."
    assert pickle.loads(pickle.dumps(message)).redacted == message.redacted
    for unmarked in (message + SECRET, ValueError(SECRET), KeyError(4711), [Public("Drive"), SECRET]):
        assert Loggable("It says %s", unmarked).redacted == "It says [withheld]"


def test_only_our_own_numbers_and_public_words_are_filled_in(lines):
    with log_context(job=Public("sync"), name=SECRET):
        for name in ("jobs.tasks", "library"):
            logging.getLogger(name).warning("It read %d files of %s in %s.", 7, SECRET, Public("Drive"))
    assert lines[0][1].endswith("WARNING It read 7 files of [withheld] in Drive. job=sync name=[withheld]")
    assert re.fullmatch(r"A message from test_log_lines.py:\d+ is withheld.", lines[1][0]["message"])
    assert lines[1][0]["logger"] == "library"


def test_a_notice_tells_of_the_error_being_handled_and_its_cause(lines):
    try:
        try:
            raise FileNotFoundError(2, SECRET, SECRET)
        except OSError as cause:
            raise ValueError(Loggable("The page %s has no source.", SECRET)) from cause
    except ValueError:
        LOGGED.announce(Loggable("Warning: 100%% of %s is left out.", SECRET))
    ((line, _),) = lines
    assert line["message"] == "Warning: 100% of [withheld] is left out."
    assert [(cause["type"], cause.get("code"), cause.get("message")) for cause in line["errors"]] == [
        ("ValueError", None, "The page [withheld] has no source."),
        ("FileNotFoundError", "ENOENT", None),
    ]


def test_an_unmarked_notice_and_error_are_withheld_but_can_be_located(lines):
    try:
        raise StorageError(f"Cannot read {SECRET}.")
    except StorageError as failure:
        LOGGED.announce(f"Warning: {failure}")
    ((line, _),) = lines
    assert "test_log_lines.py" in line["message"]
    assert line["errors"][0].keys() == {"type", "frames"}


def test_a_models_failure_names_its_status_and_remedy_but_not_the_servers_words(lines, server):
    server.respond = lambda request: error(401, code="zq_server_code", message=SECRET)
    endpoint = Settings(llm_model="m", openai_base_url=server.url, openai_api_key="zqkey").writer
    with pytest.raises(ModelError, match="zq_server_code") as raised:
        LlmClient(endpoint, retries=0).send(lambda sdk: sdk.chat.completions, [], messages=[])
    LOGGED.announce(Loggable("Warning: no answer. %s", raised.value))
    assert "refused the key (HTTP 401, [withheld]). Check OPENAI_API_KEY" in lines[0][0]["message"]


def test_our_code_logs_only_constant_templates():
    """Ruff finds f-strings in log calls, but not a variable as the template, nor a logger passed as a callback."""

    def is_safe(template):
        match template:
            case ast.Constant() | ast.Call(func=ast.Name(id="Public")):
                return True
        return isinstance(template, ast.Name) and template.id.isupper()

    checked, unsafe = 0, []
    for file in (file for package in log_lines.PACKAGES for file in (ROOT / package).rglob("*.py")):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        templates = {node.func: node.args[0] for node in nodes if isinstance(node, ast.Call) and node.args}
        for node in nodes:
            match node:
                case ast.Attribute(value=ast.Name(id="log"), attr=level) if level in LEVELS:
                    template = templates.get(node)
                # The model's client passes its templates through a helper.
                case ast.Name(id="Loggable") if node in templates and file != ROOT / "inference/llm/client.py":
                    template = templates[node]
                case _:
                    continue
            checked += 1
            if not is_safe(template):
                unsafe.append(f"{file.relative_to(ROOT)}:{node.lineno}")
    assert checked > 30 and not unsafe
