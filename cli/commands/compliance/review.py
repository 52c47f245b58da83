"""`bible review` shows claims beside their evidence, and records decisions on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.home import open_home, reader_service
from cli.options import AsJson, PageTeam, Slug, Yes
from cli.output.answers import source_label
from cli.output.files import refuse_shared
from cli.output.terminal import confirm, say, say_json
from schema.errors import UsageError, validated
from text.plurals import counted

if TYPE_CHECKING:
    from schema.api.review import Claim, DraftRules
    from services.review.reviewer import Reviewer
    from store.db.database import Store

review = typer.Typer(help="Check claims against their evidence, and approve or reject them.", no_args_is_help=True)
By = Annotated[
    str | None, typer.Option("--as", metavar="EMAIL", help="Act as this reviewer. The audit log records it.")
]
Ids = Annotated[
    list[str],
    typer.Argument(metavar="ID...", help="The claims' ids, from `bible review queue` or `bible review page`."),
]
OnlyTeam = Annotated[str | None, typer.Option(metavar="NAME", help="Limit it to this team's wiki.")]
OnlyType = Annotated[str | None, typer.Option("--type", metavar="TYPE", help="Limit it to this type of page.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="The reason for the decision. Other reviewers see it.")]


@review.command()
def queue(
    team: OnlyTeam = None,
    state: Annotated[
        str | None, typer.Option(metavar="STATE", help="List the claims in this state, such as draft or approved.")
    ] = None,
    limit: Annotated[int, typer.Option(help="How many claims to show.")] = 25,
    offset: Annotated[int, typer.Option(help="How many claims to skip.")] = 0,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """List the claims that are waiting for review.

    The riskiest and most used claims come first.
    """
    from schema.api.review import QueueQuery
    from services.review import review_queue

    query = validated(QueueQuery, team=team, state=state, limit=limit, offset=offset)
    with open_home() as store, _reviewing(store, by) as reviewer:
        found = review_queue.queue(reviewer, query)
    if as_json:
        say_json(found)
        return
    for claim in found.claims:
        say(_describe_claim(claim))
    say(f"Showing {len(found.claims):,} of {counted(found.total, 'claim')}.")


@review.command()
def page(slug: Slug, team: PageTeam = "company", by: By = None, as_json: AsJson = False) -> None:
    """Show each claim of a page beside its evidence."""
    from services.review import review_queue

    with open_home() as store, _reviewing(store, by) as reviewer:
        found = review_queue.page(reviewer, team, slug)
    if as_json:
        say_json(found)
    else:
        conflicts = (f"In conflict: {' '.join(sides)}" for sides in found.conflicts)
        say("\n".join([f"{found.page.title}\n", *map(_describe_claim, found.claims), *conflicts]))


@review.command()
def approve(
    ids: Ids,
    note: Note = "",
    days: Annotated[
        int | None, typer.Option(help="How many days the approval lasts. By default, BIBLE_APPROVAL_DAYS.")
    ] = None,
    by: By = None,
) -> None:
    """Approve claims.

    An approval ends when the claim or its evidence changes.
    """
    _decide(by, "Approved", claims=ids, verdict="approve", note=note, days=days)


@review.command()
def reject(ids: Ids, note: Note, by: By = None) -> None:
    """Reject claims, which removes them from pages, search and answers."""
    _decide(by, "Rejected", claims=ids, verdict="reject", note=note)


@review.command()
def flag(ids: Ids, note: Note, by: By = None) -> None:
    """Move claims to the top of the review queue.

    Readers see no change.
    """
    _decide(by, "Flagged", claims=ids, verdict="flag", note=note)


@review.command()
def reopen(ids: Ids, note: Note = "", by: By = None) -> None:
    """Undo the decisions on claims."""
    _decide(by, "Reopened", claims=ids, verdict="reopen", note=note)


@review.command()
def resolve(
    ids: Ids,
    keep: Annotated[
        str, typer.Option(metavar="ID|all", help="The claim to approve, or `all` if the claims do not really conflict.")
    ],
    note: Note = "",
    by: By = None,
) -> None:
    """Resolve a conflict between claims.

    The claims that you do not keep are rejected.
    """
    from schema.api.review import Resolution
    from services.review import decide_claims

    resolution = validated(Resolution, claims=ids, keep=None if keep == "all" else keep, note=note)
    with _deciding(by) as reviewer:
        decide_claims.resolve(reviewer, resolution)
        say("The conflict is resolved.")


@review.command()
def export(
    file: Annotated[Path, typer.Argument(help="A new file whose name ends in .csv or .html.")],
    team: Annotated[str, typer.Option(metavar="NAME", help="The team whose citations to write.")] = "company",
    slug: Annotated[
        str | None, typer.Option("--page", metavar="SLUG", help="Write only this page's citations.")
    ] = None,
    by: By = None,
) -> None:
    """Write a wiki's citations as CSV or as printable HTML."""
    from services.review.export import make

    if file.suffix.lower() not in (".csv", ".html") or file.exists() or not file.parent.is_dir():
        raise UsageError(f"Cannot write {file}. Name a new file in a folder that exists, ending in .csv or .html.")
    with open_home() as store:
        refuse_shared(store, file)
        with _reviewing(store, by) as reviewer:
            exported = make(reviewer, team, slug, "csv" if file.suffix.lower() == ".csv" else "html")
    file.touch(mode=0o600)
    file.write_bytes(exported.content)
    say(f"Wrote {file}.")


