"""What a file says about which version of a document it is."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from schema.derived import Provenance

Stage = Literal["draft", "final", "old"]
# How a file stands, for one reader on one day. A plain document that has no other version has no status.
VersionStatus = Literal["current", "unclear", "replaced", "outranked", "coming", "draft", "archived"]
# Each completes "This file is".
STATUS_LABELS: dict[VersionStatus | None, str] = {
    "current": "the version in force",
    "unclear": "one of several versions that may be in force",
    "replaced": "an earlier version, now replaced",
    "outranked": "not in force, since a version of higher rank stands",
    "coming": "not yet in force",
    "draft": "a draft",
    "archived": "archived or marked as outdated",
}
KEY_PREFIX = "~"


class Period(NamedTuple):
    """The days that a written date may mean: "2026" is a whole year, and "1/4/2026" has two readings."""

    first: date
    last: date


@dataclass(frozen=True, kw_only=True)
class VersionMarks:
    source: Provenance
    name: str  # its title, without the marks
    place: tuple[str, ...]  # its source and folders, without those that only hold archives, drafts or years
    # Files with the same value of one of these three keys may be versions of one document.
    file_key: str
    title_key: str  # with whatever its file's name adds, such as a customer
    text_key: str
    name_key: str  # of its title alone, by which other documents name it
    replaces: tuple[str, ...] = ()  # the name keys of the documents that it says it replaces
    replaced_by: tuple[str, ...] = ()
    replaces_earlier: bool = False  # it says that it replaces something, named or not
    number: tuple[int, ...] = ()
    stage: Stage | None = None
    is_copy: bool = False  # by its name
    effective: Period | None = None
    effective_at: int | None = None  # the offset of the line that states it
    named_date: Period | None = None
    is_titled: bool = False  # its content states its title
    is_rule: bool = False  # its name is that of a standing document, such as a policy
    is_local: bool = False  # it is for the country or the subject that its folder is named after
    is_upload: bool = False  # anyone could have added it
    sketch: tuple[int, ...] = ()  # the smallest hashes of its phrases
    figures: int = 0  # a hash of its numbers

    @property
    def keys(self) -> set[str]:
        return {self.file_key, self.title_key, self.text_key, self.name_key, *self.replaces, *self.replaced_by}

    @property
    def starts(self) -> date | None:
        """The first day on which it may be in force."""
        period = self.effective or self.named_date
        return period.first if period else self.source.dated
