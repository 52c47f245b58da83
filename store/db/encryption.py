"""Encrypts sources' credentials and signs checkpoints, under a key that is never in the database."""

import base64
import hashlib
import os
import secrets
import tempfile
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from schema.errors import SourceError
from schema.settings import Settings

KEY_FILE = "secret.key"


def encrypt(settings: Settings, text: str) -> bytes:
    if settings.secret_key is None:
        _create_key(settings)
    return _cipher(settings).encrypt(text.encode())


def decrypt(settings: Settings, locked: bytes) -> str:
    try:
        return _cipher(settings).decrypt(locked).decode()
    except (InvalidToken, OSError):
        raise SourceError(
            f"Its credentials cannot be decrypted. Give this process the BIBLE_SECRET_KEY, or the {KEY_FILE} in "
            "BIBLE_HOME, that they were stored with. Or add the source again, under the same name."
        ) from None


def signing_key(settings: Settings, *, create: bool) -> Ed25519PrivateKey:
    if create and settings.secret_key is None:
        _create_key(settings)
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(b"checkpoints\0" + _secret(settings)).digest())


def _cipher(settings: Settings) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(_secret(settings)).digest()))


def _secret(settings: Settings) -> bytes:
    return (settings.secret_key or (settings.home / KEY_FILE).read_text(encoding="utf-8")).strip().encode()


def _create_key(settings: Settings) -> None:
    # Linked into place whole, and never over another process's key.
    with tempfile.NamedTemporaryFile("w", dir=settings.home) as draft, suppress(FileExistsError):
        draft.write(secrets.token_urlsafe(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, settings.home / KEY_FILE)
