"""Opens and checks the zip container of Office and OpenDocument files."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO
from urllib.parse import unquote
from xml.parsers import expat

import olefile
from lxml import etree
from lxml.etree import _Element as Element

from parsers import limits
from parsers.left_out import LeftOut, Part, with_left_out
from schema.documents import Document
from schema.errors import UnreadableError

PROTECTED = "the file is password-protected; save a copy without the password"
ONLY_PICTURES = "the file has pictures but no text; save it as a PDF to have them read by OCR"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"

_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_FOLDERS = {".docx": "word/", ".pptx": "ppt/", ".xlsx": "xl/"}
_STRICT = b"http://purl.oclc.org/ooxml/"


@dataclass(frozen=True, kw_only=True)
class Relation:
    kind: str  # as "styles" or "hyperlink"
    target: str  # a part's name, or an address if external
    external: bool


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def read(self, name: str) -> bytes | None:
        stored = self._names.get(name.lower())
        return None if stored is None else self._archive.read(stored)

    def xml(self, name: str) -> Element:
        return xml(self._archive.read(self._names[name.lower()]))

    def relations(self, part: str) -> dict[str, Relation]:
        """What a part refers to, by id, without parts that are missing. The package itself is the part ""."""
        folder, name = posixpath.split(part)
        listing = self.read(posixpath.join(folder, "_rels", f"{name}.rels"))
        found = {}
        for entry in xml(listing) if listing else ():
            target, external = entry.get("Target", ""), entry.get("TargetMode") == "External"
            if not external:
                target = posixpath.normpath(posixpath.join("/", folder, unquote(target))).lstrip("/")
            if external or target.lower() in self._names:
                kind = entry.get("Type", "").rpartition("/")[2]
                found[entry.get("Id")] = Relation(kind=kind, target=target, external=external)
        return found

    def related(self, part: str, kind: str) -> list[str]:
        return [
            relation.target
            for relation in self.relations(part).values()
            if relation.kind == kind and not relation.external
        ]


def reported(document: Document, left_out: LeftOut) -> Document:
    """Adds what was left out to the document's omissions. Raises UnreadableError if pictures are all that it has."""
    if not (document.blocks or document.title or document.omissions) and set(+left_out) == {Part.PICTURE}:
        raise UnreadableError(ONLY_PICTURES)
    return with_left_out(document, left_out)


def xml(content: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(content, parser)


@contextmanager
def opened(data: bytes, extension: str) -> Iterator[tuple[Package, io.BytesIO]]:
    """Check the container, and report any failure while it is being read as damage."""
    # An encrypted file of the new formats is wrapped in the container of the old ones.
    if data.startswith(olefile.MAGIC):
        if _ENCRYPTED in data:
            raise UnreadableError(PROTECTED)
        raise UnreadableError(f"the file is in an old binary Office format; save it as {extension}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check(archive, extension)
            data = _transitional(archive) or data
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield Package(archive), io.BytesIO(data)
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, etree.XMLSyntaxError) and error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from error
        # The libraries read lazily, and let zip, zlib, XML, key and type errors through alike.
        raise UnreadableError(
            f"the file is damaged or is not a {extension} file; open it and save it again as {extension}"
        ) from error


def _check(archive: zipfile.ZipFile, extension: str) -> None:
    members = archive.infolist()
    if members and all(member.flag_bits & 1 or member.is_dir() for member in members):
        raise UnreadableError(PROTECTED)
    # The stated sizes can be trusted, because zipfile reads no further than they say.
    total = sum(member.file_size for member in members)
    markup = sum(member.file_size for member in members if member.filename.endswith((".xml", ".rels")))
    limits.check(-(-total // limits.MB), limits.UNPACKED_BYTES // limits.MB, "MB once unpacked")
    limits.check(-(-markup // limits.MB), limits.XML_BYTES // limits.MB, "MB of XML once unpacked")
    found = [name for name, folder in _FOLDERS.items() if any(member.filename.startswith(folder) for member in members)]
    if found and extension not in found:
        raise UnreadableError(f"the file is really a {found[0]} file, not {extension}; rename it")
    for member in members:
        # Drawing programs do declare entities, and no picture is parsed.
        if not member.filename.lower().endswith(".svg"):
            with archive.open(member) as part:
                _refuse_entities(part)


def _refuse_entities(part: IO[bytes]) -> None:
    """Refuses XML entities. No office program declares any, and openpyxl's streaming parser would expand them."""

    def refuse(*_: object) -> None:
        raise UnreadableError("the file declares XML entities, which are never read; open it and save it again")

    begun: list[str] = []
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = lambda name, _: begun.append(name)
    with suppress(expat.ExpatError, ValueError, LookupError):
        while not begun and (chunk := part.read(2048)):
            parser.Parse(chunk)


def _transitional(archive: zipfile.ZipFile) -> bytes | None:
    """Converts a "Strict Open XML" file to the usual namespaces, which the libraries need. None for other files."""
    if "_rels/.rels" not in archive.namelist() or _STRICT not in archive.read("_rels/.rels"):
        return None
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as target:
        for name in dict.fromkeys(archive.namelist()):
            content = archive.read(name)
            if name.endswith((".xml", ".rels")):
                for area in (b"officeDocument", b"wordprocessingml", b"spreadsheetml", b"presentationml", b"drawingml"):
                    content = content.replace(_STRICT + area, b"http://schemas.openxmlformats.org/%b/2006" % area)
            target.writestr(name, content)
    return stream.getvalue()
