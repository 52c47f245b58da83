"""`erase`, `purge`, `erasures` and `hold`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson
from cli.output.files import refuse_shared
from cli.output.terminal import TERMINAL, agree, home, say, say_json, warn
from schema.errors import UsageError, parsed
from text.plurals import counted

if TYPE_CHECKING:
    from schema.api.erasure import ErasurePreview, Receipt, Target

hold = typer.Typer(help="Place, list and release legal holds, which block erasure.", no_args_is_help=True)
Items = Annotated[list[str] | None, typer.Option("--item", metavar="ID", help="An item's id or link.")]
Source = Annotated[str | None, typer.Option(metavar="NAME", help="All that this source ever held.")]
Author = Annotated[str | None, typer.Option(metavar="EMAIL", help="All that this person wrote; or by their name.")]
Mentions = Annotated[list[str] | None, typer.Option("--mention", metavar="WORDS", help="All that holds these words.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Kept for good, so leave the erased words out of it.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


def erase(
    item: Items = None,
    source: Source = None,
    author: Author = None,
    mention: Mentions = None,
    reason: Reason = "",
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write all that matches, as JSON Lines.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase items everywhere and for good, and print a receipt. Without --reason, only show what would go."""
    from schema.api.erasure import Order
    from services.audit import grant
    from services.erasure import cleanup, targets
    from services.erasure import erasures as orders
    from store.audit.audit_log import shell_actor

    target = _target(item, source, author, mention)
    if yes and not reason.strip():
        raise UsageError("An erasure needs a --reason.")
    with home() as store:
        if export:
            refuse_shared(store, export)
        with store.writing() as db:
            grant.viewer(db, None, "erasure.export" if export else "erasure.preview")
        with store.reading() as db:
            seen = orders.preview(db, target, None)
            if export:
                with export.open("x", encoding="utf-8") as file:
                    export.chmod(0o600)
                    matched = orders.described(db, target, targets.find(db, target), None)
                    file.writelines(each.model_dump_json() + "\n" for each in matched)
        if not reason.strip():
            if as_json:
                say_json(seen)
            else:
                say(_preview(seen))
            return
        warn(_preview(seen))
        order = parsed(Order, target=target, reason=reason, confirm=seen.confirm)
        agree(
            "Erase them? This cannot be undone.",
            already=yes or not (seen.total or seen.written or mention) or bool(seen.held),
        )
        with store.pool.connection() as db:
            identifier = orders.erase(db, shell_actor(), order, None)
        _show([cleanup.finish_now(store, identifier, TERMINAL)], as_json)


def purge(
    item: Annotated[str, typer.Option(metavar="ID", help="An item's id or link.")], reason: Reason, yes: Yes = False
) -> None:
    """Take the text that was edited out of an item, or a deleted item, out of git history now."""
    from schema.api.erasure import Purge
    from services.erasure import cleanup
    from services.erasure import erasures as orders
    from store.audit.audit_log import shell_actor

    order = parsed(Purge, item=item, reason=reason)
    agree("Remove its earlier text from git history? This cannot be undone.", already=yes)
    with home() as store:
        with store.pool.connection() as db:
            identifier = orders.purge(db, shell_actor(), order)
        _show([cleanup.finish_now(store, identifier, TERMINAL)], as_json=False)


def erasures(as_json: AsJson = False) -> None:
    """Show the latest receipts."""
    from schema.api.erasure import Receipts
    from services.erasure import erasures as orders

    with home() as store, store.reading() as db:
        found = orders.receipts(db)
    if as_json:
        say_json(Receipts(erasures=found))
    elif found:
        _show(found, as_json=False)
    else:
        say("Nothing has been erased.")


