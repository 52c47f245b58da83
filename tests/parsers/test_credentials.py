"""Fake secrets are assembled from parts, so that scanners do not flag this file."""

import pytest

from parsers.redaction.credentials import find

NOISE = "a1B2c3D4e5" * 5
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))


def secrets(text: str) -> list[str]:
    return [text[start:end] for start, end in find(text)]


@pytest.mark.parametrize(
    "secret",
    [
        "AK" + "IA" + NOISE[:16].upper(),
        "xox" + "b-1234-" + NOISE,
        *(prefix + "_" + NOISE for prefix in ("ghp", "github_pat", "sk_live", "npm", "hf")),
        *(prefix + "-" + NOISE for prefix in ("glpat", "sk", "sk-ant-api03")),
        "AI" + "za" + NOISE[:35],
        "ey" + f"J{NOISE}.{NOISE}.{NOISE}",
        "bible" + "_" + NOISE[:41] + "-_",
        f"{BEGIN}\n{NOISE}\n{NOISE}\n{END}",
        f"{BEGIN} {NOISE} {NOISE} {END}",
        f"{BEGIN} {NOISE} {NOISE} ab==",
    ],
)
def test_known_formats(secret: str) -> None:
    assert secrets(f"Use {secret} for now.") == [secret]


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("https://hooks.slack.com/services/§", "T01/B02/" + NOISE),
        ("postgres://app:§@db.example/main", "p@ss"),
        ("redis://:§@cache:6379", "plain"),
        ("Server=db;Password=§;User Id=sa", "plain"),
        ("https://example.com/a?x=1&access_token=§&y=2", NOISE),
        ("Authorization: Basic §", "dXNl" + "cjpwYXNz"),
        ("send Bearer § along", NOISE),
        ("curl -u ann:§ example.com", "hunter2"),
        ("password: §", "swordfish"),
        ("The router login is admin / §", "Blue!4471"),
        ("creds: ann:§", "hunter2"),
        ("**Password:** §", "hunter2"),
        ("export API_KEY=§", NOISE),
        ("SECRET_KEY=§ next", NOISE * 20),
        ("DB_PASS=§", "plain"),
        ('{"clientSecret": "§", "id": 1}', NOISE),
        ("db_password: '§'", "two words"),
        ("System: CRM; Password: §; Owner: Ann", "swordfish"),
        ("the wifi password is §", "Tr0ub4dor&3"),
        ("The wifi password is §.", "sunshine"),
        ("password for staging is §, thanks", "hunter2"),
        ("password for the guest network: §", "Welcome1!"),
        ("I changed the password to § today", "hunter2"),
        ("the door code is §", "4821"),
        ("the api key is §", NOISE),
    ],
)
def test_only_the_value_is_found(form: str, secret: str) -> None:
    assert secrets(form.replace("§", secret)) == [secret]


@pytest.mark.parametrize(
    "text",
    [
        "the password is required",
        "My password is wrong.",
        "Login: username / password",
        "The login is https://id.example/v2",
        "The login is portal.example/v2",
        "Password: at least 16 characters",
        "Password: 16 characters or more",
        "The password is case-sensitive.",
        "The password is in 1Password.",
        "Send the password to ann@example.com",
        "Password: N/A; Owner: Ann",
        "password: <your password>",
        "API_KEY=${API_KEY}",
        "token = os.environ['TOKEN']",
        "The secret is practice.",
        "Authorization: 2024-01-05",
        "the bearer of responsibility",
        f"https://docs.google.com/document/d/{NOISE}/edit?usp=sharing",
        f"https://example.com/search?pageToken={NOISE}",
        "commit " + "3f2a9c1e" * 5,
        "https://example.com:8080/@ann",
        "risk-management-framework-for-2024",
        f"The file starts with {BEGIN} and ends with {END}.",
    ],
)
def test_prose_stays(text: str) -> None:
    assert secrets(text) == []
