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

from tenacity import RetryCallState, Retrying, retry_if_result, wait_exponential

from schema.errors import ModelError, ModelServerError, ModelUnavailableError, ReplyError, TooLongError
from schema.logs import Loggable, Public
from schema.settings import APP, Endpoint

if TYPE_CHECKING:
    from openai import OpenAI

MAX_WAIT_SECONDS = 120
# Rate limits are counted by the minute, and calls that run side by side compete for the next one.
THROTTLE_SECONDS = 180
MAX_THROTTLED_TRIES = 20
# Makes one request with these headers, and returns the HTTP response.
_Request = Callable[["OpenAI", dict[str, Any]], Any]

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NO_QUOTA = re.compile(
    r"insufficient_quota|billing_hard_limit|billing_not_active"
    r"|credit balance is too low|reached your specified.{0,20}usage limits"
)
# Gateways pass Bedrock's throttling on under other statuses than 429.
_THROTTLED = re.compile(r"throttlingexception|too many tokens.{0,20}please wait")
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|max_tokens_per_request|(string|array)_above_max_length"
    r"|maximum (context|model|input|prompt) length|(exceed|greater than|longer than).{0,40}context (length|size|window)"
    r"|context (length|size|window).{0,20}(exceeded|of only)|(prompt|input|request)\b.{0,30}too (long|large)"
    r"|too many (input )?tokens|tokens per request|maximum (allowed )?(number of tokens|batch size)|in one batch"
    r"|exceed context limit|max_new_tokens. must be <=|reduce the length of the messages"
)
# How servers state their limit in those errors.
_CONTEXT_SIZE = re.compile(
    r"(?:(?:context|prompt) (?:length|size|window)(?: is| of only| of)? \(?|tokens allowed \(|\d (?:tokens )?> "
    r"|\(tpm\): limit |must be <= )(\d{4,8})\b"
)


class RequestRejectedError(ReplyError):
    """The server found fault with a request, which may succeed with other parameters."""

    def __init__(self, message: str, error_text: str = "") -> None:
        super().__init__(message)
        # Callers ask through `mentions`, so that the server's message stays out of logs.
        self.mentions: Callable[[str], bool] = lambda pattern: bool(re.search(pattern, error_text))
        self.numbers = [int(digits) for digits in re.findall(r"\b[0-9]{1,8}\b", error_text)]


class InputTooLongError(TooLongError):
    """The server refused a request for its size. `context` is the limit in tokens, if it named one."""

    def __init__(self, message: str, context: int | None = None) -> None:
        super().__init__(message)
        self.context = context


@dataclass(frozen=True)
class _TransientFailure:
    """A failure after which a later try may succeed."""

    message: str
    wait: float | None = None
    error: type[ModelUnavailableError] = ModelUnavailableError
    throttled: bool = False


def storable(text: str) -> str:
    """Postgres refuses NUL, and UTF-8 has no lone surrogates."""
    return _UNSTORABLE.sub("", text)


def part(body: object, *path: str) -> Any:
    """The value at this path in a JSON reply, or None. Servers leave out or reshape almost anything."""
    for name in path:
        body = body.get(name) if isinstance(body, dict) else None
    return body


def count(body: object, *path: str) -> int:
    value = part(body, *path)
    return int(value) if isinstance(value, int | float) and 0 < value < 2**31 else 0


