"""Chooses a document's title, aliases and page type, and the addresses by which documents link to each other."""

import hashlib
import posixpath
import re
from itertools import islice
from pathlib import PurePosixPath
from urllib.parse import unquote

from compiler.extract import filing
from parsers.exports import notion
from parsers.redaction import file_names
from schema.derived import PageType, Subject
from schema.documents import MAX_UNPACKED, Document
from schema.parsed_texts import ParsedText
from text.word_lists import ARTICLES, FORM_WORDS, FRONT_PAGES, FUNCTION_WORDS, GENERIC_WORDS
from text.words import clipped, commonness, key_of, shorten, slugify, words

MAX_DESCRIPTION = 200
_EXTENSION = re.compile(r"(?i)(^|/)(index|readme)?(\.\w{2,4})?$|\.(md|markdown|html?)$")
# A title states a type by the noun that it ends with, or opens with: "Proximal policy optimization" is no policy.
_STATED_TYPES: dict[PageType, str] = {
    "policy": r"polic(y|ies)|rules|code of conduct",
    "reference": r"glossary|directory|faqs?|frequently asked questions|org chart",
    "procedure": r"how to|runbooks?|playbooks?|checklists?|procedures?",
    "project": r"projects?|roadmaps?",
}
_TYPE_WORDS: dict[PageType, str] = {
    "project": r"project|launch|roadmap|migration",
    "policy": r"polic(y|ies)|rules|code of conduct|standards|terms|requirements|allowance",
    "reference": r"glossary|directory|faqs?|frequently asked|list of|contacts|org chart|schedule",
    "procedure": r"^how (to|do)|guide|runbook|playbook|checklist|procedures?|process|set ?up|steps",
}
_CLUTTER = re.compile(r"^Copy of |( (?i:final|copy|v\d+|\(\d+\)|do not edit)| NEW| DRAFT)+$")
_CONTAINER = re.compile(r"(?i)(?<=.)\.(zip|mbox|mbx|sbd)$")
_IN_MAILBOX = re.compile(r"([\d-]{10}|undated) [0-9a-f]{12}\.eml")  # a name that the connector made up
_SYSTEM = r"is (an?|our|the|\w+['’]s) [^.]{0,80}\b(tool|platform|application|app|service|system|client|registry)\b"
_OBLIGATION = re.compile(r"\b(must|shall|entitled|eligible|prohibited|allowed|required|requires|approval|may not)\b")


def title(document: Document, path: str, origin: str) -> str:
    """What a person would call the document: its own title, unless that says nothing."""
    stated, file = document.title or _headline(document), PurePosixPath(readable_path(path)[-1])
    above = ancestors(document, path)
    if mail := _IN_MAILBOX.fullmatch(file.name):
        return _title(stated if slugify(stated) else f"Mail, {mail[1]}", PurePosixPath(), ("Mail", *above)[-1])
    if not _is_exported(document, path):
        return _title(stated, file, (PurePosixPath(origin).name, *above)[-1])
    # In a wiki, "Overview" is a page beside its parent, and not the parent's front page.
    own = shorten(" ".join((document.title or file.stem).split()), 120)
    own = own if slugify(own) else "Untitled"
    return shorten(f"{above[-1]}: {own}", 120) if above and is_generic(own) else own


def _is_exported(document: Document, path: str) -> bool:
    name = PurePosixPath(path).name
    return bool(document.ancestors) or notion.without_ids(name) != name


def readable_path(path: str) -> tuple[str, ...]:
    """The names in a path, without an export's ids and without the extensions of zips and mailboxes."""
    *folders, file = notion.without_ids(path).split("/")
    return (*(_CONTAINER.sub("", name) for name in folders if name != "mbox"), file)


def ancestors(document: Document, path: str) -> tuple[str, ...]:
    """A Confluence page states them. Notion puts each page into a folder that is named after its parent."""
    return document.ancestors or readable_path(path)[:-1]


