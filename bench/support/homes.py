"""Throwaway homes for the benchmarks."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

BIBLE = Path(sys.executable).with_name("bible")


@contextmanager
def temporary_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder) / "home"
        try:
            yield home
        finally:
            bible(home, "stop")


def environment(home: Path) -> dict[str, str]:
    return {**os.environ, "BIBLE_HOME": str(home), "BIBLE_DATABASE_URL": ""}


def bible(home: Path, *arguments: str | Path) -> str:
    done = subprocess.run([BIBLE, *arguments], env=environment(home), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"bible {arguments[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def wiki(home: Path) -> dict[str, str]:
    """Every file of every repo but the logs, which hold dates."""
    files = (path for path in (home / "wiki").rglob("*.md") if path.name != "log.md")
    return {str(path.relative_to(home)): path.read_text(encoding="utf-8") for path in files}
