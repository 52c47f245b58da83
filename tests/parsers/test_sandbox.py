"""What a parser can reach. The key, the sockets and the process that it tries are all made here."""

import io
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

from compiler.parse.file_reader import FileReader
from parsers.process_pool import sandbox
from schema.errors import UnreadableError
from schema.settings import Settings
from services.doctor import parsers
from tests.parsers.test_formats import FACT, pdf

if sys.platform != "linux" or not sandbox.linux.landlock_version():
    pytest.skip("needs Landlock", allow_module_level=True)

NOBODY = 65534
PROBE = """
import json, os, socket, subprocess, sys
from pathlib import Path
from parsers.process_pool import linux, sandbox

folder, port, pid, user, mode = Path(sys.argv[1]), *map(int, sys.argv[2:5]), sys.argv[5]
if user != os.getuid():
    os.setgid(user), os.setuid(user)
if mode == "no landlock":
    linux.landlock_version = lambda: 0
if mode != "free":
    # As when the home lies inside a folder of libraries.
    sys.path.append(str(folder))
    sandbox.confine(folder / "home" / "scratch", [], [str(folder / "home")])
key = folder / "home" / "secret.key"
tries = {
    "key": key.read_text,
    "key, by a program": lambda: subprocess.run(["cat", key], check=True, capture_output=True),
    "listing": lambda: os.listdir(folder / "home"),
    "writing": lambda: (folder / "planted").write_text("?"),
    "environment": Path(f"/proc/{pid}/environ").read_text,
    "socket": lambda: socket.socket(socket.AF_UNIX).connect(str(folder / "home" / "db")),
    "tcp": lambda: socket.socket().connect(("127.0.0.1", port)),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM),
    "library": (folder / "library.txt").read_text,
    "scratch": lambda: (folder / "home" / "scratch" / "own").write_text("?"),
}
reached = []
for name, attempt in tries.items():
    try:
        attempt()
        reached.append(name)
    except (OSError, subprocess.CalledProcessError):
        pass
key.chmod(0o644)
print(json.dumps(reached + (["mode"] if key.stat().st_mode & 0o044 else [])))
"""


def scan():
    image = Image.new("L", (900, 200), 255)
    ImageDraw.Draw(image).text((40, 70), FACT, fill=0, font=ImageFont.load_default(44))
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def reached(user, mode):
    # Not under tmp_path, which another user cannot enter.
    with tempfile.TemporaryDirectory() as name, socket.socket(socket.AF_UNIX) as db, socket.socket() as tcp:
        folder = Path(name)
        (folder / "home" / "scratch").mkdir(parents=True)
        (folder / "home" / "secret.key").touch(0o600)
        (folder / "library.txt").touch()
        db.bind(str(folder / "home" / "db")), db.listen(), tcp.bind(("127.0.0.1", 0)), tcp.listen()
        for path in (folder, *folder.rglob("*")):
            os.chown(path, user, -1)
        other = {} if user == os.getuid() else {"user": user, "group": user}
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **other) as neighbour:
            arguments = map(str, [folder, tcp.getsockname()[1], neighbour.pid, user, mode])
            done = subprocess.run([sys.executable, "-c", PROBE, *arguments], capture_output=True, cwd=sandbox.ROOT)
        assert done.returncode == 0, done.stderr
        return set(json.loads(done.stdout))


@pytest.mark.parametrize("user", sorted({os.getuid(), os.getuid() or NOBODY}))
def test_a_confined_process_reaches_only_libraries_and_its_own_folder(user):
    assert len(reached(user, "free")) == 11
    assert reached(user, "confined") == {"library", "scratch"}


def test_without_landlock_the_sockets_are_still_closed():
    assert not reached(os.getuid(), "no landlock") & {"socket", "tcp", "udp", "mode"}


def test_a_program_that_a_parser_starts_cannot_read_the_key(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (home / "secret.key").write_text("zqkey")
    (program := tmp_path / "bin" / "tesseract").parent.mkdir()
    program.write_text(f"#!/bin/sh\ncat {home}/secret.key && exit 41\nexit 42\n")
    program.chmod(0o700)
    monkeypatch.setattr("store.db.binaries.present_tesseract", lambda _: str(program))
    with pytest.raises(UnreadableError, match="exit code 42"):
        FileReader(settings=Settings(home=home)).read("image/png", scan())


def test_each_file_has_a_process_and_a_folder_of_its_own(tmp_path, monkeypatch):
    (program := tmp_path / "tesseract").write_text(
        '#!/bin/sh\ntest -e "$TMPDIR/seen" && exit 41\n: > "$TMPDIR/seen" && exit 42\n'
    )
    program.chmod(0o700)
    monkeypatch.setattr("store.db.binaries.present_tesseract", lambda _: str(program))
    for _ in range(2):
        with pytest.raises(UnreadableError, match="exit code 42"):
            FileReader(settings=Settings()).read("image/png", scan())


def test_a_page_is_drawn_outside_the_server(bible, tmp_path, monkeypatch):
    (tmp_path / "kiln.pdf").write_bytes(pdf())
    bible.build(tmp_path / "kiln.pdf")
    monkeypatch.setattr("pypdfium2.PdfDocument", None)
    item = bible.search(FACT)[0]["sources"][0]["id"]
    assert bible.browser("eve").get(f"/source/{item}/page.png").content.startswith(b"\x89PNG")


def test_doctor_says_what_is_in_force(monkeypatch):
    assert [finding.level for finding in parsers.confinement(Settings())] == ["ok"] * 3
    monkeypatch.setattr(FileReader, "protections", lambda _: ("sockets", "privileges"))
    lacking, *_ = parsers.confinement(Settings())
    assert lacking.level == "warning" and "read the key" in lacking.text
