"""What the files in deploy/ ask of the product, it has. `python -m bench.deploy.run` runs them."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer.main
import yaml

from api.app import create_app
from cli.main import app
from schema.settings import Settings, variable
from store.db.binaries import MAJOR
from store.db.database import Store

ROOT = Path(__file__).parents[1]
DEPLOY = ROOT / "deploy"
PATTERNS = ("Dockerfile", "compose.yaml", "env.example", "kubernetes/*.yaml", "offline/*.sh")
TEXT = "\n".join(path.read_text(encoding="utf-8") for pattern in PATTERNS for path in sorted(DEPLOY.glob(pattern)))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def command_lines():
    listed = [yaml.safe_load(array)[1:] for array in re.findall(r'\["?bible"?, .*\]', TEXT)]
    typed = re.findall(r'^(?:RUN (?:\S+=\S+ )*| +&& |"\S+/bin/)bible"? (.*?)(?: \\| "\$@")?$', TEXT, re.MULTILINE)
    return listed + [shlex.split(line) for line in typed]


def test_the_command_lines_are_found():
    assert {line[0] for line in command_lines()} == {"fetch", "migrate", "serve", "worker"}


@pytest.mark.parametrize("line", command_lines(), ids=" ".join)
def test_each_command_line_parses(line):
    name, *arguments = line
    typer.main.get_command(app).commands[name].make_context(name, arguments)


def test_each_variable_is_a_setting():
    named = set(re.findall(r"\b(?:BIBLE|OPENAI)_\w+", TEXT))
    assert "BIBLE_SECRET_KEY" in named
    assert named <= {variable(name) for name in Settings.model_fields}


def test_each_probe_asks_for_a_route():
    probed = set(re.findall(r"(?:httpGet: \{path: |127\.0\.0\.1:\d+)(/\w+)", TEXT))
    assert probed
    assert probed <= set(create_app(Store(settings=Settings(), address="", pool=None), None).openapi()["paths"])


def test_the_image_is_built_from_every_package():
    let_in = re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(encoding="utf-8"), re.MULTILINE)
    assert set(PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]) <= set(let_in)


def test_the_images_have_the_tested_versions():
    assert set(re.findall(r"(?:company-bible:|newTag: )([\d.]+)", TEXT)) == {PROJECT["project"]["version"]}
    assert re.findall(r"pgvector:\S+-pg(\d+)", TEXT) == [str(MAJOR)]
