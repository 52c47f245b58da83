"""Renews the tests' model-written replies for the sample company: python -m bench.llm.record FOLDER

The prompts appear in FOLDER, as bench.relay describes. Replies recorded earlier are used again where they fit.
"""

import json
import sys
from pathlib import Path

from bench import relay
from bench.support.homes import temporary_home
from schema.settings import Settings
from store.db.database import open_store
from tests.fakes.llm import recorded
from tests.fakes.llm.llm_server import ModelServer
from tests.support import sample_company
from tests.support.installation import Installation


def main(folder: Path) -> None:
    with ModelServer() as server, temporary_home() as home:
        calls = relay.relay(server, folder)
        for call in recorded.Recorded().calls if recorded.FILE.exists() else ():
            relay.reply_file(folder, call["step"], call["prompt"]).write_text(json.dumps(call["reply"]), "utf-8")
        settings = Settings(home=home, database_url=None, llm_send_restricted=True, **relay.settings(server))
        with open_store(settings) as store:
            sample_company.compile_sample(store)
            bible = Installation(store)
            for path, text in bible.files().items():
                (folder / "wiki" / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / "wiki" / path).write_text(text, "utf-8")
            print(
                f"The wiki is in {folder / 'wiki'}. Facts that it lacks: {sample_company.missing_facts(bible.files())}"
            )
            for question, answer, right in sample_company.answers(bible):
                print(f"\n{question}{'' if right else ' (WRONG)'}\n{answer['answer']}", flush=True)
    lines = {
        json.dumps({"step": request.shape, "prompt": request.user, "reply": reply}, ensure_ascii=False)
        for request, reply in calls
    }
    recorded.FILE.write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
