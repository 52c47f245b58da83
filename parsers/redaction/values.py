"""The labels of passwords and keys, and whether what follows one is a secret or only talks about it."""

import re

PASSWORD_LABEL = (
    r"pass[ -]?(?:word|phrase|code)s?|passw(?:or|ör)t(?:er)?|pa?sswd|(?<![a-z])(?:pwd?|psk|pswd?|p/w)"
    r"|(?-i:(?<=[A-Z])(?<!OLD)PWD?|(?<=[a-z])Pwd?)|(?<=db)pwd?|(?:seed|recovery) phrase"
    r"|kennwort|mot de passe|contraseña|(?<![a-z])senha|wachtwoord"
)
KEY_LABEL = (
    r"(?:api|access|secret|private|account|signing|encryption|license|master|auth|app|recovery)[ _-]?key"
    r"|(?<![a-z])(?:t?otp|2fa|mfa)[ _-]?(?:seed|key)|totp|(?:recovery|backup)[ _-]codes?"
)
USER_LABEL = r"user(?:[ _-]?(?:name|id))?|usr|log-?in|account|e-?mail|ssid"
# A long value is judged by its start, so that rejecting one takes bounded time.
MAX_CHECKED_LENGTH = 200

PLACEHOLDER = re.compile(
    r"<[\w -]*>?|\[.*\]|\[[a-z]+|\{[{\w .}]*|\$[{(].*|(?-i:\$[A-Z_]+)|%\w*%|[*x•.…_-]+"
    r"|(?:your|insert)[_-][a-z_-]+|[a-z_-]+[_-]here"
    r"|\w+://.*|[~.]{0,2}/[\w./-]+/[\w.-]+|[\w.+-]+@[\w-]+(?:\.[a-z]{2,})+|[a-z_.]+(?:\(.*\)?|\[.*)|[\w.]+\(\)|<?\$\{.*"
    r"|(?:os|env|process|self|settings|config|secrets|var)\.[\w.]+|[\w-]+\.(?:com|org|gov|net|io)(?:/.*)?",
    re.IGNORECASE,
)
# What people write where a password would go, when they do not give it.
_NOT_A_PASSWORD = re.compile(
    r"n/a|none|null|nil|true|false|yes|no|tb[ad]|todo|required|optional|unknown|unchanged|same|blank|empty"
    r"|hidden|redacted|expired|reset|changed|ask|str|string|text|varies|below|above|enabled|disabled|mandatory"
    r"|pass(?:ed)?|fail(?:ed)?|skip(?:ped)?|pending|okay|sso|saml|ldap|okta|lastpass|keepass(?:xc)?"
    r"|bitwarden|vault|1password|2fa|oauth2?|auth0|(?:aes|sha|rsa|utf|base|argon|pbkdf)-?\d+\w{0,2}(?:-[a-z]+)?"
    r"|\d+(?:\+|(?:-\d+)?-[a-z]+|st|nd|rd|th)|\d+-\d\d?|\d+%",
    re.IGNORECASE,
)
# Words that end a sentence about a password without being it.
DESCRIPTION = re.compile(
    r"\w+(?:ed|ing|ble|ive|ly|ous|ful|less|ary|ory|ent|ant|al|ic|where)|(?:in|un)?(?:correct|valid|safe|secure)"
    r"|bad|better|complex|down|due|easy|fine|gone|good|hard|here|hers|his|key|known|long(?:er)?|lost|mine"
    r"|new|not|okay|old|ours|out|private|random|ready|right|secret|set|short(?:er)?|shown|simple|stale"
    r"|stolen|strong(?:er)?|that|theirs|there|this"
    r"|today|tomorrow|unique|weak|what|wrong|yours|broken|forgotten|given|enough",
    re.IGNORECASE,
)
# Words of a rule for passwords, or of a note on where one is kept.
_ADVICE = re.compile(
    r"(?i)^\W*(?:see|ask|use[sd]? (?:your|the same)|same|via|[io]n (?:the|your|our|file)"
    r"|from|per|contact|call|enter|type|choose|check|no|not|none|set|sent|your"
    r"|n/a|tb[ad]|yes|only|at least|min|max)\b|\b(?:passwords?|passphrases?|char(?:acter)?s|digits|letters|symbols"
    r"|length|minimum|maximum|must|should|required?|optional|expir\w+|rotat\w+|change[ds]?|reset|stored|kept|hashed"
    r"|encrypted|generated|provided|managed|manager|protected|vault|1password|lastpass|keepass\w*|bitwarden|okta|sso"
    r"|mfa|2fa|sign[ -]?[io]n|log[ -]?in|authentication|policy|field|string|days|months|annually|quarterly|unique)\b"
)
_GRAMMAR = re.compile(
    r"(?i)[,()?]|\.$|\b(?:an?|the|and|or|of|to|in|on|at|by|for|with|from|is|are|be|was|it|this|that|you|we|if|as|not)\b"
)
# Versions, dates, standards and the like, which also mix letters with digits.
_DESIGNATION = re.compile(
    r"(?i)(?:v|ver|rev|fy|q|h|iso|nist|sp|rfc|soc|pci|fips|wpa|fido|tls|step|part|page|(?:jan|feb|mar|apr|may|jun|jul"
    r"|aug|sep|oct|nov|dec))[ _-]?\d[\d._-]*[a-z]?|[\d._-]+(?:[a-z]{1,2}|chars?|days?|bits?)|\w+\.(?:md|txt|pdf|html?)"
)


