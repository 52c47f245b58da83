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

from connectors.drive.api.errors import DeniedError, PassingError, RefusedError, describe
from connectors.drive.api.responses import Record, record, records, text
from connectors.drive.api.tokens import DRIVE, GROUPS, USERS, Tokens
from schema.errors import SourceError

_TIMEOUT = 90  # seconds of silence; a large export is slow to start
_BACKOFF = (0.5, 1, 2, 4)
_LONGEST_WAIT = 900
_TIMEOUT_SECONDS = 5  # calls in a row that may fail for good before it counts as an outage
_DIRECTORY_SCOPES = {"users": USERS, "groups": GROUPS, "members": GROUPS}
_BROKEN = (OSError, HTTPException, httplib2.HttpLib2Error, DecodeLimitError, DecodeRatioError, ValueError)
_LIMITS = {
    "rateLimitExceeded",
    "userRateLimitExceeded",
    "dailyLimitExceeded",
    "quotaExceeded",
    "downloadQuotaExceeded",
    "RESOURCE_EXHAUSTED",
}


class Client:
    """Serves one read, on one thread."""

    def __init__(self, tokens: Tokens, *, api_url: str | None, sleep: Callable[[float], None]) -> None:
        self._tokens, self._sleep = tokens, sleep
        self._root = api_url.rstrip("/").removesuffix("/drive/v3") + "/" if api_url else None
        self._http = httplib2.Http(timeout=_TIMEOUT)
        if api_url:
            self._http.follow_redirects, self._http.proxy_info = False, None
        self._denied: dict[tuple[str | None, str], DeniedError] = {}
        self._failures = self._silences = 0
        self.account = tokens.account

    def close(self) -> None:
        self._http.close()

    def ask(self, method: str, subject: str | None, **parameters: object) -> Record:
        """`method` is as in Google's reference: files.list."""
        reply: Record = self._retry(partial(self._send, method, subject, parameters, dict))
        return reply

    def download(self, method: str, subject: str | None, **parameters: object) -> bytes:
        content: bytes = self._retry(partial(self._send, method, subject, parameters, bytes))
        return content

    def _retry(self, attempt: Callable[[], object]) -> Any:
        # In an outage, backing off for each of many files would take hours.
        delays = list(_BACKOFF) if self._failures < _TIMEOUT_SECONDS else []
        while True:
            try:
                result = attempt()
            except RefusedError:
                self._failures = self._silences = 0
                raise
            except PassingError as error:
                failure = error
            else:
                self._failures = self._silences = 0
                return result
            if failure.wait is not None:
                if failure.wait > _LONGEST_WAIT:
                    raise SourceError(f"Google asks for no calls for {failure.wait / 60:.0f} minutes. Sync after that.")
                # After the last try too, since the wait binds the next call.
                self._sleep(failure.wait)
            elif delays:
                self._sleep(delays[0] * random.uniform(1, 1.25))
            if not delays:
                break
            del delays[0]
        self._failures += 1
        self._silences = 0 if failure.answered else self._silences + 1
        if self._silences >= _TIMEOUT_SECONDS:
            raise SourceError(f"Google has stopped answering: {failure}. Check the network, and sync again.")
        raise failure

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
            except _BROKEN as error:
                # The connection may be left in mid-reply.
                self._http.close()
                raise PassingError(f"the connection failed ({type(error).__name__})", answered=False) from None
            if not isinstance(reply, expected):
                raise PassingError("the answer was not the API's JSON")
            return reply
        self._denied[subject, scope] = DeniedError(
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
        if isinstance(failure, PassingError):
            raise failure
        self._denied[subject, scope] = self._tokens.denial(subject, scope, failure.reason)
        raise self._denied[subject, scope]


@cache
def _collection(name: str) -> Any:
    """Slow to make. It only writes requests, so all threads and sources can share it."""
    service = _service("admin", "directory_v1") if name in _DIRECTORY_SCOPES else _service("drive", "v3")
    return getattr(service, name)()


@cache
def _service(api: str, version: str) -> Any:
    # Given an `http`, the client looks for no default credentials.
    return build(api, version, http=httplib2.Http(), static_discovery=True, cache_discovery=False)


def _failure(response: Any, content: bytes) -> RefusedError | PassingError:
    status, reason = response.status, _reason(content)
    passing = status in (408, 429) or status >= 500 or reason in ("temporarily_unavailable", "internal_failure")
    if passing or (status == 403 and reason in _LIMITS):
        return PassingError(describe(status, reason), wait=_wait(response.get("retry-after", "")))
    if status < 400:
        return PassingError(f"{describe(status, '')}, a redirect, which is not followed")
    return RefusedError(status, reason)


def _reason(content: bytes) -> str:
    try:
        body = json.loads(content)
    except ValueError:
        return ""
    if not isinstance(body, dict):
        return ""
    error = record(body, "error")
    reasons = (text(each, "reason") for each in records(error, "errors") + records(error, "details"))
    return next(filter(None, reasons), "") or text(error, "status") or text(body, "error")


def _wait(header: str) -> float | None:
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
