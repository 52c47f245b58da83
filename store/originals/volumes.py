"""A volume is where originals are stored: a folder, or an S3-compatible bucket."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Protocol

from pydantic import Field, InstanceOf

from schema.errors import StorageError
from schema.logs import Loggable, Public
from schema.settings import Settings


class Volume(Protocol):
    """Each method raises StorageError if the volume fails. `str` gives its address."""

    def read(self, name: str) -> bytes | None: ...

    def write(self, name: str, content: bytes) -> None:
        """Writes atomically. The file is durable once this returns."""

    def delete(self, name: str) -> None: ...

    def is_empty(self) -> bool: ...

    def delete_temp_files(self) -> None:
        """Deletes the temporary files of writers that died. Call it only while nobody is writing."""


class Overlay:
    """For dry runs: reads from a volume, but keeps writes in an unnamed temporary file."""

    def __init__(self, base: Volume, file: IO[bytes]) -> None:
        self._base, self._file, self._lock = base, file, threading.Lock()
        self._places: dict[str, tuple[int, int] | None] = {}  # offset and size, or None once deleted

    def __str__(self) -> str:
        return str(self._base)

    def read(self, name: str) -> bytes | None:
        if name not in self._places:
            return self._base.read(name)
        if (place := self._places[name]) is None:
            return None
        with self._lock:
            self._file.seek(place[0])
            return self._file.read(place[1])

    def write(self, name: str, content: bytes) -> None:
        with self._lock:
            self._places[name] = self._file.seek(0, os.SEEK_END), self._file.write(content)

    def delete(self, name: str) -> None:
        self._places[name] = None

    def is_empty(self) -> bool:
        return not any(self._places.values()) and self._base.is_empty()

    def delete_temp_files(self) -> None:
        """An overlay has no temporary files, and those of the real volume belong to running writers."""


class OverlaySettings(Settings):
    volume: InstanceOf[Overlay] = Field(exclude=True)


def volume_of(settings: Settings) -> Volume:
    if isinstance(settings, OverlaySettings):
        return settings.volume
    if settings.bucket is None:
        return FolderVolume(settings.blob_folder)
    from store.originals import s3  # slow to import

    return s3.bucket(settings.bucket)


class FolderVolume:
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

    def delete_temp_files(self) -> None:
        for draft in self._path.glob("draft-*"):
            self.delete(draft.name)

    @contextmanager
    def _failing_to(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(
                Loggable("Cannot %s originals in %s: %s.", Public(action), self, error.strerror)
            ) from error


def sync_folder(path: Path) -> None:
    """Flushes a folder to disk. Until then, a power cut can lose a file that was just created in it."""
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
