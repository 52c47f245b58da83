"""URLs, e-mail addresses and channels, which must be copied exactly."""

import re

from compiler.verify.agreement.normalize import blank
from text.words import URL

_ADDRESS = re.compile(
    rf"{URL.pattern}"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
    r"|(?<![\w.-])(?:[\w-]{1,63}\.){1,8}(?:com|org|net|gov|edu|mil|io|dev|ai|co|app|example)\b"
    r"(?:/(?:[^\s<>]*[^\s<>.,;:!?)\]'\"])?)?"
    r"|(?<![\w&#])#(?=\d{0,9}[^\W\d])\w(?:[\w-]*\w)?"
)


def without_addresses(text: str) -> str:
    return blank(_ADDRESS, text)


def unknown_address(sentence: str, evidence: str) -> str | None:
    # A link may come as "address|label" or "[address](address)".
    known = {_normal(address) for address in _ADDRESS.findall(re.sub(r"\||\]\(", " ", evidence))}
    known |= {re.split(r"[/?]", address)[0].rpartition("@")[2] for address in known}
    # A channel's name often comes without its sign.
    known |= {"#" + name for name in re.findall(r"\w[\w-]*", evidence.lower())}
    for address in _ADDRESS.findall(re.sub(r"\||\]\(", " ", sentence)):
        if _normal(address) not in known:
            return f"the address {address[:80]} is not in the evidence"
    return None


def _normal(address: str) -> str:
    host, slash, path = re.sub(r"^(?:https?://)?(?:www\.)?", "", address).removesuffix("'s").partition("/")
    return (host.lower() + slash + path).rstrip("/")
