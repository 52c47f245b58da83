"""`audit`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson, day
from cli.output.terminal import home, say, say_json
from schema.errors import parsed

if TYPE_CHECKING:
    from schema.api.audit import Entries

audit = typer.Typer(help="Read the audit log, sign checkpoints, and grant reading it in full.", no_args_is_help=True)
Person = Annotated[str | None, typer.Option(metavar="EMAIL", help="Only what this person did, or had done to them.")]
Source = Annotated[str | None, typer.Option(metavar="NAME", help="Only this source, and all that it ever held.")]
Item = Annotated[str | None, typer.Option(metavar="ID", help="Only this item.")]
Action = Annotated[str | None, typer.Option(metavar="NAME", help="Such as question, page or grant.use.")]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="The first day, in UTC.")]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="The last day.")]


@audit.command()
def log(
    person: Person = None,
    source: Source = None,
    item: Item = None,
    action: Action = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[int, typer.Option(help="How many entries to show.")] = 100,
    cursor: Annotated[int | None, typer.Option(metavar="ENTRY", help="Show those before this one.")] = None,
    export: Annotated[bool, typer.Option("--export", help="Print all that match, as JSON Lines.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show who asked, read and changed what, newest first. This is audited too."""
    from schema.api.audit import Window
    from services.audit import grant
    from services.audit.read_log import Log

    named = {"person": person, "source": source, "item": item, "action": action}
    wanted = parsed(Window, since=day(since), until=day(until), limit=limit, cursor=cursor, **named)
    with home() as store, store.pool.connection() as db:
        found = Log(db, grant.viewer(db, None, "audit.export" if export else "audit.list"), wanted)
        if export:
            sys.stdout.writelines(found.lines())
            return
        window = found.window(wanted.cursor, wanted.limit)
    if as_json:
        say_json(window)
    else:
        say(_entries(window))


@audit.command()
def uses(source: Source = None, item: Item = None, as_json: AsJson = False) -> None:
    """Show every page, answer and export that used a source or an item."""
    from schema.api.audit import Origin
    from services.audit import grant
    from services.audit.item_uses import find

    with home() as store, store.pool.connection() as db:
        found = find(db, grant.viewer(db, None, "audit.uses"), parsed(Origin, source=source, item=item))
    if as_json:
        say_json(found)
        return
    for heading, pages in (("Pages", found.pages), ("Saved answers", found.saved_answers)):
        say("\n".join([f"{heading}: {len(pages):,}", *(f"  {each.team}/{each.slug}  {each.title}" for each in pages)]))
    say("Answers, as `bible audit log --action question` lists them:\n" + _entries(found.answers))
    say("Exports, as `bible audit log --action export` lists them:\n" + _entries(found.exports))


@audit.command()
def checkpoint() -> None:
    """Print a signed checkpoint of both hash chains. Keep it elsewhere, for `bible verify --checkpoint`."""
    from store.audit import checkpoints
    from store.audit.audit_log import shell_actor

    with home() as store, store.pool.connection() as db:
        say_json(checkpoints.make(db, store.settings, shell_actor()))


@audit.command("grant")
def give(email: str, reason: Annotated[str, typer.Option(metavar="TEXT", help="Kept for good.")]) -> None:
    """Let a compliance reviewer see everyone's questions, and search all items, in the compliance screens."""
    from services.audit import grant
    from store.audit.audit_log import shell_actor

    with home() as store, store.pool.connection() as db:
        grant.give(db, shell_actor(), email, reason)
    say(f"{email} has the grant. Each use of it is logged.")


@audit.command()
def revoke(email: str) -> None:
    """Take the grant back."""
    from services.audit import grant
    from store.audit.audit_log import shell_actor

    with home() as store, store.pool.connection() as db:
        grant.take(db, shell_actor(), email)
    say(f"{email} no longer has the grant.")


@audit.command()
def grants() -> None:
    """Show who has the grant."""
    from services.audit import grant

    with home() as store, store.reading() as db:
        say("\n".join(grant.holders(db)) or "Nobody has the grant.")


def _entries(window: "Entries") -> str:
    lines = []
    for each in window.entries:
        # Quoted, so that a question with line breaks cannot pass for other entries.
        text = ["(text deleted)"] if each.text_state == "deleted" else [repr(each.text)] * bool(each.text)
        details = [f"{name}={given!r}" for name, given in each.details.items()]
        lines.append(
            "  ".join([f"{each.id:>6}  {each.at:%Y-%m-%d %H:%M %z}", each.actor, each.action, *text, *details])
        )
        lines += [f"          {shown.item}  {shown.name}, revision {shown.revision}" for shown in each.shown]
    lines += [f"For older entries, add --cursor {window.next_cursor}."] * bool(window.next_cursor)
    return "\n".join(lines) or "No entry matches."
