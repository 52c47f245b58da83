"""`bible audit` reads the audit log, signs checkpoints and manages the audit grant."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from cli.home import open_admin
from cli.options import AsJson, Email, parse_date
from cli.output.terminal import say, say_json
from schema.errors import validated

if TYPE_CHECKING:
    from schema.api.audit import Entries

audit = typer.Typer(help="Read the audit log, sign checkpoints, and give the audit grant.", no_args_is_help=True)
Source = Annotated[str | None, typer.Option(metavar="NAME", help="Limit it to this source and all that it ever held.")]
Item = Annotated[str | None, typer.Option(metavar="ID", help="Limit it to this item.")]


@audit.command()
def log(
    person: Annotated[
        str | None, typer.Option(metavar="EMAIL", help="Show only what this person did, or what was done to them.")
    ] = None,
    source: Source = None,
    item: Item = None,
    action: Annotated[
        str | None, typer.Option(metavar="NAME", help="Show only this action, such as question, page or grant.use.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="The first day to show, in UTC.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="The last day to show, in UTC.")] = None,
    limit: Annotated[int, typer.Option(help="How many entries to show.")] = 100,
    cursor: Annotated[int | None, typer.Option(metavar="ENTRY", help="Show the entries before this one.")] = None,
    export: Annotated[bool, typer.Option("--export", help="Print all matching entries, as JSON Lines.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show who asked, read and changed what, newest first.

    Reading the audit log is recorded in it too.
    """
    import services.admin.audit
    from schema.api.audit import PagedAuditQuery

    filters = {"person": person, "source": source, "item": item, "action": action}
    query = validated(
        PagedAuditQuery, since=parse_date(since), until=parse_date(until), limit=limit, cursor=cursor, **filters
    )
    with open_admin() as staff:
        if export:
            sys.stdout.writelines(services.admin.audit.export(staff, query))
            return
        entries = services.admin.audit.entries(staff, query)
    if as_json:
        say_json(entries)
    else:
        say(_describe_entries(entries))


@audit.command()
def uses(source: Source = None, item: Item = None, as_json: AsJson = False) -> None:
    """Show every page, answer and export that used a source or item."""
    import services.admin.audit
    from schema.api.audit import ItemQuery

    with open_admin() as staff:
        found = services.admin.audit.uses(staff, validated(ItemQuery, source=source, item=item))
    if as_json:
        say_json(found)
        return
    for heading, pages in (("Pages", found.pages), ("Saved answers", found.saved_answers)):
        say("\n".join([f"{heading}: {len(pages):,}", *(f"  {page.team}/{page.slug}  {page.title}" for page in pages)]))
    say("Answers, as `bible audit log --action question` lists them:\n" + _describe_entries(found.answers))
    say("Exports, as `bible audit log --action export` lists them:\n" + _describe_entries(found.exports))


@audit.command()
def checkpoint() -> None:
    """Print a signed checkpoint of the raw history and audit log.

    Keep it on another system. `bible verify --checkpoint` then proves that nothing up to that point was changed.
    """
    from store.audit import checkpoints

    with open_admin() as staff:
        say_json(checkpoints.make(staff.db, staff.settings, staff.actor))


@audit.command("grant")
def give_grant(
    email: Email,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why they need it. The audit log keeps this permanently.")
    ],
) -> None:
    """Give a compliance reviewer the audit grant.

    It lets them see everyone's questions and search all items, but only in the compliance screens and routes.
    """
    from services.audit import grant

    with open_admin() as staff:
        grant.give(staff.db, staff.actor, email, reason)
    say(f"{email} has the audit grant. Each use of it is logged.")


@audit.command()
def revoke(email: Email) -> None:
    """Take the audit grant away from a person."""
    from services.audit import grant

    with open_admin() as staff:
        grant.revoke(staff.db, staff.actor, email)
    say(f"{email} no longer has the audit grant.")


@audit.command()
def grants() -> None:
    """List the people who have the audit grant."""
    from services.audit import grant

    with open_admin() as staff:
        say("\n".join(grant.grantees(staff.db)) or "Nobody has the audit grant.")


def _describe_entries(page: "Entries") -> str:
    lines = []
    for entry in page.entries:
        columns = [f"{entry.id:>6}  {entry.at:%Y-%m-%d %H:%M %z}", entry.actor, entry.action]
        if entry.text_state == "deleted":
            columns.append("(text deleted)")
        elif entry.text:
            # Quoted, so that a question with line breaks cannot pass for other entries.
            columns.append(repr(entry.text))
        lines.append("  ".join([*columns, *(f"{name}={value!r}" for name, value in entry.details.items())]))
        lines += [f"          {shown.item}  {shown.name}, revision {shown.revision}" for shown in entry.shown]
    if page.next_cursor:
        lines.append(f"For older entries, add --cursor {page.next_cursor}.")
    return "\n".join(lines) or "No entry matches."