class LlmClient:
    def __init__(self, endpoint: Endpoint, retries: int, throttle_seconds: float = 0) -> None:
        """A failing server is tried `retries` more times. A rate limit is waited out for `throttle_seconds`."""
        self.name = Public(f"{endpoint.model} at {endpoint.host}")
        self._endpoint = endpoint
        self._check_url = f"Check {endpoint.url_setting}, which usually ends in /v1."
        self._check_key = f"Check {endpoint.key_setting}, and that it may use this model."
        self._retries, self._throttle_seconds = retries, throttle_seconds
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

        def request(sdk: "OpenAI", headers: dict[str, Any]) -> Any:
            create = resource(sdk).with_raw_response.create
            return create(model=self._endpoint.model, extra_headers=headers, **parameters).http_response

        return self._retried(request, texts, abandoned)

    def post(self, path: str, texts: Sequence[str], /, **parameters: Any) -> dict[str, Any]:
        """The same for a path that OpenAI's API lacks."""

        def request(sdk: "OpenAI", headers: dict[str, Any]) -> Any:
            from httpx2 import Response

            body = {"model": self._endpoint.model, **parameters}
            return sdk.post(path, cast_to=Response, body=body, options={"headers": headers})

        return self._retried(request, texts, None)

    def _retried(self, request: _Request, texts: Sequence[str], abandoned: threading.Event | None) -> dict[str, Any]:
        failures = 0

        def pause(seconds: float) -> None:
            if abandoned is None:
                sleep(seconds)
                return
            while seconds > 0 and not abandoned.is_set():
                sleep(min(seconds, 1))
                seconds -= 1
            if abandoned.is_set():
                raise ModelUnavailableError(Public(f"The request to {self.name} was abandoned."))

        def should_stop(state: RetryCallState) -> bool:
            nonlocal failures
            if _last_outcome(state).throttled:
                waited = state.idle_for + state.upcoming_sleep
                return waited >= self._throttle_seconds or state.attempt_number >= MAX_THROTTLED_TRIES
            failures += 1
            return failures > self._retries

        retrying = Retrying(
            retry=retry_if_result(_is_worth_retrying),
            wait=_backoff,
            stop=should_stop,
            sleep=pause,
            retry_error_callback=_last_outcome,
        )
        outcome = retrying(self._try, request, texts)
        if isinstance(outcome, _TransientFailure):
            raise outcome.error(outcome.message)
        if isinstance(outcome, ModelError):
            raise outcome
        return outcome

    def _try(self, request: _Request, texts: Sequence[str]) -> dict[str, Any] | ModelError | _TransientFailure:
        import openai

        omitted = ["X-Stainless-Retry-Count", "X-Stainless-Read-Timeout", *([] if self._key else ["Authorization"])]
        try:
            response = request(self._connected(), dict.fromkeys(omitted, openai.omit))
        except openai.APIStatusError as error:
            response = error.response
        except openai.APITimeoutError:
            return _TransientFailure(
                Public(
                    f"{self.name} did not answer within {self._endpoint.timeout:g} seconds. "
                    "Raise BIBLE_LLM_TIMEOUT, or lower BIBLE_LLM_CONCURRENCY."
                ),
                error=ModelServerError,
            )
        except openai.APIConnectionError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error.__cause__):
                return ModelUnavailableError(
                    Public(f"{self.name} has an untrusted certificate. Point SSL_CERT_FILE at its issuer.")
                )
            return _TransientFailure(Public(f"Could not reach {self.name}. Is the server running? {self._check_url}"))
        try:
            body = json.loads(response.content)
        except (ValueError, RecursionError):
            body = None
        status = response.status_code
        if status < 300:
            if not part(body, "error"):
                if isinstance(body, dict) and body.keys() & {"choices", "data", "usage", "object", "results"}:
                    return body
                if isinstance(body, list) and body and part(body[0], "score") is not None:  # TEI's ranking
                    return {"results": body}
                return ModelUnavailableError(
                    Public(f"{self.name} sent a web page or the like, not an API reply. {self._check_url}")
                )
            # Gateways that have begun their reply put the real status in its body.
            status = count(body, "error", "code") or 502
        return self._failure(status, body or response.text, response.headers, texts)

    def _failure(
        self, status: int, body: object, headers: Mapping[str, str], texts: Sequence[str]
    ) -> ModelError | _TransientFailure:
        body = body[0] if isinstance(body, list) else body
        error = part(body, "error") or body
        error_text = _error_text(error, texts)
        # A short identifier helps, unless it was copied from the prompt or the key.
        code = str(part(error, "code") or part(error, "type") or "")
        safe = re.fullmatch(r"[a-z]+(_[a-z]+){1,5}", code) and not any(code in text for text in (*texts, self._key))
        summary = Loggable("HTTP %s, %s", status, code) if safe else Public(f"HTTP {status}")

        def message(template: str) -> Loggable:
            return Loggable(template, self.name, summary)

        if status < 400:
            return ModelUnavailableError(
                message(f"%s redirects elsewhere (%s), which is not followed. {self._check_url}")
            )
        if status == 402 or _NO_QUOTA.search(error_text):
            return ModelUnavailableError(message("The quota for %s is spent (%s). Check the account's billing."))
        if status in (401, 403, 407) or re.search(r"invalid_api_key|api key not valid", error_text):
            return ModelUnavailableError(
                message(f"%s {'refused the' if self._key else 'needs a'} key (%s). {self._check_key}")
            )
        if status in (404, 405, 410, 501) or "model_not_found" in error_text:
            return ModelUnavailableError(message(f"%s was not found (%s). Check the model's name. {self._check_url}"))
        # Waiting cannot help a request that is larger than a whole minute's allowance.
        if (status == 429 and "request too large" not in error_text) or _THROTTLED.search(error_text):
            advice = "Try again later, or lower BIBLE_LLM_CONCURRENCY."
            limited = message(f"%s is limiting the rate of requests (%s). {advice}")
            return _TransientFailure(limited, _retry_after(headers), throttled=True)
        if status in (413, 429) or (status in (400, 422, 500) and _TOO_LONG.search(error_text)):
            advice = "Give the model a larger context, or set BIBLE_LLM_CONTEXT to the size that it has."
            stated = _CONTEXT_SIZE.search(error_text)
            return InputTooLongError(
                message(f"The input is too long for %s (%s). {advice}"), int(stated[1]) if stated else None
            )
        if status in (408, 409) or status >= 500:
            failing = message("%s is failing (%s). Try again later, or see its log.")
            return _TransientFailure(failing, _retry_after(headers), ModelServerError)
        if re.search(r"content_filter|content_policy|responsibleaipolicy", error_text):
            return ReplyError(message("The content filter of %s blocked the input (%s). Review its settings."))
        return RequestRejectedError(
            message("%s rejected the request (%s). See the server's log, or try another model."), error_text
        )

    def _connected(self) -> "OpenAI":
        with self._lock:
            if self._sdk is None:
                if not (self._key.isascii() and self._key.isprintable()):
                    raise ModelUnavailableError(
                        Public(f"The key for {self.name} holds characters that no key has. {self._check_key}")
                    )
                try:
                    self._sdk = _connect(self._endpoint, self._key)
                except Exception as error:  # the HTTP library's errors share no base class, and quote the URL
                    raise ModelUnavailableError(
                        Public(
                            f"The address of {self.name}, or a proxy or certificate setting, "
                            f"is unusable ({type(error).__name__}). {self._check_url}"
                        )
                    ) from None
                weakref.finalize(self, self._sdk.close)
            return self._sdk


