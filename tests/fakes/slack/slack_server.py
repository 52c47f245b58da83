"""A strict stand-in for Slack, on loopback, for the real SDK.

    with SlackServer() as slack:
        ada = slack.add_user("ada").id                  # ada@example.com
        general = slack.add_channel("general", [ada]).id
        payload = slack.post(general, ada, "Hello")     # the event that Slack would send; .id is the ts
        slack.fail("conversations.history", 429, nth=2)
        SlackWorkspace(slack.options(), slack.secrets(), sleep=lambda _: None)
        slack.push(payload)                             # over Socket Mode
        body, headers = slack.sign(payload)             # or for signed HTTP
        slack.expected_messages(), slack.expected_files(), slack.readers(general)

The mutators and oracles are in slack_world.py, and the settings of paging and scopes in slack_methods.py.
A mutator always returns a payload; `delivers` tells whether Slack would send it to the bot.
"""

import hashlib
import hmac
import json
import random
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from schema.source_options import SlackOptions, SlackSecrets
from tests.fakes.slack.methods import FakeSlackApi, Refusal
from tests.fakes.slack.socket_mode import SocketConnection
from tests.fakes.slack.workspace import BOT_USER

TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-stand-in-token", "xapp-stand-in-token", "stand-in-signing-secret"
SIGN_IN_PAGE = b"<!DOCTYPE html><html><head><title>Slack</title></head><body>Sign in to Acme</body></html>"
PASSING_FAULTS = (429, 500, 503, "drop", "internal_error", "expire")


@dataclass(frozen=True, kw_only=True)
class Call:
    method: str  # or "download"
    query: dict
    token: str


@dataclass(kw_only=True)
class _Fault:
    method: str
    fault: object
    skip: int
    times: float
    where: dict


