"""A small company whose people ask, answer and own things, for the pages of people and channels."""

from tests.fakes.slack.exports import channel, message, user, write_export
from tests.support.installation import write

START, DAY = 1_767_268_800, 86_400  # noon on 2026-01-01
VPN = (
    "eve: How do I renew the VPN certificate?",
    "ada: Open the portal, pick Devices and download a fresh certificate.",
)
FALCON = [
    ("ada: Falcon sends the invoices to customers every night at 2.",),
    (
        "ada: Falcon keeps its audit records for 7 years in cold storage.",
        "bo: Falcon has 3 nodes in the Dublin region.",
    ),
]
DOCUMENTS = {
    "falcon.md": "# Falcon\n\nFalcon is our billing service.\n",
    "travel.md": "# Travel policy\n\nOwner: Bo Lind.\n\nHotels may cost $150 a night.\n",
}


def person(handle, name, title="", email=None, **fields):
    made = user(handle, name, email or f"{handle}@example.com", **fields)
    return made | {"profile": made["profile"] | {"title": title}}


def staff(title="Billing engineer"):
    return [
        person("ada", "Ada Park", title),
        person("bo", "Bo Lind", "Office manager"),
        person("eve", "Eve Moss"),
        person("gus", "Gus Guest", is_restricted=True),
        person("bot", "Deploy Bot", is_bot=True),
    ]


def threads(some, start=START):
    """Each thread is a tuple of lines such as "ada: Hello", and comes a day after the last."""
    for number, lines in enumerate(some):
        opened = start + number * DAY
        for position, line in enumerate(lines):
            who, _, text = line.partition(": ")
            yield message(f"{opened + position}.000100", text, who, thread_ts=f"{opened}.000100")


def export(root, public=(VPN, *FALCON), private=(), *, users=None, purpose="Ask about laptops", **more):
    """Everyone reads #help, and only Ada reads #vault."""
    return write_export(
        root / "slack",
        users=users or staff(),
        channels=[channel("C1", "help", ["ada", "gus"], purpose={"value": purpose})],
        groups=[channel("G1", "vault", ["ada"], purpose={"value": "Zqmerger talks"})],
        messages={"help": threads(public), "vault": threads(private), **more.pop("messages", {})},
        **more,
    )


def documents(root, files=DOCUMENTS):
    return write(root / "docs", files)
