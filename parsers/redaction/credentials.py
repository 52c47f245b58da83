"""Finds secrets in text.

Every pattern is anchored and bounded, or consumes what it scans, so the time is linear.
"""

import re
from collections.abc import Iterator

from parsers.redaction import commands
from parsers.redaction.values import (
    DESCRIPTION,
    KEY_LABEL,
    MAX_CHECKED_LENGTH,
    PASSWORD_LABEL,
    PLACEHOLDER,
    USER_LABEL,
    could_be_secret,
    has_mixed_characters,
    is_passphrase,
    looks_generated,
    looks_like_password,
)

Span = tuple[int, int]
REDACTED = "[redacted]"

_TOKEN = re.compile(
    r"(?<![A-Za-z0-9_-])(?:"
    + "|".join(
        (
            r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
            r"(?:xox[a-z](?:\.xox[a-z])?|xapp)-\d[\w%-]{9,}",  # Slack
            r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
            r"gl(?:pat|ptt|dt|rt|cbt|oas|soat|agent)-[\w-]{20,}(?:\.\w+)*",  # GitLab
            r"sk-(?=[\w-]{0,60}[A-Za-z0-9]{16})(?=[\w-]{0,60}[A-Z0-9])[\w-]{20,}",  # OpenAI
            r"sk-(?:ant|proj|svcacct|admin)-[\w-]{24,}",  # Anthropic, OpenAI
            r"AIza[\w-]{35,}|ya29\.[\w-]{20,}(?:\.[\w-]+)*|GOCSPX-[\w-]{20,}|1//0[\w-]{40,}",  # Google
            r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{24,}",  # Stripe
            r"(?:npm|hf|gsk|ntn|secret|lin_api|shpat|shpss|do[opr]_v1)_[A-Za-z0-9]{32,}",
            r"pypi-AgE[\w-]{40,}|dckr_pat_[\w-]{20,}|hv[sb]\.[\w-]{24,}|ATATT3[\w=-]{40,}",
            r"SG\.[\w-]{16,}\.[\w-]{16,}|(?:SK|dapi|key-)[0-9a-f]{32}\b",  # SendGrid, Twilio, others
            r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
            r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*(?:\.[\w-]{8,})*",  # JWT
            r"bible_[\w-]{43}(?![\w-])",
        )
    )
    + ")",
    re.ASCII,
)
_WEBHOOK = re.compile(
    r"(?:hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([\w@/-]{12,})"
)
_KEY_BEGIN = re.compile(r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}")
_KEY_END = re.compile(r"-{4,5} ?END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}")
_KEY_DATA = re.compile(r"[A-Za-z0-9+/=]{16,}")
# Atomic groups, because possessive quantifiers on a group mismatch before Python 3.11.5.
_KEY_BODY = re.compile(
    r"(?>(?:(?>(?:[\s>]|\\[rn])*)(?:(?:Proc-Type|DEK-Info|Version|Comment): ?[^\s\\]+|[A-Za-z0-9+/=]{16,}))+)"
    r"(?:(?>(?:\s|\\[rn])+)[A-Za-z0-9+/]{1,15}={1,2})?"
)
_MAX_KEY = 20_000

_URL_PASSWORD = re.compile(r"://[^\s:/?#]{0,128}:(?!\d{1,5}[/?#])([^\s/]{1,256})@[\w\[]")
_PARAMETER = re.compile(
    r"[?&;#](?:[\w-]{0,30}(?:secret|password|passwd|signature|api[_-]?key|access[_-]?key)"
    r"|(?:[\w-]{0,30}(?:access|api|auth|bot|id|private|refresh|reset|security|session|user|[_-]))?token"
    r"""|pwd|pass|passcode|sig|auth|(key))=([^\s&#"'<>()\[\]|;]+)""",
    re.IGNORECASE,
)
_AUTHORIZATION = re.compile(
    r"""\b(?:authorization["']? ?[:=] ?["']?((?:bearer|basic|token|bot|apikey) +)?|bearer +)"""
    r"([\w.~+/=-]{8,})",
    re.IGNORECASE,
)