@review.command()
def hold(team: OnlyTeam = None, kind: OnlyType = None, yes: Yes = False, by: By = None) -> None:
    """Add a draft rule, which hides claims until they are approved."""
    confirm(f"Take every claim that is not approved off {kind or 'all'} pages in {team or 'every wiki'}?", yes=yes)
    _change_rule(by, team, kind, held=True)


@review.command()
def release(team: OnlyTeam = None, kind: OnlyType = None, by: By = None) -> None:
    """Remove a draft rule, which publishes its drafts."""
    _change_rule(by, team, kind, held=False)


@review.command()
def rules(by: By = None, as_json: AsJson = False) -> None:
    """List the draft rules."""
    from services.review import draft_rules

    with open_home() as store, _reviewing(store, by) as reviewer:
        (say_json if as_json else _show_rules)(draft_rules.list_rules(reviewer))


@contextmanager
def _reviewing(store: "Store", email: str | None) -> Iterator["Reviewer"]:
    from services.admin.context import AdminContext
    from services.admin.review import open_review

    service = reader_service(store, email)
    with store.pool.connection() as db:
        yield open_review(AdminContext(store=store, db=db, reader=service.reader if email else None), service)


@contextmanager
def _deciding(email: str | None) -> Iterator["Reviewer"]:
    """A review after which the repos are brought up to date."""
    from cli.output import build_reports

    with open_home() as store:
        with _reviewing(store, email) as reviewer:
            yield reviewer
        build_reports.commit_and_show(store)


def _decide(by: str | None, done: str, **fields: object) -> None:
    from schema.api.review import Decision
    from services.review import decide_claims

    decision = validated(Decision, **fields)
    with _deciding(by) as reviewer:
        say(f"{done} {counted(decide_claims.decide(reviewer, decision).claims, 'claim')}.")


def _change_rule(by: str | None, team: str | None, kind: str | None, *, held: bool) -> None:
    from schema.api.review import DraftRule
    from services.review import draft_rules

    with _deciding(by) as reviewer:
        _show_rules(draft_rules.change(reviewer, validated(DraftRule, team=team, type=kind), held=held))


def _show_rules(found: "DraftRules") -> None:
    lines = (f"Held until approved: {rule.type or 'all'} pages in {rule.team or 'every wiki'}" for rule in found.rules)
    say("\n".join(lines) or "No claims are held as drafts.")


def _describe_claim(claim: "Claim") -> str:
    labels = ", ".join([claim.state, *(["draft"] if claim.draft else []), *claim.risks])
    lines = [f"{claim.id}  {labels}  " + " ".join(f"{page.team}/{page.slug}" for page in claim.pages), claim.text]
    for evidence in claim.evidence:
        source, author = evidence.source, evidence.source.author or "no author"
        lines.append(f"In context: {evidence.before[-80:]}«{evidence.quote}»{evidence.after[:80]}")
        lines.append(f"{source_label(source)}; {author}; revision {source.revision}; SHA-256 {evidence.hash}")
    if claim.source_changed:
        lines.append("The source has changed since this claim was reviewed.")
    lines += [f"{past.verdict} by {past.reviewer} on {past.at.date()}. {past.note}" for past in claim.reviews]
    return "\n  ".join(" ".join(line.split()) for line in lines) + "\n"
