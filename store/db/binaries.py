"""Installs Postgres, pgvector, Tesseract and Pandoc from conda-forge, once per machine and user."""

import asyncio
import hashlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from schema.errors import BibleError
from schema.logs import Loggable, Public
from schema.progress import Progress

if TYPE_CHECKING:
    from rattler import RepoDataRecord

# A data directory opens only under the major version that made it.
MAJOR = 18
_DONE = ".installed"


@dataclass(frozen=True, kw_only=True)
class Program:
    name: str
    folder: str
    packages: tuple[str, ...]
    description: str
    alternative: str

    def present(self, cache: Path) -> Path | None:
        """The folder of the program's executables, or None if it is not installed."""
        return cache / self.folder / "bin" if (cache / self.folder / _DONE).exists() else None

    def provide(self, cache: Path, progress: Progress, archives: Sequence[Path] = ()) -> Path:
        """Installs the program if it is missing, and returns the folder of its executables.

        It comes from conda-forge, or else from `archives`, which `save` wrote.
        """
        if present := self.present(cache):
            return present
        prefix = cache / self.folder
        # Under root, the server runs as `nobody`, who must be able to read all of this.
        umask = os.umask(0o022)
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with FileLock(cache / f"{self.folder}.lock"):
                if not self.present(cache):
                    if not archives:
                        notice = f"First run: downloading {self.description} from conda-forge to {cache}."
                        progress.announce(Public(notice))
                    install(archives or self.packages, prefix)
                    (prefix / _DONE).touch()
        except Exception as error:  # rattler's errors share no base class
            verb = "Set" if archives else "Check the connection to conda-forge, set"
            remedy = Public(f"{verb} BIBLE_CACHE to a folder that you can write, or {self.alternative}.")
            raise BibleError(
                Loggable("Could not install %s in %s: %s\n%s", Public(self.name), cache, error, remedy)
            ) from error
        finally:
            os.umask(umask)
        return prefix / "bin"

    def save(self, folder: Path, progress: Progress) -> None:
        """Downloads the package archives. Unlike an installation, which records its own path, they can be moved."""
        progress.announce(Loggable("Downloading %s from conda-forge to %s.", Public(self.description), folder))
        folder.mkdir()
        try:
            asyncio.run(_save(self.packages, folder))
        except Exception as error:
            raise BibleError(
                f"Could not download {self.name}: {error}\nCheck the connection to conda-forge."
            ) from error


POSTGRES = Program(
    name="Postgres",
    folder=f"postgres-{MAJOR}",
    packages=(f"postgresql {MAJOR}.*", "pgvector >=0.8,<0.9"),
    description=f"Postgres {MAJOR} and pgvector (42 MB)",
    alternative="set BIBLE_DATABASE_URL to your own Postgres",
)
TESSERACT = Program(
    name="Tesseract",
    folder="tesseract-5",
    packages=("tesseract 5.*",),
    description="Tesseract, which reads scans (220 MB),",
    alternative="put your own tesseract on PATH",
)
# Never one from PATH: older versions let a document read other files.
PANDOC = Program(
    name="Pandoc",
    folder="pandoc-3",
    packages=("pandoc >=3.8,<4",),
    description="Pandoc, which reads epub and rst files (23 MB),",
    alternative="install it with `bible fetch --from`",
)


def postgres_programs(cache: Path, progress: Progress) -> Path:
    return POSTGRES.provide(cache, progress)


def present_tesseract(cache: Path) -> str | None:
    own = TESSERACT.present(cache)
    return shutil.which("tesseract") or (str(own / "tesseract") if own else None)


def tesseract(cache: Path, progress: Progress) -> str:
    return present_tesseract(cache) or str(TESSERACT.provide(cache, progress) / "tesseract")


def present_pandoc(cache: Path) -> str | None:
    programs = PANDOC.present(cache)
    return str(programs / "pandoc") if programs else None


def pandoc(cache: Path, progress: Progress) -> str:
    return str(PANDOC.provide(cache, progress) / "pandoc")


def install(packages: Sequence[str | Path], prefix: Path) -> None:
    """Installs conda-forge packages by name, or archives by path, replacing whatever an earlier try left."""
    downloads = prefix.with_name(f"{prefix.name}-downloads")
    for leftover in (prefix, downloads):
        shutil.rmtree(leftover, ignore_errors=True)
    asyncio.run(_install(packages, prefix, downloads))
    shutil.rmtree(downloads, ignore_errors=True)


async def _install(packages: Sequence[str | Path], prefix: Path, downloads: Path) -> None:
    import rattler

    records = [
        await rattler.RepoDataRecord.from_package_archive(package) for package in packages if isinstance(package, Path)
    ]
    if names := [package for package in packages if isinstance(package, str)]:
        records += await _solve(names, downloads / "index")
    await rattler.install(records, target_prefix=prefix, cache_dir=downloads / "packages", show_progress=False)


async def _save(packages: Sequence[str], folder: Path) -> None:
    from rattler import Client
    from rattler.package_streaming import download_to_path

    with tempfile.TemporaryDirectory() as index:
        records = await _solve(packages, Path(index))
    client = Client.default_client()
    for record in records:
        await download_to_path(client, record.url, folder / record.file_name)
        with (folder / record.file_name).open("rb") as file:
            if record.sha256 and hashlib.file_digest(file, "sha256").digest() != record.sha256:
                raise BibleError(f"{record.file_name} arrived damaged")


async def _solve(packages: Sequence[str], index: Path) -> list["RepoDataRecord"]:
    import rattler

    gateway, machine = rattler.Gateway(cache_dir=index), rattler.VirtualPackage.detect()
    return await rattler.solve(["conda-forge"], packages, gateway=gateway, virtual_packages=machine)
