"""Lists overtaken passages for their documents' owners, and those without an owner for team owners and reviewers."""

from collections.abc import Collection, Sequence

from answers import audit_entries
from answers.reader_service import ReaderService
from answers.wiki_view import WikiView
from schema.api.overtaken import NewerStatement, OvertakenPassage, OvertakenPassages, OvertakenQuery, OwnerDecision
from schema.errors import ForbiddenError
from schema.events import email_principal
from services.overtaken import owners, passages
from services.overtaken.owners import Owners
from services.overtaken.passages import Overtaken
from store.acl import access
from store.acl.access import Reader
from store.audit.audit_texts import ReadEvent
from store.db import Connection
from store.sources import sources


def listed(service: ReaderService, query: OvertakenQuery) -> OvertakenPassages:
    """The server's shell owns nothing, so it gets everyone's documents that any employee can read."""
    reader, team = service.reader, service.team_id(query.team) if query.team else None
    with service.store.reading() as db:
        wiki = WikiView(db=db, reader=reader, team=team)
        if query.unowned:
            found = _unowned(wiki)
        elif _is_shell(reader):
            found = passages.find(wiki)
        else:
            found = owners.own_passages(wiki)
    found = distinct(found)
    shown = found[query.offset : query.offset + query.limit]
    service.log(read_event("overtaken.list", shown))
    decidable = bool(reader.email) and not query.unowned
    return OvertakenPassages(total=len(found), passages=described(service, shown, decidable=decidable))


def count_undecided(service: ReaderService) -> int:
    """How many of the reader's own documents have a change that waits for a decision."""
    with service.store.reading() as db:
        found = owners.own_passages(WikiView(db=db, reader=service.reader, team=None))
    return len({one.document for one in found if not one.decision})


def may_list_unowned(service: ReaderService) -> bool:
    with service.store.reading() as db:
        return bool(_overseen_teams(db, service.reader))


def distinct(found: Sequence[Overtaken]) -> list[Overtaken]:
    """A sentence that a document has twice is listed once, and so is a line of chat that gave two claims."""
    first: dict[str, Overtaken] = {}
    for one in found:
        first.setdefault(one.id, one)
    return list(first.values())


def read_event(action: str, shown: Collection[Overtaken]) -> ReadEvent:
    return ReadEvent(action=action, shown=audit_entries.revisions(quote for one in shown for quote in one.quotes))


def described(service: ReaderService, found: Sequence[Overtaken], *, decidable: bool) -> list[OvertakenPassage]:
    """The caller must log the read."""
    teams = {identifier: name for name, identifier in service.scope(None).items()}

    def describe(one: Overtaken) -> OvertakenPassage:
        old, new, decision = one.passage.claim, one.statement.claim, None
        (passage,), cited = service.citations([old.evidence]), service.citations(new.quotes)
        if decided := one.decision:
            decision = OwnerDecision(
                state="disputed" if decided.is_dispute else "confirmed", by=decided.decider, day=decided.day
            )
        said_in = new.evidence.source
        return OvertakenPassage(
            id=one.id,
            team=teams[one.passage.team],
            document=passage.source,
            section=" › ".join(old.headings),
            passage=passage,
            kind=one.kind,
            statement=NewerStatement(
                text=new.text, author=said_in.author, channel=said_in.title, day=new.said, citations=cited
            ),
            holds_from=new.starts or new.said,
            suggestion=one.wording or new.text,
            suggested_by_model=bool(one.wording),
            decision=decision,
            decidable=decidable,
        )

    return [describe(one) for one in found if one.passage.team in teams]


def _unowned(wiki: WikiView) -> list[Overtaken]:
    if not (teams := _overseen_teams(wiki.db, wiki.reader)):
        raise ForbiddenError("Only a team's owner or a reviewer can list the documents that have no known owner.")
    found = [one for one in passages.find(wiki) if one.passage.team in teams]
    known = Owners(wiki).of(one.unit for one in found)
    return [one for one in found if not known[one.unit]]


def _is_shell(reader: Reader) -> bool:
    return reader.email is None and reader.status == "employee"


def _overseen_teams(db: Connection, reader: Reader) -> set[int]:
    """The teams that the reader owns, or all for a reviewer and for the server's shell."""
    has_all = _is_shell(reader) or access.is_compliance(db, reader)
    teams = sources.teams(db).values()
    return {team.id for team in teams if has_all or (team.owner and email_principal(team.owner) in reader.principals)}