class SlackServer(FakeSlackApi):
    def __init__(self, *, page_size=3):
        super().__init__(page_size)
        self.token, self.app_token = TOKEN, APP_TOKEN
        self.calls, self.acknowledged = [], []
        self.retry_after = 1
        self.states_scopes = True  # in the x-oauth-scopes header
        self.redirects = {}  # where the download of a file id is sent on to
        self.public_files = False  # whether downloads need no token
        self._faults, self._chance = [], None
        self._links, self._news = [], threading.Condition()

    def __enter__(self):
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.slack = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self.drop_sockets()
        self._http.server_close()
        self._thread.join()

    def options(self, **options):
        return SlackOptions(**{"api_url": f"{self.url}/api/", **options})

    def secrets(self, **secrets):
        return SlackSecrets(**{"token": TOKEN, "app_token": APP_TOKEN, "signing_secret": SIGNING_SECRET, **secrets})

    def called(self, method):
        return [call.query for call in self.calls if call.method == method]

    def fail(self, method, fault, *, nth=1, times=1, **where):
        """From the nth call of `method` ("*" for any, or "download") with the arguments `where`; times=None: always.

        A fault is an HTTP status, one of Slack's error codes, "drop" (the connection), "expire" (all cursors),
        "html" (the sign-in page), "cut" (half the reply), a dict to answer with, or a function to run first.
        """
        self._faults.append(_Fault(method=method, fault=fault, skip=nth - 1, times=times or float("inf"), where=where))

    def fail_randomly(self, rate, *, seed, faults=PASSING_FAULTS):
        self._chance = (rate, random.Random(seed), faults)

    def heal(self):
        self._faults, self._chance = [], None

    def delivers(self, payload):
        """Whether Slack would send this to the bot. Ask before the next mutation."""
        event = payload["event"]
        channel = event.get("channel")
        room = self.rooms.get(channel["id"] if isinstance(channel, dict) else channel)
        if not room or event["type"].endswith(("_left", "_archive")) or event["type"].startswith("channel_"):
            return True
        return BOT_USER in room.members and not room.direct

    def sign(self, payload, *, secret=SIGNING_SECRET, at=None):
        """The body and headers of the HTTP request that would carry a payload."""
        body, moment = json.dumps(payload).encode(), str(int(at or time.time()))
        digest = hmac.new(secret.encode(), f"v0:{moment}:".encode() + body, hashlib.sha256).hexdigest()
        return body, {
            "Content-Type": "application/json",
            "X-Slack-Request-Timestamp": moment,
            "X-Slack-Signature": f"v0={digest}",
        }

    def push(self, payload, *, kind="events_api", wait=True):
        """Sends a payload over the newest socket, waits for its acknowledgement, and gives the envelope's id."""
        envelope = self._id("envelope")
        self._wait(lambda: self._links, "no client is connected")
        self._links[-1].send({"type": kind, "envelope_id": envelope, "payload": payload})
        if wait:
            self._wait(lambda: envelope in self.acknowledged, "the event was not acknowledged")
        return envelope

    def drop_sockets(self, *, warn=False):
        """Closes the connections; with `warn`, after Slack's request to reconnect."""
        with self._news:
            links, self._links = self._links, []
        for link in links:
            if warn:
                link.send({"type": "disconnect", "reason": "refresh_requested"})
            link.close()

    def _wait(self, condition, complaint):
        with self._news:
            assert self._news.wait_for(condition, timeout=20), complaint

    def serve_socket(self, request):
        link = SocketConnection(request)
        with self._news:
            link.open()
            self._links.append(link)
            self._news.notify_all()
        for message in link.received():
            with self._news:
                self.acknowledged.append(message["envelope_id"])
                self._news.notify_all()
        with self._news:
            self._links = [other for other in self._links if other is not link]

    def answer(self, call):
        """The status, headers and body, or None to drop the connection."""
        with self.lock:
            self.calls.append(call)
            fault = self._fault(call)
            if callable(fault):
                fault()
            elif fault == "expire":
                self.expire_cursors()
            elif fault not in (None, "cut"):
                return self._faulty(fault)
            status, headers, body = self._download(call) if call.method == "download" else self._api(call)
        return status, {**headers, "Content-Length": len(body)}, body[: len(body) // 2] if fault == "cut" else body

    def _fault(self, call):
        for rule in self._faults:
            if rule.method in ("*", call.method) and rule.where.items() <= call.query.items() and rule.times:
                if not rule.skip:
                    rule.times -= 1
                    return rule.fault
                rule.skip -= 1
        if self._chance:
            rate, chance, faults = self._chance
            if chance.random() < rate:
                fault = chance.choice(faults)
                return 500 if call.method == "download" and fault == "internal_error" else fault
        return None

    def _faulty(self, fault):
        if fault == "drop":
            return None
        if fault == "html":
            return 200, {"Content-Type": "text/html; charset=utf-8"}, SIGN_IN_PAGE
        if fault == 429:
            return _json({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": self.retry_after})
        if isinstance(fault, int):
            return fault, {"Content-Type": "text/html"}, b"<html>Something went wrong</html>"
        return _json(fault if isinstance(fault, dict) else {"ok": False, "error": fault})

    def _api(self, call):
        method = getattr(self, "api_" + call.method.replace(".", "_"), None)
        wanted = self.app_token if call.method == "apps.connections.open" else self.token
        try:
            if not method:
                raise Refusal("unknown_method")
            if call.token not in (self.token, self.app_token):
                raise Refusal("invalid_auth" if call.token else "not_authed")
            if call.token != wanted:
                raise Refusal("not_allowed_token_type")
            reply = {"ok": True, **method(call.query)}
        except Refusal as refusal:
            reply = refusal.reply
        return _json(reply, 200, {"x-oauth-scopes": ",".join(sorted(self.scopes))} if self.states_scopes else {})

    def api_apps_connections_open(self, _):
        return {"url": self.url.replace("http:", "ws:") + "/link?ticket=1"}

    def _download(self, call):
        key = call.query["file"]
        self.used_scopes.add("files:read")
        if not self.public_files and (call.token != self.token or "files:read" not in self.scopes):
            return self._faulty("html")
        if key in self.redirects:
            return 302, {"Location": self.redirects[key]}, b""
        if key not in self.files:
            return self._faulty(404)
        is_page = self.files[key].lower().startswith(b"<!doctype html")
        return 200, {"Content-Type": "text/html" if is_page else "application/octet-stream"}, self.files[key]


def _json(reply, status=200, headers=None):
    return status, {"Content-Type": "application/json; charset=utf-8", **(headers or {})}, json.dumps(reply).encode()


class _Server(ThreadingHTTPServer):
    daemon_threads = False  # so that closing waits for every connection
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        url, slack = urlsplit(self.path), self.server.slack
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode()
        if url.path == "/link":
            slack.serve_socket(self)
            return
        is_json = "json" in self.headers.get("Content-Type", "")
        query = dict(parse_qsl(url.query)) | (json.loads(body or "{}") if is_json else dict(parse_qsl(body)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if url.path.startswith("/files-pri/"):
            answer = slack.answer(Call(method="download", query={"file": url.path.split("/")[2]}, token=token))
        elif url.path.startswith("/api/"):
            answer = slack.answer(Call(method=url.path.removeprefix("/api/"), query=query, token=token))
        else:
            answer = 404, {}, b"Not found"
        if answer:
            status, headers, content = answer
            with suppress(ConnectionError):  # a client that was killed
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass
