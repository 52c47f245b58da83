"""A page for each person with a footprint: their role, documents, subjects, channels and answers.

It quotes nothing that others say about them, since without a model work cannot be told from gossip.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import replace
from functools import cached_property
from typing import cast

from compiler.pages.generated.kind import PageKind
from compiler.pages.generated.people.activity import PageWriter, reader_of, section
from compiler.pages.generated.people.roster import Person, Roster
from compiler.pages.page_structure import AssembledPage, PageMeta
from compiler.pages.parts import Heading, Line, PageLink, Paragraph, Part, Span, spans
from schema.contributions import VERBS, identifiers, name_account, stale_key
from store.people.contributions import StoredContribution
from text.plurals import counted
from text.words import clipped

# A page is made from this many of a person's latest contributions, so that it costs the same however much they write.
WINDOW = 200
MAX_DOCUMENTS, MAX_ANSWERS, MAX_MAIL, MAX_TITLE = 100, 10, 10, 100


class PersonPages(PageKind):
    name = "person"

    @cached_property
    def roster(self) -> Roster:
        return Roster(reader_of(self.catalog))

    def keys_from(self, start: str, limit: int) -> Iterable[str]:
        return self.roster.reader.name_keys(start, limit)

    def named(self, keys: Set[str]) -> Iterable[PageMeta]:
        people = [person for person in self._people(keys) if person.has_footprint]
        return [self._meta(person) for person in people if not self._host(person)]

    def of_accounts(self, accounts: Collection[str]) -> dict[str, PageMeta]:
        """The page of each account's owner, if they have one."""
        found = {}
        for account, person in self.roster.of_accounts(accounts).items():
            if page := self._host(person) or (self._is_allowed and person.has_footprint and self._meta(person)):
                found[account] = page
        return found

    def affected(self, stale: Set[str], pages: Set[str]) -> Iterable[str]:
        if not stale:
            return ()
        # Which version of a document leads its page decides who owns it.
        return self.roster.keys_of(identifiers(stale).union(self.roster.reader.owners(pages))) - {""}

    def assemble(self, meta: PageMeta) -> AssembledPage:
        page = AssembledPage(meta=meta, wholly_restricted=not meta.shared)
        return self._with_footprint(page, cast(Person, meta.subject))

    def extend(self, page: AssembledPage) -> AssembledPage:
        people = self._people([page.meta.key]) if page.meta.type == self.name else []
        hosted = (person for person in people if (host := self._host(person)) and host.slug == page.meta.slug)
        return self._with_footprint(page, person) if (person := next(hosted, None)) else page

    def moved(self, key: str, slug: str) -> PageMeta | None:
        return next((self._host(person) for person in self._people([key]) if self._meta(person).slug == slug), None)

    @property
    def _is_allowed(self) -> bool:
        """Under a draft rule a page holds only approved claims, and nobody can approve a count."""
        return self.name not in self.catalog.rules.drafted

    def _people(self, keys: Iterable[str]) -> list[Person]:
        return self.roster.named(filter(None, keys)) if self._is_allowed else []

    def _host(self, person: Person) -> PageMeta | None:
        """The model's page about this person, if the name can mean nobody else."""
        written = self.catalog.resolve([person.key])[person.key]
        written = [meta for meta in written if meta.entities and meta.type == self.name and meta.key == person.key]
        if shared := [meta for meta in written if meta.shared]:
            is_only = person.is_only_in_team or (person.is_only and not person.is_known_to_team)
            return shared[0] if is_only and len(shared) == 1 else None
        return written[0] if person.is_only and len(written) == 1 and not person.has_shared_footprint else None

    def _meta(self, person: Person) -> PageMeta:
        shared = person.has_shared_footprint
        # The whole team's pages are named among themselves, so that they are called the same for every reader.
        others = [
            other
            for other in self.roster.named([person.key])
            if other != person and (other.has_shared_footprint if shared else other.has_footprint)
        ]
        qualifier = hashlib.sha256(person.own_account.encode()).hexdigest()[:6] if others else ""
        meta = self.meta(
            person.name, named_from=[person.named_from], shared=shared, qualifier=qualifier, subject=person
        )
        keys = map(stale_key, (*person.accounts, name_account(person.key)))
        title = f"{person.name} ({qualifier})" if others else person.name
        return replace(meta, title=title, keys=meta.keys.union(keys))

    def _with_footprint(self, page: AssembledPage, person: Person) -> AssembledPage:
        writer = PageWriter(self.catalog)
        if page.meta.shared:
            role = self._role(person) if person.is_known_to_team else ""
            parts = self._sections(writer, person, [True], depth=2, is_brief=bool(page.outline))
            restricted = self._sections(writer, person, [False], depth=3)
        else:
            role, parts, restricted = self._role(person), self._sections(writer, person, [True, False], depth=2), []
        linked = [span.page.title for span in spans(parts) if isinstance(span, PageLink)]
        topics = ", ".join(list(dict.fromkeys(linked))[:3])
        description = " ".join(filter(None, [role, topics and f"Active on {topics}."]))
        if role:
            writer.units.add(person.named_from)
        introduction = [Paragraph([role])] if role else []
        if page.outline:  # the job title goes above the model's text
            page = replace(page, notices=[*page.notices, *introduction])
        else:
            parts = [*introduction, *parts]
        page = replace(page, parts=[*page.parts, *parts], restricted_parts=restricted, description=description)
        return writer.finished(page)

    def _role(self, person: Person) -> str:
        """What the directory says. Guests cannot look people up in it."""
        if self.view.reader.status != "employee":
            return ""
        title = clipped(person.title, MAX_TITLE).rstrip(".")
        left = "Their account has been deactivated." if person.has_left else ""
        return " ".join(filter(None, [title and f"Job title: {title}.", left]))

    def _sections(
        self, writer: PageWriter, person: Person, scopes: list[bool], depth: int, *, is_brief: bool = False
    ) -> list[Part]:
        """`scopes` says whether to take what the whole team can read, what it cannot, or both.

        `is_brief` leaves out their statements, for a page on which a model has filed those that matter.
        """
        shared, reader = scopes == [True], writer.reader
        accounts = person.credited(shared=shared)
        files = [one for scope in scopes for one in reader.files_of(accounts, MAX_DOCUMENTS + 1, shared=scope)]
        recent = [one for scope in scopes for one in reader.by_accounts(person.accounts, WINDOW, shared=scope)]
        recent = [one for one in recent if one.record.weight]
        recent.sort(key=lambda one: (float(one.record.ts or 0), str(one.record.day), one.record.item), reverse=True)
        messages, answers, mail = (
            [one for one in recent if one.record.kind == kind][:WINDOW] for kind in ("messages", "answer", "sender")
        )
        writer.used([*files, *recent])
        documents = _documents(writer, files, shared=shared)
        if len(files) > MAX_DOCUMENTS:
            documents = [*documents[:MAX_DOCUMENTS], ["There are more. Search by author to find them."]]
        parts = [
            *section("Documents", documents, depth),
            *section("Subjects", [] if is_brief else writer.subjects(messages, shared=shared, by_one=True), depth),
            *section("Recent statements", [] if is_brief else writer.statements(messages, answers), depth),
            *section("Channels", _channels(writer, messages, answers), depth),
        ]
        if len(recent) >= WINDOW:
            parts.append(Paragraph([f"Subjects and channels are counted from {recent[-1].record.day} on."]))
        if answers:
            parts += [Heading("Questions answered", depth), *writer.questions(answers[:MAX_ANSWERS], by_one=True)]
        return [*parts, *section("Mail", _documents(writer, mail[:MAX_MAIL], shared=shared), depth)]


