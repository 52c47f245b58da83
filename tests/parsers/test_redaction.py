"""Secrets in whole files, messages and file names."""

import io
import json

import docx
import openpyxl
import pytest

from compiler.parse import originals
from parsers import media_types
from parsers.redaction import file_names
from schema.events import SLACK_MESSAGE


def markdown_table(rows):
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([lines[0], "|" + " --- |" * len(rows[0]), *lines[1:]])


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def word_table(rows):
    document = docx.Document()
    for cells, row in zip(document.add_table(len(rows), len(rows[0])).rows, rows, strict=True):
        for cell, text in zip(cells.cells, row, strict=True):
            cell.text = text
    document.save(file := io.BytesIO())
    return file.getvalue()


def html_table(rows):
    return (
        "<table>" + "".join("<tr>" + "".join(f"<td>{text}</td>" for text in row) + "</tr>" for row in rows) + "</table>"
    )


TABLES = {
    "a.md": markdown_table,
    "a.txt": markdown_table,
    "slack": markdown_table,
    "code.md": lambda rows: f"```\n{markdown_table(rows)}\n```",
    "a.csv": lambda rows: "\n".join(",".join(row) for row in rows),
    "a.xlsx": workbook,
    "a.docx": word_table,
    "a.html": html_table,
}


def read(name, content):
    if name == "slack":
        return originals.parse(SLACK_MESSAGE, json.dumps({"message": {"text": content}}).encode())
    return originals.parse(media_types.media_type(name), content if isinstance(content, bytes) else content.encode())


def grid(text):
    return [row.split(",") for row in text.split(" / ")]


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("Field,Value / Host,kiln / Password,Zq7!blue", "kiln"),
        ("Field,Value / Host,kiln / Password,zqplain", "kiln"),
        ("Setting,Value / Host,kiln / API key,zq81f3c9d2", "kiln"),
        ("Host,kiln / Admin password,zqone zqtwo zqthree / Port,5432", "5432"),
        ("Password,Zq7!b / Host,kiln", "kiln"),
        ("Password,zqplain / Username,kiln", "kiln"),
        ("Password,Zq7!blue", "Password"),
        ("Setting,Staging,Live / Host,kiln,oven / DB_PASSWORD,Zq7!blue,Zq8!green", "oven"),
        ("System,User,Pass / kiln,ada,zqplain / oven,bo,Zq7!blue", "oven"),
        ("System,Pass / kiln,Zq7!blue / oven,zq8green", "oven"),
        ("Site,Pass / kiln,zqplain / oven,zqone zqtwo", "oven"),
        ("System,Passwords / kiln,zqplain / oven,Zq7!blue Zq8!red", "oven"),
        ("name,login_username,login_totp / kiln,ada,ZQSWY3DPEHPK3PXP / oven,bo,ZQSWYADPEHPKCPXP", "oven"),
        ("System,Password,Owner / kiln,zqone zqtwo zqthree,Ada / oven,the zqcat in my zqhat,Bo", "Ada"),
        ("System,Password (old) / kiln,changed to Zq7!blue in May / oven,see the vault", "see the vault"),
        ("Service,Client secret,Recovery codes / kiln,zq81f3c9d2,ZQ12-AB34 ZQ56-CD78", "kiln"),
    ],
)
def test_a_secret_in_a_table_is_redacted_in_every_format(name, rows, kept):
    document, count = read(name, TABLES[name](grid(rows)))
    assert "zq" not in repr(document).lower() and kept in repr(document) and count


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    "rows",
    [
        "Test,User,Pass / Sign in,ada,yes / Sign out,bo,FAIL / Upload,cy,✓",
        "Suite,Pass,Fail / kiln,1200,3 / oven,98%,2%",
        "Test,Result,Build / Reset password,Pass,b20a77f / Password,Pass,Nightly",
        "Employee,Pass / Ada,Monthly / Bo,Zone 2",
        "Rule,Value / Password,At least 16 characters / API key,Rotated every 90 days",
        "Field,Type,Description / password,string,The user's password / api_key,string,Identifies the caller",
        "System,Password / kiln,In 1Password / oven,SSO / mill,N/A / lathe,Ask Ada",
        "System,Password policy,Password last changed / kiln,Strict,2026-01-05",
        "Model,Tokens,Key / small,8192,PROJ-1234",
        "Term,Meaning / Password,Something only you know / Token,A small device",
    ],
)
def test_a_table_about_other_things_stays(name, rows):
    assert read(name, TABLES[name](grid(rows)))[1] == 0


PROSE = {"a.md": str, "a.txt": str, "slack": str, "code.md": "```\n{}\n```".format}


