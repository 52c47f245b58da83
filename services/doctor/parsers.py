"""Checks the sandbox of the processes that parse files."""

from compiler.parse.file_reader import FileReader
from parsers.process_pool.messages import Protection
from schema.settings import Settings
from services.doctor.findings import FindingStream, ok, warning

# For each protection: what it does, what a parser could do without it, and how to get it.
_TEXTS: dict[Protection, tuple[str, str, str]] = {
    "files": (
        "Landlock keeps parsers from the home, the key, other files and other processes.",
        "read the key and whatever else this account can read",
        "Run it on Linux 5.13 or later with Landlock enabled, and let any container use the landlock system calls.",
    ),
    "sockets": (
        "A seccomp filter keeps parsers from the database's socket and the network.",
        "reach the database and the network",
        "Run it on Linux, on an x86-64 or ARM64 machine.",
    ),
    "privileges": (
        "Parsers give up root's powers, and cannot gain any.",
        "use all of this account's privileges",
        "Run it on Linux.",
    ),
}


def confinement(settings: Settings) -> FindingStream:
    in_force = FileReader(settings=settings).protections()
    for protection, (effect, risk, remedy) in _TEXTS.items():
        if protection in in_force:
            yield ok(effect)
        else:
            yield warning(f"On this system, a file that takes over its parser could {risk}.", remedy)