def _documents(writer: PageWriter, files: Sequence[StoredContribution], *, shared: bool) -> list[Line]:
    """A line for each page that holds one of these files. An earlier version may have had another owner."""
    keys = writer.reader.document_keys([one.unit for one in files]) if files else {}
    targets = writer.resolve(keys.values(), shared=shared)
    replaced = writer.catalog.versions.set_aside(keys)
    lines: dict[str, tuple[bool, str, Line]] = {}
    for one in sorted(files, key=lambda one: (one.record.kind != "owner", one.record.path, one.record.account or "")):
        record = one.record
        for page in targets.get(keys.get(one.unit, ""), ()):
            if one.unit in page.units - replaced and record.evidence:
                day = f" on {record.day}" if record.kind == "sender" and record.day else ""
                line: Line = [f"{VERBS[record.kind]} ", PageLink(page), day, record.evidence]
                lines.setdefault(page.slug, (record.kind != "owner", page.title.casefold(), line))
    return [line for *_, line in sorted(lines.values(), key=lambda entry: entry[:2])]


def _channels(
    writer: PageWriter, messages: Sequence[StoredContribution], answers: Sequence[StoredContribution]
) -> list[Line]:
    by_channel = defaultdict(list)
    for one in (*messages, *answers):
        by_channel[one.record.origin].append(one)
    lines: list[Line] = []
    for own in sorted(by_channel.values(), key=lambda own: -len({one.unit for one in own})):
        counts = [counted(len({one.unit for one in own}), "conversation")]
        if answered := sum(one.record.kind == "answer" for one in own):
            counts.append(counted(answered, "answer"))
        latest = max(str(one.record.day) for one in own)
        line: list[Span] = [writer.channel(own[0]), f": {' and '.join(counts)}, most recently on {latest}"]
        lines.append(line)
    return lines
