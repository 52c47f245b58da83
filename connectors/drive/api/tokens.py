"""Access tokens from a service account's key, one for each user and scope."""

import json
from collections.abc import Callable

from google.auth.exceptions import GoogleAuthError
from google.oauth2.service_account import Credentials

from connectors.drive.api.errors import AccountDeniedError, TransientError
from connectors.drive.api.responses import text
from schema.errors import UsageError

DRIVE = "https://www.googleapis.com/auth/drive.readonly"
USERS = "https://www.googleapis.com/auth/admin.directory.user.readonly"
GROUPS = "https://www.googleapis.com/auth/admin.directory.group.readonly"

_NEEDED = ("client_email", "private_key", "token_uri")
_NEW_KEY = "Create a JSON key for the service account in the Google Cloud console, and give that file."


class Tokens:
    def __init__(self, key: str) -> None:
        self._key = _load(key)
        self._credentials: dict[tuple[str | None, str], Credentials] = {}
        self.account: str = self._key.service_account_email

    def get(self, subject: str | None, scope: str, transport: Callable[..., object]) -> str:
        """Only `refresh` is used: google-auth's `before_request` would also look up a regional access boundary."""
        if (subject, scope) not in self._credentials:
            scoped = self._key.with_scopes([scope])
            self._credentials[subject, scope] = scoped.with_subject(subject) if subject else scoped
        credentials = self._credentials[subject, scope]
        if not credentials.valid:
            try:
                credentials.refresh(transport)  # type: ignore[no-untyped-call]
            except (GoogleAuthError, TypeError, ValueError):
                raise TransientError("the token endpoint's answer held no token") from None
        return str(credentials.token)

    def forget(self, subject: str | None, scope: str) -> None:
        self._credentials.pop((subject, scope), None)

    def denial(self, subject: str | None, scope: str, error: str) -> AccountDeniedError:
        """The error, with its remedy, for an `error` code of the token endpoint."""
        if error in ("unauthorized_client", "access_denied", "invalid_scope"):
            return AccountDeniedError(
                f"Google refused {self.account} the scope {scope}{f' as {subject}' if subject else ''} ({error}). "
                "Add that scope to its domain-wide delegation in the Admin console, under Security > API controls."
            )
        user = f", that {subject} is an active user with domain-wide delegation for {scope}" if subject else ""
        code = f" ({error})" if error in ("invalid_grant", "invalid_client", "invalid_request") else ""
        return AccountDeniedError(
            f"Google refused to sign in {self.account}{code}. "
            f"Check that its key has not been deleted or disabled{user}, and that this machine's clock is right."
        )


def _load(key: str) -> Credentials:
    # Errors are not chained, because a library's own may quote the key.
    try:
        given = json.loads(key.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict) or given.get("type", "service_account") != "service_account":
        raise UsageError(f"The key is not a service account's JSON key. {_NEW_KEY}")
    if missing := [name for name in _NEEDED if not text(given, name)]:
        raise UsageError(f"The service account's key lacks {' and '.join(missing)}. {_NEW_KEY}")
    if not text(given, "token_uri").startswith(("https://", "http://")):
        raise UsageError(f"The token_uri of the service account's key is not a web address. {_NEW_KEY}")
    if not text(given, "client_email").isprintable():
        raise UsageError(f"The client_email of the service account's key is damaged. {_NEW_KEY}")
    # Other fields could send google-auth to hosts other than Google's.
    info = {name: text(given, name) for name in (*_NEEDED, "private_key_id") if text(given, name)}
    try:
        credentials: Credentials = Credentials.from_service_account_info(info)  # type: ignore[no-untyped-call]
        credentials.sign_bytes(b"")  # a key that is not RSA loads, but cannot sign
    except Exception:
        raise UsageError(f"The private_key of the service account's key is damaged. {_NEW_KEY}") from None
    return credentials
