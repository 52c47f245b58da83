"""Calls to Google's APIs: where they go, their tokens, and their retries."""

import json
import math
import random
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache, partial
from http.client import HTTPException
from types import SimpleNamespace
from typing import Any

import httplib2
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError
from httplib2.decode import DecodeLimitError, DecodeRatioError
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from connectors.drive.api.errors import AccountDeniedError, RefusedError, TransientError, describe
from connectors.drive.api.responses import Record, record, records, text
from connectors.drive.api.tokens import DRIVE, GROUPS, USERS, Tokens
from schema.errors import SourceError

_TIMEOUT_SECONDS = 90  # seconds of silence; a large export is slow to start
_RETRIES, _EXPONENTIAL = 4, wait_exponential(multiplier=0.5)
_MAX_WAIT_SECONDS = 900
_OUTAGE_CALLS = 5  # this many failed calls in a row count as an outage
_DIRECTORY_SCOPES = {"users": USERS, "groups": GROUPS, "members": GROUPS}
_CONNECTION_ERRORS = (OSError, HTTPException, httplib2.HttpLib2Error, DecodeLimitError, DecodeRatioError, ValueError)
_RATE_LIMIT_REASONS = {
    "rateLimitExceeded",
    "userRateLimitExceeded",
    "dailyLimitExceeded",
    "quotaExceeded",
    "downloadQuotaExceeded",
    "RESOURCE_EXHAUSTED",
}


class DriveClient:
    """Calls the Drive and Directory APIs. Use it for one sync, on one thread."""

    def __init__(self, tokens: Tokens, *, api_url: str | None, sleep: Callable[[float], None]) -> None:
        self._tokens, self._sleep = tokens, sleep
        self._root = api_url.rstrip("/").removesuffix("/drive/v3") + "/" if api_url else None
        self._http = httplib2.Http(timeout=_TIMEOUT_SECONDS)
        if api_url:
            self._http.follow_redirects, self._http.proxy_info = False, None
        self._denied: dict[tuple[str | None, str], AccountDeniedError] = {}
        self._failures = self._unanswered = 0
        self.account = tokens.account

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, subject: str | None, **parameters: object) -> Record:
        """Calls a method that returns JSON. It is named as in Google's reference, such as `files.list`."""
        reply: Record = self._retry(partial(self._send, method, subject, parameters, dict))
        return reply

    def download(self, method: str, subject: str | None, **parameters: object) -> bytes:
        content: bytes = self._retry(partial(self._send, method, subject, parameters, bytes))
        return content

    def _retry(self, attempt: Callable[[], object]) -> Any:
        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            wait=_backoff,
            # In an outage, backing off for each of many files would take hours.
            stop=stop_after_attempt(1 + _RETRIES if self._failures < _OUTAGE_CALLS else 1),
            sleep=self._sleep,
            reraise=True,
        )
        try:
            result = retrying(attempt)
        except RefusedError:
            self._failures = self._unanswered = 0
            raise
        except TransientError as error:
            if error.wait is not None:  # Retry-After binds the next call too
                self._sleep(error.wait)
            self._failures += 1
            self._unanswered = 0 if error.answered else self._unanswered + 1
            if self._unanswered >= _OUTAGE_CALLS:
                raise SourceError(
                    f"Google has stopped answering: {error}. Check the network, and sync again."
                ) from None
            raise
        self._failures = self._unanswered = 0
        return result

    def _send(self, method: str, subject: str | None, parameters: Mapping[str, object], expected: type) -> object:
        collection, name = method.split(".")
        scope = _DIRECTORY_SCOPES.get(collection, DRIVE)
        if denial := self._denied.get((subject, scope)):
            raise denial.with_traceback(None)
        # Twice, because a token may be withdrawn before it expires.
        for _ in range(2):
            request = getattr(_collection(collection), name)(**parameters)
            if self._root:
                request.uri = self._root + request.uri.split("/", 3)[3]
            try:
                token = self._tokens.get(subject, scope, partial(self._post, subject, scope))
                request.headers["authorization"] = f"Bearer {token}"
                if expected is bytes:
                    # httplib2 refuses a body that inflates a hundredfold, as a repetitive file does.
                    request.headers["accept-encoding"] = "identity"
                reply = request.execute(http=self._http)
            except HttpError as error:
                if error.resp.status != 401:
                    raise _failure(error.resp, error.content) from None
                self._tokens.forget(subject, scope)
                continue
            except _CONNECTION_ERRORS as error:
                # The connection may be left in mid-reply.
                self._http.close()
                raise TransientError(f"the connection failed ({type(error).__name__})", answered=False) from None
            if not isinstance(reply, expected):
                raise TransientError("the answer was not the API's JSON")
            return reply
        self._denied[subject, scope] = AccountDeniedError(
            f"Google rejects the tokens of {subject or self.account} (HTTP 401). "
            f"Check that the account is active, and has the scope {scope}."
        )
        raise self._denied[subject, scope]

    def _post(self, subject: str | None, scope: str, *, url: str, **request: Any) -> object:
        """google-auth's transport. Failures are raised here, or it would wait and retry by itself."""
        response, content = self._http.request(url, "POST", body=request["body"], headers=request["headers"])
        if response.status == 200:
            return SimpleNamespace(status=200, headers=response, data=content)
        failure = _failure(response, content)
        if isinstance(failure, TransientError):
            raise failure
        self._denied[subject, scope] = self._tokens.denial(subject, scope, failure.reason)
        raise self._denied[subject, scope]


@cache
def _collection(name: str) -> Any:
    """The SDK's request builder for a collection. It is slow to make and sends nothing, so all threads share it."""
    service = _service("admin", "directory_v1") if name in _DIRECTORY_SCOPES else _service("drive", "v3")
    return getattr(service, name)()


@cache
def _service(api: str, version: str) -> Any:
    # Given an `http`, the client looks for no default credentials.
    return build(api, version, http=httplib2.Http(), static_discovery=True, cache_discovery=False)


def _backoff(state: RetryCallState) -> float:
    """What Retry-After asks for, or else half a second, doubled each time."""
    error = state.outcome.exception() if state.outcome else None
    if not isinstance(error, TransientError) or error.wait is None:
        return _EXPONENTIAL(state) * random.uniform(1, 1.25)
    if error.wait > _MAX_WAIT_SECONDS:
        raise SourceError(f"Google asks for no calls for {error.wait / 60:.0f} minutes. Sync after that.")
    return error.wait


def _failure(response: Any, content: bytes) -> RefusedError | TransientError:
    status, reason = response.status, _reason(content)
    transient = status in (408, 429) or status >= 500 or reason in ("temporarily_unavailable", "internal_failure")
    if transient or (status == 403 and reason in _RATE_LIMIT_REASONS):
        return TransientError(describe(status, reason), wait=_retry_after(response.get("retry-after", "")))
    if status < 400:
        return TransientError(f"{describe(status, '')}, a redirect, which is not followed")
    return RefusedError(status, reason)


def _reason(content: bytes) -> str:
    try:
        body = json.loads(content)
    except ValueError:
        return ""
    if not isinstance(body, dict):
        return ""
    error = record(body, "error")
    reasons = (text(detail, "reason") for detail in records(error, "errors") + records(error, "details"))
    return next(filter(None, reasons), "") or text(error, "status") or text(body, "error")


def _retry_after(header: str) -> float | None:
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