@pytest.mark.parametrize("name", PROSE)
@pytest.mark.parametrize(
    "text",
    [
        "user: admin pass: zqplain",
        "Sign in with user: admin pass: Zq7!blue and then wait.",
        "username=admin, pass=zqplain",
        "user: admin\npass: zqplain\nhost: kiln",
        "u: admin p: Zq7!blue",
        "login admin password Zq7blue",
        "wifi pass: zqplain",
        "Pass: Zq7!blue",
        "DBPASS=zqplain",
        "PASS=zqplain",
        "export SMTPPASS='zq one'",
        "ADMINPWD=Zq7blue ./run",
        '{"dbPass": "zqplain"}',
        "mysql -u root -pzqplain shop",
        "mysqldump -h kiln -p'zq one' shop",
        "sshpass -p zqplain ssh -p22 kiln",
        "docker login -u ada -p Zq7blue",
        "redis-cli -h kiln -a zqplain",
        "sqlcmd -S kiln -U sa -P Zq7blue",
        "CREATE USER ada IDENTIFIED BY 'zqplain';",
        "ALTER ROLE ada PASSWORD 'zqplain';",
        "Password:\nZq7!blue",
        "Password:\n\nzqplain\n\nThat is all.",
        "The wifi password is:\n\nZq7!blue",
        "Password for the kiln:\n\n- Zq7!blue",
        "Password\n\nZq7!blue\n\nThat is all.",
        "Username\n\nadmin\n\nPassword\n\nzqplain",
        "API key:\n\nzq81f3c9d2e7",
        "Password: zqone zqtwo zqthree",
        "The passphrase is zqone zqtwo zqthree",
        "Passwort: Zq7!blue",
        "System User Password\n\nkiln ada Zq7!blue",
        "system,user,password\n\nkiln,ada,zqplain",
    ],
)
def test_a_secret_in_text_is_redacted(name, text):
    document, count = read(name, PROSE[name](text))
    assert "zq" not in repr(document).lower() and count


@pytest.mark.parametrize("name", PROSE)
@pytest.mark.parametrize(
    "text",
    [
        "boarding pass: required",
        "Boarding pass: BA2490",
        "First pass: spelling",
        "PASS: test_login_2fa",
        "Pass: 12/15",
        "BYPASS=always COMPASS=north2",
        "mkdir -p build/out && ssh -p22 kiln",
        "mysql -u root -p shop",
        "mysql -P3306 -p$DB_PASSWORD; mkdir -pv out",
        "docker run --name mysql -p3306:3306 mysql",
        "find /var/lib/mysql -print",
        "Password:\n\nUsername:",
        "Passwords:\n\n- Must have 16 characters\n- Are never shared",
        "Passwords\n\nUse a manager for them.",
        "Change your password\n\nSettings",
        "Password: ask the front desk",
        "Passwords: long, random and unique",
        "The password policy follows NIST SP800-63B.",
        "We reject p=0.05 and use a password manager.",
    ],
)
def test_ordinary_text_stays(name, text):
    assert read(name, PROSE[name](text))[1] == 0


def test_a_title_is_a_label_too():
    document, _ = read("a.md", "# Wifi password\n\nZq7!blue\n\nIt works in the yard.")
    assert [block.text for block in document.blocks] == ["[redacted]", "It works in the yard."]


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("it/wifi password Zq7!blue.txt", "it/wifi password [redacted].txt"),
        ("db_password_Zq7blue.md", "db_password_[redacted].md"),
        ("wifi-password-is-zqplain.md", "wifi-password-is-[redacted].md"),
        ("kiln-password-Zq-Heron-42.md", "kiln-password-[redacted].md"),
        ("password=zqplain.md", "password=[redacted].md"),
        ("Report (pw Zq7blue) final.pdf", "Report (pw [redacted]) final.pdf"),
        ("user admin pass Zq7blue/notes.md", "user admin pass [redacted]/notes.md"),
        ("DBPASS=zqplain.txt", "DBPASS=[redacted].txt"),
        ("door code 4821.txt", "door code [redacted].txt"),
        ("ghp" + "_" + "a1B2c3" * 6 + ".txt", "[redacted].txt"),
    ],
)
def test_a_secret_in_a_name_is_redacted(path, shown):
    assert file_names.redact(path) == file_names.redact(shown) == shown


@pytest.mark.parametrize(
    "path",
    [
        "password-policy-2024.md",
        "Password Policy v2.docx",
        "password_reset_step2.png",
        "Passwords FY2024.xlsx",
        "passwords-2024-01-05.csv",
        "password-sharing-2024.md",
        "1password-setup2.md",
        "boarding pass BA2490.pdf",
        "secret-santa-2025.md",
        "api-key-rotation-q3.md",
        "Password: a guide.md",
    ],
)
def test_a_name_about_passwords_stays(path):
    assert file_names.redact(path) == path
