"""Prints the preview of an erasure, and its receipt."""

from typing import TYPE_CHECKING

from cli.output.terminal import say
from text.plurals import counted

if TYPE_CHECKING:
    from schema.api.erasure import ErasurePreview, Receipt


def describe_preview(preview: "ErasurePreview") -> str:
    held = f", of which {preview.held:,} held by a legal hold" if preview.held else ""
    lines = [f"Matches: {counted(preview.total, 'item')}{held}."]
    for item in preview.items:
        notes = [item.author, counted(item.revisions, "revision"), item.deleted and "deleted", item.holds and "held"]
        lines.append(f"  {item.id}  {item.path} ({', '.join(str(note) for note in notes if note)})")
        lines += [f"      {excerpt[:200]}" for excerpt in item.excerpts[:2]]
    if preview.total > len(preview.items):
        lines.append(f"  and {preview.total - len(preview.items):,} more; --export lists them all")
    lines += [f"Their {kind}: {count:,}" for kind, count in preview.written.items()]
    lines += [
        f"The git history of {team} loses every version of a file that uses these items." for team in preview.repos
    ]
    return "\n".join(lines)


def show_receipt(receipt: "Receipt") -> None:
    state = "finished" if receipt.finished_at else "not finished; `bible build` finishes it"
    if not receipt.complete:
        state = "not complete" if receipt.finished_at else f"not complete, and {state}"
    say(f"Receipt {receipt.id}: {receipt.kind} by {receipt.actor} at {receipt.at:%Y-%m-%d %H:%M} UTC, {state}")
    say(f"  Reason: {receipt.reason}\n  Audit entry: {receipt.audit_hash}")
    if removed := [f"{what}: {count:,}" for what, count in receipt.removed.items() if count]:
        say(f"  Removed {', '.join(removed)}; with their passages, vectors, claims and prose")
    for repo in receipt.repos:
        say(f"  Repo {repo.team}: {counted(repo.commits, 'commit')} rewritten")
        if repo.hand_edits:
            say(f"    Hand-edited files that held the text were removed from {', '.join(repo.hand_edits)}")
        if repo.refs:
            say(f"    Deleted {', '.join(repo.refs)}")
    if receipt.kind == "purge" and not receipt.repos:
        say("  No repo was changed, because none held earlier text of this item")
    if receipt.copies:
        say(f"  These items have exactly the same content, and were not erased: {', '.join(receipt.copies)}")
    say("  Not reached:\n" + "\n".join(f"    {what}" for what in receipt.not_reached))
