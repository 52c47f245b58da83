"""Sends requests to an OpenAI-compatible server, and turns its failures into our errors.

Servers echo prompts and keys in error bodies. So those are searched, but never quoted or chained to an error.
"""

import json
import random
import re
import threading
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import sleep
from typing import TYPE_CHECKING, Any

from schema.errors import FailingError, ModelError, ReplyError, TooLongError, UnavailableError
from schema.settings import APP, Endpoint

if TYPE_CHECKING:
    from openai import OpenAI

LONGEST_WAIT = 120
CHECK_URL = "Check OPENAI_BASE_URL (or BIBLE_JUDGE_BASE_URL for the judge), which usually ends in /v1."
CHECK_KEY = "Check OPENAI_API_KEY (or BIBLE_JUDGE_API_KEY for the judge), and that it may use this model."

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NO_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|billing_not_active")
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|max_tokens_per_request|(string|array)_above_max_length"
    r"|maximum (context|model|input) length|(exceed|greater than|longer than).{0,40}context (length|size|window)"
    r"|context (length|size|window).{0,20}(exceeded|of only)|(prompt|input|request)\b.{0,30}too (long|large)"
    r"|too many (input )?tokens|tokens per request|maximum (allowed )?(number of tokens|batch size)|in one batch"
)


class RejectedError(ReplyError):
    """The server found fault with a request, which may succeed with other parameters."""

    def __init__(self, message: str, complaint: str = "") -> None:
        super().__init__(message)
        # Callers ask through `mentions`, so that the server's words stay out of logs.
        self.mentions: Callable[[str], bool] = lambda pattern: bool(re.search(pattern, complaint))


@dataclass(frozen=True)
class _Passing:
    """A failure that waiting may cure."""

    message: str
    wait: float | None = None
    error: type[UnavailableError] = UnavailableError


def storable(text: str) -> str:
    """Postgres refuses NUL, and UTF-8 has no lone surrogates."""
    return _UNSTORABLE.sub("", text)


def part(body: object, *path: str) -> Any:
    """What a reply holds at this path, or None. Servers leave out or reshape almost anything."""
    for name in path:
        body = body.get(name) if isinstance(body, dict) else None
    return body


def count(body: object, *path: str) -> int:
    value = part(body, *path)
    return int(value) if isinstance(value, int | float) and 0 < value < 2**31 else 0


