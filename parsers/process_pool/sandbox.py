"""Confines the process that parses one file to the programs that it needs, and to one empty folder."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from parsers.process_pool import linux
from parsers.process_pool.messages import Protection

ROOT = Path(__file__).resolve().parents[2]
_PACKAGES = ("parsers", "text", "schema")
_SYSTEM = (
    *(f"{prefix}/{folder}" for prefix in ("", "/usr", "/usr/local") for folder in ("bin", "lib", "lib64", "libexec")),
    *("/usr/share", "/usr/local/share", "/nix/store", "/gnu/store", "/home/linuxbrew/.linuxbrew/Cellar"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/nsswitch.conf", "/etc/mime.types", "/etc/papersize"),
    *("/etc/fonts", "/var/cache/fontconfig", "/etc/libreoffice", "/var/lib/libreoffice", "/var/spool/libreoffice"),
    *("/dev/urandom", "/dev/zero", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
)


def confine(scratch: Path, programs: Iterable[str], private: Sequence[str]) -> tuple[Protection, ...]:
    """Confines this process, and returns the protections that took effect. `private` folders are never readable."""
    if sys.platform != "linux":
        return ()
    closed = [Path(path).resolve() for path in private]
    wanted = {path.resolve() for path in (*map(Path, _SYSTEM), *_python_paths(), *_program_paths(programs))}
    readable = [part for path in wanted for part in _excluding(path, closed)]
    applied: dict[Protection, bool] = {
        "privileges": linux.drop_privileges(),
        "files": linux.restrict_files(readable, [scratch, Path(os.devnull)]),
        "sockets": linux.restrict_calls(),
    }
    return tuple(protection for protection, in_force in applied.items() if in_force)


def shield_caller() -> None:
    """Hides this process if there is no Landlock, because a parser could then read its environment."""
    if sys.platform == "linux" and not linux.landlock_version():
        linux.hide_process()


def _python_paths() -> Iterator[Path]:
    # Not all of a checkout, where people keep their .env.
    yield from (ROOT / package for package in _PACKAGES)
    checkout = ROOT if (ROOT / "pyproject.toml").exists() else None
    yield from (Path(entry) for entry in sys.path if entry and Path(entry).resolve() != checkout)
    yield from (Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))
    for name in ("LD_LIBRARY_PATH", "TESSDATA_PREFIX"):
        yield from (Path(entry) for entry in os.environ.get(name, "").split(os.pathsep) if entry.startswith("/"))


def _program_paths(programs: Iterable[str]) -> Iterator[Path]:
    for program in (Path(path).resolve() for path in programs):
        prefix = program.parent.parent
        if program.parent.name == "program":  # LibreOffice, which has a folder to itself
            yield prefix
        else:
            yield from (program, prefix / "lib", prefix / "lib64", *prefix.glob("share/tess*"))


def _excluding(path: Path, closed: Sequence[Path]) -> Iterator[Path]:
    """The paths that cover `path` without the `closed` folders inside it. Landlock has no rule that denies."""
    if path in closed:
        return
    if not any(path in folder.parents for folder in closed):
        yield path
    elif os.access(path, os.R_OK):
        yield from (part for child in path.iterdir() if not child.is_symlink() for part in _excluding(child, closed))
