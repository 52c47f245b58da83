"""Drafts that are built by hand from real evidence, to test how answers are shown."""

from dataclasses import replace

from answers.drafts import Draft
from compiler.verify.checked_text import Piece
from schema.api.responses import Step
from schema.documents import Hyperlink

STEPS = ["Open the VPN portal.", "Choose your laptop.", "Enter the code from your phone.", "Restart the client."]
DOCS = {
    "vpn.md": "# VPN\n\n" + "\n".join(f"{n}. {step}" for n, step in enumerate(STEPS, 1)),
    "plans.md": "# Plans\n\nBasic costs $40 a seat. It has no audit log.\n\nHelp is by mail.\n\nPro costs $65 a seat.",
    "launch.md": "# Launch\n\nThe launch moved to May.\n\nNobody minds.\n\nThe launch moved again, to June.",
}
BAIT = "<b>Pro</b> | *costs* [1] $65 <!channel>"


def answer_with(monkeypatch, make):
    """Makes every question get the draft that `make` builds from the request's context."""

    def ask(context, progress):
        yield Step(step="Searching")
        yield Step(step="Reading zqstep")
        return make(context)

    monkeypatch.setattr("answers.reader_service.ask", ask)


def quote(context, words):
    pieces = (piece for hit in context.search(words, 5) for piece in hit.passage.pieces)
    piece = next(piece for piece in pieces if words in piece.quote)
    return replace(piece, start=piece.start + piece.quote.index(words), quote=words)


def brief(context):
    """One of everything, from DOCS."""
    basic, no_log, pro, may, june = (
        quote(context, words)
        for words in (
            *("Basic costs $40 a seat.", "It has no audit log.", "Pro costs $65 a seat."),
            *("The launch moved to May.", "The launch moved again, to June."),
        )
    )
    steps = [
        Piece(text=step, cited=[quote(context, step)], opens="step", level=1, number=n)
        for n, step in enumerate(STEPS, 1)
    ]
    steps[0] = replace(steps[0], links=[Hyperlink(start=9, end=19, url="https://vpn.example.com/a?b=1&c=2")])
    steps[1] = replace(steps[1], links=[Hyperlink(start=0, end=6, url="javascript:alert(1)")])
    sentences = [
        Piece(text="Pro costs $25 more a seat.", cited=[basic, pro], working=["65 - 40 = 25"]),
        Piece(text="The launch is at risk.", cited=[may, june], concluded=True),
        Piece(text="Connecting", opens="heading"),
        *steps,
        Piece(text="Dates", opens="heading"),
        Piece(text="The launch moved.", cited=[may], opens="bullet", level=1),
        Piece(text=june.quote, cited=[june], opens="bullet", level=2, quoted=True),
        Piece(text="That is the latest date.", cited=[june], level=2),
    ]
    rows = [
        (Piece(text=""), Piece(text="Terms")),
        (Piece(text="Basic"), Piece(text="$40, no audit log", cited=[no_log, basic])),
        (Piece(text="Pro"), Piece(text=BAIT, cited=[pro])),
    ]
    texts = {cited.parsed_text for piece in sentences for cited in piece.cited}
    return Draft(lines=[*((piece,) for piece in sentences), *rows], mode="model", parsed_texts=texts)


def nothing_found(context):
    hits = context.search(context.question, 5)
    people = sorted({piece.source.author for hit in hits for piece in hit.passage.pieces} - {None})
    return Draft(searched=["vpn price", "seats"], closest=hits, people_to_ask=people or ["Ada Park"])


def question_back(_):
    return Draft(question_back="Do you mean Basic or Pro?")
