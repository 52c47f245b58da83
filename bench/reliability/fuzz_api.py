"""Fuzzes a real server with Schemathesis: python -m bench.reliability.fuzz_api [SEED [SECONDS]]

It needs `pip install schemathesis==4.32.5`, and exits 1 on a 5xx. The server can connect only to the stand-ins for
Slack and Drive, and can add only folders of a copy of the sample.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2

from bench.support.homes import bible, temporary_home
from bench.support.servers import serving
from cli.commands.demo import QUESTION, SAMPLE
from tests.fakes.drive.drive_server import DriveServer
from tests.fakes.slack.slack_server import SlackServer

ADMIN, EMPLOYEE, SECONDS = "priya@quillfeather.example", "jun@quillfeather.example", 200
FOR_STAFF = "^/v1/(admin|compliance)|^/metrics"


def build(home: Path, sample: Path) -> None:
    shutil.copytree(SAMPLE, sample)
    for team, members in json.loads((sample / "teams.json").read_text()).items():
        bible(home, "source", "add", "folder", sample / team, "--team", team, "--readers", ",".join(members))
    bible(home, "build", sample / "company", sample / "slack")


def new_sources(slack: SlackServer, google: DriveServer, sample: Path) -> list[dict[str, Any]]:
    ada = slack.add_user("ada").id
    slack.post(slack.add_channel("launch", [ada]).id, ada, "The launch is on 3 March.")
    google.share(google.add_doc("Kiln", "The kiln fires at 900 degrees."), "acme.test")
    live = (("slack", "chat", slack.options(), slack.secrets()), ("drive", "files", google.options(), google.secrets))
    return [
        *({"kind": k, "name": n, "options": o.model_dump(), "secrets": s.model_dump()} for k, n, o, s in live),
        {"kind": "folder", "path": str(sample / "update"), "everyone": True},
    ]


def known(
    reader: httpx2.Client, admin: httpx2.Client, employee: httpx2.Client, sample: Path, sources: list[dict[str, Any]]
) -> dict[str, Any]:
    """Values that exist, by the name of their field, and bodies that are valid, by their route."""

    def call(client: httpx2.Client, path: str, body: Any = None) -> Any:
        return client.request("POST" if body else "GET", f"/v1{path}", json=body).raise_for_status().json()

    slugs = [page["slug"] for page in call(reader, "/teams/company/pages")["pages"]]
    cited = (citation for slug in slugs for citation in call(reader, f"/teams/company/pages/{slug}")["citations"])
    document = {"name": "parking.md", "text": "# Parking\n\nParking costs $4 a day."}
    items = sorted({citation["source"]["id"] for citation in cited}) + [call(reader, "/documents", document)["id"]] * 5
    answers = [call(reader, "/ask", {"question": QUESTION})["id"] for _ in range(3)]
    proposals = [{"text": "It is $60.", "answer": answer} for answer in answers]
    quote = {"item": items[0], "start": 0, "end": 20}
    claims = [claim["id"] for claim in call(admin, "/compliance/claims?limit=200")["claims"]]
    target = {"mentions": ["Parking"]}
    order = {"target": target, "reason": "Asked for", "confirm": call(admin, "/compliance/matches", target)["confirm"]}
    saved = call(reader, "/teams/company/pages", {"answer": answers[0]})["slug"]
    # Nobody may decide their own.
    corrections = [
        call(client, "/corrections", {"text": "It is $60.", "quote": quote})["id"] for client in (reader, employee)
    ]
    targets = [target, {"items": items[:1]}, {"source": "company"}, {"author": EMPLOYEE}]
    groups = {
        "team": ["company"] * 4 + ["engineering", "people"],
        "slug page into": [*slugs, saved, saved],
        "item items": items,
        "source": ["company", "slack", "people", "chat", "files", "1"],
        "spare": ["update", "files"],
        "answer follows": answers,
        "correction": corrections,
        "claims keep": claims,
        "number": [1, 2, 3],
        "question q": [QUESTION, "Who leads Project Magpie?", "remote work"],
        "readers owner person author": [ADMIN, EMPLOYEE, "new@example.com"],
        "place": ["general", "proj-*"],
        "type": ["policy", "project"],
        "action": ["page", "question"],
        "path": [str(sample / name) for name in ("update", "update/expense-policy.md", "absent")],
    }
    bodies = {
        "POST /v1/documents": [document, document | {"url": "https://example.com/a", "readers": [ADMIN], "id": "a"}],
        "POST /v1/corrections": [*proposals, {"text": "No.", "quote": quote}],
        "POST /v1/admin/sources": sources,
        "PUT /v1/admin/teams/{team}": [{"everyone": True, "owner": ADMIN}],
        "POST /v1/compliance/reviews": [
            {"claims": claims[:1], "verdict": verdict, "note": "Seen."} for verdict in ("approve", "reject")
        ],
        "POST /v1/compliance/merges": [{"team": "company", "page": slugs[0], "into": slugs[1]}],
        "POST /v1/compliance/matches": targets,
        "POST /v1/compliance/matches/export": targets,
        "POST /v1/compliance/erasures": [order],
        "POST /v1/compliance/holds": [{"target": held, "reason": "A lawsuit"} for held in targets[1:]],
    }
    return {"values": {name: some for names, some in groups.items() for name in names.split()}, "bodies": bodies}


def fuzz(client: httpx2.Client, folder: Path, facts: dict[str, Any], seconds: int, *options: str) -> bool:
    (folder / "known.json").write_text(json.dumps(facts))
    command = [sys.executable, "-m", "schemathesis.cli", "run", str(client.base_url.join("/openapi.json")), *options]
    command += ["--header", f"Authorization: {client.headers['Authorization']}", "--seed", str(facts["seed"])]
    command += ["--checks", "not_a_server_error", "--mode", "all", "--phases", "fuzzing", "--max-examples", "30"]
    command += ["--max-time", str(seconds), "--request-timeout", "60", "--no-shrink", "--continue-on-failure"]
    command += ["--generation-database", "none", "--suppress-health-check", "all", "--warnings", "off"]
    hooks = {"SCHEMATHESIS_HOOKS": "bench.reliability.fuzz_hooks", "FUZZ_KNOWN": str(folder / "known.json")}
    return subprocess.run(command, cwd=folder, env={**os.environ, **hooks}).returncode == 0


def tally(log: Path) -> int:
    """Prints the statuses in the server's log, and returns the number of 5xx."""
    routes: dict[str, Counter[int]] = defaultdict(Counter)
    for line in map(json.loads, log.read_text().splitlines()):
        if "status" in line and line["route"].startswith(("/v1", "/slack", "/metrics")):
            routes[f"{line['method']} {line['route']}"][line["status"]] += 1
    total = sum(routes.values(), Counter())
    print(f"{total.total():,} requests to {len(routes)} operations: {dict(sorted(total.items()))}")
    print("No success from:", ", ".join(sorted(route for route, seen in routes.items() if min(seen) >= 300)) or "none")
    return sum(count for status, count in total.items() if status >= 500)


