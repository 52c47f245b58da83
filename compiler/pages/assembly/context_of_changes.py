"""Brings to a document's page what a conversation said along with a change to it, such as the reason."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler.pages.assembly.outliner import PlacedClaim
from schema.derived import Reference
from store.wiki.wiki_reader import WikiReader

# A subject with more claims in one conversation is no mere name for the rule that changed.
MAX_CLAIMS = 8
_CHANGING = ("corrects", "amends", "excepts")


def additions(view: WikiReader, filed: Sequence[PlacedClaim]) -> list[PlacedClaim]:
    """The other claims that are above all about the same rule as the change."""
    own = {entry.stored.at: entry.stored for entry in filed if entry.main}
    links = (link for link in view.links("claim", own.keys()) if link.other in own) if own else ()
    changing = {link.one: own[link.other].shared for link in links if link.relation in _CHANGING}
    wanted = dict(_beside(view, changing)) if changing else {}
    found = view.claims_at(wanted.keys() - {entry.stored.at for entry in filed}) if wanted else []
    # What only a restricted document leads to is no part of the whole team's page.
    return [
        PlacedClaim(stored=replace(stored, shared=stored.shared and wanted[stored.at]))
        for stored in sorted(found, key=lambda stored: (stored.claim.order, stored.at[1]))
    ]


def _beside(view: WikiReader, changing: dict[Reference, bool]) -> Iterator[tuple[Reference, bool]]:
    for stored in view.entities(units={unit for unit, _ in changing}):
        entity = stored.entity
        primary = [(stored.at[0], spot.position) for spot in entity.placements if spot.primary]
        is_rule = entity.source.kind == "message" and entity.type not in ("person", "customer", "project", "system")
        if is_rule and len(primary) <= MAX_CLAIMS and (shared := [changing[at] for at in primary if at in changing]):
            yield from ((at, any(shared)) for at in primary)
