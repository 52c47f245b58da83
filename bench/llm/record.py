"""Renews the model-written replies for the sample company: python -m bench.llm.record FOLDER

The prompts appear in FOLDER, as bench.relay describes. The replies for its wiki go into the sample, for the demo, and
those to its questions into tests/recordings. Replies that were recorded earlier are used again where they fit.
"""

import json
import sys
from pathlib import Path
from unittest.mock import patch

from bench import relay
from bench.support.homes import temporary_home
from cli.commands.demo import SAMPLE
from inference.llm.recorded import MODEL
from schema.settings import Settings
from services.build.sample_company import REPLIES, build
from store.db.database import open_store
from store.llm import llm_calls
from tests.fakes.llm import recorded
from tests.fakes.llm.llm_server import ModelServer
from tests.support import sample_company
from tests.support.installation import Installation


def main(folder: Path) -> None:
    with ModelServer() as server, temporary_home() as home:
        calls = relay.relay(server, folder)
        for call in recorded.Recorded().calls:
            relay.reply_file(folder, call["step"], call["prompt"]).write_text(json.dumps(call["reply"]), "utf-8")
        model = relay.settings(server) | {"llm_model": MODEL, "llm_send_restricted": True}
        with open_store(Settings(home=home, database_url=None, **model)) as store:
            with store.writing() as db:
                for line in map(json.loads, (SAMPLE / REPLIES).read_text("utf-8").splitlines()):
                    digest = bytes.fromhex(line["digest"])
                    llm_calls.cache_reply(db, digest, line["reply"], step=line["step"], model=MODEL, parsed_texts=())
            # Every reply that serves is cached again, with its sources.
            with patch.object(llm_calls, "cache_reply", wraps=llm_calls.cache_reply) as caching:
                build(store, "bench", SAMPLE, replay=False)
            bible, used = Installation(store), [call.args[1] for call in caching.call_args_list]
            query = "SELECT step, encode(digest, 'hex') AS digest, reply FROM replies WHERE digest = ANY(%(used)s)"
            _write(SAMPLE / REPLIES, bible.sql(query, {"used": used}))
            for path, text in bible.files().items():
                (folder / "wiki" / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / "wiki" / path).write_text(text, "utf-8")
            print(f"The wiki is in {folder / 'wiki'}. It lacks: {sample_company.missing_facts(bible.files())}")
            calls.clear()
            for question, answer, right in sample_company.answers(bible):
                print(f"\n{question}{'' if right else ' (WRONG)'}\n{answer['answer']}", flush=True)
    _write(recorded.FILE, [{"step": asked.shape, "prompt": asked.user, "reply": reply} for asked, reply in calls])


def _write(file: Path, records: list[dict]) -> None:
    lines = {json.dumps(record, ensure_ascii=False) for record in records}
    file.write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