def main(seed: int = 0, seconds: int = SECONDS) -> None:
    if not find_spec("schemathesis"):
        sys.exit("This needs `pip install schemathesis==4.32.5`.")
    # A proxy or a model of the caller's must get nothing.
    for name in [key for key in os.environ if re.fullmatch(r"(?i).*_proxy|OPENAI_.*|BIBLE_(?!CACHE).*", key)]:
        del os.environ[name]
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[2])
    with temporary_home() as home, SlackServer() as slack, DriveServer() as google:
        build(home, sample := home.with_name("sample"))
        sources, ports = new_sources(slack, google, sample), [str(urlsplit(fake.url).port) for fake in (slack, google)]
        settings = {"BIBLE_FOLDER_ROOTS": str(sample), "BIBLE_API_URLS": f"{slack.url},{google.url}"}
        settings |= {"BIBLE_REQUESTS_PER_MINUTE": "1000000", "BIBLE_QUESTIONS_PER_MINUTE": "1000000"}
        with (
            serving(home, settings, [sys.executable, "-m", "bench.support.confined", ",".join(ports)]) as server,
            httpx2.Client(base_url=server.address, timeout=60) as employee,
            httpx2.Client(base_url=server.address, timeout=60) as admin,
        ):
            for client, who in ((employee, [EMPLOYEE]), (admin, [ADMIN, "--role", "admin"])):
                client.headers["Authorization"] = f"Bearer {bible(home, 'token', 'create', *who).strip()}"
            for body in sources:
                admin.post("/v1/admin/sources", json=body).raise_for_status()
            shared = {
                "seed": seed,
                "stand-ins": {source["kind"]: source["options"]["api_url"] for source in sources[:2]},
            }
            # The admin comes last, and may hide, move and erase what the employee reads.
            passed = [
                fuzz(client, home.parent, known(client, admin, employee, sample, sources) | shared, *rest)
                for client, *rest in (
                    (employee, seconds // 4, "--exclude-path-regex", FOR_STAFF),
                    (admin, seconds * 3 // 4),
                )
            ]
        if tally(home.with_name("serve.log")) or not all(passed):
            sys.exit(1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
