"""`review`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.commands.ask import place, reader_service_of
from cli.options import AsJson
from cli.output.terminal import agree, home, say, say_json
from schema.errors import ForbiddenError, UsageError, parsed
from text.plurals import counted

if TYPE_CHECKING:
    from schema.api.review import Claim, DraftRules
    from services.review.reviewer import Reviewer

review = typer.Typer(help="Check claims against their evidence.", no_args_is_help=True)
By = Annotated[str | None, typer.Option("--as", metavar="EMAIL", help="Act as this reviewer. This is audited.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="From `bible review queue` or `page`.")]
InTeam = Annotated[str, typer.Option(metavar="NAME", help="The wiki.")]
OnlyTeam = Annotated[str | None, typer.Option(metavar="NAME", help="Only this wiki.")]
OnlyType = Annotated[str | None, typer.Option("--type", metavar="TYPE", help="Only this type of page.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="Why. Other reviewers see it.")]


@review.command()
def queue(
    team: OnlyTeam = None,
    state: Annotated[str | None, typer.Option(metavar="STATE", help="Such as draft, approved or rejected.")] = None,
    limit: int = 25,
    offset: int = 0,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """List the claims that wait for review, by risk and use."""
    from schema.api.review import Wanted
    from services.review import review_queue

    wanted = parsed(Wanted, team=team, state=state, limit=limit, offset=offset)
    with _reviewing(by) as who:
        found = review_queue.queue(who, wanted)
    if as_json:
        say_json(found)
    else:
        say("\n".join([*map(_card, found.claims), f"{len(found.claims):,} of {counted(found.total, 'claim')}."]))


@review.command()
def page(slug: str, team: InTeam = "company", by: By = None, as_json: AsJson = False) -> None:
    """Show each claim of a page beside its evidence."""
    from services.review import review_queue

    with _reviewing(by) as who:
        found = review_queue.page(who, team, slug)
    if as_json:
        say_json(found)
    else:
        conflicts = (f"In conflict: {' '.join(sides)}" for sides in found.conflicts)
        say("\n".join([f"{found.page.title}\n", *map(_card, found.claims), *conflicts]))


@review.command()
def approve(
    ids: Ids,
    note: Note = "",
    days: Annotated[int | None, typer.Option(help="Its term, if not BIBLE_APPROVAL_DAYS.")] = None,
    by: By = None,
) -> None:
    """Approve claims, until they or their evidence change."""
    _decide(by, "Approved", claims=ids, verdict="approve", note=note, days=days)


@review.command()
def reject(ids: Ids, note: Note, by: By = None) -> None:
    """Take claims out of pages, search and answers."""
    _decide(by, "Rejected", claims=ids, verdict="reject", note=note)


@review.command()
def flag(ids: Ids, note: Note, by: By = None) -> None:
    """Put claims at the head of the queue. Readers see no change."""
    _decide(by, "Flagged", claims=ids, verdict="flag", note=note)


@review.command()
def reopen(ids: Ids, note: Note = "", by: By = None) -> None:
    """Take back what was decided on claims."""
    _decide(by, "Reopened", claims=ids, verdict="reopen", note=note)


@review.command()
def resolve(
    ids: Ids,
    keep: Annotated[str, typer.Option(metavar="ID|all", help="The side to approve, or all if they do not conflict.")],
    note: Note = "",
    by: By = None,
) -> None:
    """End a conflict between claims. Those that are not kept are rejected."""
    from schema.api.review import Resolution
    from services.review import decide_claims

    resolution = parsed(Resolution, claims=ids, keep=None if keep == "all" else keep, note=note)
    with _reviewing(by, changing=True) as who:
        decide_claims.resolve(who, resolution)
        say("The conflict is resolved.")


@review.command()
def export(
    file: Annotated[Path, typer.Argument(help="A new file that ends in .csv or .html.")],
    team: InTeam = "company",
    slug: Annotated[str | None, typer.Option("--page", metavar="SLUG", help="Only this page.")] = None,
    by: By = None,
) -> None:
    """Write a team's citations, or a page's, for a spreadsheet or for print."""
    from services.review.export import make

    if file.suffix.lower() not in (".csv", ".html") or file.exists() or not file.parent.is_dir():
        raise UsageError(f"Cannot write {file}. Name a new file in a folder that exists, ending in .csv or .html.")
    with _reviewing(by) as who:
        made = make(who, team, slug, "csv" if file.suffix.lower() == ".csv" else "html")
    file.touch(mode=0o600)
    file.write_bytes(made.content)
    say(f"Wrote {file}.")


@review.command()
def hold(
    team: OnlyTeam = None,
    kind: OnlyType = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    by: By = None,
) -> None:
    """Keep claims from readers until they are approved."""
    agree(f"Take all that is not approved off {kind or 'all'} pages in {team or 'every wiki'}?", already=yes)
    _change_rule(by, team, kind, held=True)


@review.command()
def release(team: OnlyTeam = None, kind: OnlyType = None, by: By = None) -> None:
    """Remove such a rule, which publishes its drafts."""
    _change_rule(by, team, kind, held=False)


@review.command()
def rules(by: By = None, as_json: AsJson = False) -> None:
    """Show where claims are held as drafts."""
    from services.review import draft_rules

    with _reviewing(by) as who:
        (say_json if as_json else _say_rules)(draft_rules.listed(who))


@contextmanager
def _reviewing(email: str | None, *, changing: bool = False) -> Iterator["Reviewer"]:
    from cli.output import build_reports
    from services.review import reviewer
    from store.acl import access

    with home() as store:
        desk = reader_service_of(store, email)
        with store.pool.connection() as db:
            if email and not access.is_compliance(db, desk.reader):
                raise ForbiddenError(f"{email} has neither the compliance nor the admin role.")
            yield reviewer.opened(desk, db, desk.reader if email else None)
        if changing:
            build_reports.republish(store)


def _decide(by: str | None, done: str, **fields: object) -> None:
    from schema.api.review import Decision
    from services.review import decide_claims

    decision = parsed(Decision, **fields)
    with _reviewing(by, changing=True) as who:
        say(f"{done} {counted(decide_claims.decide(who, decision).claims, 'claim')}.")


def _change_rule(by: str | None, team: str | None, kind: str | None, *, held: bool) -> None:
    from schema.api.review import DraftRule
    from services.review import draft_rules

    with _reviewing(by, changing=True) as who:
        _say_rules(draft_rules.change(who, parsed(DraftRule, team=team, type=kind), held=held))


def _say_rules(found: "DraftRules") -> None:
    lines = (f"Held until approved: {each.type or 'all'} pages in {each.team or 'every wiki'}" for each in found.rules)
    say("\n".join(lines) or "No claims are held as drafts.")


def _card(claim: "Claim") -> str:
    signs = ", ".join([claim.state, *["draft"] * claim.draft, *claim.risks])
    lines = [f"{claim.id}  {signs}  " + " ".join(f"{each.team}/{each.slug}" for each in claim.pages), claim.text]
    for each in claim.evidence:
        source = each.source
        lines.append(f"In context: {each.before[-80:]}«{each.quote}»{each.after[:80]}")
        lines.append(
            f"{place(source)}; {source.author or 'no author'}; revision {source.revision}; SHA-256 {each.hash}"
        )
    lines += ["The source has changed since it was reviewed."] * claim.source_changed
    lines += [f"{each.verdict} by {each.reviewer} on {each.at.date()}. {each.note}" for each in claim.reviews]
    return "\n  ".join(" ".join(line.split()) for line in lines) + "\n"
