"""Keeps what this version stores, for later ones to open: python -m tests.support.releases"""

import hashlib
import json
import tempfile
from importlib.metadata import version
from pathlib import Path

from schema.settings import Settings
from services.backup import create_backup
from store.db import embedded, migrations
from store.db.database import open_store
from tests.fakes.llm.fake_llm import FakeLlm
from tests.fakes.llm.llm_server import ModelServer
from tests.support.erasure import erase
from tests.support.installation import Installation
from tests.support.reviewer import decide

RELEASES = Path(__file__).parents[1] / "releases"
DOCUMENTS = [
    ("travel.md", "---\ndate: 2020-01-10\n---\n# Travel\n\nThe hotel limit is $150 per night.", True),
    ("travel.md", "---\ndate: 2020-06-10\n---\n# Travel\n\nThe hotel limit is $180 per night.\n\nTaxis pay.", True),
    ("pay.md", "# Pay\n\nPay day is the 25th of each month.", False),
    ("sale.md", "# Sale\n\nFalcon is sold to Zqbuyer in 2030.", True),
]


def migration_hashes():
    return {str(number): hashlib.sha256(text.encode()).hexdigest() for number, text in migrations.scripts().items()}


def keep(bible, name):
    for file, text, everyone in DOCUMENTS:
        body = {"name": file, "text": text, "everyone": everyone}
        bible.client.post("/v1/documents", headers=bible.headers("ada"), json=body).raise_for_status()
        bible.build()
    decide(bible, "reject", "Taxis")
    erase(bible, mentions=["Zqbuyer"])
    bible.build()
    checkpoint = bible.client.post("/v1/compliance/checkpoints", headers=bible.headers("root")).json()
    create_backup.backup(bible.store, "test", RELEASES / f"{name}.zip", with_key=True)
    facts = {"migrations": migration_hashes(), "checkpoint": checkpoint, "commits": bible.commits()}
    (RELEASES / f"{name}.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, ModelServer(FakeLlm()) as server:
        settings = Settings(home=Path(home), database_url=None, llm_model="fake-llm", openai_base_url=server.url)
        try:
            with open_store(settings) as store:
                keep(Installation(store), version("company-bible"))
        finally:
            embedded.stop(settings)
