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
    """A whole source cannot be read now. Its stored items stay."""


class StorageError(BibleError):
    """The folder or bucket of originals has failed, as when it is full or unreachable."""


class DamagedOriginalError(StorageError):
    """One original is missing or changed."""


class SourceStoppedError(BibleError):
    """A source was paused or removed while it was being read."""


class UnreadableError(BibleError):
    """One item cannot be parsed. It is skipped, and the rest builds."""


class NotFoundError(UsageError):
    """It does not exist, or the reader may not know that it does. The two must look alike."""


class ForbiddenError(UsageError):
    """The reader can see it, but may not do that to it."""


class RateLimitedError(UsageError):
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


class ModelUnavailableError(ModelError):
    """No prompt can succeed for now: the server is down, the key is wrong, or the quota or budget is spent."""


class BudgetError(ModelUnavailableError):
    """Today's budget is spent. The admin set that limit, so it does not count as a failure."""


class TokenCapError(ModelUnavailableError):
    """A question, or its asker's day, has too few tokens left for a call. The message may be shown to the asker."""


class ModelTimeoutError(ModelUnavailableError):
    """The model did not answer within BIBLE_ANSWER_TIMEOUT."""


class ModelServerError(ModelUnavailableError):
    """The server failed or timed out. The cause may be the server or this prompt."""


def is_disk_full(error: BaseException | None) -> bool:
    """Whether a full disk caused the error. Git and a starting Postgres say so only in the system's error text."""
    while error is not None and not isinstance(error, UsageError):
        if getattr(error, "sqlstate", None) == "53100" or any(words in str(error) for words in _NO_ROOM):
            return True
        error = error.__cause__
    return False


def validated(model: Callable[..., T], /, **fields: Any) -> T:
    """Builds a model from user input. The error names the field but never repeats its value, which may be secret."""
    from pydantic import ValidationError  # slow to import, and `bible --help` needs this module

    try:
        return model(**fields)
    except ValidationError as error:
        faults = (
            ": ".join([*(str(part).replace("_", " ") for part in fault["loc"][:1]), fault["msg"]])
            for fault in error.errors()
        )
        raise UsageError("Fix this. " + "; ".join(faults).replace("Value error, ", "") + ".") from None
