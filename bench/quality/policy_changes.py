"""Checks that an edit replaces the old value in answers and pages: python -m bench.quality.policy_changes FOLDER

FOLDER holds changes.json, a list of {id, path, question, old_text, new_text}, and for each id a
folder with before.md and after.md.
"""

import json
import shutil
import sys
from pathlib import Path

from bench.support.homes import bible, temporary_home, wiki


def main(folder: Path) -> None:
    failures = 0
    for change in json.loads((folder / "changes.json").read_text(encoding="utf-8")):
        with temporary_home() as home:
            sources = home.with_name("sources")
            (sources / change["path"]).parent.mkdir(parents=True)
            for version, value, gone in (("before", "old_text", None), ("after", "new_text", "old_text")):
                shutil.copyfile(folder / change["id"] / f"{version}.md", sources / change["path"])
                bible(home, "build", sources)
                answer = json.loads(bible(home, "ask", change["question"], "--json"))["answer"]
                for place, text in (("answer", answer), ("pages", "".join(wiki(home).values()))):
                    right = change[value] in text and not (gone and change[gone] in text)
                    failures += not right
                    print(change["id"], version, place, "ok" if right else f"WRONG: {answer}")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
