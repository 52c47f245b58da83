"""A page for each channel: what it is for, who is active, what comes up, and its questions that got an answer."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, cast

from compiler.extract.answered_questions import is_about_others
from compiler.pages.generated.kind import PageKind
from compiler.pages.generated.people.activity import PageWriter, reader_of, section
from compiler.pages.page_structure import AssembledPage, PageMeta
from compiler.pages.parts import Heading, Line, PageLink, Paragraph, Part, Span
from schema.contributions import identifiers, stale_key
from store.git import stored_pages
from store.git.stored_pages import PageName
from store.people.contributions import StoredContribution
from text.plurals import counted
from text.words import clipped, key_of, slugify

if TYPE_CHECKING:
    from compiler.pages.catalog import Catalog

# People and subjects are counted over this many of the latest authors' turns, so that a long history costs no more.
WINDOW = 500
MAX_PEOPLE = 10
# The latest questions are on the channel's page. With more, each year has a page, or each month of a busy one.
MAX_QUESTIONS, MAX_IN_YEAR = 25, 40


@dataclass(frozen=True, kw_only=True)
class Channel:
    origin: str
    name: str
    named_from: int  # a unit
    shared: bool
    qualifier: str = ""  # tells it from another channel with the same slug


class ChannelPages(PageKind):
    name = "channel"

    def __init__(self, catalog: "Catalog") -> None:
        super().__init__(catalog)
        self.reader = reader_of(catalog)
        self._channels: dict[str, Channel | None] = {}
        self._named: dict[str, list[Channel]] = {}

    def keys_from(self, start: str, limit: int) -> Iterable[str]:
        return [key_of(channel.name) for channel in self.visible(self.reader.channels())]

    def named(self, keys: Set[str]) -> Iterable[PageMeta]:
        return map(self.meta_of, self.called(keys))

    def of_origin(self, origin: str) -> PageMeta | None:
        return next(map(self.meta_of, self.with_origins([origin])), None)

    def affected(self, stale: Set[str], pages: Set[str]) -> Iterable[str]:
        return [key_of(channel.name) for channel in self.visible(identifiers(stale))]

    def visible(self, origins: Iterable[str]) -> list[Channel]:
        """Those that the reader can read a message of, under the name that the latest message has."""
        wanted = set(origins) if self.name not in self.catalog.rules.drafted else set()
        for shared in (True, False):
            for one in self.reader.in_channels(wanted.difference(self._channels), "messages", 1, shared=shared):
                origin, name = one.record.origin or "", one.record.path
                self._channels[origin] = Channel(origin=origin, name=name, named_from=one.unit, shared=shared)
        found = (self._channels.setdefault(origin, None) for origin in sorted(wanted))
        return [channel for channel in found if channel and key_of(channel.name)]

    def with_origins(self, origins: Iterable[str]) -> list[Channel]:
        found = {channel.origin: key_of(channel.name) for channel in self.visible(origins)}
        return [channel for channel in self.called(set(found.values())) if channel.origin in found]

    def called(self, keys: Set[str]) -> list[Channel]:
        if unknown := keys - self._named.keys():
            by_key = defaultdict(list)
            for channel in self.visible(self.reader.channels(unknown)):
                by_key[key_of(channel.name)].append(channel)
            self._named |= {key: [_told_apart(one, by_key[key]) for one in by_key.get(key, ())] for key in unknown}
        return [channel for key in sorted(keys) for channel in self._named[key]]

    def meta_of(self, channel: Channel) -> PageMeta:
        meta = self.meta(
            f"#{channel.name}",
            named_from=[channel.named_from],
            shared=channel.shared,
            qualifier=channel.qualifier,
            subject=channel,
        )
        return replace(meta, keys=meta.keys | {stale_key(channel.origin)})

    def assemble(self, meta: PageMeta) -> AssembledPage:
        channel, writer = cast(Channel, meta.subject), PageWriter(self.catalog)
        own, shared = [channel.origin], channel.shared
        recent = writer.used(self.reader.in_channels(own, "messages", WINDOW, shared=shared))
        answers = writer.used(self.reader.in_channels(own, "answer", MAX_QUESTIONS + 1, shared=shared))
        purpose, cited = self._purpose(writer, channel)
        days = dict.fromkeys(str(one.record.day) for one in (recent[-1], recent[0]))
        count = counted(len({one.unit for one in recent}), "conversation")
        size = f"{'The latest ' if len(recent) == WINDOW else ''}{count}, {' to '.join(days)}."
        by_people = [one for one in recent if one.record.account]
        parts: list[Part] = [
            *([Paragraph([f"Purpose: {purpose}", *cited])] if purpose else []),
            Paragraph([size]),
            *section("Who is active", _active(writer, by_people)),
            *section("Subjects", writer.subjects(by_people, shared=shared, by_one=False)),
        ]
        if answers:
            parts += [Heading("Answered questions"), *writer.questions(answers[:MAX_QUESTIONS])]
        if len(answers) > MAX_QUESTIONS:
            archive = cast(QuestionPages, self.catalog.kinds[QuestionPages.name])
            parts += section("All answered questions", list(archive.index(channel)))
        description = clipped(purpose, 160) or size
        page = AssembledPage(meta=meta, parts=parts, description=description, wholly_restricted=not shared)
        return writer.finished(page)

    def _purpose(self, writer: PageWriter, channel: Channel) -> tuple[str, list[Span]]:
        """As Slack's list of channels gives it, or else as it was last set. It cites the message that set it."""
        posted = writer.used(self.reader.in_channels([channel.origin], "purpose", 1, shared=channel.shared))
        quote = posted[0].record.evidence if posted else None
        # The list knows neither the past, nor which source may be sent to a model.
        is_plain = not (self.view.reader.as_of or self.view.reader.outbound or None in self.catalog.rules.drafted)
        purpose = (self.reader.listed_purpose(channel.origin) if is_plain else "") or (quote.quote if quote else "")
        if is_about_others(purpose) and "@" not in purpose:
            return "", []
        return purpose, [quote] if quote and quote.quote == purpose else []