class Client:
    def __init__(self, endpoint: Endpoint, retries: int) -> None:
        self.name = f"{endpoint.model} at {endpoint.host}"
        self._endpoint = endpoint
        self._retries = retries
        self._key = (endpoint.key or "").strip()
        self._lock = threading.Lock()
        self._sdk: OpenAI | None = None

    def send(
        self,
        resource: Callable[["OpenAI"], Any],
        texts: Sequence[str],
        abandoned: threading.Event | None = None,
        **parameters: Any,
    ) -> dict[str, Any]:
        """The JSON reply to the resource's `create`. `texts` are the private parts of the parameters."""
        tries = 0
        while isinstance(outcome := self._try(resource, texts, parameters), _Passing):
            if tries >= self._retries or (outcome.wait or 0) > LONGEST_WAIT:
                raise outcome.error(outcome.message)
            sleep(min(0.5 * 2**tries, 30) * random.uniform(1, 1.5) if outcome.wait is None else outcome.wait)
            if abandoned and abandoned.is_set():
                raise outcome.error(outcome.message)
            tries += 1
        if isinstance(outcome, ModelError):
            raise outcome
        return outcome

    def _try(
        self, resource: Callable[["OpenAI"], Any], texts: Sequence[str], parameters: dict[str, Any]
    ) -> dict[str, Any] | ModelError | _Passing:
        import openai

        omitted = ["X-Stainless-Retry-Count", "X-Stainless-Read-Timeout", *([] if self._key else ["Authorization"])]
        create = resource(self._connected()).with_raw_response.create
        try:
            headers = dict.fromkeys(omitted, openai.omit)
            response = create(model=self._endpoint.model, extra_headers=headers, **parameters).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APITimeoutError:
            return _Passing(
                f"{self.name} did not answer within {self._endpoint.timeout:g} seconds. "
                "Raise BIBLE_LLM_TIMEOUT, or lower BIBLE_LLM_CONCURRENCY.",
                error=FailingError,
            )
        except openai.APIConnectionError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error.__cause__):
                return UnavailableError(f"{self.name} has an untrusted certificate. Point SSL_CERT_FILE at its issuer.")
            return _Passing(f"Could not reach {self.name}. Is the server running? {CHECK_URL}")
        try:
            body = json.loads(response.content)
        except (ValueError, RecursionError):
            body = None
        status = response.status_code
        if status < 300:
            if not part(body, "error"):
                if isinstance(body, dict) and body.keys() & {"choices", "data", "usage", "object"}:
                    return body
                return UnavailableError(f"{self.name} sent a web page or the like, not an API reply. {CHECK_URL}")
            # Gateways that have begun their reply put the real status in its body.
            status = count(body, "error", "code") or 502
        return self._failure(status, body or response.text, response.headers, texts)

    def _failure(
        self, status: int, body: object, headers: Mapping[str, str], texts: Sequence[str]
    ) -> ModelError | _Passing:
        body = body[0] if isinstance(body, list) else body
        error = part(body, "error") or body
        complaint = _complaint(error, texts)
        # A short identifier helps, unless it is an echo too.
        code = str(part(error, "code") or part(error, "type") or "")
        safe = re.fullmatch(r"[a-z]+(_[a-z]+){1,5}", code) and not any(code in each for each in (*texts, self._key))
        said = f"HTTP {status}, {code}" if safe else f"HTTP {status}"
        if status < 400:
            return UnavailableError(f"{self.name} redirects elsewhere ({said}), which is not followed. {CHECK_URL}")
        if status == 402 or _NO_QUOTA.search(complaint):
            return UnavailableError(f"The quota for {self.name} is spent ({said}). Check the account's billing.")
        if status in (401, 403, 407) or re.search(r"invalid_api_key|api key not valid", complaint):
            return UnavailableError(
                f"{self.name} {'refused the' if self._key else 'needs a'} key ({said}). {CHECK_KEY}"
            )
        if status in (404, 405, 410, 501) or "model_not_found" in complaint:
            return UnavailableError(f"{self.name} was not found ({said}). Check the model's name. {CHECK_URL}")
        if status == 413 or (status in (400, 422, 429, 500) and _TOO_LONG.search(complaint)):
            return TooLongError(
                f"The input is too long for {self.name} ({said}). "
                "Give the model a larger context, or lower BIBLE_LLM_MAX_OUTPUT if it takes up most of it."
            )
        if status == 429:
            advice = "Try again later, or lower BIBLE_LLM_CONCURRENCY."
            return _Passing(f"{self.name} is limiting the rate of requests ({said}). {advice}", _wait(headers))
        if status in (408, 409) or status >= 500:
            return _Passing(
                f"{self.name} is failing ({said}). Try again later, or see its log.", _wait(headers), FailingError
            )
        if re.search(r"content_filter|content_policy|responsibleaipolicy", complaint):
            return ReplyError(f"The content filter of {self.name} blocked the input ({said}). Review its settings.")
        return RejectedError(
            f"{self.name} rejected the request ({said}). See the server's log, or try another model.", complaint
        )

    def _connected(self) -> "OpenAI":
        with self._lock:
            if self._sdk is None:
                if not (self._key.isascii() and self._key.isprintable()):
                    raise UnavailableError(f"The key for {self.name} holds characters that no key has. {CHECK_KEY}")
                try:
                    self._sdk = _connect(self._endpoint, self._key)
                except Exception as error:  # the HTTP library's errors share no base class, and quote the URL
                    raise UnavailableError(
                        f"The address of {self.name}, or a proxy or certificate setting, "
                        f"is unusable ({type(error).__name__}). {CHECK_URL}"
                    ) from None
                weakref.finalize(self, self._sdk.close)
            return self._sdk


def _connect(endpoint: Endpoint, key: str) -> "OpenAI":
    import openai

    class Discreet(openai.OpenAI):
        @property
        def default_headers(self) -> dict[str, str | openai.Omit]:
            # The SDK's own describe this machine, and hold secrets from the environment that are for another host.
            return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": APP}

    return Discreet(
        base_url=endpoint.url,
        # Given no key, the SDK would take the environment's. This one is never sent.
        api_key=key or "none",
        timeout=openai.Timeout(endpoint.timeout, connect=min(endpoint.timeout, 10)),
        # The SDK would also retry a spent quota, and llama.cpp's 500 for a long input.
        max_retries=0,
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    )


def _complaint(error: object, texts: Sequence[str]) -> str:
    """The server's words in lower case, less any echo: a document may well discuss context lengths."""
    fields = [part(error, name) for name in ("code", "type", "param", "message", "detail")]
    words = " ".join(str(each) for each in fields if each) if isinstance(error, dict) else str(error)
    for text in texts:
        for echo in {text, json.dumps(text)[1:-1], repr(text)[1:-1]}:
            # Removing a very short text would tear holes in the server's own words.
            words = words.replace(echo, " ") if len(echo) > 20 else words
    return words.lower()


def _wait(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
