"""Works out a live source's settings from what an admin gives and what is stored. What is left out stays as it was."""

import json
from collections.abc import Collection

from schema.errors import SourceError, UsageError
from schema.settings import Settings
from schema.source_options import DriveOptions, DriveSecretChanges, SlackOptions, SlackSecretChanges
from store.db import encryption
from store.sources.sources import Source

_NAMES = {"token": "token", "app_token": "app-level token", "signing_secret": "signing secret", "key": "key"}
_REQUIRED = {"token", "key"}
_DRIVE_SELECTION = {"my_drives", "drives", "folders"}


def merge_options(known: Source | None, given: SlackOptions | DriveOptions) -> SlackOptions | DriveOptions:
    changed = given.model_fields_set
    if changed & _DRIVE_SELECTION:  # together they are one choice
        changed = changed | _DRIVE_SELECTION
    return given.model_validate((known.options if known else {}) | given.model_dump(include=changed))


def merge_secrets(
    settings: Settings,
    known: Source | None,
    api_url: str | None,
    given: SlackSecretChanges | DriveSecretChanges,
    removed: Collection[str],
) -> dict[str, str]:
    """The credentials to store. A blank one keeps the stored value, unless that would be sent to another server."""
    fields = type(given).model_fields.keys()
    new = {name: text for name, text in given.model_dump().items() if text and text.strip()}
    for name in removed:
        if name not in fields - _REQUIRED:
            raise UsageError("Only Slack's app-level token and signing secret can be removed.")
        if name in new:
            raise UsageError(f"Either give a new {_NAMES[name]} or remove it, not both.")
    kept = {name: text for name, text in _stored(settings, known, new).items() if name not in {*new, *removed}}
    # The signing secret only checks what arrives.
    sent = [_NAMES[name] for name in kept if name != "signing_secret"]
    if known and sent and (api_url or "").rstrip("/") != known.options.get("api_url", "").rstrip("/"):
        raise UsageError(
            f"A stored secret is never sent to another API address, so give the {' and the '.join(sent)} again. "
            "Nothing was changed."
        )
    for name in fields & _REQUIRED - {*new, *kept}:
        raise UsageError(f"The {_NAMES[name]} is missing.")
    return kept | new


def _stored(settings: Settings, known: Source | None, given: Collection[str]) -> dict[str, str]:
    if known is None or known.secrets is None:
        return {}
    try:
        stored = json.loads(encryption.decrypt(settings, known.secrets))
    except SourceError:
        # Giving the credentials again is how an admin recovers from a lost key.
        if _REQUIRED.isdisjoint(given):
            raise UsageError("Its stored credentials cannot be decrypted, so give all of them again.") from None
        return {}
    return {name: text for name, text in stored.items() if text}
