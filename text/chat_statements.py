"""Tells statements of fact in chat from questions, proposals and small talk."""

import re
from collections.abc import Iterable

from text import sentences
from text.naming.names import PERSON
from text.word_lists import FUNCTION_WORDS, PLEASANTRIES, SMALL_TALK, VAGUE_WORDS
from text.words import URL, terms, words

_PERSON = re.compile(PERSON)
_LEAD = re.compile(rf"(?:(?:{PERSON}|(?i:yes|yeah|yep|ok|okay|oh|so|also|and|btw|fyi))(?:[,:!]+\s*|\s+))*")
_SALUTE = re.compile(r"(?i)(hi|hello|hey|(good )?morning|thanks)( (all|team|folks|everyone|y.all))?[,:]\s*")
# These three are for lower-cased text, which is quicker than ignoring case. So is one \b before all branches.
_NOT_OPENING = re.compile(
    r"""
    # greetings, thanks and applause
      (hi|hello|hey|good\s(morning|afternoon|evening|night|luck)|morning|welcome|happy|congrat\w*|sorry|wow|whoa
        |nice|cool|awesome|great|love|glad|h[ae]h[ae]\w*|lol|looks?\s(good|great|like)|sounds|have\sa|hope|wish
        |kudos|agreed|heh|hmm+|damn+|yay|ugh|oops|good\squestion|like,|kind\sof)\b
    # questions without their mark
    | (who|what|why|how|anyone|anybody|curious|does|did|do\s(you|we)|(is|are)\s(there|it|you|we)
        |(can|could|would|should|shall)\s(we|you|i|some\w+))\b
    """,
    re.VERBOSE,
)
_NOT_STATED = re.compile(
    r"""\b(?=\w)(?:
      thanks|thank\syou|thx|cheers|excited|looking\sforward|can.t\swait
    # proposals, wishes and guesses
    | let.?s|maybe|perhaps|probably|hopefully|hoping|might|what\sif|how\sabout|(we|i)\s(could|should)|gonna
    | could\s(be|do|also|use)|would\s(be|love|like)|(i|we|it|that)['’]d|i\s(propose|suggest)|proposal:|wonder\w*
    | thinking|not\ssure|feel\sfree|let\s(me|us)\sknow|if\sany(one|body)|jk|lol|kidding
    | i\s(\w+\s)?(think|thought|guess|hope|feel|bet|wish|want|like|liked|love|suppose|believe|agree|know|need)
    # RSVPs and personal plans
    | count\sme|see\s(you|y.all|ya)|i.?m\s(in|down|going|coming|running|out|happy|planning|on\smy)|i['’]ll
    | i\s(will|can|won.t)|make\sit|be\sthere|works\sfor\sme
    # applause, and pointers to what stands above
    | awesome|amazing|cool|awful|weird|funny|interesting|delightful|is\shere
    )\b""",
    re.VERBOSE,
)
_PERSONAL = re.compile(
    r"""(?:\b(?=\w)|(?=['’]))(?:
      (my|his|her|their|our|the|\w++['’]s)\s(wife|husband|girlfriend|boyfriend|son|daughter|kids?|baby|mom|mum|dad
        |mother|father|family|wedding|funeral|surgery|doctor|dentist|therapist|birthday|diagnosis)
    | (is|am|was|been|feeling|got|out|off|['’][sm])\s(sick(?!\s(leave|days?|time|pay))|ill|unwell|pregnant
        |married|divorc\w+|diagnosed|in\s(the\s)?hospital|having\s(a\sbaby|surgery)|on\s(\w+\s)?leave
        |off\swith\s(his|her|a|the))
    | (has|got|had)\s(covid|cancer|the\sflu|a\sbaby|surgery) | passed\saway | i\b.{0,40}\bchild\s?care
    )\b""",
    re.VERBOSE,
)
_CLAUSE = re.compile(
    r"""
    # a verb that needs a subject, with one before it
      .+?(\s(is|are|was|were|has|have|had|will|must|can|cannot|should|may|does|do|won.t|\w+n['’]t)|['’](re|ve|ll))\b
    | (we|you\s(need|get)|every(one|body)|nobody|all|please|always|never|do\snot|don.t|use)\s
    | (?!(an?|from|like|to|for|in|\w+ing\s(an?|the))\s)(\S+\s){1,4}?
        (?!(this|its|his|as|us|thus|plus)\b)(?<!\bof\s)(?<!\bthe\s)(?<!\bfor\s)(?<!\bsome\s)
        ([a-z]+(s|ed)|went|took|got|made|ran|broke|won|lost|cost|chose|built|sent|left|began|paid|became)\s
    | (the\s)?\w+s\s(?!(of|for|from|in|on|to|and|with|about)\b)[a-z]+\s
    # or a label with its value
    | [\w\s-]{3,40}:\s\S
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A sentence that opens with its verb or its occasion is about the speaker.
_DIARY = re.compile(
    r"(just )?(?!need|speed|red\b|shared|fixed|unused|approved)(\w+ed|met|went|got|saw|having|going|has|have|is) "
    r"|.*\b(i|my|me|myself)\b",
    re.IGNORECASE,
)
_WORK_DONE = re.compile(
    r"(?i)i(['’]ve| have)? (just |also )?(?!tried|missed|asked|picked)(\w+ed|made|built|wrote|set|put|sent|own|run) "
    r"|i(['’]m| am) (the|responsible|on.call) "
)
_NAME = r"[A-Z][a-z]+(?: [A-Z][a-z]+)?"
_PERSONS = re.compile(
    rf"(?<!\w)@([\w.-]+(?: [A-Z][\w'’-]+)?)|\b({_NAME}),? and I\b|\b(?:[Tt]hanks|[Hh]i|[Hh]ey|I met),? ({_NAME})"
    rf"|\b({_NAME}) (?:said|told|asked|thinks|mentioned)\b"
)
# Each of those holds one of these, which are quicker to look for.
_ADDRESSING = re.compile(r"@| and I|hanks|[Hh](?:i|ey),? |I met| (?:said|told|asked|thinks|mentioned)")
_IDLE_TERMS = frozenset(terms(" ".join(VAGUE_WORDS | PLEASANTRIES | SMALL_TALK)))


def is_stated(sentence: str) -> bool:
    core = _core(sentence).lower()
    return not (sentences.is_question(core) or _NOT_OPENING.match(core) or "^^" in core or _NOT_STATED.search(core))


def is_fact(sentence: str, *, linked: bool = False) -> bool:
    """Stated, able to stand alone, and with something to say. A link's caption needs no verb."""
    core = _core(sentence)
    found = words(_PERSON.sub("", core))
    content = [word for word in found if word not in FUNCTION_WORDS and word not in VAGUE_WORDS]
    long_enough = len(found) >= 5 or (len(found) == 4 and sentences.has_figure(core))
    if len(core) > 900 or len(content) < 3 or not long_enough:
        return False
    declared = _WORK_DONE.match(core) or ((linked or _CLAUSE.match(core)) and not _DIARY.match(core))
    return bool(declared) and is_stated(sentence) and not sentences.refers_back(core)


def is_pleasantry(sentence: str) -> bool:
    """Thanks, applause and the like, with nothing else in it."""
    found = words(_PERSON.sub("", sentence))
    return all(word in FUNCTION_WORDS or word in VAGUE_WORDS or word in PLEASANTRIES for word in found)


def is_small_talk(messages: Iterable[str]) -> bool:
    """Whether a conversation is greetings, thanks and unanswered questions, with nothing for a model to read."""
    asked = False
    for message in messages:
        for start, end in sentences.sentences(message, chat=True):
            sentence = re.sub(rf"{PERSON}|:[\w+-]+:", "", _core(message[start:end]))
            content = [word for word in terms(sentence) if word not in _IDLE_TERMS]
            # Scripts without spaces give a term for each character.
            weighty = len(content) + 2 * sentences.has_figure(sentence) >= 3
            if sentences.is_question(sentence):
                asked = asked or weighty
            elif weighty or (asked and words(sentence)):
                return False
    return True


def is_personal(message: str) -> bool:
    """Health, family and other news that has no place in a wiki."""
    return bool(_PERSONAL.search(message.lower()))


def persons(message: str) -> list[str]:
    if not _ADDRESSING.search(message):
        return []
    return ["".join(groups) for groups in _PERSONS.findall(message)]


def _core(sentence: str) -> str:
    for opening in (_SALUTE, _LEAD):
        if match := opening.match(sentence):
            sentence = sentence[match.end() :]
    return URL.sub("", sentence).strip()
