"""Decides which pages exist for a reader without a model, and what they are called.

Every rule looks at one key, and only at what the reader can see.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from compiler.extract.title_and_type import humanise, is_address, readable_path
from compiler.pages.page_structure import PageMeta
from schema.derived import Subject
from store.wiki.wiki_reader import DocumentSubject, MentionCounts, WikiReader
from text.words import slugify

# The most documents of one name and folder that share a page.
MAX_COPIES = 3


class DocumentPages:
    def __init__(self, view: WikiReader) -> None:
        self.view = view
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
        documents = self._subjects(keys)
        targets = {document.subject.redirect for document in documents if document.subject.redirect}
        with_targets = documents + self._subjects(targets)
        names = {document.subject.key for document in with_targets if not document.subject.redirect}
        self._group(names.difference(self._named))
        self._led_to.update({key: [] for key in keys})
        for meta in sorted((meta for name in names for meta in self._named[name]), key=lambda meta: meta.slug):
            for key in meta.keys & keys:
                self._led_to[key].append(meta)
        taken = {key for document in documents for key in document.subject.keys}
        if free := [key for key in keys - taken if not is_address(key)]:
            for counted in filter(_deserves_page, self.view.mention_counts(free)):
                self._led_to[counted.key] = [_topic(counted)]

    def _subjects(self, keys: set[str]) -> list[DocumentSubject]:
        unknown = keys.difference(self._documents)
        found = defaultdict(list)
        for document in self.view.subjects(unknown):
            for key in unknown.intersection(document.subject.keys):
                found[key].append(document)
        self._documents |= dict.fromkeys(unknown, ()) | found
        return list({document.unit: document for key in keys for document in self._documents[key]}.values())

    def _group(self, names: set[str]) -> None:
        """Documents with one name share a page if they share a folder."""
        if not names:
            return
        folders: dict[str, dict[str, list[DocumentSubject]]] = {name: defaultdict(list) for name in names}
        addresses: set[str] = set()
        for document in self._subjects(names):
            if document.subject.key in names and not document.subject.redirect:
                folders[document.subject.key][slugify(document.subject.folder)].append(document)
                addresses.update(filter(is_address, document.subject.keys))
        stubs = defaultdict(list)
        for stub in self.view.referrers(addresses, only_stubs=True):
            stubs[stub.subject.redirect].append(stub.subject)
        for name, by_folder in folders.items():
            groups = [sorted(group, key=_precedence) for group in by_folder.values()]
            # Many documents under one title are a series, such as minutes, and not copies of one another.
            groups = [
                part
                for group in groups
                for part in ([[document] for document in group] if len(group) > MAX_COPIES else [group])
            ]
            qualified = zip(groups, _qualifiers(groups), strict=True)
            self._named[name] = [_document_page(group, qualifier, stubs) for group, qualifier in qualified]


def _qualifiers(groups: list[list[DocumentSubject]]) -> list[list[str]]:
    """For each page of one name, the shortest end of its path that tells it from the others."""
    if len(groups) == 1:
        return [[]]
    # The whole team's pages are named among themselves, so that they are called the same for every reader.
    mains = [group[0] for group in groups]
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


def was_called(subject: Subject, slug: str) -> bool:
    """Whether an exported document's page may have had this slug, when names still held the export's ids."""
    name, _, qualifier = slug.partition("--")
    path = _path(subject).split("/")
    renamed = subject.former_names or [*readable_path(_path(subject))] != path
    names = (*subject.former_names, subject.name) if qualifier and renamed else subject.former_names
    qualifiers = (_hash(subject), *(slugify(" ".join(ending)) for ending in _endings(path)))
    return name in map(slugify, names) and qualifier in qualifiers


def _path(subject: Subject) -> str:
    return f"{subject.folder}/{PurePosixPath(subject.source.path).name}"


def _hash(subject: Subject) -> str:
    return hashlib.sha256(subject.source.url.encode()).hexdigest()[:8]


def _endings(path: list[str]) -> list[list[str]]:
    *folder, file = path
    stem = file.rpartition(".")[0]
    return [[], *(folder[start:] for start in reversed(range(len(folder)))), [stem], [*folder, stem], path]


def _document_page(
    group: list[DocumentSubject], qualifier: list[str], stubs: Mapping[str | None, list[Subject]]
) -> PageMeta:
    documents, main = tuple(group), group[0].subject
    slug, title = slugify(main.name), main.name
    if qualifier:
        slug, title = f"{slug}--{slugify(' '.join(qualifier))}", f"{title} ({' / '.join(map(humanise, qualifier))})"
    keys = {key for document in documents for key in document.subject.keys}
    aliases = {alias for document in documents for alias in document.subject.aliases}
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
        shared=group[0].shared,
        documents=documents,
    )


def _precedence(document: DocumentSubject) -> tuple[bool, bool, int, str, str]:
    source = document.subject.source
    return (
        not document.shared,
        source.outdated,
        -(source.dated.toordinal() if source.dated else 0),
        source.path,
        source.url,
    )


def _deserves_page(counted: MentionCounts) -> bool:
    if counted.declared and counted.units >= 3 and counted.statements + counted.nearby >= 4:
        return True
    if len(counted.names) < max(2, (counted.statements - counted.links) / 6):
        return False
    # A shared link counts for half a statement.
    if counted.conversations >= 2 and counted.statements - counted.links / 2 >= 2.5:
        return True
    return counted.featured >= 3 and counted.statements >= 5


def _topic(counted: MentionCounts) -> PageMeta:
    counts = Counter(counted.names)
    # Lower case is how chat types, not how a name is spelled.
    name = min(counts, key=lambda name: (name.islower(), -counts[name], name))
    title = name[0].upper() + name[1:] if name.islower() else name
    return PageMeta(
        key=counted.key, slug=slugify(title), title=title, type="topic", aliases=(), keys=frozenset([counted.key])
    )
