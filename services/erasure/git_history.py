"""Removes from each team's git history the file versions that rest on erased, closed or edited-out text."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

from compiler.git import legacy_commits, local_copy, repository
from compiler.publish import Published, publish, publish_all
from schema.progress import Progress
from schema.settings import Settings
from services.erasure import legal_holds
from store.db import Connection
from store.db.database import BusyError, advisory_lock
from store.db.migrations import BACKUP
from store.erasure import erasure
from store.git import file_versions, remotes, retractions
from store.git.file_versions import FileVersion, HistoryCheck, Withdrawal
from store.sources import sources
from store.sources.sources import Team
from text.overlap import EditedOut, Wording


def publish_and_clean(db: Connection, settings: Settings, progress: Progress) -> list[Published]:
    """Commits each team's pages, then cleans its history unless a backup is running. Call it with the build lock."""
    wikis: list[Published] = []
    # A retraction whose rewrite has to wait stays pending.
    with suppress(BusyError), retractions.committing(db):
        wikis = publish_all(db, settings, progress)
        teams = sources.teams(db)
        for name in file_versions.unrecorded_teams(db):
            with repository.opened(settings.wiki(name)) as repo:
                legacy_commits.record(db, teams[name].id, repo)
        file_versions.take_reparsed(db)
        return [_clean(db, settings, teams[wiki.team], wiki, progress) for wiki in wikis]
    return wikis


def _clean(db: Connection, settings: Settings, team: Team, wiki: Published, progress: Progress) -> Published:
    check = file_versions.due(db, team.id)
    found = file_versions.withdrawn(db, team, check)
    held = legal_holds.covering(db, sorted({cause.item for cause in found if cause.cause != "erased"}))
    file_versions.defer(db, team.id, check, [cause.revision for cause in found if cause.item in held])
    # What an edit took out is not known until the new text has been parsed.
    waiting = {cause.item for cause in found if cause.cause == "edited" and cause.pending}
    causes = {cause.revision: cause for cause in found if cause.item not in held and cause.item not in waiting}
    answers = file_versions.of_removed_answers(db, team.id) if check.items is None else set()
    if causes or answers or check.unrecorded:
        with advisory_lock(db, BACKUP):
            # The last commit stays, so it must be newer than these causes. A page that only links to an edited
            # file comes out as it was, but then rests on the new revision.
            file_versions.outdate_pages(db, team.id, causes)
            publish(db, settings, team, progress)
            with repository.opened(wiki.path) as repo:
                _withdraw(db, team, repo, check, causes, answers)
                if rewrite := local_copy.follow(db, team, repo, progress.announce):
                    remotes.record_commit(db, team.id, repo.head())
                    items = [cause.item for cause in causes.values()]
                    erasure.add_rewrite(db, rewrite, items, saved_answers=bool(answers))
                wiki = replace(wiki, commit=wiki.commit and repo.head()[:7])
    file_versions.checked(db, team.id, check, waiting)
    return wiki


def _withdraw(
    db: Connection,
    team: Team,
    repo: repository.Repo,
    check: HistoryCheck,
    causes: Mapping[int, Withdrawal],
    answers: set[FileVersion],
) -> None:
    """Records which versions must go, before git changes. After a crash, each copy of the repo can then catch up."""
    current_files = repo.files()
    earlier = {
        version: [causes[revision] for revision in revisions]
        for version, revisions in file_versions.drawing_on(db, team.id, causes).items()
        if current_files.get(version.path) != version.blob
    }
    edited = {
        version: reasons for version, reasons in earlier.items() if all(cause.cause == "edited" for cause in reasons)
    }
    kept = _unaffected_versions(db, repo, edited, current_files) - answers
    gone = (earlier.keys() - kept) | answers.difference(current_files.items())
    with db.transaction():
        file_versions.withdraw(db, team.id, causes.values(), gone, kept)
        if gone or check.unrecorded:
            file_versions.order_rewrite(db, team.id, secrets.token_hex(8))


def _unaffected_versions(
    db: Connection,
    repo: repository.Repo,
    edited: Mapping[FileVersion, list[Withdrawal]],
    current_files: Mapping[str, str],
) -> set[FileVersion]:
    """The versions that contain none of the text that these edits removed."""

    @cache
    def edited_out(cause: Withdrawal) -> EditedOut:
        wordings = file_versions.wordings(db, [cause.revision, cause.head])
        return EditedOut.between(wordings[cause.revision], wordings.get(cause.head, Wording("", "")))

    kept = set()
    for version, causes in edited.items():
        current = current_files.get(version.path, version.blob)
        texts = {blob: content.decode() for blob, _, content in repo.objects({version.blob, current})}
        if version.blob in texts:  # if only another worker's copy has it, it cannot be shown to be safe
            current_text = texts[current] if version.path in current_files else ""
            if not any(edited_out(cause).is_in(texts[version.blob], current_text) for cause in causes):
                kept.add(version)
    return kept
