"""Finds secrets in text, so that they can be masked before anything is stored.

Every pattern is anchored and bounded, or consumes what it scans, so the time is linear.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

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
_COMMAND = re.compile(
    r"""(?:\bcurl\b[^\n]{0,200}? (?:-u|--user) ?["']?[^\s:]{1,100}:"""
    r"""|--(?:password|token|api-key|secret) ["']?)"""
    r"""([^\s"'-][^\s"']{3,200})"""
)

_LABEL = re.compile(
    r"(?:(?P<password>pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd?|psk|pin(?: code)?)|(?<=_)pass"
    r"|(?:door|gate|alarm|wi-?fi) (?:code|key))"
    r"|(?:api|access|secret|private|account|signing|encryption|license|master|auth|app)[ _-]?key"
    r"|(?<=[a-z]_)key|secret|token|credentials?)(?![a-z])",
    re.IGNORECASE,
)
# Every label holds one of these, which are far quicker to look for.
_LABEL_PART = re.compile("pass|pw|psk|pin|code|key|secret|token|credential")
_ASSIGNED = re.compile(
    r"""(?:[_-](?:\d|base|prod|production|staging|dev|value))?(?: \([^()\n]{1,40}\))?"""
    r"""\\?["'*`\]]{0,2}[ \t]{0,20}(?P<sign>:=|=>|[:=])(?:\*{1,2}(?= ))?[ \t]{0,20}""",
    re.IGNORECASE,
)
_SPOKEN = re.compile(
    r"(?: (?:for|to|on|of|at|in)(?: [^\s:]{1,40}(?<![.?!,;])){1,6}?)??"
    r"(?:(?:['’]s| is| was| will be| (?:has been |was |is )?(?:changed|reset|set|updated) to| to)"
    r"(?: (?:now|still|just|currently|always))?:?| -| –| —|:)[ \t]{1,5}",
    re.IGNORECASE,
)
# A long value is judged by its start, so that rejecting one takes bounded time.
_MAX_JUDGED = 200
_VALUE = re.compile(
    r"""\\?"(?P<double>(?:[^"\\\n]|\\[^"\n]|\\"(?![,}\s])){1,500})\\?"|'(?P<single>[^'\n]{1,500})'"""
    r"""|`(?P<ticks>[^`\n]{1,500})`|[“‘](?P<curly>[^”’\n]{1,500})[”’]"""
    rf"|(?P<bare>(?:[^\s;]|;(?!\w[\w ]{{0,30}}=)){{1,{_MAX_JUDGED}}})"
)
_REST = re.compile(r"""[^\s;"'`]+""")
_VALUE_ENDS = re.compile(r"[ \t]{0,20}(?:[;\n]|\Z)")
_STAND_IN = re.compile(
    r"<[\w -]*>?|\[.*\]|\[[a-z]+|\{[{\w .}]*|\$[{(].*|(?-i:\$[A-Z_]+)|%\w*%|[*x•.…_-]+"
    r"|(?:your|insert)[_-][a-z_-]+|[a-z_-]+[_-]here"
    r"|\w+://.*|[~.]{0,2}/[\w./-]+/[\w.-]+|[\w.+-]+@[\w-]+(?:\.[a-z]{2,})+|[a-z_.]+(?:\(.*\)?|\[.*)"
    r"|(?:os|env|process|self|settings|config|secrets|var)\.[\w.]+|[\w-]+\.(?:com|org|gov|net|io)(?:/.*)?",
    re.IGNORECASE,
)
# What people write where a password would go, when they do not give it.
_NOT_A_PASSWORD = re.compile(
    r"n/a|none|null|nil|true|false|yes|no|tb[ad]|todo|required|optional|unknown|unchanged|same|blank|empty"
    r"|hidden|redacted|expired|reset|changed|ask|str|string|text|varies|below|above|enabled|disabled|mandatory"
    r"|1password|2fa|oauth2?|auth0|(?:aes|sha|rsa|utf|base|argon|pbkdf)-?\d+\w{0,2}(?:-[a-z]+)?"
    r"|\d+(?:\+|(?:-\d+)?-[a-z]+|st|nd|rd|th)|\d+-\d\d?|\d+%",
    re.IGNORECASE,
)
# Words that end a sentence about a password without being it.
_DESCRIPTION = re.compile(
    r"\w+(?:ed|ing|ble|ive|ly|ous|ful|less|ary|ory|ent|ant|al|ic|where)|(?:in|un)?(?:correct|valid|safe|secure)"
    r"|bad|better|complex|down|due|easy|fine|gone|good|hard|here|hers|his|key|known|long(?:er)?|lost|mine"
    r"|new|not|okay|old|ours|out|private|random|ready|right|secret|set|short(?:er)?|shown|simple|stale"
    r"|stolen|strong(?:er)?|that|theirs|there|this"
    r"|today|tomorrow|unique|weak|what|wrong|yours|broken|forgotten|given|enough",
    re.IGNORECASE,
)
# A user name and its password. With a bare slash, a dotted name would be a web address.
_PAIR = re.compile(
    r"(?i)\b(?:log-?in|creds|credentials|user ?/ ?pass\w{0,4})(?: for [\w .-]{1,40}?)?(?: is| are| ?[:=]) "
    r"(?:[\w.@+-]{1,64} [/|:] |[\w@+-]{1,64}[/:](?!/))(\S{3,100}[^\s.,;])"
)
_IN_QUERY = re.compile(r"[?&][\w-]*\Z")
_UNIT = re.compile(r" (?:characters?|chars|digits|bits?|bytes|days|hours|minutes|seconds)\b")


def find(text: str) -> list[Span]:
    """The sorted, non-overlapping spans of the secrets in `text`, without their labels."""
    spans = [
        *(match.span() for match in _TOKEN.finditer(text)),
        *(match.span(1) for match in _WEBHOOK.finditer(text)),
        *_private_keys(text),
        *_in_requests(text),
        *_labelled(text),
    ]
    return merge(spans)


def merge(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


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
        if not _STAND_IN.fullmatch(match[1]):
            yield match.span(1)
    for match in (*_COMMAND.finditer(text), *_PAIR.finditer(text)):
        if _looks_chosen(match[1]) and not _STAND_IN.fullmatch(match[1]):
            yield match.span(1)
    for match in _PARAMETER.finditer(text):
        value = match[2].rstrip(".,")
        # A bare `key` more often names a record or a spreadsheet than it grants access.
        plausible = re.fullmatch(r"[0-9a-f]{32,64}", value) if match[1] else len(value) >= 4
        if plausible and not _STAND_IN.fullmatch(value[:_MAX_JUDGED]):
            yield match.start(2), match.start(2) + len(value)
    for match in _AUTHORIZATION.finditer(text):
        value = match[2].rstrip(".")
        plausible = _looks_chosen(value) if match[1] else _looks_generated(value, "bearer", assigned=False)
        if plausible and not _STAND_IN.fullmatch(value[:_MAX_JUDGED]):
            yield match.start(2), match.start(2) + len(value)


def _labelled(text: str) -> Iterator[Span]:
    if text.isascii() and not _LABEL_PART.search(text.lower()):
        return
    covered = 0
    for label in _LABEL.finditer(text):
        if label.start() < covered:
            continue
        link = _ASSIGNED.match(text, label.end()) or _SPOKEN.match(text, label.end())
        if not link or not (value := _VALUE.match(text, link.end())):
            continue
        start, end = _bounds(value)
        if start < end and _is_secret(text[start:end], label, link, value):
            if len(value["bare"] or "") == _MAX_JUDGED and (rest := _REST.match(text, value.end())):
                end = rest.end()
            covered = end
            yield start, end


def _bounds(value: re.Match[str]) -> Span:
    """The value without its quotes, its emphasis or the sentence's punctuation."""
    if not (bare := value["bare"]):
        return value.span(value.lastgroup or 0)
    word = bare.rstrip(".,;:?\"'`" + "".join(pair[1] for pair in ("()", "{}") if pair[0] not in bare))
    marks = len(word) - len(word.lstrip("*")) if word.endswith("*") else 0
    return value.start() + marks, value.start() + len(word) - marks


def _is_secret(word: str, label: re.Match[str], link: re.Match[str], value: re.Match[str]) -> bool:
    text, quoted = label.string, not value["bare"]
    if len(word) < 3 or _STAND_IN.fullmatch(word[:_MAX_JUDGED]) or _NOT_A_PASSWORD.fullmatch(word):
        return False
    if _UNIT.match(text, value.end()) or text[max(label.start() - 1, 0) : label.start()] == "1":
        return False  # a rule about length or age, or the product 1Password
    sign = link["sign"] if link.re is _ASSIGNED else ""
    if not label["password"]:
        if _IN_QUERY.search(text, max(label.start() - 32, 0), label.start()):
            return False  # _PARAMETER knows which of these grant access, and where they end
        return _looks_generated(word, label[0].lower(), assigned=bool(sign))
    if label[0].lower().startswith("pin"):
        return word.isdigit()
    if _looks_chosen(word) and " " not in word:
        return len(word) >= 4
    if link[0].rstrip().endswith((" to", "-", "–", "—")) and not quoted:
        return False
    # An ordinary word is a password only where the form leaves no doubt that it is the value.
    ends = bool(_VALUE_ENDS.match(text, value.start() + len(value[0].rstrip(";"))))
    if quoted or sign == "=" or (sign and ends and not value[0].endswith(".")):
        return True
    return ends and word.isalpha() and not value[0].endswith("?") and not _DESCRIPTION.fullmatch(word)


def _looks_chosen(word: str) -> bool:
    """Unlike a word of prose: it has a digit, a symbol or a capital inside."""
    return bool(re.search(r"\d|[@#$%^&*+=~]|[!_](?=\w)|[a-z][A-Z]|(?:-[a-z]+){3}", word[:_MAX_JUDGED])) and (
        word.lower() not in ("lastpass", "keepass", "keepassxc", "nordpass", "onelogin", "github")
    )


def _looks_generated(word: str, label: str, *, assigned: bool) -> bool:
    """Keys, tokens and secrets are also ordinary nouns, so their values must look the part."""
    if " " in word or re.fullmatch(r"[A-Z_]+|[\d,.:/-]{1,15}", word):
        return False
    mixed = bool(re.search(r"\d", word) and re.search(r"[A-Za-z]", word))
    if label == "key":
        return assigned and mixed and len(word) >= 16
    return (mixed and len(word) >= (6 if assigned else 8)) or (len(word) >= 16 and _is_opaque(word))


def _is_opaque(word: str) -> bool:
    return bool(re.search(r"[A-Za-z0-9]{16}", word))
