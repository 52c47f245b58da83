"""Shows a document's picture to a reader who may download its original."""

from answers.reader_service import ReaderService
from compiler.parse.file_reader import FileReader
from parsers.pictures.placing import paths_of
from schema.errors import NotFoundError, UnreadableError
from store.acl import downloads
from store.audit.audit_texts import ReadEvent
from store.originals import blobs
from store.raw import parsed
from store.wiki import browsing

_MISSING = "There is no such picture."


def load(service: ReaderService, item: str, revision: int, key: str) -> bytes:
    """A WebP image."""
    with service.store.reading() as db:
        found = browsing.cited_revision(db, service.reader, item, revision)
        if found is None or not downloads.allowed(db, service.reader, item):
            raise NotFoundError(_MISSING)
        blocks = parsed.with_newest_formatting(db, found.parsed_text).blocks
        picture = next((one for block in blocks for one in block.pictures if one.key == key), None)
        if picture is None or picture.kind == "web":
            raise NotFoundError(_MISSING)
        shown, blob = [(item, found.revision)], found.blob
        if picture.kind == "file":
            files = (downloads.picture_beside(db, service.reader, item, path) for path in paths_of(picture, found.path))
            if (file := next(filter(None, files), None)) is None:
                raise NotFoundError(_MISSING)
            shown, blob = [*shown, (file.item, file.revision)], file.blob
        content = blobs.get(db, service.store.settings, blob)
    service.log(ReadEvent(action="item.picture", shown=shown))
    try:
        return FileReader(settings=service.store.settings).extract(content, picture)
    except UnreadableError as error:
        raise NotFoundError(_MISSING) from error
