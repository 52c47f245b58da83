"""A model answers from the wiki: it reads pages, follows their links and opens sources, in a few steps."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, zip_longest

from answers import gather, notes
from answers.drafts import Draft, Piece
from answers.inquiry import Inquiry
from answers.notes import Note
from answers.search import Hit
from answers.shapes import Step, Table
from answers.shelf import Shelf, Shelved
from compiler import article, phrases
from compiler.agreement.check import unknown_details
from compiler.words import key_of, shorten, terms
from models.gateway import Gateway
from models.prompts import one_line, prompt
from schema import replies
from schema.derived import OVERVIEW_KEY
from schema.errors import ReplyError
from store import access

# Prompts for one question, tokens of evidence in each, and pages that each lists.
STEPS, ROOM, LISTED = 4, 2400, 30
# At first, the claims nearest to the question. Then, the pages read or queries run in one step, and passages for each.
CLAIMS, MOST_LOOKS, PASSAGES = 14, 3, 5
MOST_SENTENCES, MOST_ROWS, MOST_COLUMNS = 15, 12, 6


def answer(
    gateway: Gateway, inquiry: Inquiry, hits: Sequence[Hit], shown: set[int]
) -> Generator[replies.Step, None, Draft]:
    """Yields what it is doing. `inquiry` reads only what may be sent, and `shown` grows by all that is."""
    with inquiry.shelf() as shelf:
        found, pages = _opening(shelf, inquiry, hits)
    for left in reversed(range(STEPS)):
        with inquiry.shelf() as shelf:
            found = notes.marked(shelf, found)
            shown |= shelf.made_from((quote for note in found for quote in note.quotes), pages)
        step = gateway.ask(prompt(__package__, "answer", Step), _prompt(inquiry, found, pages, left), shown)
        if step.action == "answer":
            yield replies.Step(step="Checking the answer against its evidence")
            return _composed(gateway, inquiry, step, found, shown)
        if step.action == "gather" and step.gather:
            yield replies.Step(step="Gathering all the evidence")
            return gather.answer(gateway, inquiry, step.gather, found, shown)
        if step.action == "decline" or not left or not (step.read or step.search):
            break
        yield replies.Step(step="Reading further")
        found, pages = _further(inquiry, step, found, pages)
    return Draft(mode="model")


def _opening(shelf: Shelf, inquiry: Inquiry, hits: Sequence[Hit]) -> tuple[list[Note], list[Shelved]]:
    near = shelf.view.held_near(inquiry.models.embedder.embed(inquiry.query), CLAIMS)
    claims = notes.within((notes.of_claim(each.claim) for each in near), ROOM // 2)
    found = notes.within([*claims, *(note for hit in hits[:PASSAGES] for note in notes.of_passage(hit.passage))], ROOM)
    keys = [*(mention.key for mention in phrases.mentions(inquiry.query, chat=True)), OVERVIEW_KEY]
    return found, _listed([*_named(shelf, keys), *shelf.pages([note.quotes[0] for note in found])])


def _further(
    inquiry: Inquiry, step: Step, found: Sequence[Note], pages: Sequence[Shelved]
) -> tuple[list[Note], list[Shelved]]:
    searched = [inquiry.search(shorten(query, 300), PASSAGES) for query in step.search[:MOST_LOOKS] if query.strip()]
    sources = [[note for hit in hits for note in notes.of_passage(hit.passage)] for hits in searched]
    linked: list[Shelved] = []
    wanted = set(terms(" ".join([inquiry.query, *step.search])))
    with inquiry.shelf() as shelf:
        titles = [key_of(title) for title in step.read[:MOST_LOOKS]]
        # Looked up again, as a build may have changed them since.
        keys = [*titles, *(head.key for _, head in pages if key_of(head.title) in titles)]
        chosen = _named(shelf, keys)
        for team, head in ([each for each in chosen if key_of(each[1].title) in titles] or chosen)[:MOST_LOOKS]:
            page = article.page(shelf.catalog(team), head)
            claims = [each.claim for each in (*page.statements(), *(entry[2] for entry in page.directory))]
            # Of a long page, what is nearest to the question.
            sources.append(sorted(map(notes.of_claim, claims), key=lambda note: -len(wanted & set(terms(note.text)))))
            linked += [(team, each) for each in (*page.related, *page.backlinks, *(e[1] for e in page.directory))]
        kept = notes.within((found[n - 1] for n in step.keep if 0 < n <= len(found)), ROOM // 2)
        in_turn = (note for some in zip_longest(*sources) for note in some if note)
        fitting = notes.within(chain(kept, in_turn), ROOM)
        fresh = sorted(
            fitting[len(kept) :],
            key=lambda note: (note.quotes[0].source.path, note.quotes[0].source.ts or "", note.quotes[0].start),
        )
        return [*kept, *fresh], _listed([*linked, *shelf.pages([note.quotes[0] for note in fresh]), *pages])


def _named(shelf: Shelf, keys: Sequence[str]) -> list[Shelved]:
    teams = access.visible_teams(shelf.db, shelf.reader).values() if shelf.team is None else [shelf.team]
    return [(team, head) for team in teams for head in shelf.catalog(team).reached(keys)]


def _listed(pages: Iterable[Shelved]) -> list[Shelved]:
    # Any other title is made of many items' words, and could not be traced to them.
    traceable = {
        (team, head.slug): (team, head)
        for team, head in pages
        if head.entities or head.documents or head.key == OVERVIEW_KEY
    }
    return list(traceable.values())[:LISTED]


def _prompt(inquiry: Inquiry, found: Sequence[Note], pages: Sequence[Shelved], left: int) -> str:
    lines = [f"Today: {inquiry.reader.as_of or datetime.now(UTC).date()}"]
    for question, reply in inquiry.history:
        lines += [f"Earlier question: {one_line(question)}", f"Its answer: {one_line(reply) or '(not shown)'}"]
    titles = "; ".join(dict.fromkeys(f"{one_line(head.title)} [{head.type}]" for _, head in pages))
    lines += [
        f"Question: {one_line(inquiry.question)}",
        f"Steps left after this one: {left}",
        f"Pages: {titles or 'none'}",
    ]
    return "\n".join([*lines, "", notes.listed(found)]).strip()


def _composed(gateway: Gateway, inquiry: Inquiry, step: Step, found: Sequence[Note], shown: set[int]) -> Draft:
    sentences = [notes.asserted(each, found) for each in step.sentences[:MOST_SENTENCES]]
    table = step.table or Table(columns=[], rows=[])
    columns, rows = [one_line(each) for each in table.columns[:MOST_COLUMNS]], table.rows[:MOST_ROWS]
    cells = {
        (r, c): notes.asserted(cell, found, f"{one_line(row.label)}, {columns[c].lower()}: ")
        for r, row in enumerate(rows)
        for c, cell in enumerate(row.cells[: len(columns)])
        if cell.text.strip()
    }
    pieces = notes.vetted(gateway, inquiry.query, [*sentences, *cells.values()], shown)
    lines = [(piece,) for piece in pieces[: len(sentences)] if piece]
    passed = {place: piece for place, piece in zip(cells, pieces[len(sentences) :], strict=True) if piece}
    # Without its first sentence, what is left may answer some other question.
    if not (pieces and pieces[0] if sentences else passed):
        raise ReplyError("Its answer did not pass the check against the evidence.")
    draft = Draft(lines=[*lines, *_table(columns, [one_line(row.label) for row in rows], passed, found)], mode="model")
    if not all(pieces):
        draft.notices.append(
            replies.Notice(kind="incomplete", text="Part of this answer failed its check, and is left out.")
        )
    return draft


def _table(
    columns: Sequence[str], labels: Sequence[str], cells: dict[tuple[int, int], Piece], found: Sequence[Note]
) -> Iterator[tuple[Piece, ...]]:
    """A label or a column is shown only if it passed as part of a cell."""
    kept = [c for c in range(len(columns)) if any(column == c for _, column in cells)]
    if kept:
        # The gate saw them in lower case, in which a name would pass.
        headers = [
            columns[c].lower() if unknown_details(columns[c], notes.grounds(found)) else columns[c] for c in kept
        ]
        yield Piece(text=""), *(Piece(text=header) for header in headers)
    for r, label in enumerate(labels):
        if any(row == r for row, _ in cells):
            yield Piece(text=label), *(cells.get((r, c), Piece(text="–")) for c in kept)