def _former_names(document: Document, path: str, origin: str) -> set[str]:
    """What version 0.1.0 called an exported page."""
    if not document.ancestors and notion.without_ids(path) == path:
        return set()
    stated = document.title or _headline(document)
    stated = f"{document.ancestors[0]} : {stated}" if document.ancestors else stated
    files = map(PurePosixPath, (path, notion.view_of(path)))
    return {_title(stated, file, file.parent.name or PurePosixPath(origin).name) for file in files}


def _title(stated: str, file: PurePosixPath, folder: str) -> str:
    stated = shorten(" ".join(stated.split()), 120)
    if stated.isupper() and " " in stated:
        stated = " ".join(word.lower() if commonness(word) >= 3 else word for word in stated.split())
        stated = stated[0].upper() + stated[1:]
    for candidate in (stated, _CLUTTER.sub("", humanise(file.stem)).strip()):
        if not is_generic(candidate):
            return candidate[0].upper() + candidate[1:] if candidate != stated else candidate
    folder = humanise(folder)
    form = stated if slugify(stated) else humanise(file.stem)
    if not slugify(folder):
        return form if slugify(form) else "Untitled"
    return folder if set(words(form)) <= FRONT_PAGES else f"{folder}: {form}"


def _headline(document: Document) -> str:
    """A first line that was typed as a title, without being marked as one."""
    if len(document.blocks) < 2:
        return ""
    first, second = document.blocks[:2]
    if first.kind != "paragraph" or first.links or second.kind == "item":
        return ""
    plain = first.text[:1].isupper() and not re.search(r"[.:;,!?]", first.text)
    return first.text if plain and 2 <= len(first.text.split()) <= 7 else ""


def humanise(name: str) -> str:
    spaced = " ".join(re.sub(r"_|(?<!\d)-|-(?!\d)", " ", re.sub(r"^\d{1,2}[-_. ]+(?=\D)", "", name)).split())
    return re.sub(r"\bfaq\b", "FAQ", spaced[:1].upper() + spaced[1:], flags=re.IGNORECASE)


def describe(parsed_text: ParsedText, origin: str, *, refers: set[str], omitted: int) -> Subject:
    """A document's subject: its title, page type, aliases and links."""
    document, source = parsed_text.document, parsed_text.source
    redirect = document.redirect and address(document.redirect, source.path, origin)
    aliases = _aliases(source.title, PurePosixPath(source.path).stem)
    addresses = {_address_key(origin, path) for path in (source.path, notion.view_of(source.path), *document.addresses)}
    former = sorted(_former_names(document, source.path, file_names.redact(origin)) - {source.title})
    file = readable_path(source.path)[-1]
    return Subject(
        source=source,
        key=key_of(source.title),
        name=source.title,
        type=_stated_type(source.title, ancestors(document, source.path), document),
        resembles=_resembled_type(source.title, document),
        folder=posixpath.dirname(f"{PurePosixPath(origin).name}/{source.path}"),
        aliases=aliases,
        keys=tuple(sorted({key_of(name) for name in (source.title, *aliases, *former)} | addresses)),
        refers=tuple(sorted(refers | ({redirect} if redirect else set()))),
        redirect=redirect or None,
        omitted=omitted,
        ancestors=ancestors(document, source.path),
        former_names=tuple(former),
        filing=filing.of((_source_name(origin), *ancestors(document, source.path)), file, source.title),
        description=clipped(document.description, MAX_DESCRIPTION),
    )


def _source_name(origin: str) -> str:
    return readable_path(f"{file_names.redact(PurePosixPath(origin).name)}/file")[0] if origin.strip("/") else ""


def address(url: str, path: str, origin: str) -> str | None:
    """The key of the document that a link in `path` leads to. None for the web and for anchors."""
    target = unquote(re.split(r"[?#]", url, maxsplit=1)[0]).strip()
    if not target or re.match(r"[A-Za-z][\w+.-]*:|//", target):
        return None
    # A site's routes carry no extension and start at its root; files are relative to their folder.
    is_route = "/" in target.strip("/") and not target.startswith(".") and not PurePosixPath(target).suffix
    return _address_key(origin, target if is_route else posixpath.join(posixpath.dirname(path), target))


