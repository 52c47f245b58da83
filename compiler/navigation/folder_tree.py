"""The folders that become areas. A chain of single folders is one area, and a folder of one document is none."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from posixpath import commonpath

from compiler.extract.filing import folder_title
from store.wiki.folders import Entry, FolderSample


@dataclass(frozen=True, kw_only=True)
class Folder:
    path: str
    samples: Sequence[Entry]  # a few of its documents, with its index page first
    folders: Sequence["Folder"]
    lone: Sequence[Entry]  # the documents of those folders inside it that hold only one

    @property
    def id(self) -> str:
        return self.path.removesuffix("/")

    @property
    def witness(self) -> Entry:
        """A document in it, which shows how its name is spelled and that the reader may know the name."""
        return next(iter((*self.samples, *self.lone)), None) or self.folders[0].witness

    @property
    def title(self) -> str:
        return title_at(self.path, self.witness)

    def walk(self) -> Iterator["Folder"]:
        yield self
        for folder in self.folders:
            yield from folder.walk()


def title_at(path: str, inside: Entry) -> str:
    depth = path.count("/") - 1
    return folder_title(inside.filing.names[depth - 1]) if depth else "Documents"


def common_path(first: str, last: str) -> str:
    return commonpath([first, last]) + "/"


def parent_of(path: str) -> str:
    return path.removesuffix("/").rpartition("/")[0] + "/"


def build(samples: Sequence[FolderSample]) -> Folder:
    """The deepest folder that holds all of these."""
    paths = [sample.path for sample in samples]
    path = common_path(min(paths), max(paths))
    below = defaultdict(list)
    for sample in samples:
        below[sample.path.removeprefix(path).partition("/")[0]].append(sample)
    own, inside = below.pop("", []), [below[name] for name in sorted(below)]
    return Folder(
        path=path,
        samples=own[0].entries if own else (),
        folders=[build(some) for some in inside if not _is_lone(some)],
        lone=[some[0].entries[0] for some in inside if _is_lone(some)],
    )


def _is_lone(samples: Sequence[FolderSample]) -> bool:
    return len(samples) == len(samples[0].entries) == 1
