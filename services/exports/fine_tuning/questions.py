"""Words a question from a page's title and headings, by rules for English."""

import re
from collections.abc import Sequence

from compiler.pages import summary
from compiler.pages.page_structure import PageMeta
from text import sentences
from text.words import WORD, commonness, terms, words

_NUMBERING = re.compile(r"(?i)^(?:(?:step|part|section|phase) \w{1,3}[.:)]|\d{1,2}(?:\.\d+)*[.)]|\d(?:\.\d+)+|q[.:]) +")
_ASKING = re.compile(
    r"(?i)(who|whom|whose|what|which|when|where|why|how|is|are|am|was|were|do|does|did|can|could|may|must|should"
    r"|will|would|has|have)\b"
)
_INVERTED = re.compile(r"(?i)(who|what|when|where|why|how( \w+)?) (is|are|do|does|can|should) (?!.* (is|are)$)")
_OPENING = re.compile(
    r"(?i)(brief )?(about( us| this \w+)?|overview|introduction|intro|summary|background|(the )?basics|general|purpose"
    r"|key facts|tl;?dr)"
)
# The text under these headings means nothing away from the rest of its document.
_GENERIC_HEADING = re.compile(
    r"(?i)((additional|other|related|further|more|useful|helpful) )?(resources|references?|links|reading|information"
    r"|notes?|pages)|see also|(table of )?contents|appendix|footnotes|misc\w*|other(wise)?|conclusion|changelog|faqs?"
    r"|frequently asked questions|(step|part|section|phase|option) \w{1,2}"
)
_STANDARD_QUESTIONS = {
    r"eligibility": "Who is eligible?",
    r"(still )?(have |got )?(any )?questions|contacts?( us)?|(getting |need )?help": "Where do I get help?",
    r"getting started|set ?up": "How do I get started?",
    r"details|from other sources": "What else is known?",
    r"(rules|guidelines|requirements|steps|responsibilities|goals|benefits|risks|limits|exceptions|deadlines"
    r"|principles|roles|decisions|next steps|action items|best practices)": "What are the {}?",
    r"(process|procedure|policy|scope|cost|schedule|timeline|status|role|mission|history)": "What is the {}?",
    r"how it works": "How does it work?",
    r"tips": "What tips are there?",
}
_VERBS = (
    r"add|apply|archive|ask|book|cancel|change|check|choose|complete|configure|connect|copy|create|delete|download|edit"
    r"|enable|enter|fill out|find|gather|get|give|help|install|join|make|manage|open|prepare|provide|read|remove|report"
    r"|request|reserve|reset|run|send|set|share|sign|start|submit|sync|take|update|upload|use|write"
)
# Most of those are also nouns, unless an article follows.
_TASK = re.compile(rf"(?i)({_VERBS}) (an?|the|your|my) |(add|configure|create|enable|gather|get|remove|set up|submit) ")
_REPORTED = re.compile(r"(?i)(who|what|when|where|why|how)\b[^?.:]* (we|you|i|to) [^?.:]+")
# A heading that is no noun phrase.
_SENTENCE = re.compile(
    r"(?i)(be|keep|never|always|avoid|if|when|once|before|after|for|from|to|in|on|at|with|what|who|why|how|where"
    rf"|\w+ly|({_VERBS})(?! (and|of) ))\b|[a-z]+(?<!ing) (an?|the|your|our) |.*( our |n['’]t|[.!?]$|: | [-–—] )"
    r"|.*\b(we|you|i|(?-i:it)|is|are|be|not|has|have|can|must|should|will|does)\b"
)
_PREPOSITION = re.compile(r"(?i)(for|from|to|in|on|at|with|before|after|during|once|if|when|via|by) ")
_OWN = {"your": "my", "yours": "mine", "yourself": "myself"}


def is_asked(text: str) -> bool:
    """Whether it is one whole question."""
    return bool(_ASKING.match(text)) and text.endswith("?") and text.count("?") == 1 and len(words(text)) >= 3


def bare(heading: str) -> str:
    """A heading without its numbering and final colon."""
    return _NUMBERING.sub("", " ".join(heading.split())).rstrip(" :")


def is_opening(meta: PageMeta, heading: str) -> bool:
    """Whether the text under this heading introduces the page's subject."""
    rest = re.sub(r"(?i)^about | overview$", "", bare(heading))
    return bool(_OPENING.fullmatch(bare(heading))) or any(words(rest) == words(name) for name in _names(meta))


