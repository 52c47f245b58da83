"""What a folder's .gitignore and .bibleignore files leave out."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from parsers.decoding import decode

IGNORE_FILES = (".gitignore", ".bibleignore")


@dataclass(frozen=True, kw_only=True)
class _Rule:
    base: str  # the ignore file's folder below the root: empty, or ending in a slash
    regex: re.Pattern[str]
    anchored: bool
    folders_only: bool
    excludes: bool

    def matches(self, path: str, *, is_folder: bool) -> bool:
        if self.folders_only and not is_folder:
            return False
        # The entry itself must match. pathspec also matches all that is below a match, by which
        # `!docs/` would bring back a file in docs that another rule names.
        subject = path.removeprefix(self.base) if self.anchored else path.rpartition("/")[2]
        return self.regex.fullmatch(subject) is not None


@dataclass(frozen=True, kw_only=True)
class IgnoreRules:
    """The rules that apply inside one folder.

    Each kind of ignore file has its own chain of rules, so that `!name` in one kind cannot undo the other.
    """

    chains: tuple[tuple[_Rule, ...], ...] = ((),) * len(IGNORE_FILES)

    def entering(self, base: str, names: Collection[str], read: Callable[[str], bytes]) -> "IgnoreRules":
        """Adds the rules of the folder at `base`, which holds `names`. Raises UnreadableError, or what `read` does."""
        return IgnoreRules(
            chains=tuple(
                (*chain, *_rules(name, read(base + name), base)) if name in names else chain
                for name, chain in zip(IGNORE_FILES, self.chains, strict=True)
            )
        )

    @property
    def fingerprint(self) -> str:
        """Changes when the rules do."""
        return repr([[{**vars(rule), "regex": rule.regex.pattern} for rule in chain] for chain in self.chains])

    def excludes(self, path: str, *, is_folder: bool) -> bool:
        return any(
            next((rule.excludes for rule in reversed(chain) if rule.matches(path, is_folder=is_folder)), False)
            for chain in self.chains
        )


def _rules(name: str, content: bytes, base: str) -> Iterator[_Rule]:
    # A wrong guess at a .bibleignore's encoding would publish a file that someone meant to keep out.
    for line in decode(content, strict=name == ".bibleignore").splitlines():
        if not line.endswith("\\ "):
            line = line.rstrip(" ")
        pattern = line.removeprefix("!").removesuffix("/")
        if not pattern.strip("/") or line.startswith("#"):
            continue
        rooted = "/" + pattern.removeprefix("/")
        if rooted.endswith("/**"):
            rooted += "/*"
        try:
            regex = GitIgnoreSpecPattern(rooted).regex
        except (ValueError, re.error):
            continue  # git passes over a malformed pattern too
        if regex is not None:
            yield _Rule(
                base=base,
                # pathspec shortens the pattern for "everything" to one that matches any character.
                regex=re.compile(".+", re.DOTALL) if regex.pattern == "." else regex,
                anchored="/" in pattern,
                folders_only=line.endswith("/"),
                excludes=not line.startswith("!"),
            )
