"""What Schemathesis loads for `bench.reliability.fuzz_api`.

It mixes real and awkward values into the generated requests.
"""

import json
import os
import random
from pathlib import Path
from typing import Any
from urllib.parse import quote

import schemathesis

KNOWN = json.loads(Path(os.environ["FUZZ_KNOWN"]).read_text())
REAL, AWKWARD = 0.8, 0.04
# No lone surrogates, on which Schemathesis itself fails. `test_awkward_input.py` sends those.
TEXTS = ("\0", "a\0b", " ", "%", "\\", "'", "²", "9" * 30, "İß", "0001-01-01", "9999-12-31")
TEXTS += ("a@b.c\0", "http://a/\0", "http://[", "//[", "😀" * 320, "a" * 300, "..", "\n")
NUMBERS = (0, -1, 2**31 - 1, 2**31, 2**63 - 1, 2**63, 10**30)
rng = random.Random(KNOWN["seed"])


def mixed(name: str, given: Any, *, in_url: bool = False) -> Any:
    if isinstance(given, dict):
        return {key: mixed(key, value, in_url=in_url) for key, value in given.items()}
    if isinstance(given, list):
        return [mixed(name, value, in_url=in_url) for value in given[:20]]
    if isinstance(given, bool) or not isinstance(given, str | int):
        return given
    if rng.random() < AWKWARD:
        chosen = rng.choice(TEXTS if isinstance(given, str) else NUMBERS)
        return chosen.encode(errors="replace").decode() if in_url and isinstance(chosen, str) else chosen
    return rng.choice(KNOWN["values"][name]) if name in KNOWN["values"] and rng.random() < REAL else given


@schemathesis.hook
def before_call(context: Any, case: Any, kwargs: Any) -> None:
    for name, given in (case.path_parameters or {}).items():
        # Only the spare sources are removed, so that the rest of the run has something to read.
        removes = case.method.upper() == "DELETE" and case.path.endswith("{source}")
        if (chosen := mixed("spare" if removes else name, given, in_url=True)) is not given:
            case.path_parameters[name] = quote(str(chosen), safe="")
    if case.query:
        case.query = mixed("", dict(case.query), in_url=True)
    if not isinstance(case.body, dict):
        return
    # Few generated bodies pass the rules that tie their fields together, so half start from one that does.
    if (valid := KNOWN["bodies"].get(f"{case.method.upper()} {case.path}")) and rng.random() < 0.5:
        kept = {key: value for key, value in case.body.items() if rng.random() < 0.15}
        case.body = rng.choice(valid) | (kept if case.media_type == "application/json" else case.body)
    case.body = mixed("", case.body, in_url=case.media_type != "application/json")
    if (kind := case.body.get("kind")) in ("slack", "drive") and isinstance(case.body.setdefault("options", {}), dict):
        case.body["options"]["api_url"] = KNOWN["stand-ins"][kind]