_LABEL = re.compile(
    rf"(?:(?P<password>{PASSWORD_LABEL}|(?<![a-z])pin(?: code)?|(?:door|gate|alarm|wi-?fi) (?:code|key))"
    rf"|(?P<short>pass|(?<![\w./-])p(?=[:=]))|{KEY_LABEL}|(?<=[a-z]_)key|secret|token|credentials?)(?![a-z])",
    re.IGNORECASE,
)
# Every label holds one of these, which are far quicker to look for.
LABEL_PART = re.compile(
    r"pass|pw|ps[kw]|p[/:=]|pin|code|key|secret|token|cred|otp|seed|phrase|kennwort|contrase|senha|wachtw"
)
# "Pass" is also a ticket and a test's result. It is a password after one of these, or in a variable's name.
_SYSTEM = re.compile(
    r"(?i)(?:\b(?:wi-?fi|db|database|admin|root|vpn|ssh|s?ftp|smtp|e?mail|log-?in|account|router|server)[ .-])\Z"
)
_VARIABLE = re.compile(r"(?i)(?<![a-z])(?!(?:by|com|encom|sur|over|under|tres|low|high|band|multi|one)\Z)[a-z\d]+\Z")
_USER = re.compile(
    rf"(?i)(?<![a-z])(?:{USER_LABEL}|u)[\"']?(?: ?[:=] ?| is |\s{{1,4}})\S{{1,64}}(?:\s+(?:and|[/|-]))?\s+[\"']?\Z"
)
_ASSIGNED = re.compile(
    r"""(?:[_-](?:\d|base|prod|production|staging|dev|value))?(?: \([^()\n]{1,40}\))?"""
    r"""\\?["'*`\]]{0,2}[ \t]{0,20}(?P<sign>:=|=>|[:=])(?:\*{1,2}(?= ))?[ \t]{0,20}""",
    re.IGNORECASE,
)
_IN_PROSE = re.compile(
    r"(?: (?:for|to|on|of|at|in)(?: [^\s:]{1,40}(?<![.?!,;])){1,6}?)??"
    r"(?:(?:['’]s| is| was| will be| (?:has been |was |is )?(?:changed|reset|set|updated) to| to)"
    r"(?: (?:now|still|just|currently|always))?:?| -| –| —|:)[ \t]{1,5}",
    re.IGNORECASE,
)
# The separator between a label and a value on a later line, and then one on the same line.
_BELOW = re.compile(
    r"(?i)(?: (?:for|to|of)(?: [^\s:]{1,40}(?<![.?!,;])){1,6}?)??(?: \([^()\n]{1,40}\))?[\"']?"
    r"(?P<sign>(?: is)?(?: below| as follows)? ?[:=](?: [|>]-?)?| is| below)?[ \t]{0,20}\n\s{0,40}(?:[-*•] )?"
)
_BESIDE = re.compile(r"(?i)[ \t]{1,20}(?:(?:->|→) )?|>")
_VALUE = re.compile(
    r"""\\?"(?P<double>(?:[^"\\\n]|\\[^"\n]|\\"(?![,}\s])){1,500})\\?"|'(?P<single>[^'\n]{1,500})'"""
    r"""|`(?P<ticks>[^`\n]{1,500})`|[“‘](?P<curly>[^”’\n]{1,500})[”’]"""
    rf"|(?P<bare>(?:[^\s;]|;(?!\w[\w ]{{0,30}}=)){{1,{MAX_CHECKED_LENGTH}}})"
)
_REST = re.compile(r"""[^\s;"'`]+""")
_VALUE_ENDS = re.compile(r"[ \t]{0,20}(?:[;\n]|\Z)")
# A user name and its password. With a bare slash, a dotted name would be a web address.
_PAIR = re.compile(
    r"(?i)\b(?:log-?in|creds|credentials|user ?/ ?pass\w{0,4})(?: for [\w .-]{1,40}?)?(?: is| are| ?[:=]) "
    r"(?:[\w.@+-]{1,64} [/|:] |[\w@+-]{1,64}[/:](?!/))(\S{3,100}[^\s.,;])"
)
_LINE_ENDS = re.compile(r"[ \t]{0,20}(?:\n|\Z)")
# Markdown runs the lines of a paragraph together.
_NEXT_FIELD = re.compile(rf"(?i),? (?:{USER_LABEL}|host|port|url|server|database|db|notes?|owner) ?[:=]")
_PHRASE = re.compile(r"[^\s;:]{1,40}(?: [^\s;:]{1,40}){1,23}(?=[ \t]{0,20}(?:[;\n]|\Z))")
_IN_QUERY = re.compile(r"[?&][\w-]*\Z")
_UNIT = re.compile(r" (?:characters?|chars|digits|bits?|bytes|days|hours|minutes|seconds)\b")