def could_be_secret(word: str) -> bool:
    return (
        len(word) >= 3 and not PLACEHOLDER.fullmatch(word[:MAX_CHECKED_LENGTH]) and not _NOT_A_PASSWORD.fullmatch(word)
    )


def is_passphrase(words: str, *, certain: bool) -> bool:
    """Whether several words are a passphrase. With `certain`, one is expected, and only advice is ruled out."""
    if _ADVICE.search(words) or PLACEHOLDER.fullmatch(words[:MAX_CHECKED_LENGTH]) or "[redacted]" in words:
        return False
    if certain:
        return not (words.endswith(".") and words.count(" ") >= 4)
    first, *others = words.split()
    # After a first word that is a password by itself, the rest is a remark.
    return not _GRAMMAR.search(words) and not (others and (looks_like_password(first) or not could_be_secret(first)))


def has_mixed_characters(word: str) -> bool:
    """Whether a word mixes letters with digits or symbols, which marks a password even without a colon before it."""
    mixed = re.search(r"[^\W\d_]", word) and re.search(r"\d|[@#$%^&*+~]|!\w", word)
    return (
        bool(mixed)
        and len(word) >= 6
        and " " not in word
        and could_be_secret(word)
        and not _DESIGNATION.fullmatch(word)
    )


def looks_like_password(word: str) -> bool:
    """Whether a word looks like a password and not like prose: it has a digit, a symbol or a capital inside."""
    return bool(re.search(r"\d|[@#$%^&*+=~]|[!_](?=\w)|[a-z][A-Z]|(?:-[a-z]+){3}", word[:MAX_CHECKED_LENGTH])) and (
        word.lower() not in ("lastpass", "keepass", "keepassxc", "nordpass", "onelogin", "github")
    )


def looks_generated(word: str, label: str, *, assigned: bool) -> bool:
    """Whether a word looks machine-made. "Key", "token" and "secret" are ordinary nouns, so the label is not enough."""
    if " " in word or re.fullmatch(r"[A-Z_]+|[\d,.:/-]{1,15}", word):
        return False
    mixed = bool(re.search(r"\d", word) and re.search(r"[A-Za-z]", word))
    if label == "key":
        return assigned and mixed and len(word) >= 16
    return (mixed and len(word) >= (6 if assigned else 8)) or (len(word) >= 16 and _is_opaque(word))


def _is_opaque(word: str) -> bool:
    return bool(re.search(r"[A-Za-z0-9]{16}", word))
