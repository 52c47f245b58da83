"""Decides which pages exist for a reader without a model, and what they are called.

Every rule looks at one thing's names, and only at what the reader can see.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import PurePosixPath
from typing import NamedTuple

from compiler.extract.title_and_type import humanise, readable_path
from compiler.pages.page_structure import PageMeta
from compiler.pages.subjects import subject_pages
from compiler.pages.subjects.other_names import NameGroup, OtherNames
from compiler.versions.in_force import Version, Versions
from schema.derived import Subject, is_address
from store.wiki.wiki_reader import DocumentSubject, WikiReader
from text.words import key_of, slugify


class DocumentPages:
    def __init__(self, view: WikiReader, versions: Versions) -> None:
        self.view, self._versions = view, versions
        self.other_names = OtherNames(view)
        self._led_to: dict[str, list[PageMeta]] = {}
        self._named: dict[str, list[PageMeta]] = {}
        self._documents: dict[str, Sequence[DocumentSubject]] = {}

    def resolve(self, keys: Iterable[str]) -> dict[str, list[PageMeta]]:
        """The pages that each key leads to."""
        wanted = set(keys)
        if unknown := wanted.difference(self._led_to):
            self._look_up(unknown)
        return {key: self._led_to[key] for key in wanted}

    def _look_up(self, keys: set[str]) -> None:
        groups = self.other_names.groups(key for key in keys if not is_address(key))
        documents = self._subjects(keys.union(*(group.current for group in groups.values())))
        targets = {document.subject.redirect for document in documents if document.subject.redirect}
        with_targets = documents + self._subjects(targets)
        versioned = self._versions_of([document for document in with_targets if not document.subject.redirect])
        names = {document.named_by.subject.key for document in versioned}
        self._name(names.difference(self._named))
        self._led_to.update({key: [] for key in keys})
        for meta in sorted((meta for name in names for meta in self._named[name]), key=lambda meta: meta.slug):
            for key in meta.keys & keys:
                self._led_to[key].append(meta)
        things = {groups.get(key) or NameGroup(key) for key in keys if not is_address(key)}
        # A document about a thing is its page, unless it still has the thing's former name.
        free = [group for group in things if not any(self._documents[key] for key in group.current)]
        for meta in subject_pages.of_groups(self.view, free):
            for key in meta.keys & keys:
                self._led_to[key].append(meta)

    def _with_other_names(self, meta: PageMeta, groups: Mapping[str, NameGroup]) -> PageMeta:
        """A document's page is also that of its subject's other names, where they have no document of their own."""
        own = [groups[key] for key in sorted(meta.keys) if key in groups and key in groups[key].current]
        names = {key: name for group in own for key, name in group.names.items() if not self._documents[key]}
        if not names:
            return meta
        return replace(
            meta,
            keys=meta.keys.union(names),
            aliases=tuple(sorted({*meta.aliases, *names.values()})),
            named_from=meta.named_from.union(*(group.units for group in own)),
        )

    def _subjects(self, keys: set[str]) -> list[DocumentSubject]:
        unknown = keys.difference(self._documents)
        found = defaultdict(list)
        for document in self.view.subjects(unknown):
            for key in unknown.intersection(document.subject.keys):
                found[key].append(document)
        self._documents |= dict.fromkeys(unknown, ()) | found
        return list({document.unit: document for key in keys for document in self._documents[key]}.values())

    def _versions_of(self, documents: Sequence[DocumentSubject]) -> list["_Document"]:
        """Each of these with its other versions and copies."""
        histories = self._versions.histories(document.unit for document in documents)
        titles = {key_of(version.marks.source.title) for history in histories.values() for version in history}
        subjects = {document.unit: document for document in self._subjects(titles) if not document.subject.redirect}
        found = {}
        for document in documents:
            # A version that a model has read has its page through its entities.
            history = [version for version in histories[document.unit] if version.unit in subjects]
            first = history[0].unit if history else document.unit
            if first not in found:
                found[first] = _document(history, subjects) if history[1:] else _Document(document, (document,))
        return list(found.values())

    def _name(self, names: set[str]) -> None:
        """Makes the pages whose own name has one of these keys."""
        if not names:
            return
        named = [one for one in self._subjects(names) if one.subject.key in names and not one.subject.redirect]
        namesakes: dict[str, list[_Document]] = {name: [] for name in names}
        addresses: set[str] = set()
        for document in self._versions_of(named):
            if document.named_by.subject.key in names:
                namesakes[document.named_by.subject.key].append(document)
                addresses.update(key for file in document.files for key in file.subject.keys if is_address(key))
        stubs = defaultdict(list)
        for stub in self.view.referrers(addresses, only_stubs=True):
            stubs[stub.subject.redirect].append(stub.subject)
        for name, documents in namesakes.items():
            qualified = zip(documents, _qualifiers([document.named_by for document in documents]), strict=True)
            self._named[name] = [_document_page(document, qualifier, stubs) for document, qualifier in qualified]
        keys = (key for name in names for meta in self._named[name] for key in meta.keys if not is_address(key))
        groups = self.other_names.groups(keys)
        self._subjects(set[str]().union(*(group.keys for group in groups.values())))
        for name in names:
            self._named[name] = [self._with_other_names(meta, groups) for meta in self._named[name]]


class _Document(NamedTuple):
    named_by: DocumentSubject
    shown: tuple[DocumentSubject, ...]
    listed: tuple[DocumentSubject, ...] = ()
    title: str = ""  # without the marks of one version

    @property
    def files(self) -> tuple[DocumentSubject, ...]:
        return self.shown + self.listed


def _document(history: Sequence[Version], subjects: Mapping[int, DocumentSubject]) -> _Document:
    leaders = [version for version in history if version.leads] or history[:1]
    # The name comes from what the whole team can read, and from no upload. Without marks, it outlasts the version.
    among = [version for version in history if version.shared] or history
    name = min(among, key=lambda version: version.marks.is_upload).marks.name
    named_by = min(among, key=lambda version: (version.marks.is_upload, version.marks.source.title != name))
    return _Document(
        named_by=subjects[named_by.unit],
        shown=tuple(subjects[version.unit] for version in sorted(leaders, key=lambda version: not version.shared)),
        listed=tuple(subjects[version.unit] for version in history if version not in leaders),
        title=name if any(version.copy_of is None for version in among[1:]) else "",
    )


def _qualifiers(mains: list[DocumentSubject]) -> list[list[str]]:
    """For each page of one name, the shortest end of its path that tells it from the others."""
    if len(mains) == 1:
        return [[]]
    # The whole team's pages are named among themselves, so that they are called the same for every reader.
    paths = [[*readable_path(_path(main.subject))] for main in mains]
    endings: list[Counter[str]] = [Counter(), Counter()]
    for main, path in zip(mains, paths, strict=True):
        for among in endings[: 1 + main.shared]:
            among.update({slugify(" ".join(ending)) for ending in _endings(path)})
    return [
        next(
            (ending for ending in _endings(path) if endings[main.shared][slugify(" ".join(ending))] == 1),
            [_hash(main.subject)],
        )
        for main, path in zip(mains, paths, strict=True)
    ]


def formerly_at(slug: str, metas: Iterable[PageMeta]) -> list[PageMeta]:
    """The pages of the documents that may once have had this slug, as another version or beside other namesakes."""
    files = ((file.subject, meta) for meta in metas for file in (*meta.documents, *meta.other_versions))
    found = [(subject, meta) for subject, meta in files if _was_called(subject, slug)]
    # A few documents of one name and folder used to share a page, which the latest led.
    if len({subject.folder for subject, _ in found}) == 1:
        found = [min(found, key=lambda pair: (-(pair[0].source.dated or date.min).toordinal(), pair[0].source.path))]
    return list({meta.slug: meta for _, meta in found}.values())


def _was_called(subject: Subject, slug: str) -> bool:
    name, _, qualifier = slug.partition("--")
    paths = (_path(subject).split("/"), [*readable_path(_path(subject))])
    qualifiers = (_hash(subject), *(slugify(" ".join(ending)) for path in paths for ending in _endings(path)))
    return name in map(slugify, (*subject.former_names, subject.name)) and qualifier in qualifiers


def _path(subject: Subject) -> str:
    return f"{subject.folder}/{PurePosixPath(subject.source.path).name}"


def _hash(subject: Subject) -> str:
    return hashlib.sha256(subject.source.url.encode()).hexdigest()[:8]


def _endings(path: list[str]) -> list[list[str]]:
    *folder, file = path
    stem = file.rpartition(".")[0]
    return [[], *(folder[start:] for start in reversed(range(len(folder)))), [stem], [*folder, stem], path]


def _document_page(document: _Document, qualifier: list[str], stubs: Mapping[str | None, list[Subject]]) -> PageMeta:
    files, main = document.files, document.named_by.subject
    slug, title = slugify(main.name), document.title or main.name
    if qualifier:
        slug, title = f"{slug}--{slugify(' '.join(qualifier))}", f"{title} ({' / '.join(map(humanise, qualifier))})"
    keys = {key for file in files for key in file.subject.keys}
    aliases = {alias for file in document.shown for alias in file.subject.aliases}
    for stub in [stub for key in keys for stub in stubs.get(key, ())]:
        keys.update(stub.keys)
        aliases.update([stub.name] if stub.key != main.key else [])
    return PageMeta(
        key=main.key,
        slug=slug,
        title=title,
        type=main.type,
        aliases=tuple(sorted(aliases)),
        keys=frozenset(keys),
        shared=document.named_by.shared,
        documents=document.shown,
        other_versions=document.listed,
    )
