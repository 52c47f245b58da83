"""Has the model describe the pictures that wait for it. Whatever it fails on stays pending."""

import hashlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, groupby

from pydantic import BaseModel, field_validator

from compiler.parse import originals
from compiler.parse.file_reader import FileReader
from compiler.pictures import choose
from compiler.pictures.choose import MAX_CHARACTERS, DocumentPictures, PlacedPicture
from compiler.pictures.save import Description, save
from inference.llm import image_check
from inference.llm.gateway import Gateway
from inference.llm.prompts import one_line, prompt
from inference.llm.tokens import IMAGE_TOKENS, estimate
from parsers.redaction import credentials
from schema.errors import BudgetError, ModelError, ModelUnavailableError, ReplyError, StorageError, UnreadableError
from schema.logs import Loggable, Public
from schema.progress import Progress
from schema.settings import Settings
from store.acl import access
from store.db import Connection
from store.db.database import Store, changing_items
from store.llm import descriptions
from store.originals import blobs
from text.plurals import counted
from text.words import clipped

# The prompt holds nothing of the document, so its reply serves wherever the picture stands, and after any edit.
REQUEST = "Describe this picture."
REPLY_TOKENS = 300  # a usual reply's, for estimates


class PictureReply(BaseModel):
    decoration: bool
    description: str

    @field_validator("description")
    @classmethod
    def _redacted(cls, text: str) -> str:
        """Done here, so that the cache of replies holds no secret either."""
        text = credentials.redact(one_line(credentials.redact(text)))
        return text if len(text) <= MAX_CHARACTERS else clipped(text, MAX_CHARACTERS - 1)


_PROMPT = prompt(__package__, "describe", PictureReply)


@dataclass(frozen=True, kw_only=True)
class PendingPictures:
    """What the next build would pay for. Each picture takes one call to the writer."""

    pictures: int = 0
    sent: int = 0  # tokens
    received: int = 0


@dataclass(frozen=True, kw_only=True)
class _Task:
    document: DocumentPictures
    placed: PlacedPicture
    original: bytes | StorageError = field(repr=False)


def describe_all(db: Connection, store: Store, gateway: Gateway, progress: Progress, *, may_send: bool) -> None:
    """Without `may_send`, it only drops the descriptions that may no longer stand."""
    settings = store.settings
    with changing_items(db):
        descriptions.drop_unsendable(db)
    if not (settings.llm_images and may_send) or gateway.halted:
        return
    outbound, fingerprint = access.outbound(db, settings), _fingerprint(settings)
    descriptions.pass_over_plain(db, outbound, fingerprint)
    if not (due := descriptions.due(db, outbound, fingerprint)) or not _takes_images(store, gateway, progress):
        return

    def tasks() -> Iterator[_Task]:
        for unit in progress.track(due, "Describing pictures"):
            if gateway.halted:
                return
            if (document := choose.of_unit(db, outbound, unit)) and not document.pictures:
                _save(db, settings, document, {})
            yield from _tasks(db, settings, document) if document else ()

    describer, failures = _Describer(settings, gateway), list[ModelError]()
    for document, group in groupby(gateway.each(describer.describe, tasks()), lambda pair: pair[0].document):
        outcomes = {task.placed: outcome for task, outcome in group}
        errors = [outcome for outcome in outcomes.values() if isinstance(outcome, ModelError)]
        # What has been paid for is cached, so a document that was cut short loses nothing by waiting.
        if len(outcomes) == len(document.pictures) and not any(isinstance(e, ModelUnavailableError) for e in errors):
            _save(db, settings, document, outcomes)
            failures += errors
    if failures:
        failed = Public(counted(len(failures), "picture"))
        progress.announce(
            Loggable("Warning: %s could not be described, and will be tried again. %s", failed, failures[0])
        )


