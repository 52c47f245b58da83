"""Takes out of each team's git history the versions of files that rest on what the team may no longer have."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

from psycopg.types.json import Jsonb

from compiler import copies, git, old_versions
from compiler.overlap import EditedOut
from compiler.publish import Published, publish, publish_all
from jobs.erasure import holds
from schema.progress import Progress
from schema.settings import Settings
from store import remotes, retractions, sources, versions
from store.database import BusyError, holding
from store.migrations import BACKUP
from store.queries import Connection, run
from store.sources import Team
from store.versions import Check, Version, Withdrawal


def publish_and_clean(db: Connection, settings: Settings, progress: Progress) -> list[Published]:
    """For a holder of the build lock. While a backup runs, rewriting is left to a later compile."""
    wikis: list[Published] = []
    # A retraction whose rewrite has to wait stays pending.
    with suppress(BusyError), retractions.committing(db):
        wikis = publish_all(db, settings, progress)
        teams = sources.teams(db)
        for name in versions.unrecorded_teams(db):
            with git.opened(settings.wiki(name)) as repo:
                old_versions.record(db, teams[name].id, repo)
        versions.take_reparsed(db)
        return [_clean(db, settings, teams[wiki.team], wiki, progress) for wiki in wikis]
    return wikis


def _clean(db: Connection, settings: Settings, team: Team, wiki: Published, progress: Progress) -> Published:
    check = versions.due(db, team.id)
    found = versions.withdrawn(db, team, check)
    held = holds.covering(db, sorted({cause.item for cause in found if cause.cause != "erased"}))
    versions.defer(db, team.id, check, [cause.revision for cause in found if cause.item in held])
    # What an edit took out is not known until the new text has been parsed.
    waiting = {cause.item for cause in found if cause.cause == "edited" and cause.pending}
    causes = {cause.revision: cause for cause in found if cause.item not in held and cause.item not in waiting}
    answers = versions.of_removed_answers(db, team.id) if check.items is None else set()
    if causes or answers or check.unrecorded:
        with holding(db, BACKUP):
            # The last commit stays, so it must be newer than these causes. A page that only links to an edited
            # file comes out as it was, but then rests on the new revision.
            versions.outdate_pages(db, team.id, causes)
            publish(db, settings, team, progress)
            with git.opened(wiki.path) as repo:
                _withdraw(db, team, repo, check, causes, answers)
                if done := copies.follow(db, team, repo, progress.announce):
                    remotes.note_commit(db, team.id, repo.head())
                    items, rewrite = [cause.item for cause in causes.values()], Jsonb([done.model_dump()])
                    run(db, "versions.add_to_receipts", rewrite=rewrite, items=items, answers=bool(answers))
                wiki = replace(wiki, commit=wiki.commit and repo.head()[:7])
    versions.checked(db, team.id, check, waiting)
    return wiki


def _withdraw(
    db: Connection, team: Team, repo: git.Repo, check: Check, causes: Mapping[int, Withdrawal], answers: set[Version]
) -> None:
    """The database decides first. After a crash, each copy of the repo then sees that it has yet to be rewritten."""
    today = repo.files()
    earlier = {
        version: [causes[revision] for revision in revisions]
        for version, revisions in versions.drawing_on(db, team.id, causes).items()
        if today.get(version.path) != version.blob
    }
    edited = {version: own for version, own in earlier.items() if all(cause.cause == "edited" for cause in own)}
    kept = _untouched(db, repo, edited, today) - answers
    gone = (earlier.keys() - kept) | answers.difference(today.items())
    with db.transaction():
        versions.withdraw(db, team.id, causes.values(), gone, kept)
        if gone or check.unrecorded:
            versions.order_rewrite(db, team.id, secrets.token_hex(8))


def _untouched(
    db: Connection, repo: git.Repo, edited: Mapping[Version, list[Withdrawal]], today: Mapping[str, str]
) -> set[Version]:
    """Those that hold nothing of what these edits took out."""

    @cache
    def edited_out(cause: Withdrawal) -> EditedOut:
        wordings = versions.wordings(db, [cause.revision, cause.head])
        return EditedOut.between(wordings[cause.revision], wordings.get(cause.head, versions.Wording("", "")))

    kept = set()
    for version, causes in edited.items():
        current = today.get(version.path, version.blob)
        texts = {blob: content.decode() for blob, _, content in repo.objects({version.blob, current})}
        if version.blob in texts:  # or only another worker's copy has it, and nothing shows that it is safe
            still = texts[current] if version.path in today else ""
            if not any(edited_out(cause).is_in(texts[version.blob], still) for cause in causes):
                kept.add(version)
    return kept
