"""Finds the items that a target names. A target that could mean several things is refused."""

import string
import unicodedata

from psycopg.rows import DictRow

from schema.api.erasure import Target
from schema.errors import NotFoundError, UsageError
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, rows
from store.raw import item_lookup, slack_copies

# Latin, Greek, Cyrillic and accents. Scripts that are written without spaces have no edge of a word to match.
_LETTERS = "a-zA-Z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u052f\u1e00-\u1fff"


def find(db: Connection, target: Target, viewer: Reader | None = None, *, strict: bool = True) -> list[int]:
    """A viewer's search by author or words covers only what they can read, as it would otherwise tell of the rest.

    Unless `strict`, whatever the target might mean counts, as it must for a hold.
    """
    if target.items:
        found = [each for name in target.items for each in _item(db, name, strict)]
    elif target.source:
        found = _of_source(db, target.source, strict)
    else:
        if target.author:
            matches = _of_author(db, target.author, strict)
        else:
            matches = rows(db, "erasure_targets.by_mention", pattern=pattern(target))
        found = [row["item_id"] for row in matches]
        if viewer:
            revisions = [row["revision_id"] for row in matches]
            found = column(db, "erasure_targets.readable_versions", revisions=revisions, **viewer.parameters)
    return column(db, "erasure_targets.with_attachments", items=slack_copies.with_copies(db, found))


def is_limited(target: Target, viewer: Reader | None) -> bool:
    """Whether the search may have missed items. Whether it did is not for the viewer to know."""
    return bool(viewer and (target.author or target.mentions))


def writer(db: Connection, target: Target) -> list[str]:
    """The addresses and accounts under which the target's author may have used the product. None for other targets."""
    if not target.author:
        return []
    accounts, addresses = _identity(db, target.author, strict=False)
    return sorted({*addresses, *(row["principal"] for row in accounts)})


def pattern(target: Target) -> str | None:
    """For Postgres, whose own idea of letters and of case may end with ASCII."""

    def either_case(character: str) -> str:
        cases = sorted({each for each in (character, character.lower(), character.upper()) if len(each) == 1})
        if len(cases) > 1:
            return f"[{''.join(cases)}]"
        return f"\\{character}" if character in string.punctuation else character

    def whole(phrase: str) -> str:
        body = r"\s+".join("".join(map(either_case, word)) for word in phrase.split())
        return f"(?<![{_LETTERS}]){body}(?![{_LETTERS}])"

    spellings = {unicodedata.normalize(form, each) for each in target.mentions for form in ("NFC", "NFD")}
    if not all(each.split() for each in spellings):
        raise UsageError("A mention needs at least one word.")
    return "|".join(map(whole, sorted(spellings))) or None


def _item(db: Connection, name: str, strict: bool) -> list[int]:
    found = item_lookup.find(db, name)
    if strict and not found:
        raise NotFoundError(f"No stored item has the id or link {name!r}. It may have been erased already.")
    if strict and len(found) > 1:
        raise UsageError(f"{len(found)} items have the link {name!r}. Name the one that you mean by its id.")
    return found


def _of_source(db: Connection, name: str, strict: bool) -> list[int]:
    found = column(db, "erasure_targets.sources_called", name=name)
    if strict and not found:
        raise NotFoundError(f"There is no source {name!r}, and there never was one.")
    if strict and len(found) > 1:
        raise UsageError(f"Several sources have been called {name}. Name one by its id: {', '.join(map(str, found))}.")
    return [item for source in found for item in column(db, "erasure_targets.by_source", source=source)]


def _identity(db: Connection, name: str, strict: bool) -> tuple[list[DictRow], set[str]]:
    """A person's accounts and addresses."""
    accounts = rows(db, "recording.accounts_called", name=name, email=name.lower())
    people = {row["email"] or row["principal"] for row in accounts}
    if strict and "@" not in name and len(people) > 1:
        raise UsageError(f"Several people are called {name}. Name one by their address: {', '.join(sorted(people))}.")
    addresses = {
        each for person in {name.lower(), *people} for each in column(db, "explanation.addresses", email=person)
    }
    accounts += [row for each in addresses for row in rows(db, "recording.accounts_called", name="", email=each)]
    return accounts, addresses


def _of_author(db: Connection, name: str, strict: bool) -> list[DictRow]:
    accounts, addresses = _identity(db, name, strict)
    own, names = [row["principal"] for row in accounts], [row["name"] for row in accounts]
    if strict and (others := column(db, "erasure_targets.namesakes", names=names, own=own)):
        raise UsageError(
            f"Drive gives only an owner's name, which {', '.join(sorted(others))} shares. Name the items instead."
        )
    return rows(db, "erasure_targets.by_author", by_account=bool(own), principals=own, names=[name, *names, *addresses])
