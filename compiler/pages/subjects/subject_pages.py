"""Names the pages of the things that no document is about, and picks the statements that belong on them."""

from collections.abc import Collection, Iterable, Iterator

from compiler.pages.page_structure import PageMeta
from compiler.pages.subjects import notability
from compiler.pages.subjects.other_names import NameGroup
from schema.derived import MentionWeight
from store.wiki.names import NameCounts, counts
from store.wiki.wiki_reader import StoredMention, WikiReader
from text.naming import key_phrases
from text.sentences import has_figure, has_rule
from text.words import slugify


def of_groups(view: WikiReader, groups: Collection[NameGroup]) -> Iterator[PageMeta]:
    """A page for each of these things that deserves one."""
    counted = {name.key: name for name in counts(view, {key for group in groups for key in group.keys})}
    for group in groups:
        names = [counted[key] for key in sorted(group.keys) if key in counted]
        if names and notability.deserves_page(names, group):
            yield _meta(group, names)


def _meta(group: NameGroup, names: list[NameCounts]) -> PageMeta:
    # Only a key that statements use is listed, so the page takes the best of those.
    main = max(names, key=lambda name: (name.key == group.key, name.key in group.current, len(name.sources)))
    spelled = group.names.get(main.key) or notability.spelling(main)
    title = spelled[0].upper() + spelled[1:] if spelled.islower() and " " in spelled else spelled
    return PageMeta(
        key=main.key,
        slug=slugify(title),
        title=title,
        type="topic",
        aliases=tuple(sorted(name for key, name in group.names.items() if key != main.key)),
        keys=group.keys,
        named_from=group.units,
    )


def about(meta: PageMeta, mentions: Iterable[StoredMention]) -> list[StoredMention]:
    """Those of the statements that say something of the subject, and do not just use its name or the same word."""
    written = meta.documents or meta.entities
    names = (meta.title, *meta.aliases)
    ordinary = {name for name in names if " " not in name and key_phrases.is_ordinary(name)}
    # A document's title may well be an ordinary word, and mean it. An acronym for that title, such as "CAB", does not.
    ordinary = {name for name in ordinary if not written or (meta.named_from and name.isupper())}

    def is_about(mention: StoredMention) -> bool:
        text = mention.claim.text
        specific = bool(written) or has_figure(text) or has_rule(text)
        if mention.weight in (MentionWeight.NEARBY, MentionWeight.CONTEXT):
            # A reply that does not name the subject has often moved on, unless it gives a figure.
            return mention.named or (specific if written or mention.claim.voice == "document" else has_figure(text))
        is_spelled = (name in text if name in ordinary else name.lower() in text.lower() for name in names)
        if ordinary and not mention.named and not any(is_spelled):
            return False
        return mention.weight >= MentionWeight.SUBJECT or specific

    found = list(mentions)
    # A name that is only ever passed over still has its page, which may not be empty.
    return list(filter(is_about, found)) or [mention for mention in found if mention.named]
