"""Lists a folder's files and subfolders, without reading any document."""

import errno
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from connectors.files.ignore import IgnoreRules
from connectors.slack.export.archive import is_export_root
from parsers.exports import notion
from schema.errors import UnreadableError

HOME_MARKER = ".bible-home"
EXPORT_ADVICE = "a Slack export; build it as its own PATH, so that private channels stay private"

_CLUTTER = frozenset(
    {
        "#recycle",
        "$recycle.bin",
        ".ds_store",
        "@eadir",
        "__macosx",
        "__pycache__",
        "desktop.ini",
        "ehthumbs.db",
        "icon\r",
        "lost+found",
        "system volume information",
        "thumbs.db",
    }
)


@dataclass(kw_only=True)
class FolderListing:
    """Paths are below the root, with forward slashes. The root itself is the empty path."""

    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)  # all that were looked into
    refused: dict[str, str] = field(default_factory=dict)  # with the reason
    unreadable: dict[str, str] = field(default_factory=dict)  # with the reason, which may be temporary
    rules: dict[str, IgnoreRules] = field(default_factory=dict)  # of each folder that was read
    mounts: list[str] = field(default_factory=list)
    # Left-out files count: they show that the folder is there, and not an empty mount point.
    has_content: bool = False


def walk_folder(root: Path, without: Collection[str] = (), only: Collection[str] | None = None) -> FolderListing:
    """Walks the folder. With `only`, it visits just those paths, under the same ignore rules."""
    found = FolderListing()
    wanted = None if only is None else {*only, *(str(above) for path in only for above in PurePosixPath(path).parents)}
    pending = [("", IgnoreRules())]
    while pending:
        path, rules = pending.pop()
        pending += _visit(root, path, rules, without, wanted, found)
    found.files.sort()
    found.mounts.sort()
    return found


def is_mount(folder: Path) -> bool:
    """Not `os.path.ismount`, which resolves every folder above this one, so that a deep tree takes seconds."""
    try:
        own, above = folder.lstat(), (folder / "..").lstat()
    except OSError:
        return False
    return own.st_dev != above.st_dev or own.st_ino == above.st_ino


def cause(error: OSError | UnreadableError) -> str:
    return (error.strerror or type(error).__name__).lower() if isinstance(error, OSError) else str(error)


def unsupported(name: str) -> str:
    return f"unsupported file type ({PurePosixPath(name).suffix.lower() or 'no extension'})"


def _visit(
    root: Path,
    path: str,
    rules: IgnoreRules,
    without: Collection[str],
    wanted: Collection[str] | None,
    found: FolderListing,
) -> list[tuple[str, IgnoreRules]]:
    """Adds one folder's entries to `found`, and returns the subfolders to visit."""
    folder, base = root / path, f"{path}/" if path else ""
    if is_mount(folder):
        found.mounts.append(path)
    try:
        with os.scandir(folder) as listing:
            entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
    except OSError as error:
        found.unreadable[path] = f"cannot be read: {cause(error)}"
        found.has_content = True
        return []
    if is_clutter_folder(base, entries):
        found.has_content = True
        return []
    found.folders.append(path)
    if is_export_root(folder, entries):
        found.refused[path] = EXPORT_ADVICE
        found.has_content = True
        return []
    try:
        rules = found.rules[path] = rules.entering(base, entries, partial(_read, root))
    except (OSError, UnreadableError) as error:
        found.unreadable[path] = f"has an ignore file that cannot be read: {cause(error)}"
        found.has_content = True
        return []

    subfolders = []
    for name, is_folder in entries.items():
        if name.lower() in _CLUTTER or (wanted is not None and base + name not in wanted):
            continue
        if _is_hidden(name) or base + name in without or rules.excludes(base + name, is_folder=is_folder):
            found.has_content = True
        elif is_folder:
            subfolders.append((base + name, rules))
        elif reason := why_redundant(name, entries):
            found.refused[base + name] = reason
        else:
            found.files.append(base + name)
            found.has_content = True
    return subfolders


def _read(root: Path, path: str) -> bytes:
    if not (root / path).is_file():
        raise OSError(errno.EINVAL, "not a regular file", path)
    return (root / path).read_bytes()


def is_clutter_folder(base: str, names: Collection[str]) -> bool:
    """Whether a folder is this product's home, or holds the icons that Confluence adds to every export."""
    return HOME_MARKER in names or (base.endswith("images/icons/") and "bullet_blue.gif" in names)


def why_redundant(name: str, siblings: Collection[str]) -> str | None:
    if notion.has_full_twin(name, siblings):
        return "one view of a Notion database, which is read in full from the _all.csv file beside it"
    return None


def is_left_out(name: str) -> bool:
    return name.lower() in _CLUTTER or _is_hidden(name)


def _is_hidden(name: str) -> bool:
    """Whether it is a dot file, or a lock file or working copy that an editor leaves beside a document."""
    working = name.startswith("~") and name.lower().endswith(".tmp")
    return working or name.startswith((".", "~$")) or name.endswith("~") or name == "node_modules"