@hold.command()
def place(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="The matter that it is for.")],
    item: Items = None,
    source: Source = None,
    author: Author = None,
    mention: Mentions = None,
) -> None:
    """Keep what matches, now and later, from erasure, retention and purging."""
    from schema.api.erasure import NewHold
    from services.erasure import legal_holds, targets
    from store.audit.audit_log import shell_actor

    wanted = parsed(NewHold, target=_target(item, source, author, mention), reason=reason)
    with home() as store, store.pool.connection() as db:
        placed = legal_holds.place(db, shell_actor(), wanted)
        say(f"Placed hold {placed.id}, which covers {counted(len(targets.find(db, placed.target)), 'item')} now.")


@hold.command("list")
def list_holds(as_json: AsJson = False) -> None:
    """Show the holds in force."""
    from schema.api.erasure import Holds
    from services.erasure import legal_holds

    with home() as store, store.reading() as db:
        found = legal_holds.listed(db)
    if as_json:
        say_json(Holds(holds=found))
        return
    lines = [
        f"{each.id:>4}  {each.placed_at:%Y-%m-%d}  {each.placed_by}  {each.target}: {each.reason}" for each in found
    ]
    say("\n".join(lines) or "No hold is in force.")


@hold.command()
def release(identifier: Annotated[int, typer.Argument(metavar="ID", help="From `bible hold list`.")]) -> None:
    """End a hold."""
    from services.erasure import legal_holds
    from store.audit.audit_log import shell_actor

    with home() as store, store.pool.connection() as db:
        legal_holds.release(db, shell_actor(), identifier)
    say(f"Released hold {identifier}.")


def _target(items: list[str] | None, source: str | None, author: str | None, mentions: list[str] | None) -> "Target":
    from schema.api.erasure import Target

    if sum(map(bool, (items, source, author, mentions))) != 1:
        raise UsageError("Give exactly one of --item, --source, --author and --mention.")
    return parsed(Target, items=items or [], source=source, author=author, mentions=mentions or [])


def _preview(seen: "ErasurePreview") -> str:
    lines = [f"Matches: {counted(seen.total, 'item')}" + f", of which {seen.held:,} held" * bool(seen.held) + "."]
    for each in seen.items:
        notes = [each.author, counted(each.revisions, "revision"), each.deleted and "deleted", each.holds and "held"]
        lines.append(f"  {each.id}  {each.path} ({', '.join(str(note) for note in notes if note)})")
        lines += [f"      {excerpt[:200]}" for excerpt in each.excerpts[:2]]
    lines += [f"  and {seen.total - len(seen.items):,} more; --export lists all"] * (seen.total > len(seen.items))
    lines += [f"Their {kind}: {count:,}" for kind, count in seen.written.items()]
    lines += [f"The git history of {team} loses the versions of files that draw on these." for team in seen.repos]
    return "\n".join(lines)


def _show(receipts: "list[Receipt]", as_json: bool) -> None:
    for each in receipts:
        if as_json:
            say_json(each)
            continue
        state = "finished" if each.finished_at else "not finished; `bible build` finishes it"
        if not each.complete:
            state = "not complete" if each.finished_at else f"not complete, and {state}"
        say(f"Receipt {each.id}: {each.kind} by {each.actor} at {each.at:%Y-%m-%d %H:%M} UTC, {state}")
        say(f"  Reason: {each.reason}\n  Audit entry: {each.audit_hash}")
        if removed := [f"{what}: {count:,}" for what, count in each.removed.items() if count]:
            say(f"  Removed {', '.join(removed)}; with their passages, vectors, claims and prose")
        for repo in each.repos:
            say(f"  Repo {repo.team}: {counted(repo.commits, 'commit')} rewritten")
            if repo.hand_edits:
                say(f"    Files changed by hand that held the text were removed from {', '.join(repo.hand_edits)}")
            if repo.refs:
                say(f"    Deleted {', '.join(repo.refs)}")
        if each.kind == "purge" and not each.repos:
            say("  No repo was changed: none held earlier text of this item")
        if each.copies:
            say(f"  Items with the very same content, which stay: {', '.join(each.copies)}")
        say("  Not reached:\n" + "\n".join(f"    {what}" for what in each.not_reached))
