"""Where files' originals lie: a folder, or an S3-compatible bucket."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from schema.errors import StorageError
from schema.settings import Settings


class Volume(Protocol):
    """Each method raises StorageError if the volume fails. `str` gives its address."""

    def read(self, name: str) -> bytes | None: ...

    def write(self, name: str, content: bytes) -> None:
        """Whole or not at all, and for good once it returns."""

    def delete(self, name: str) -> None: ...

    def is_empty(self) -> bool: ...

    def drop_drafts(self) -> None:
        """What writers that died have left. Only while nobody writes."""


def volume_of(settings: Settings) -> Volume:
    if settings.bucket is None:
        return Folder(settings.blob_folder)
    from store import s3  # slow to import

    return s3.bucket(settings.bucket)


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def __str__(self) -> str:
        return str(self._path)

    def read(self, name: str) -> bytes | None:
        with self._failing_to("read"), suppress(FileNotFoundError):
            return (self._path / name).read_bytes()
        return None

    def write(self, name: str, content: bytes) -> None:
        path = self._path / name
        with self._failing_to("store"):
            self._path.mkdir(mode=0o700, exist_ok=True)
            path.parent.mkdir(exist_ok=True)
            handle, draft = tempfile.mkstemp(prefix="draft-", dir=self._path)
            try:
                with os.fdopen(handle, "wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(handle)
                Path(draft).replace(path)
            finally:
                Path(draft).unlink(missing_ok=True)
            sync_folder(path.parent)

    def delete(self, name: str) -> None:
        with self._failing_to("delete"):
            (self._path / name).unlink(missing_ok=True)

    def is_empty(self) -> bool:
        with self._failing_to("list"):
            return not any(path.is_file() for path in self._path.rglob("*"))

    def drop_drafts(self) -> None:
        for draft in self._path.glob("draft-*"):
            self.delete(draft.name)

    @contextmanager
    def _failing_to(self, act: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(f"Cannot {act} originals in {self}: {error.strerror}.") from error


def sync_folder(path: Path) -> None:
    """A new name is lost with the power, until its folder is flushed too."""
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