def _address_key(origin: str, path: str) -> str:
    route = _EXTENSION.sub("", posixpath.normpath("/" + path.lstrip("/"))).strip("/").lower()
    return "@" + hashlib.sha256(f"{origin}\0{route}".encode()).hexdigest()[:20]


def is_generic(name: str) -> bool:
    return all(word in GENERIC_WORDS or (word.isdigit() and len(word) < 3) for word in words(name))


def _aliases(name: str, stem: str) -> tuple[str, ...]:
    found = []
    if match := re.fullmatch(r"(.+?) \(([A-Z][A-Za-z0-9&]*[A-Z0-9]s?)\)(.*)", name):
        found.append(match[1] + match[3])
        if len(short := match[2] + match[3]) > 2:  # "CC" means many things
            found.append(short)
    for variant in [name, *found]:
        core = variant.split()
        while core and (core[0].lower().strip(":") in FORM_WORDS | ARTICLES | {"to"} or core[0] in FUNCTION_WORDS):
            core.pop(0)
        while core and core[-1].lower() in FORM_WORDS | FUNCTION_WORDS:
            core.pop()
        found.append(" ".join(core).strip(" :,-"))
    if match := re.match(r"Project ([A-Z]\w+)", name):
        found.append(match[1])
    # A file named by the title's initials, as in fmla.md.
    if len(stem) > 2 and stem.lower() == "".join(w[0] for w in words(name) if w not in FUNCTION_WORDS):
        found.append(stem.upper())
    distinct = {key_of(alias): alias for alias in reversed(found) if not is_generic(alias)}
    return tuple(sorted(alias for key, alias in distinct.items() if key != key_of(name)))


def _stated_type(name: str, above: tuple[str, ...], document: Document) -> PageType:
    """The type that a document's title, its folder or its opening states. Without one, it is only a topic."""
    core = _CLUTTER.sub("", re.sub(r"\(.*?\)|\b\d{4}$", "", name).strip()).strip()
    for page_type, noun in _STATED_TYPES.items():
        if re.search(rf"(?i)\b({noun})(:|$)|^({noun}) (on|for|of)\b", core):
            return page_type
    if re.match(r"(?i)how (to|do I)\b", name):
        return "procedure"
    if re.match(r"Project [A-Z]\w+(?<!ment)(?<!ing)(?<!s)($|:| [a-z])", name):  # not "Project Management"
        return "project"
    for page_type, noun in _STATED_TYPES.items():
        if above and re.fullmatch(noun, humanise(above[-1]), re.IGNORECASE):
            return page_type
    opening = islice((block for block in document.blocks if block.kind != "heading"), 3)
    return "system" if any(re.search(rf"(?i){re.escape(name)} {_SYSTEM}", block.text) for block in opening) else "topic"


def _resembled_type(name: str, document: Document) -> PageType:
    """A guess that is too often wrong to show. A draft rule covers it, since holding back too much is safer."""
    for page_type, pattern in _TYPE_WORDS.items():
        if re.search(rf"\b({pattern})\b", name, re.IGNORECASE):
            return page_type
    body = list(islice((block for block in document.blocks if block.kind != "heading"), MAX_UNPACKED))
    if sum(block.kind == "row" for block in body) * 2 > len(body):
        return "reference"
    if any(
        re.search(rf"(?i){re.escape(name)} {_SYSTEM}|\buses? {re.escape(name)} (to|for)\b", b.text) for b in body[:3]
    ):
        return "system"
    if sum(bool(_OBLIGATION.search(block.text)) for block in body) >= max(2, len(body) / 8):
        return "policy"
    steps = sum(block.number is not None for block in body)
    return "procedure" if steps >= max(3, len(body) / 4) else "topic"