def about(meta: PageMeta, opening: str) -> str:
    """The question that a page's opening answers."""
    title = re.sub(r"^The (?=[a-z])", "the ", bare(meta.title))
    if direct := _direct(title):
        return direct
    if meta.type == "person":
        return f"Who is {title}?"
    if _SENTENCE.match(title):
        return f"What is “{title}” about?"
    if summary.defines(meta, opening):
        return f"What {next((word for word in words(opening) if word in ('is', 'are')), 'is')} {title}?"
    return f"What should I know about {title}?"


def under(meta: PageMeta, path: Sequence[str], names: frozenset[str], *, qualified: bool) -> str | None:
    """The question that a section answers, or None if its heading gives none.

    `names` are the words that keep their capital. With `qualified`, the question also names the heading above.
    """
    *above, heading = map(bare, path)
    if above and (stem := re.fullmatch(r"(.+?) ?(\.\.\.|…)\??", above[-1])):  # as in "How do I..."
        above, heading = above[:-1], f"{stem[1]} {_uncapitalised(heading.lstrip('.… ')).rstrip('?')}?"
    if not terms(heading) and not is_asked(heading):
        return None
    if _GENERIC_HEADING.fullmatch(heading) or len(words(heading)) > 30:
        return None
    usual = next(
        (text for pattern, text in _STANDARD_QUESTIONS.items() if re.fullmatch(pattern, heading.lower().strip("?"))),
        None,
    )
    leaning = _PREPOSITION.match(heading) or sentences.points_elsewhere(heading)
    vague = qualified or len(terms(heading)) < 2 or bool(usual or leaning)
    parents = [parent for parent in above if not is_opening(meta, parent) and not _GENERIC_HEADING.fullmatch(parent)][
        -1:
    ]
    if not vague:
        parents = []
    if usual:
        question = usual.format(heading.lower())
    elif direct := _direct(heading):
        question = direct
    elif _REPORTED.fullmatch(heading):
        question = f"Can you explain {_uncapitalised(heading)}?"
    elif _SENTENCE.match(heading) or _NUMBERING.match(path[-1]):
        question = f"What should I know about “{heading.rstrip('.')}”?"
    else:
        question = f"What should I know about {_lowered(heading.removeprefix('About '), names)}?"
    return scoped(meta, question, parents)


def scoped(meta: PageMeta, question: str, headings: Sequence[str] = ()) -> str:
    """Puts the page's title and these headings before a question, unless it names the subject itself."""
    said = set(terms(question))
    named = not headings and any(terms(name) and said.issuperset(terms(name)) for name in _names(meta))
    return question if named else f"{', '.join(part.rstrip('?') for part in (meta.title, *headings))}: {question}"


def _names(meta: PageMeta) -> list[str]:
    """The title and the specific aliases. A question may hold an alias such as "Travel" by chance."""
    return [meta.title, *(alias for alias in meta.aliases if alias.isupper() or len(terms(alias)) > 1)]


def _direct(heading: str) -> str | None:
    if is_asked(heading):
        return heading
    if _INVERTED.match(heading) and "?" not in heading:
        return f"{heading}?"
    task = re.fullmatch(r"(?i)how to (.+?)\??", heading)
    if (task or _TASK.match(heading)) and not re.search(r"(?i)\byou\b|[.:!?] ", heading):
        action = re.sub(r"(?i)\byour(s|self)?\b", lambda own: _OWN[own[0].lower()], task[1] if task else heading)
        return f"How do I {_uncapitalised(action).rstrip('?.')}?"
    return None


def _lowered(heading: str, names: frozenset[str]) -> str:
    """Lowers a heading's first letter, unless it is in title case, where any word may be a name."""
    first, *rest = WORD.findall(heading) or [""]
    titled = any(word.istitle() and word not in names for word in rest) or (rest and rest[0] in names)
    ordinary = first.istitle() and first not in names and commonness(first) >= 2.5
    return _uncapitalised(heading) if ordinary and (first.endswith("ing") or not titled) else heading


def _uncapitalised(text: str) -> str:
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]


def capitalised(text: str) -> frozenset[str]:
    """The words that a text gives a capital within a sentence, and never writes without."""
    small = set(re.findall(r"\b[a-z]+", text))
    return frozenset(word for word in re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", text) if word.lower() not in small)
