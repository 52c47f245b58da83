"""The binary formats of Office 97 to 2003, which LibreOffice converts to the current ones."""

import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import olefile

from parsers.office.excel import xlsx_file
from parsers.office.libreoffice import program
from parsers.office.powerpoint import pptx_file
from parsers.office.word import docx_file
from schema.documents import Document
from schema.errors import UnreadableError

# The import filter is named, or LibreOffice would read a damaged file as plain text.
_FORMATS = {
    "doc": ("MS Word 97", "docx", docx_file.parse),
    "xls": ("MS Excel 97", "xlsx", xlsx_file.parse),
    "ppt": ("MS PowerPoint 97", "pptx", pptx_file.parse),
}
# No macros, no links followed or updated, and no formulas calculated anew.
_SETTINGS = (
    ("Common/Security/Scripting", "DisableMacrosExecution", "true"),
    ("Common/Security/Scripting", "MacroSecurityLevel", "3"),
    ("Common/Security/Scripting", "DisableActiveContent", "true"),
    ("Common/Security/Scripting", "BlockUntrustedRefererLinks", "true"),
    ("Writer/Content/Update", "Link", "2"),
    ("Calc/Content/Update", "Link", "1"),
)
# Linked pictures are fetched whatever those say, so it is left with no way to open any address but a local one.
_PROVIDERS = {"file": "File", "vnd.sun.star.expand": "Expand", "vnd.sun.star.tdoc": "TransientDocuments"}


def parse(data: bytes, extension: str) -> Document:
    """Converts the file with LibreOffice and parses the result. `extension` is "doc", "xls" or "ppt"."""
    source_filter, current, parser = _FORMATS[extension]
    advice = f"open it and save it again as .{current}"
    if not data.startswith(olefile.MAGIC):
        raise UnreadableError(f"the file is damaged or is not a .{extension} file; {advice}")
    if (soffice := program()) is None:
        raise UnreadableError(f".{extension} files need LibreOffice; install it, or save the file as .{current}")
    with tempfile.TemporaryDirectory(prefix="bible-office-") as name:
        folder = Path(name)
        source = folder / f"file.{extension}"
        source.write_bytes(data)
        command = [soffice, f"-env:UserInstallation={_profile(folder).as_uri()}", "--headless", "--norestore"]
        command += [f"--infilter={source_filter}", "--convert-to", current, "--outdir", name, str(source)]
        # None of this program's keys, and nothing written outside the folder.
        environment = {"PATH": os.environ.get("PATH", os.defpath), "HOME": name, "TMPDIR": name, "LANG": "C.UTF-8"}
        try:
            result = subprocess.run(
                command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False
            )
        except OSError as error:
            raise UnreadableError(f"LibreOffice could not be started ({error.strerror})") from error
        converted = source.with_suffix(f".{current}")
        if not converted.exists():
            if result.returncode not in (0, 1):
                raise UnreadableError(f"LibreOffice stopped with status {result.returncode} on this file; {advice}")
            raise UnreadableError(
                f"LibreOffice could not open the file: it is damaged or password-protected, "
                f"or the part of LibreOffice that reads .{extension} is not installed; {advice}"
            )
        document = parser(converted.read_bytes())
    return replace(document, made_with=(*document.made_with, "libreoffice"))


def _profile(folder: Path) -> Path:
    """Writes a locked-down LibreOffice profile. Separate profiles also let several conversions run at once."""
    user = folder / "profile" / "user"
    user.mkdir(parents=True)
    items = "".join(
        f'<item oor:path="/org.openoffice.Office.{path}"><prop oor:name="{name}"><value>{value}</value></prop></item>'
        for path, name, value in _SETTINGS
    )
    providers = "".join(
        f'<node oor:name="{name}" oor:op="replace"><prop oor:name="URLTemplate"><value>{scheme}</value></prop>'
        f'<prop oor:name="ServiceName"><value>com.sun.star.ucb.{name}ContentProvider</value></prop>'
        '<prop oor:name="Arguments"><value/></prop></node>'
        for scheme, name in _PROVIDERS.items()
    )
    items += (
        '<item oor:path="/org.openoffice.ucb.Configuration/ContentProviders/Local/SecondaryKeys">'
        f'<node oor:name="Office" oor:op="replace"><node oor:name="ProviderData">{providers}</node></node></item>'
    )
    (user / "registrymodifications.xcu").write_text(
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>', encoding="utf-8"
    )
    return user.parent
