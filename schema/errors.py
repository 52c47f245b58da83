"""Errors whose message is written for the person at the keyboard."""

import errno
import os
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
DISK_FULL = "A disk is full. Make room on it, or enlarge it; `bible doctor` shows how much is free."
_NO_ROOM = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


class BibleError(Exception):
    """Something failed; the message names the cause and what to do."""


class UsageError(BibleError):
    """A path, option or setting is wrong. Commands exit with 2."""


class SourceError(BibleError):
    """A whole source cannot be read now. It keeps what it has."""


class StorageError(BibleError):
    """The volume of originals fails, as when it is full or out of reach."""


class LostError(StorageError):
    """One original is missing or changed."""


class HaltedError(BibleError):
    """A source was paused or removed while it was being read."""


class UnreadableError(BibleError):
    """One item cannot be parsed. It is skipped, and the rest builds."""


class NotFoundError(UsageError):
    """It does not exist, or the reader may not know that it does. The two must look alike."""


class ForbiddenError(UsageError):
    """The reader can see it, but may not do that to it."""


class TooOftenError(UsageError):
    """A rate limit was reached."""

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


class ModelError(BibleError):
    """A model gave nothing usable. Its work stays pending."""


class ReplyError(ModelError):
    """This one prompt failed: it was refused, or its reply was malformed. Other prompts may succeed."""


class TooLongError(ReplyError):
    """The prompt or its reply did not fit. A shorter prompt may."""


class UnavailableError(ModelError):
    """No prompt can succeed for now: the server is down, the key is wrong, or the quota or budget is spent."""


class BudgetError(UnavailableError):
    """Today's budget is spent. That is a limit which the admin set, and no failure."""


class SilentError(UnavailableError):
    """An asker has waited for as long as the settings allow."""


class FailingError(UnavailableError):
    """The server failed or timed out, which may be its state or may be this prompt."""


def is_disk_full(error: BaseException | None) -> bool:
    """Whether a full disk is behind it. Git and Postgres's start say so only in words, which are the system's."""
    while error is not None and not isinstance(error, UsageError):
        if getattr(error, "sqlstate", None) == "53100" or any(words in str(error) for words in _NO_ROOM):
            return True
        error = error.__cause__
    return False


def parsed(model: Callable[..., T], /, **fields: Any) -> T:
    """A record from what someone typed. The error names the field, and never repeats what may be a secret."""
    from pydantic import ValidationError  # slow to import, and `bible --help` needs this module

    try:
        return model(**fields)
    except ValidationError as error:
        faults = (
            ": ".join([*(str(part).replace("_", " ") for part in e["loc"][:1]), e["msg"]]) for e in error.errors()
        )
        raise UsageError("Fix this. " + "; ".join(faults).replace("Value error, ", "") + ".") from None