def find(text: str, *, labelled: bool = True) -> list[Span]:
    """The sorted, non-overlapping spans of the secrets in `text`, without their labels.

    Without `labelled`, it finds only secrets that are recognisable without a label, such as API tokens.
    """
    spans = [
        *(match.span() for match in _TOKEN.finditer(text)),
        *(match.span(1) for match in _WEBHOOK.finditer(text)),
        *_private_keys(text),
        *_in_requests(text),
        *commands.passwords(text),
        *(_labelled(text) if labelled else ()),
    ]
    return merge(spans)


def redact(text: str) -> str:
    return masked(text, find(text))


def merge(spans: list[Span]) -> list[Span]:
    """Sorts the spans, and joins those that touch or overlap."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def masked(text: str, spans: list[Span]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return REDACTED.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _private_keys(text: str) -> Iterator[Span]:
    begins = list(_KEY_BEGIN.finditer(text))
    for index, begin in enumerate(begins):
        limit = begins[index + 1].start() if index + 1 < len(begins) else len(text)
        end = _KEY_END.search(text, begin.end(), min(limit, begin.end() + _MAX_KEY))
        if end and _KEY_DATA.search(text, begin.end(), end.start()):
            yield begin.start(), end.end()
        elif body := _KEY_BODY.match(text, begin.end(), limit):
            yield begin.start(), body.end()


def _in_requests(text: str) -> Iterator[Span]:
    for match in _URL_PASSWORD.finditer(text):
        if not PLACEHOLDER.fullmatch(match[1]):
            yield match.span(1)
    for match in _PAIR.finditer(text):
        if looks_like_password(match[1]) and not PLACEHOLDER.fullmatch(match[1]):
            yield match.span(1)
    for match in _PARAMETER.finditer(text):
        value = match[2].rstrip(".,")
        # A bare `key` more often names a record or a spreadsheet than it grants access.
        plausible = re.fullmatch(r"[0-9a-f]{32,64}", value) if match[1] else len(value) >= 4
        if plausible and not PLACEHOLDER.fullmatch(value[:MAX_CHECKED_LENGTH]):
            yield match.start(2), match.start(2) + len(value)
    for match in _AUTHORIZATION.finditer(text):
        value = match[2].rstrip(".")
        plausible = looks_like_password(value) if match[1] else looks_generated(value, "bearer", assigned=False)
        if plausible and not PLACEHOLDER.fullmatch(value[:MAX_CHECKED_LENGTH]):
            yield match.start(2), match.start(2) + len(value)


def _labelled(text: str) -> Iterator[Span]:
    covered = 0
    for line in re.finditer(r".+", text):
        if not LABEL_PART.search(line[0].lower()):
            continue
        for label in _LABEL.finditer(text, *line.span()):
            if label.start() >= covered and (span := _value_of(label)):
                covered = span[1]
                yield span


def _value_of(label: re.Match[str]) -> Span | None:
    text = label.string
    before = text[max(label.start() - 100, 0) : label.start()]
    if before.endswith("1"):
        return None  # the product 1Password
    for form in (_BELOW, _ASSIGNED, _IN_PROSE, _BESIDE):
        link = form.match(text, label.end())
        if not link or not (value := _VALUE.match(text, link.end())):
            continue
        start, end = _bounds(value)
        if form is _BESIDE and link[0] == ">":
            end = max(text.find("</", start, start + MAX_CHECKED_LENGTH), start)
        if label["short"] and not _means_password(label, link, before, text[start:end]):
            return None
        phrase = _PHRASE.match(text, start) if (label["password"] or label["short"]) and value["bare"] else None
        if phrase and _is_whole_phrase(phrase[0], label, link):
            return start, start + len(phrase[0].rstrip("."))
        if start < end and _is_secret(text[start:end], label, link, value, before):
            rest = _REST.match(text, value.end()) if len(value["bare"] or "") == MAX_CHECKED_LENGTH else None
            return start, rest.end() if rest else end
    return None


def _means_password(label: re.Match[str], link: re.Match[str], before: str, word: str) -> bool:
    """Whether the short label "pass" or "p" means a password here."""
    if _USER.search(before):
        return not word.isdigit() or len(word) >= 4
    if len(label[0]) == 1:
        return False
    if before.endswith("_") or _SYSTEM.search(before):
        return True
    if before[-1:].isalnum():
        return link.re is _ASSIGNED and bool(_VARIABLE.search(before))
    # Test runners print "PASS: name", and "boarding pass: BA2490" has a word before it.
    result = (label[0].isupper() and "=" not in link[0]) or word.lower().startswith("test")
    qualified = re.search(r"[^\W\d][ -]\Z", before) and not re.search(r"(?i)\b(?:the|my|export|set) \Z", before)
    assigned = label[0].isupper() and link[0] == "=" and not word.isdigit()
    return link.re is not _BESIDE and not result and not qualified and (assigned or has_mixed_characters(word))


def _is_whole_phrase(words: str, label: re.Match[str], link: re.Match[str]) -> bool:
    stated = link.re in (_ASSIGNED, _BELOW) and link["sign"] and not label[0].lower().startswith("pin")
    if "phrase" in label[0].lower():
        return bool(stated or link[0].endswith(" is ")) and is_passphrase(words, certain=bool(stated))
    return bool(stated) and is_passphrase(words, certain=False)


def _bounds(value: re.Match[str]) -> Span:
    """The value without its quotes, its emphasis or the sentence's punctuation."""
    if not (bare := value["bare"]):
        return value.span(value.lastgroup or 0)
    word = bare.rstrip(".,;:?\"'`" + "".join(pair[1] for pair in ("()", "{}") if pair[0] not in bare))
    marks = len(word) - len(word.lstrip("*")) if word.endswith("*") else 0
    return value.start() + marks, value.start() + len(word) - marks


