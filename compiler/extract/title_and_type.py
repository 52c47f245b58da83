"""Chooses a document's title, aliases and page type, and the addresses by which documents link to each other."""

import hashlib
import posixpath
import re
from pathlib import PurePosixPath
from urllib.parse import unquote

from schema.derived import PageType, Subject
from schema.documents import Document
from schema.parsed_texts import ParsedText
from text.word_lists import ARTICLES, FORM_WORDS, FRONT_PAGES, FUNCTION_WORDS, GENERIC_WORDS
from text.words import commonness, key_of, shorten, slugify, words

_EXTENSION = re.compile(r"(?i)(^|/)(index|readme)?(\.\w{2,4})?$|\.(md|markdown|html?)$")
_TYPES: dict[PageType, str] = {
    "project": r"project|launch|roadmap|migration",
    "policy": r"polic(y|ies)|rules|code of conduct|standards|terms|requirements|allowance",
    "reference": r"glossary|directory|faqs?|frequently asked|list of|contacts|org chart|schedule",
    "procedure": r"^how (to|do)|guide|runbook|playbook|checklist|procedures?|process|set ?up|steps",
}
_CLUTTER = re.compile(r"^Copy of |( (?i:final|copy|v\d+|\(\d+\)|do not edit)| NEW| DRAFT)+$")
_SYSTEM = r"is (an?|our|the|\w+['’]s) [^.]{0,80}\b(tool|platform|application|app|service|system|client|registry)\b"
_OBLIGATION = re.compile(r"\b(must|shall|entitled|eligible|prohibited|allowed|required|requires|approval|may not)\b")


def title(document: Document, path: str, origin: str) -> str:
    """What a person would call the document: its own title, unless that says nothing."""
    file = PurePosixPath(path)
    stated = shorten(" ".join((document.title or _headline(document)).split()), 120)
    if stated.isupper() and " " in stated:
        stated = " ".join(word.lower() if commonness(word) >= 3 else word for word in stated.split())
        stated = stated[0].upper() + stated[1:]
    for candidate in (stated, _CLUTTER.sub("", humanise(file.stem)).strip()):
        if not is_generic(candidate):
            return candidate[0].upper() + candidate[1:] if candidate != stated else candidate
    folder = humanise(file.parent.name or PurePosixPath(origin).name)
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
    addresses = {_address_key(origin, path) for path in (source.path, *document.addresses)}
    return Subject(
        source=source,
        key=key_of(source.title),
        name=source.title,
        type=_type(source.title, document),
        folder=posixpath.dirname(f"{PurePosixPath(origin).name}/{source.path}"),
        aliases=aliases,
        keys=tuple(sorted({key_of(name) for name in (source.title, *aliases)} | addresses)),
        refers=tuple(sorted(refers | ({redirect} if redirect else set()))),
        redirect=redirect or None,
        omitted=omitted,
    )


def address(url: str, path: str, origin: str) -> str | None:
    """The key of the document that a link in `path` leads to. None for the web and for anchors."""
    target = unquote(re.split(r"[?#]", url, maxsplit=1)[0]).strip()
    if not target or re.match(r"[A-Za-z][\w+.-]*:|//", target):
        return None
    # A site's routes carry no extension and start at its root; files are relative to their folder.
    is_route = "/" in target.strip("/") and not target.startswith(".") and not PurePosixPath(target).suffix
    return _address_key(origin, target if is_route else posixpath.join(posixpath.dirname(path), target))


def is_address(key: str) -> bool:
    return key.startswith("@")


def _address_key(origin: str, path: str) -> str:
    route = _EXTENSION.sub("", posixpath.normpath("/" + path.lstrip("/"))).strip("/").lower()
    return "@" + hashlib.sha256(f"{origin}\0{route}".encode()).hexdigest()[:20]


def is_generic(name: str) -> bool:
    return all(word in GENERIC_WORDS or (word.isdigit() and len(word) < 3) for word in words(name))


def _aliases(name: str, stem: str) -> tuple[str, ...]:
    found = []
    if match := re.fullmatch(r"(.+?) \(([A-Z][A-Za-z0-9&]*[A-Z0-9]s?)\)(.*)", name):
        found += [match[1] + match[3], match[2] + match[3]]
    for variant in [name, *found]:
        core = variant.split()
        while core and core[0].lower().strip(":") in FORM_WORDS | ARTICLES | {"to"}:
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


def _type(name: str, document: Document) -> PageType:
    for page_type, pattern in _TYPES.items():
        if re.search(rf"\b({pattern})\b", name, re.IGNORECASE):
            return page_type
    body = [block for block in document.blocks if block.kind != "heading"]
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
