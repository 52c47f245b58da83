"""Values that a database or a library may choke on, and what keeps the fuzzed server from other hosts."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit


def test_nul_surrogates_and_huge_numbers_are_refused_with_their_field(bible, google):
    bible = bible.using(api_urls=google.url)
    key = json.dumps(json.loads(google.key) | {"client_email": "\ud800"})
    drive = {"kind": "drive", "name": "files", "options": google.options().model_dump(), "secrets": {"key": key}}
    for path, body, field in (
        ("/v1/admin/sources", drive, "client_email"),
        ("/v1/ask", {"question": "a\0b"}, "question"),
        ("/v1/ask", {"question": "a\ud800b"}, "question"),
        ("/v1/ask", {"question": "Leave?", "as_of": "0000-01-01"}, "as_of"),
        ("/v1/corrections", {"text": "No.", "quote": {"item": "a", "start": 0, "end": 10**30}}, "end"),
    ):
        headers = bible.headers("root") | {"Content-Type": "application/json"}
        reply = bible.client.post(path, content=json.dumps(body), headers=headers)
        assert reply.status_code == 422 and field in reply.json()["detail"], reply.text


def test_a_confined_process_reaches_only_the_stand_in_that_it_is_given(slack, google):
    given, other = (urlsplit(server.url).port for server in (slack, google))
    script = f"""import socket, pytest, bench.support.confined
bench.support.confined.confine([{given}])
socket.create_connection(("127.0.0.1", {given})).close()
for address in (("127.0.0.1", {other}), ("localhost", {given})):
    with pytest.raises(PermissionError):
        socket.create_connection(address)"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)
