"""Makes zips and mailboxes."""

import io
import zipfile


def zipped(files, method=zipfile.ZIP_DEFLATED):
    made = io.BytesIO()
    with zipfile.ZipFile(made, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return made.getvalue()


def mail(subject, body, more=""):
    return f"{more}From: ada@example.com\nDate: Wed, 4 Mar 2026 10:00:00 +0100\nSubject: {subject}\n\n{body}\n"


def mailbox(*mails, separator="From ada@example.com Wed Mar  4 10:00:00 2026"):
    return "".join(f"{separator}\n{text}\n" for text in mails).encode()