def _is_secret(word: str, label: re.Match[str], link: re.Match[str], value: re.Match[str], before: str) -> bool:
    text, quoted = label.string, not value["bare"]
    if not could_be_secret(word) or _UNIT.match(text, value.end()):
        return False
    sign = link["sign"] if link.re in (_ASSIGNED, _BELOW) else ""
    if link.re is _BELOW and (value[0].endswith((":", "'s")) or not (sign or _LINE_ENDS.match(text, value.end()))):
        return False  # the next field of a blank form, or the text under a heading
    if not label["password"] and not label["short"]:
        if _IN_QUERY.search(before[-32:]):
            return False  # _PARAMETER knows which of these grant access, and where they end
        if link.re is _BESIDE or (link.re is _BELOW and not sign):
            return len(word) >= 16 and word.isalnum() and has_mixed_characters(word)
        return looks_generated(word, label[0].lower(), assigned=bool(sign))
    if label[0].lower().startswith("pin"):
        return word.isdigit() and bool(sign or link.re is _IN_PROSE)
    if link.re is _BESIDE:
        in_sql = label[0].isupper() and value["single"]
        return (
            bool(in_sql) or (link[0] == ">" and before.endswith("<") and " " not in word) or has_mixed_characters(word)
        )
    if link.re is _BELOW:
        alone = _LINE_ENDS.match(text, value.end()) and not value[0].endswith(".")
        announced = (sign or _USER.search(before)) and not DESCRIPTION.fullmatch(word)
        return has_mixed_characters(word) or bool(alone and announced)
    if looks_like_password(word) and " " not in word:
        return len(word) >= 4
    if link[0].rstrip().endswith((" to", "-", "–", "—")) and not quoted:
        return False
    # An ordinary word is a password only where the form leaves no doubt that it is the value.
    ends = bool(_VALUE_ENDS.match(text, value.start() + len(value[0].rstrip(";"))))
    if quoted or sign == "=" or (sign and ends and not value[0].endswith(".")):
        return True
    if sign and (_NEXT_FIELD.match(text, value.end()) or _USER.search(before)):
        return is_passphrase(word, certain=False) and not DESCRIPTION.fullmatch(word)
    return ends and word.isalpha() and not value[0].endswith("?") and not DESCRIPTION.fullmatch(word)
