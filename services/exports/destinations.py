"""Writes an export to a folder or a zip file. Its files appear only if all of them were written."""

import os
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from schema.errors import UsageError

Write = Callable[[str, Iterable[str]], None]  # a relative path, and its text in parts


def is_taken(path: Path) -> bool:
    """Whether anything but an empty folder is at this path."""
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


@contextmanager
def folder(path: Path) -> Iterator[Write]:
    """Writes to a new or empty folder, which only its owner can open."""
    try:
        existed = path.exists()
        if is_taken(path):
            raise UsageError(f"{path} is not an empty folder. An export replaces nothing, so name a new one.")
        # A folder that exists may be a mount point or someone's working directory, so it is filled, not replaced.
        staging = Path(tempfile.mkdtemp(prefix=".export-", dir=path if existed else path.parent))
    except OSError as error:
        raise UsageError(f"Cannot write to {path}: {error.strerror}.") from None
    try:
        yield partial(_write_file, staging)
        if existed:
            _fill(path, staging)
        else:
            staging.rename(path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _write_file(root: Path, name: str, parts: Iterable[str]) -> None:
    for parent in reversed(Path(name).parents):
        (root / parent).mkdir(mode=0o700, exist_ok=True)
    with open(root / name, "xb", opener=partial(os.open, mode=0o600)) as file:
        file.writelines(part.encode() for part in parts)


def _fill(path: Path, staging: Path) -> None:
    path.chmod(0o700)
    with ExitStack() as undo:
        for entry in sorted(staging.iterdir()):
            undo.callback(entry.rename(path / entry.name).rename, entry)
        undo.pop_all()


@contextmanager
def archive(file: IO[bytes]) -> Iterator[Write]:
    """Writes a zip without timestamps, so that equal exports have equal bytes."""
    with zipfile.ZipFile(file, "w") as zipped:

        def write(name: str, parts: Iterable[str]) -> None:
            entry = zipfile.ZipInfo(name)
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, (stat.S_IFREG | 0o600) << 16
            # The size of a stream is not known beforehand.
            with zipped.open(entry, "w", force_zip64=isinstance(parts, Iterator)) as member:
                member.writelines(part.encode() for part in parts)

        yield write