def _last_outcome(state: RetryCallState) -> Any:
    return state.outcome.result() if state.outcome else None


def _is_worth_retrying(outcome: object) -> bool:
    return isinstance(outcome, _TransientFailure) and (outcome.wait or 0) <= MAX_WAIT_SECONDS


def _backoff(state: RetryCallState) -> float:
    """What Retry-After asks for, or else a wait that doubles each time."""
    failure: _TransientFailure = _last_outcome(state)
    if failure.wait is not None:
        return failure.wait
    return wait_exponential(multiplier=1 if failure.throttled else 0.5, max=12)(state) * random.uniform(1, 1.5)


def _connect(endpoint: Endpoint, key: str) -> "OpenAI":
    import openai

    class MinimalHeadersClient(openai.OpenAI):
        @property
        def default_headers(self) -> dict[str, str | openai.Omit]:
            # The SDK's own describe this machine, and hold secrets from the environment that are for another host.
            return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": APP}

    return MinimalHeadersClient(
        base_url=endpoint.url,
        # Given no key, the SDK would take the environment's. This one is never sent.
        api_key=key or "none",
        timeout=openai.Timeout(endpoint.timeout, connect=min(endpoint.timeout, 10)),
        # The SDK would also retry a spent quota, and llama.cpp's 500 for a long input.
        max_retries=0,
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    )


def _error_text(error: object, texts: Sequence[str]) -> str:
    """The server's error in lower case, without any prompt that it repeats: a document may discuss context lengths."""
    fields = [part(error, name) for name in ("code", "type", "param", "message", "detail")]
    words = " ".join(str(field) for field in fields if field) if isinstance(error, dict) else str(error)
    for text in texts:
        for echo in {text, json.dumps(text)[1:-1], repr(text)[1:-1]}:
            # Removing a very short text would also remove parts of the server's own message.
            words = words.replace(echo, " ") if len(echo) > 20 else words
    return words.lower()


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