class QuestionPages(PageKind):
    """The answered questions of a channel that has many, by year or month. A new one changes only its own period."""

    name = "questions"

    def __init__(self, catalog: "Catalog") -> None:
        super().__init__(catalog)
        self._metas: dict[Channel, list[PageMeta]] = {}

    @property
    def _channels(self) -> ChannelPages:
        return cast(ChannelPages, self.catalog.kinds[ChannelPages.name])

    def keys_from(self, start: str, limit: int) -> Iterable[str]:
        channels = self._channels.with_origins(self._channels.reader.channels())
        return [meta.key for channel in channels for meta in self._of(channel)]

    def named(self, keys: Set[str]) -> Iterable[PageMeta]:
        dated = (match[1] for key in keys if (match := re.fullmatch(r"answered(.+)\d{4}", key)))
        channels = self._channels.called({key for stem in dated for key in (stem, stem[:-2])})
        return [meta for channel in channels for meta in self._of(channel) if meta.key in keys]

    def affected(self, stale: Set[str], pages: Set[str]) -> Iterable[str]:
        db, team = self.view.db, self.view.team or 0
        if not (origins := identifiers(stale)):
            return ()
        # A channel's namesakes are named after it.
        channels = self._channels.called({*pages, *self._channels.affected(stale, pages)})
        metas = [meta for channel in channels for meta in self._of(channel)]
        marks = map(_archive_key, origins | {channel.origin for channel in channels})
        stored = stored_pages.names(db, team, {*stored_pages.consulting(db, team, marks)})
        moved = stored ^ {PageName(meta.slug, meta.title, meta.keys) for meta in metas}
        return {key_of(page.slug.partition("--")[0]) for page in moved}

    def index(self, channel: Channel) -> Iterator[Line]:
        """A line for each year, with links to its pages."""
        periods = [(cast(tuple[Channel, str], meta.subject)[1], meta) for meta in self._of(channel)]
        for _, own in groupby(periods, lambda entry: entry[0][:4]):
            yield [span for period, meta in own for span in (", ", PageLink(meta, period))][1:]

    def assemble(self, meta: PageMeta) -> AssembledPage:
        channel, period = cast(tuple[Channel, str], meta.subject)
        writer = PageWriter(self.catalog)
        answers = writer.reader.in_channels([channel.origin], "answer", None, shared=channel.shared, period=period)
        count = counted(len(writer.used(answers)), "answered question")
        page = AssembledPage(
            meta=meta,
            parts=[Paragraph([f"{count} in ", writer.channel(answers[0]), "."]), *writer.questions(answers)],
            description=f"{count}.",
            wholly_restricted=not channel.shared,
            targets={_archive_key(channel.origin): []},
        )
        return writer.finished(page)

    def _of(self, channel: Channel) -> list[PageMeta]:
        if channel not in self._metas:
            months = self._channels.reader.answers_by_month(channel.origin, shared=channel.shared)
            years: Counter[str] = Counter()
            for month, count in months.items():
                years[month[:4]] += count
            periods = {month if years[month[:4]] > MAX_IN_YEAR else month[:4] for month in months}
            needed = sorted(periods, reverse=True) if years.total() > MAX_QUESTIONS else []
            self._metas[channel] = [self._meta(channel, period) for period in needed]
        return self._metas[channel]

    def _meta(self, channel: Channel, period: str) -> PageMeta:
        months = [period] if "-" in period else [f"{period}-{month:02}" for month in range(1, 13)]
        # A key of its own keeps it from being written again with the channel's page.
        meta = self.meta(
            f"answered {key_of(channel.name)} {period}",
            named_from=(),
            shared=channel.shared,
            qualifier=channel.qualifier,
            subject=(channel, period),
        )
        keys = meta.keys.union(stale_key(f"{channel.origin}@{month}") for month in months)
        first = self._channels.reader.in_channels([channel.origin], "answer", 1, shared=channel.shared, period=period)
        title = f"Answered in #{channel.name}, {period}"
        return replace(meta, title=title, keys=keys, named_from=frozenset(one.unit for one in first))


def _archive_key(origin: str) -> str:
    """Nothing marks it as stale. It only finds the stored pages of a channel's questions."""
    return f"archive@{origin}"


def _told_apart(channel: Channel, namesakes: Sequence[Channel]) -> Channel:
    """The whole team's pages are named among themselves, so that they are called the same for every reader."""
    is_alone = not any(other != channel and (other.shared or not channel.shared) for other in namesakes)
    return channel if is_alone else replace(channel, qualifier=slugify(channel.origin.partition(":")[2]))


def _active(writer: PageWriter, messages: Sequence[StoredContribution]) -> list[Line]:
    counts = Counter(one.record.account for one in messages)
    busiest = dict(counts.most_common(MAX_PEOPLE))
    names = writer.people(one for one in messages if one.record.account in busiest)
    lines: list[Line] = [[names[account], f": {counted(n, 'conversation')}"] for account, n in busiest.items()]
    others = len(counts) - len(busiest)
    return [*lines, [counted(others, "other")]] if others else lines
