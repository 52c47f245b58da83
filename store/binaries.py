"""Installs Postgres, pgvector and Tesseract from conda-forge, once per machine and user."""

import asyncio
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from schema.errors import BibleError
from schema.logs import Public
from schema.progress import Progress

# A data directory opens only under the major version that made it.
MAJOR = 18
PACKAGES = [f"postgresql {MAJOR}.*", "pgvector >=0.8,<0.9"]
_TESSERACT, _DONE = "tesseract-5", ".installed"


def postgres_programs(cache: Path, progress: Progress) -> Path:
    name, advice = f"Postgres {MAJOR} and pgvector (42 MB)", "set BIBLE_DATABASE_URL to your own Postgres"
    return _programs(cache / f"postgres-{MAJOR}", PACKAGES, name, advice, progress)


def present_tesseract(cache: Path) -> str | None:
    own = cache / _TESSERACT
    return shutil.which("tesseract") or (str(own / "bin" / "tesseract") if (own / _DONE).exists() else None)


def tesseract(cache: Path, progress: Progress) -> str:
    name, advice = "Tesseract, which reads scans (220 MB),", "put your own tesseract on PATH"
    return present_tesseract(cache) or str(
        _programs(cache / _TESSERACT, ["tesseract 5.*"], name, advice, progress) / "tesseract"
    )


def _programs(prefix: Path, packages: Sequence[str], name: str, advice: str, progress: Progress) -> Path:
    cache, done = prefix.parent, prefix / _DONE
    if done.exists():
        return prefix / "bin"
    # The user that root drops to has to read all of this.
    umask = os.umask(0o022)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / f"{prefix.name}.lock"):
            if not done.exists():
                progress.announce(Public(f"First run: downloading {name} from conda-forge to {cache}."))
                install(packages, prefix)
                done.touch()
    except Exception as error:  # rattler's errors share no base class
        raise BibleError(
            f"Could not install {name.partition(' ')[0].rstrip(',')} in {cache}: {error}\nCheck the connection to "
            f"conda-forge, set BIBLE_CACHE to a folder that you can write, or {advice}."
        ) from error
    finally:
        os.umask(umask)
    return prefix / "bin"


def install(packages: Sequence[str], prefix: Path) -> None:
    """From conda-forge, in place of whatever an earlier try left."""
    downloads = prefix.with_name(f"{prefix.name}-downloads")
    for leftover in (prefix, downloads):
        shutil.rmtree(leftover, ignore_errors=True)
    asyncio.run(_install(packages, prefix, downloads))
    shutil.rmtree(downloads, ignore_errors=True)


async def _install(packages: Sequence[str], prefix: Path, downloads: Path) -> None:
    import rattler

    gateway, machine = rattler.Gateway(cache_dir=downloads / "index"), rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, gateway=gateway, virtual_packages=machine)
    await rattler.install(records, target_prefix=prefix, cache_dir=downloads / "packages", show_progress=False)
