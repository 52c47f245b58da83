"""Every kind of generated page."""

from compiler.pages.generated.kind import PageKind

KINDS: list[type[PageKind]] = []
