"""Checks the home's permissions, and the free space on each disk that is written to."""

import os
import shlex
import shutil
import tempfile
from pathlib import Path

from schema.settings import Settings
from services.doctor.findings import FindingStream, failure, ok, warning
from store.db.encryption import KEY_FILE

FULL_BYTES, LOW_BYTES = 200 * 10**6, 2 * 10**9


def existing_ancestor(path: Path) -> Path:
    """The path itself if it exists, or else its nearest parent that does."""
    return next(candidate for candidate in (path, *path.parents) if os.path.lexists(candidate))


def is_writable(folder: Path) -> bool:
    """Whether this user can write to the folder, or create it."""
    found = existing_ancestor(folder)
    return found.is_dir() and os.access(found, os.R_OK | os.W_OK | os.X_OK)


def home(settings: Settings) -> FindingStream:
    root, wikis = settings.home, settings.home / "wiki"
    if unwritable := next((folder for folder in (root, wikis) if not is_writable(folder)), None):
        yield failure(
            f"{unwritable} is not a folder that this user can write.",
            "Give it to this user, mount it writable, or set BIBLE_HOME to another.",
        )
        return
    yield ok(f"The home is {root}." if root.exists() else f"The home, {root}, will be made by the first command.")
    for repo in sorted(wikis.glob("*/.git")):
        if repo.stat().st_uid != os.geteuid():
            yield failure(
                f"{repo.parent} belongs to another user, so git refuses to work in it.",
                f"Run Company Bible as that user, or `chown -R {os.geteuid()} {shlex.quote(str(repo.parent))}`.",
            )
    # If others cannot enter the home, they cannot reach anything in it.
    inside = [wikis, root / KEY_FILE, root / "blobs"] if _is_open(root) else []
    outside = [settings.blob_folder] if settings.blobs and not settings.bucket else []
    if exposed := [str(path) for path in (*inside, *outside) if _is_open(path)]:
        yield warning(
            f"Other users of this machine can reach {', '.join(exposed)}.",
            f"Run `chmod go-rwx {shlex.join(exposed)}`.",
        )


def _is_open(path: Path) -> bool:
    return os.path.exists(path) and bool(path.stat().st_mode & 0o077)  # noqa: PTH110, as Path's raises if it may not look


def space(settings: Settings) -> FindingStream:
    folders = [
        settings.home,
        settings.home / "postgres",
        settings.home / "wiki",
        *([] if settings.bucket else [settings.blob_folder]),
    ]
    try:
        folders.append(Path(tempfile.gettempdir()))
    except FileNotFoundError:
        yield failure("No temporary folder can be written.", "Mount one at /tmp, or set TMPDIR.")
    disks = {existing_ancestor(folder).stat().st_dev: folder for folder in reversed(folders)}
    for folder in sorted(disks.values()):
        free = shutil.disk_usage(existing_ancestor(folder)).free
        text = f"The disk of {folder} has {free / 1e9:,.1f} GB free."
        if free < FULL_BYTES:
            yield failure(
                f"The disk of {folder} is full: it has {free / 1e6:,.0f} MB free.", "Make room, or enlarge it."
            )
        else:
            yield ok(text) if free >= LOW_BYTES else warning(text, "Make room, or enlarge it.")
