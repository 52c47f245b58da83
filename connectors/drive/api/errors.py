"""The three ways in which a call to Google fails. No message quotes Google, whose own may name a file."""

import re

from schema.errors import SourceError


class RefusedError(Exception):
    """Google refused the request, and would refuse it again."""

    def __init__(self, status: int, reason: str) -> None:
        self.status, self.reason = status, reason
        super().__init__(describe(status, reason))

    @property
    def inaccessible(self) -> bool:
        """Whether the resource is gone or closed to the account, as opposed to the request being bad."""
        return self.status in (403, 404)


class TransientError(Exception):
    """The call failed, but a later one may succeed."""

    def __init__(self, cause: str, *, wait: float | None = None, answered: bool = True) -> None:
        self.wait, self.answered = wait, answered
        super().__init__(cause)


class AccountDeniedError(SourceError):
    """The account cannot sign in or use the API at all, which says nothing about any file."""


def describe(status: int, reason: str) -> str:
    return f"HTTP {status} {reason}" if re.fullmatch(r"[A-Za-z_]{1,60}", reason) else f"HTTP {status}"
