"""What icons, checkboxes, symbol fonts and raised type mean, as characters."""

import re

TICK, CROSS, CHECKED, UNCHECKED = "✓", "✗", "☑", "☐"
MARKS = frozenset("✓✔✗✘☑☒☐")

_FONTS = {
    "wingdings": dict(zip(b"\x6f\x70\x71\x72\xa8\x78\xfd\xfe\xfb\xfc", "☐☐☐☐☐☒☒☑✗✓", strict=True))
    | dict(zip(b"\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\x43\x44\x4a\x4c\xab", "←→↑↓←→↑↓👍👎☺☹★", strict=True)),
    "wingdings 2": dict(zip(b"\x2a\x4f\x50\x51\x52\x53\x54\xa3", "☐✗✓☒☑☒☒☐", strict=True)),
    "webdings": dict(zip(b"\x61\x63\x72", "✓☐✗", strict=True)),
    "marlett": dict(zip(b"\x61\x62\x72", "✓✓✗", strict=True)),
    "zapfdingbats": dict(zip(b"\x33\x34\x35\x36\x37\x38\x6f\x71", "✓✓✗✗✗✗☐☐", strict=True)),
    "symbol": {code: chr(code) for code in b"!#%&()+,./0123456789:;<=>?[]_{|}"}
    | dict(zip(range(0x41, 0x5B), "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True))
    | dict(zip(range(0x61, 0x7B), "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True))
    | dict(zip(b"\x2d\xa0\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb8\xb9\xbb\xd6", "−€≤∞←→°±≥×÷≠≈√", strict=True)),
}
_FONTS |= {"wingdings 3": {}, "zapf dingbats": _FONTS["zapfdingbats"]}
# The names that Confluence, Slack, GitHub, Office and the common icon sets give to these pictures.
_ICON_NAMES = {
    TICK: "tick|check|check mark|checkmark|check circle|circle check|check lg|white check mark|heavy check mark"
    "|check mark button|green check|green tick|badge tick|done|ok",
    CROSS: "cross|cross mark|x|x mark|xmark|times|times circle|circle xmark|x circle|x lg|close|error|red x|red cross"
    "|heavy multiplication x|negative squared cross mark|cross mark button|badge cross",
    CHECKED: "ballot box with check|check square|square check|check box|checkbox on|checkbox checked|checked",
    UNCHECKED: "white large square|white square|square o|check box outline blank|checkbox off|checkbox unchecked"
    "|unchecked",
    "⚠": "warning|exclamation triangle|triangle exclamation",
    "⛔": "no entry|no entry sign|forbidden|ban",
    "👍": "thumbs up|thumbsup",
    "👎": "thumbs down|thumbsdown",
    "🔴": "red circle",
    "🟡": "large yellow circle|yellow circle",
    "🟢": "large green circle|green circle",
}
_ICONS = {name: mark for mark, names in _ICON_NAMES.items() for name in names.split("|")}
_ICON_STYLE = re.compile(r"^icons? | (?:icon|with solid fill|outline|fill|solid)$")
_FILE_NAME = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|bmp|tiff?|[ew]mf)\b|://|^(?:image|picture)? ?\d*$")
_MIN_DESCRIPTION_WORDS = 5
_RAISED = str.maketrans("0123456789+-−–()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾")


def symbol(font: str, code: int) -> str:
    """What a character of a picture font means. Those that only decorate give a space."""
    if (known := _FONTS.get(font.lower())) is not None:
        return known.get(code & 0xFF, " ")
    return " " if code >= 0xF000 or "dings" in font.lower() else chr(code)


def in_font(text: str, font: str) -> str:
    """The text as this font shows it. In Wingdings, "ü" is a tick."""
    if font.lower() not in _FONTS:
        return text
    return "".join(symbol(font, ord(sign)) if ord(sign) >> 8 in (0, 0xF0) else sign for sign in text)


def bullet(text: str, font: str) -> str:
    """The bullet if it is a tick, a cross or a box, and otherwise ""."""
    shown = in_font(text, font).strip()
    # The shadowed square is one of Office's ordinary bullets.
    return shown if shown in MARKS and text.strip() not in ("q", "\uf071") else ""


def icon(name: str) -> str:
    """The character for an icon's name, such as "(tick)", "check-circle" or "Checkmark with solid fill", or ""."""
    return _ICONS.get(_ICON_STYLE.sub("", " ".join(re.findall(r"[^\W_]+", name.lower()))), "")


def raised(text: str) -> str:
    """Superscript text, written so that an exponent or a footnote mark cannot join the number beside it."""
    if re.fullmatch(r"[-−–+(),\s0-9]+", text):
        return text.translate(_RAISED)
    return f"^{text}" if re.fullmatch(r"[a-z]|[-−]?[0-9].*", text) and len(text) < 8 else text


def picture_text(description: str, *, in_text: bool) -> str:
    """What stands for a picture: an icon's character, or its author's description.

    A short description counts only `in_text`, where the picture takes the place of a word or a cell's value.
    """
    text = " ".join(description.split())
    # Office adds a notice, after an empty line, to the descriptions that it makes up.
    if "\n\n" in description.strip() or _FILE_NAME.search(text):
        return ""
    return icon(text) or (text if in_text or len(text.split()) >= _MIN_DESCRIPTION_WORDS else "")