def pending(db: Connection, settings: Settings, gateway: Gateway, progress: Progress) -> PendingPictures:
    """For a dry run. It takes the pictures out of their files to see which are new, and sends and stores nothing."""
    if not settings.llm_images:
        return PendingPictures()
    outbound, describer, unknown = access.outbound(db, settings), _Describer(settings, gateway), set()
    units = progress.track(descriptions.due(db, outbound, _fingerprint(settings)), "Counting pictures")
    documents = filter(None, (choose.of_unit(db, outbound, unit) for unit in units))
    for task in chain.from_iterable(_tasks(db, settings, document) for document in documents):
        if (image := describer.image(task)) and not gateway.knows(replace(_PROMPT, image=image), REQUEST):
            unknown.add(_hash(image))
    each = estimate(_PROMPT.system + REQUEST) + IMAGE_TOKENS
    return PendingPictures(pictures=len(unknown), sent=len(unknown) * each, received=len(unknown) * REPLY_TOKENS)


class _Describer:
    def __init__(self, settings: Settings, gateway: Gateway) -> None:
        self._reader, self._gateway = FileReader(settings=settings), gateway
        self._locks: dict[str, threading.Lock] = {}

    def image(self, task: _Task) -> bytes:
        """Empty if the picture is too small to say anything, or cannot be read."""
        try:
            original = task.original
            return self._reader.for_model(original, task.placed.picture) if isinstance(original, bytes) else b""
        except UnreadableError:
            return b""

    def describe(self, task: _Task) -> Description | None:
        if isinstance(task.original, StorageError):
            raise ReplyError(*task.original.args)
        if not (image := self.image(task)):
            return None
        sources = [task.document.parsed_text, *([task.placed.file.parsed_text] if task.placed.file else [])]
        # Where documents share a picture, the later ones wait for the first one's reply.
        with self._locks.setdefault(_hash(image), threading.Lock()):
            reply = self._gateway.ask(replace(_PROMPT, image=image), REQUEST, sources)
        says_something = not reply.decoration and any(map(str.isalnum, reply.description))
        return Description(text=reply.description, image=_hash(image)) if says_something else None


def _tasks(db: Connection, settings: Settings, document: DocumentPictures) -> Iterator[_Task]:
    """Syncs and reviews go on while the model works, so each picture is checked again when its turn comes."""
    outbound, originals_read = access.outbound(db, settings), dict[bytes, bytes | StorageError]()
    for placed in document.pictures:
        if not choose.is_still_sendable(db, outbound, document, placed):
            return
        if (blob := placed.file.blob if placed.file else document.blob) not in originals_read:
            try:
                originals_read = {blob: blobs.get(db, settings, blob)}
            except StorageError as error:
                originals_read = {blob: error}
        yield _Task(document=document, placed=placed, original=originals_read[blob])


def _save(
    db: Connection,
    settings: Settings,
    document: DocumentPictures,
    outcomes: dict[PlacedPicture, Description | ModelError | None],
) -> None:
    described = {placed: outcome for placed, outcome in outcomes.items() if isinstance(outcome, Description)}
    has_failed = any(isinstance(outcome, ModelError) for outcome in outcomes.values())
    with changing_items(db):
        if choose.of_unit(db, access.outbound(db, settings), document.unit) == document:
            save(db, document, described, _fingerprint(settings), has_failed=has_failed)


def _takes_images(store: Store, gateway: Gateway, progress: Progress) -> bool:
    """Some servers refuse an image as they would a wrong address, so the test has a gateway of its own to halt."""
    try:
        Gateway(store, compiling=True, progress=progress).ask(image_check.prompt(), image_check.REQUEST)
    except BudgetError as error:
        gateway.halted = error
    except ModelError as error:
        progress.announce(Loggable("Warning: %s %s %s", image_check.FAULT, error, image_check.REMEDY))
    else:
        return True
    return False


def _fingerprint(settings: Settings) -> str:
    return f"{settings.llm_model} {originals.VERSION}"


def _hash(image: bytes) -> str:
    return hashlib.sha256(image).hexdigest()[:32]
