"""Groups files into documents. Files of one name may also be a series, or be for different countries or customers."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, product
from pathlib import PurePosixPath

from compiler.versions.marks import SKETCH_SIZE
from schema.versions import VersionMarks
from store.wiki.version_marks import StoredMarks

# The share of phrases that two revisions of one text have in common, and that one text has in two formats.
SIMILAR, SAME = 0.3, 0.75
Group = list[StoredMarks]


def documents(files: Iterable[StoredMarks]) -> list[Group]:
    """The files of each document. Uploads are placed last, so that they cannot change how the others are grouped."""
    ordered = sorted(files, key=lambda file: (file.marks.source.path, file.marks.source.url))
    groups = _grouped([file for file in ordered if not file.marks.is_upload])
    alone = []
    for upload in _grouped([file for file in ordered if file.marks.is_upload]):
        homes = [group for group in groups if _any(_resembles, upload, group)]
        if len(homes) == 1:
            homes[0] += upload
        else:
            alone.append(upload)
    return groups + alone


def is_copy(one: VersionMarks, other: VersionMarks) -> bool:
    if one.text_key == other.text_key:
        return True
    is_converted = PurePosixPath(one.source.path).suffix != PurePosixPath(other.source.path).suffix
    is_marked_alike = (one.number, one.figures, one.file_key) == (other.number, other.figures, other.file_key)
    return is_converted and is_marked_alike and _similarity(one, other) >= SAME


def names(one: VersionMarks, other: VersionMarks) -> bool:
    """Whether either says, by the other's title, that `one` replaces `other`."""
    return other.name_key in one.replaces or one.name_key in other.replaced_by


def _grouped(files: Sequence[StoredMarks]) -> list[Group]:
    near = [_flat(part) for part in _connected([[file] for file in files], _belongs_beside)]
    groups = []
    for part in _connected(near, _belongs_elsewhere):
        # An archived "Leave" cannot be a version of both Germany's and France's.
        live = [group for group in part if any(file.marks.stage != "old" for file in group)]
        is_one = all(_any(_belongs_elsewhere, *pair) for pair in combinations(live, 2))
        groups += [_flat(part)] if is_one else part
    return groups


def _connected(groups: Sequence[Group], linked: Callable[[VersionMarks, VersionMarks], bool]) -> list[list[Group]]:
    parts: list[list[Group]] = []
    for group in groups:
        touching = [part for part in parts if _any(linked, group, _flat(part))]
        parts = [*(part for part in parts if part not in touching), [*(g for part in touching for g in part), group]]
    return parts


def _flat(groups: Iterable[Group]) -> Group:
    return [file for group in groups for file in group]


def _any(linked: Callable[[VersionMarks, VersionMarks], bool], first: Group, second: Group) -> bool:
    return any(linked(one.marks, other.marks) for one, other in product(first, second))


def _belongs_beside(one: VersionMarks, other: VersionMarks) -> bool:
    if one.text_key == other.text_key:
        return True
    if one.place != other.place:
        return False
    if names(one, other) or names(other, one):
        return True
    if one.title_key == other.title_key:
        # A browser also numbers downloads that have nothing in common but their name.
        is_chance = (one.is_copy or other.is_copy) and not (one.is_titled or one.is_rule or _is_marked(one, other))
        return not _is_series(one, other) and (not is_chance or _similarity(one, other) >= SIMILAR)
    if one.file_key != other.file_key or _is_series(one, other):
        return False
    # The titles differ, or only one format has kept its title.
    return _is_marked(one, other) or (one.is_titled != other.is_titled and _similarity(one, other) >= SIMILAR)


def _belongs_elsewhere(one: VersionMarks, other: VersionMarks) -> bool:
    """In another folder, a document of the same name is another document unless something says otherwise."""
    if names(one, other) or names(other, one):
        return not (one.is_local or other.is_local) or _is_nested(one, other)
    if one.title_key != other.title_key or one.place == other.place or _is_series(one, other):
        return False
    for above, below in ((one, other), (other, one)):
        if above.stage in ("old", "draft") and below.stage != above.stage and _is_above(above, below):
            return True
    if one.is_local or other.is_local:
        return False
    is_revised = one.replaces_earlier or other.replaces_earlier or _similarity(one, other) >= SIMILAR
    return _is_marked(one, other) and (is_revised or _is_nested(one, other))


def _resembles(upload: VersionMarks, other: VersionMarks) -> bool:
    return upload.text_key == other.text_key or (upload.title_key == other.title_key and not _is_series(upload, other))


def _is_marked(one: VersionMarks, other: VersionMarks) -> bool:
    return one.number != other.number or one.stage != other.stage


def _is_above(one: VersionMarks, other: VersionMarks) -> bool:
    return other.place[: len(one.place)] == one.place


def _is_nested(one: VersionMarks, other: VersionMarks) -> bool:
    return _is_above(one, other) or _is_above(other, one)


def _is_series(one: VersionMarks, other: VersionMarks) -> bool:
    """Names that differ by a date are those of a series, unless the documents are of a kind that is reissued."""
    if one.named_date == other.named_date:
        return False
    if any(marks.is_rule or marks.effective or marks.replaces_earlier for marks in (one, other)):
        return False
    if one.named_date and other.named_date:
        return not (one.number and other.number and one.number != other.number and _similarity(one, other) >= SIMILAR)
    return not _is_marked(one, other)


def _similarity(one: VersionMarks, other: VersionMarks) -> float:
    """Estimates the share of their phrases that both have."""
    sample = sorted({*one.sketch, *other.sketch})[:SKETCH_SIZE]
    return len(set(sample).intersection(one.sketch, other.sketch)) / max(len(sample), 1)
