"""Includes a document in a page as it stands, short of the text that its reader must not get."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from compiler.chunk.passages import under_headings
from compiler.pages.assembly import document_links
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import IncludedDocument, MainSource, ShownBlock
from parsers.pictures.placing import with_pictures
from schema.api.responses import MAX_CHARACTERS
from schema.derived import Claim, Evidence
from schema.documents import Document, Picture
from schema.parsed_texts import ParsedText
from store.wiki import documents
from text import spans
from text.sentences import Span
from text.words import key_of, spaced

MAX_TITLE = 200
# The longest quote that a reader can propose to correct. A run of half as much ends at the next heading.
MAX_RUN = 2 * MAX_CHARACTERS


@dataclass(frozen=True, kw_only=True)
class PictureWithDescription(Picture):
    description: Claim


def include_all(
    catalog: Catalog, sources: Iterable[MainSource], claims: dict[int, list[Claim]]
) -> list[IncludedDocument]:
    """The first part of each document. A later document adds only what the earlier ones do not say."""
    found: list[IncludedDocument] = []
    for source in sources:
        said = spaced(" ".join(shown.text for earlier in found for shown in earlier.blocks)) if found else ""
        if document := include(catalog, source, claims.get(source.unit, []), said=said):
            found.append(replace(document, parts_before=sum(earlier.parts - 1 for earlier in found)))
    return found


def include(
    catalog: Catalog, main: MainSource, claims: Sequence[Claim], part: int = 1, said: str = ""
) -> IncludedDocument | None:
    """`claims` are those of the document that the reader gets."""
    view = catalog.view
    stored = documents.load(view.db, view.reader, main.unit, part)
    if stored is None:
        return None
    text = ParsedText(id=stored.parsed_text, source=main.source, document=Document(blocks=stored.blocks))
    base, whole = stored.start, (0, len(text.text))
    quotes = [quote for claim in claims for quote in claim.quotes if 0 <= quote.start - base < whole[1]]
    claimed = spans.merged((quote.start - base, quote.start + len(quote.quote) - base) for quote in quotes)
    is_excerpt = view.approved_only or not stored.may_copy
    visible = spans.without(claimed if is_excerpt else [whole], ((a - base, b - base) for a, b in stored.cuts))
    if view.reader.drafts:
        visible = spans.merged([*visible, *claimed])
    blocks = _blocks(text, visible, is_trimmed=visible != [whole])
    if part == 1 and blocks[1:] and _is_title(blocks[0], main):
        blocks[:2] = [_after_title(blocks[0], blocks[1])]
    runs = [replace(run, start=run.start + base) for run in _runs(text, blocks)]
    if said:
        blocks = _without_bare_headings([b for b in blocks if b.is_label or spaced(b.text) not in said])
    blocks = [replace(shown, start=shown.start + base) for shown in blocks] if base else blocks
    blocks = _with_descriptions(blocks, stored.descriptions) if stored.descriptions else blocks
    return IncludedDocument(
        main=main,
        claims=claims,
        part=part,
        parts=stored.parts,
        blocks=blocks,
        runs=[quote for quote in quotes if any(run.covers(quote) for run in runs)] if is_excerpt else runs,
        may_copy=stored.may_copy,
        links=document_links.resolve(catalog, main, stored, blocks),
    )


def _blocks(text: ParsedText, visible: Sequence[Span], *, is_trimmed: bool) -> list[ShownBlock]:
    content = {offset: headings for offset, _, headings in under_headings(text)}
    found = []
    for offset, block in text.blocks():
        own = [(0, len(block.text))]
        if is_trimmed and offset in content:
            inside = spans.within(visible, offset, offset + len(block.text))
            kept = [(start - offset, end - offset) for start, end in inside]
            own = own if kept == own else [*_with_words(block.text, kept)]
        if own:
            found.append(ShownBlock(start=offset, block=block, spans=own, headings=content.get(offset)))
    return _without_bare_headings(found) if is_trimmed else found


def _with_descriptions(blocks: Sequence[ShownBlock], descriptions: Sequence[Claim]) -> list[ShownBlock]:
    """A picture that stands in two places is described at the first."""
    waiting = {claim.evidence.picture.key: claim for claim in descriptions if claim.evidence.picture}

    def described(shown: ShownBlock) -> ShownBlock:
        if not (formatting := shown.block.formatting) or not formatting.pictures:
            return shown
        pictures = tuple(
            PictureWithDescription(**vars(one), description=claim) if (claim := waiting.pop(one.key, None)) else one
            for one in formatting.pictures
        )
        return replace(shown, block=replace(shown.block, formatting=replace(formatting, pictures=pictures)))

    return [*map(described, blocks)]


def _with_words(text: str, kept: Iterable[Span]) -> Iterator[Span]:
    for start, end in kept:
        if any(map(str.isalnum, piece := text[start:end])):
            yield end - len(piece.lstrip()), start + len(piece.rstrip())


def _without_bare_headings(blocks: Sequence[ShownBlock]) -> list[ShownBlock]:
    """A heading or a caption goes with the last of the text under it."""
    found: list[ShownBlock] = []
    for shown in reversed(blocks):
        block, below = shown.block, found[-1] if found else None
        if not shown.is_label:
            found.append(shown)
        elif block.kind == "caption":
            found += [shown] if below and block.text in (below.headings or ())[-1:] else []
        elif below and (below.block.kind != "heading" or below.block.level > block.level):
            found.append(shown)
    return found[::-1]


def _is_title(first: ShownBlock, main: MainSource) -> bool:
    block = first.block
    plain = block.kind in ("heading", "paragraph") and not block.links and len(block.text) <= MAX_TITLE
    return plain and key_of(block.text) == key_of(main.source.title)


def _after_title(title: ShownBlock, shown: ShownBlock) -> ShownBlock:
    """The page has its own title, so the pictures below the document's go above the next block."""
    pictures = title.block.pictures if title.text == title.block.text else ()
    moved = [replace(picture, is_below=False) for picture in pictures if picture.is_below]
    return replace(shown, block=with_pictures(shown.block, moved))


def _runs(text: ParsedText, blocks: Sequence[ShownBlock]) -> Iterator[Evidence]:
    """Each stretch that nothing was cut from, and that lies on one page and in one mail message."""
    runs: list[tuple[int, int, ShownBlock]] = []
    reached = -2
    for shown in blocks:
        for start, end in ((shown.start + a, shown.start + b) for a, b in shown.spans):
            first = runs[-1][2].block if runs else None
            same = first and start - reached <= 1 and (first.page, first.mail) == (shown.block.page, shown.block.mail)
            same = same and end - runs[-1][0] <= (MAX_RUN / 2 if shown.is_label else MAX_RUN)
            if shown.is_label:
                reached = end if same else -2
                continue
            if same:
                runs[-1] = runs[-1][0], end, runs[-1][2]
            else:
                runs.append((start, end, shown))
            reached = end
    return (text.cite(start, end, opening.block.page) for start, end, opening in runs)
