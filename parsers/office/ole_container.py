"""Opens OLE files: the old Office formats, Outlook messages, and encrypted files of the new formats."""

import io
from contextlib import suppress

import msoffcrypto
import olefile
from msoffcrypto.exceptions import DecryptionError

from parsers import media_types
from schema.errors import UnreadableError

_STREAMS = {
    "WordDocument": media_types.DOC,
    "Workbook": media_types.XLS,
    "Book": media_types.XLS,
    "PowerPoint Document": media_types.PPT,
}
# Excel encrypts with this when only a workbook's structure is protected, and opens such a file without asking.
_EXCEL_DEFAULT_PASSWORD = "VelvetSweatshop"


def opened(data: bytes, passwords: tuple[str, ...]) -> tuple[str, bytes, bool]:
    """Returns the file's real type, its decrypted content, and whether that needed one of the passwords."""
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as container:
            streams = {path[0] for path in container.listdir()}
    except (OSError, ValueError) as error:
        raise UnreadableError("the file is a damaged Office document; open it and save it again") from error
    if any(stream.startswith("__substg") for stream in streams):
        return media_types.OUTLOOK, data, False
    kind = next((kind for stream, kind in _STREAMS.items() if stream in streams), None)
    if (
        any(stream.startswith("\x09DRMContent") for stream in streams)
        or "DRMEncryptedDataSpace".encode("utf-16-le") in data
    ):
        raise UnreadableError("the file is locked by rights management; save an unprotected copy")
    if "EncryptedPackage" in streams or (kind and _is_encrypted(data)):
        plain, password = _decrypted(data, passwords)
        if kind := kind or media_types.type_from_content(plain):
            return kind, plain, password != _EXCEL_DEFAULT_PASSWORD
    if kind:
        return kind, data, False
    raise UnreadableError("the file is in an Office format that is not supported")


def _is_encrypted(data: bytes) -> bool:
    with suppress(Exception):  # it knows only the later of the old formats; LibreOffice reads the rest
        return bool(msoffcrypto.OfficeFile(io.BytesIO(data)).is_encrypted())
    return False


def _decrypted(data: bytes, passwords: tuple[str, ...]) -> tuple[bytes, str]:
    for password in (*passwords, _EXCEL_DEFAULT_PASSWORD):
        with suppress(DecryptionError):
            file, plain = msoffcrypto.OfficeFile(io.BytesIO(data)), io.BytesIO()
            file.load_key(password=password)
            file.decrypt(plain)
            return plain.getvalue(), password
    cause = "none of this source's passwords opens it" if passwords else "it is password-protected"
    raise UnreadableError(f"{cause}; set its password with `bible source password`")
