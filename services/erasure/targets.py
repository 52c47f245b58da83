"""Finds the items that an erasure's or a hold's target names. A target that could mean several things is refused."""

import string
import unicodedata

from schema.api.erasure import Target
from schema.errors import NotFoundError, UsageError
from store.acl.access import Reader
from store.db import Connection
from store.erasure import erasure_targets
from store.erasure.erasure_targets import AuthorAccount, MatchingRevision
from store.people import directory
from store.raw import item_lookup, slack_copies

# Latin, Greek, Cyrillic and accents. Scripts that are written without spaces have no word boundaries to match.
_LETTERS = "a-zA-Z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u052f\u1e00-\u1fff"


def find(db: Connection, target: Target, viewer: Reader | None = None, *, strict: bool = True) -> list[int]:
    """The ids of the items that the target names, with their attachments and copies.

    A viewer's search by author or words covers only what they can read, or it would reveal what other items contain.
    Unless `strict`, an ambiguous target matches everything that it might mean, as a hold must.
    """
    if target.items:
        found = [item for name in target.items for item in _item(db, name, strict)]
    elif target.source:
        found = _of_source(db, target.source, strict)
    else:
        if target.author:
            matches = _of_author(db, target.author, strict)
        else:
            matches = erasure_targets.by_mention(db, pattern(target))
        found = [match.item_id for match in matches]
        if viewer:
            found = erasure_targets.items_of_readable_revisions(db, viewer, [match.revision_id for match in matches])
    return erasure_targets.with_attachments(db, slack_copies.with_copies(db, found))


def is_limited(target: Target, viewer: Reader | None) -> bool:
    """Whether the search may have missed items. The viewer must not learn whether it really did."""
    return bool(viewer and (target.author or target.mentions))


def author_ids(db: Connection, target: Target) -> list[str]:
    """The addresses and accounts under which the target's author may use the product. Empty without an author."""
    if not target.author:
        return []
    accounts, addresses = _identity(db, target.author, strict=False)
    return sorted({*addresses, *(account.principal for account in accounts)})


def pattern(target: Target) -> str | None:
    """A Postgres regex for the target's words. Letters and cases are spelt out, as its locale may know only ASCII."""

    def either_case(character: str) -> str:
        cases = sorted({case for case in (character, character.lower(), character.upper()) if len(case) == 1})
        if len(cases) > 1:
            return f"[{''.join(cases)}]"
        return f"\\{character}" if character in string.punctuation else character

    def whole(phrase: str) -> str:
        body = r"\s+".join("".join(map(either_case, word)) for word in phrase.split())
        return f"(?<![{_LETTERS}]){body}(?![{_LETTERS}])"

    spellings = {unicodedata.normalize(form, mention) for mention in target.mentions for form in ("NFC", "NFD")}
    if not all(spelling.split() for spelling in spellings):
        raise UsageError("A mention needs at least one word.")
    return "|".join(map(whole, sorted(spellings))) or None


def _item(db: Connection, name: str, strict: bool) -> list[int]:
    found, members = item_lookup.find(db, name), item_lookup.members(db, name)
    if strict and not found and not members:
        raise NotFoundError(f"No stored item has the id or link {name!r}. It may have been erased already.")
    if strict and len(found) > 1:
        raise UsageError(f"{len(found)} items have the link {name!r}. Name the one that you mean by its id.")
    return [*found, *members]


def _of_source(db: Connection, name: str, strict: bool) -> list[int]:
    found = erasure_targets.sources_called(db, name)
    if strict and not found:
        raise NotFoundError(f"There is no source {name!r}, and there never was one.")
    if strict and len(found) > 1:
        raise UsageError(f"Several sources have been called {name}. Name one by its id: {', '.join(map(str, found))}.")
    return [item for source in found for item in erasure_targets.by_source(db, source)]


def _identity(db: Connection, name: str, strict: bool) -> tuple[list[AuthorAccount], set[str]]:
    """A person's accounts and addresses."""
    accounts = erasure_targets.accounts_called(db, name=name, email=name.lower())
    people = {account.email or account.principal for account in accounts}
    if strict and "@" not in name and len(people) > 1:
        raise UsageError(f"Several people are called {name}. Name one by their address: {', '.join(sorted(people))}.")
    addresses = {address for person in {name.lower(), *people} for address in directory.addresses(db, person)}
    for address in addresses:
        accounts += erasure_targets.accounts_called(db, name="", email=address)
    return accounts, addresses


def _of_author(db: Connection, name: str, strict: bool) -> list[MatchingRevision]:
    accounts, addresses = _identity(db, name, strict)
    principals, names = [account.principal for account in accounts], [account.name for account in accounts]
    if strict and (others := erasure_targets.namesakes(db, names, principals)):
        raise UsageError(
            f"Drive gives only an owner's name, which {', '.join(sorted(others))} shares. Name the items instead."
        )
    return erasure_targets.by_author(db, principals, [name, *names, *addresses])
