"""Fetches an attached file, showing the token to nobody but Slack."""

import re
from http.client import HTTPException, HTTPResponse
from string import punctuation
from urllib.parse import SplitResult, quote, urljoin, urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from connectors.slack.live.api.client import SlackClient
from connectors.slack.live.api.retries import CallError, http_error, retrying
from parsers import limits

TOO_LARGE = "too_large"

_METHOD = "the download"
_MAX_REDIRECTS = 5
_TIMEOUT_SECONDS = 60
_SLACK_HOST = re.compile(r"files(-origin)?\.slack(-gov)?\.com|[a-z0-9-]+\.enterprise\.slack(-gov)?\.com")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PAGE = re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE)
_SIGN_IN = re.compile(rb"sign.?in|log.?in|slack", re.IGNORECASE)


def download(client: SlackClient, url: str, *, kind: str, size: int | None) -> bytes:
    """`kind` and `size` are what the message says of the file. Raises CallError."""
    if size and size > limits.FILE_BYTES:
        raise CallError(_METHOD, TOO_LARGE)
    content, served_as = retrying(lambda: _attempt(client, url), client.sleep)
    if _is_sign_in_page(content, served_as, kind, size):
        raise CallError(_METHOD, "sign_in_page")
    return content


def trusted_address(url: str, api_url: str) -> str | None:
    """Where to ask for `url` with the token, or None if that is not Slack."""
    target, api = urlsplit(url), urlsplit(api_url)
    if target.hostname in _LOOPBACK and api.hostname in _LOOPBACK and target.port == api.port:
        target = target._replace(netloc=api.netloc)  # an emulator's other name for itself
    is_slack = target.scheme == "https" and _SLACK_HOST.fullmatch(target.netloc)
    return target.geturl() if is_slack or _origin(target) == _origin(api) else None


def _origin(url: SplitResult) -> tuple[str, str]:
    return url.scheme, url.netloc.lower()


def _attempt(client: SlackClient, url: str) -> tuple[bytes, str]:
    try:
        if not (address := trusted_address(url, client.url)):
            raise CallError(_METHOD, "not_a_slack_host")
        return _follow(address, {"Authorization": f"Bearer {client.token}"})
    except (OSError, HTTPException):
        raise CallError(_METHOD, "unreachable") from None
    except ValueError:
        raise CallError(_METHOD, "malformed_address") from None


def _follow(url: str, headers: dict[str, str]) -> tuple[bytes, str]:
    # urllib's own handling of redirects would pass the token on, and opens other schemes too.
    opener = OpenerDirector()
    for handler in (ProxyHandler(), HTTPHandler(), HTTPSHandler()):
        opener.add_handler(handler)
    for _ in range(_MAX_REDIRECTS):
        with opener.open(Request(quote(url, safe=punctuation), headers=headers), timeout=_TIMEOUT_SECONDS) as response:
            if response.status == 200:
                return _body(response), response.headers.get_content_type()
            if response.status not in (301, 302, 303, 307, 308):
                raise http_error(_METHOD, response.status, response.headers.get("Retry-After"))
            here, url = urlsplit(url), urljoin(url, response.headers.get("Location", ""))
        if urlsplit(url).scheme not in ("https", here.scheme):
            raise CallError(_METHOD, "insecure_redirect")
        if _origin(urlsplit(url)) != _origin(here):
            headers = {}
    raise CallError(_METHOD, "too_many_redirects")


def _body(response: HTTPResponse) -> bytes:
    content = bytearray()
    while chunk := response.read(2**20):
        content += chunk
        if len(content) > limits.FILE_BYTES:
            raise CallError(_METHOD, TOO_LARGE)
    if response.length:  # promised, but never sent
        raise CallError(_METHOD, "unreachable")
    return bytes(content)


def _is_sign_in_page(content: bytes, served_as: str, kind: str, size: int | None) -> bool:
    """Slack answers a token that may not read files with 200 and a web page."""
    is_page = _PAGE.match(content) is not None
    if kind == "text/html":
        return (is_page or served_as == kind) and size != len(content) and _SIGN_IN.search(content) is not None
    return served_as == "text/html" or (is_page and (size != len(content) or not kind.startswith("text/")))
