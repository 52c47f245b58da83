"""A stand-in for Google Drive, the Directory and the token endpoint, on loopback.

    with DriveServer() as google:
        ada = google.add_user("ada@acme.test")
        plan = google.add_doc("Plan", "We ship in May.", google.add_drive("Product"))
        google.share(plan, ada)
        options = google.options(drives=["Product"])  # acts as ADMIN, unless subject=None
        Drive(options, google.secrets, namespace="test")
        assert google.expected(options) == {f"drive:{plan}": "We ship in May."}
        assert google.may_read(ada, plan, options)
        google.fail("files.export", 429, retry_after=3)

The mutators and oracles are in drive_world.py, and the settings for paging in drive_api.py. Change things only between
requests. The oracles hold after a sweep. No log tells of changes to users, groups or a shared drive's members, nor of
a change to a folder that the account cannot see, so a read of changes may miss those.
"""

import base64
import json
import random
import re
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from schema.source_options import DriveOptions, DriveSecrets
from tests.fakes.drive.fields import select, without
from tests.fakes.drive.methods import ApiError, FakeDriveApi
from tests.fakes.drive.workspace import ADMIN, ROBOT

DRIVE_SCOPE, USERS_SCOPE, GROUPS_SCOPE = (
    f"https://www.googleapis.com/auth/{name}.readonly"
    for name in ("drive", "admin.directory.user", "admin.directory.group")
)
HANG_UP = 0  # as a fault's status, the connection closes in mid-reply

_FILE = "kind,id,name,mimeType"
# The method, its path and scope, and for Drive the schema of its reply and its default fields.
_ROUTES = (
    ("files.list", "/drive/v3/files", DRIVE_SCOPE, "FileList", f"nextPageToken,incompleteSearch,files({_FILE})"),
    ("files.get", "/drive/v3/files/([^/]+)", DRIVE_SCOPE, "File", _FILE),
    ("files.export", "/drive/v3/files/([^/]+)/export", DRIVE_SCOPE, None, None),
    (
        "permissions.list",
        "/drive/v3/files/([^/]+)/permissions",
        DRIVE_SCOPE,
        "PermissionList",
        "nextPageToken,permissions(id,type,role)",
    ),
    ("drives.list", "/drive/v3/drives", DRIVE_SCOPE, "DriveList", "nextPageToken,drives(kind,id,name)"),
    ("changes.getStartPageToken", "/drive/v3/changes/startPageToken", DRIVE_SCOPE, "StartPageToken", "*"),
    (
        "changes.list",
        "/drive/v3/changes",
        DRIVE_SCOPE,
        "ChangeList",
        f"nextPageToken,newStartPageToken,changes(changeType,fileId,driveId,removed,file({_FILE}))",
    ),
    ("users.list", "/admin/directory/v1/users", USERS_SCOPE, None, None),
    ("groups.list", "/admin/directory/v1/groups", GROUPS_SCOPE, None, None),
    ("members.list", "/admin/directory/v1/groups/([^/]+)/members", GROUPS_SCOPE, None, None),
)
_REASONS = {400: "invalid", 403: "userRateLimitExceeded", 404: "notFound", 429: "rateLimitExceeded"}


@dataclass(frozen=True, kw_only=True)
class Call:
    method: str  # as in Google's reference, or "token", "files.download" or "unknown"
    user: str | None
    id: str | None
    query: dict


@dataclass(kw_only=True)
class _Fault:
    method: str
    error: ApiError
    skip: int
    times: float
    when: object


class DriveServer(FakeDriveApi):
    def __init__(self):
        super().__init__()
        self.calls = []
        self.delegated = {DRIVE_SCOPE, USERS_SCOPE, GROUPS_SCOPE}
        self.key_revoked = False
        self.tokens = {}  # those issued -> user and scopes; clear it to withdraw them
        self.omitted = set()  # fields left out of every reply
        self.unknown_fields = set()  # fields that it rejects although Google knows them
        self._faults, self._rate, self._random = [], 0, random.Random(0)
        self._lock = threading.Lock()

    def __enter__(self):
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.google, self._http.connections = self, set()
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.key = json.dumps(
            {
                "type": "service_account",
                "client_email": ROBOT,
                "private_key_id": "1",
                "private_key": _pem(),
                "token_uri": f"{self.url}/token",
            }
        )
        self.secrets = DriveSecrets(key=self.key)
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        for connection in list(self._http.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._http.server_close()
        self._thread.join()

    def options(self, **given):
        return DriveOptions(**{"api_url": self.url, "subject": ADMIN, **given})

    def fail(self, method="*", status=500, reason=None, *, times=1, nth=1, id=None, when=None, retry_after=None):
        """From the `nth` matching call on, `times` of them fail; with None, all. `when` is a test of a Call."""
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        if 300 <= status < 400:
            headers["Location"] = f"{self.url}/elsewhere"
        self._faults.append(
            _Fault(
                method=method,
                error=ApiError(status, reason or _REASONS.get(status, "backendError"), headers),
                skip=nth - 1,
                times=float("inf") if times is None else times,
                when=lambda call: id in (None, call.id) and (when is None or when(call)),
            )
        )

    def fail_randomly(self, rate, *, seed=0):
        """Makes this share of calls fail with transient errors."""
        self._rate, self._random = rate, random.Random(seed)

    def heal(self):
        self._faults, self._rate = [], 0

    def called(self, *methods):
        return [call for call in self.calls if call.method in methods]

    def answer(self, verb, target, authorization, body):
        with self._lock:
            address = urlsplit(target)
            if (verb, address.path) == ("POST", "/token"):
                return self._grant(dict(parse_qsl(body.decode())))
            query = dict(parse_qsl(address.query))
            user, scopes = self.tokens.get(authorization.removeprefix("Bearer "), (None, ()))
            for method, path, scope, schema, default in _ROUTES:
                if verb == "GET" and (match := re.fullmatch(path, address.path)):
                    if method == "files.get" and query.get("alt") == "media":
                        method, schema = "files.download", None
                    ids = [unquote(part) for part in match.groups()]
                    self._note(Call(method=method, user=user, id=ids[0] if ids else None, query=query))
                    if user is None or self.key_revoked or self.users.get(user, {}).get("suspended"):
                        raise ApiError(401, "authError")
                    if scope not in scopes:
                        raise ApiError(403, "insufficientPermissions")
                    reply = getattr(self, method.replace(".", "_"))(user, query, *ids)
                    return self._trim(reply, query.get("fields", default), schema)
            self._note(Call(method="unknown", user=user, id=address.path, query=query))
            raise ApiError(404, "notFound")

    def _trim(self, reply, fields, schema):
        try:
            reply = select(reply, fields, schema, unknown=self.unknown_fields) if schema else reply
        except ValueError:
            raise ApiError(400, "invalidParameter") from None
        return without(reply, self.omitted) if self.omitted else reply

    def _note(self, call):
        self.calls.append(call)
        for fault in self._faults:
            if fault.method in ("*", call.method) and fault.times and fault.when(call):
                fault.skip -= 1
                if fault.skip < 0:
                    fault.times -= 1
                    raise fault.error.with_traceback(None)
        if self._rate and self._random.random() < self._rate:
            status = self._random.choice([429, 500, 503, HANG_UP] + ([] if call.method == "token" else [403]))
            raise ApiError(status, _REASONS.get(status, "backendError"), {"Retry-After": "0"} if status == 429 else {})

    def _grant(self, form):
        claims = _verified(form.get("assertion", ""))
        subject, scopes = claims.get("sub"), set(claims.get("scope", "").split())
        self._note(Call(method="token", user=subject, id=None, query={"scope": claims.get("scope")}))
        if (
            form.get("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer"
            or claims.get("iss") != ROBOT
            or claims.get("aud") not in ("https://oauth2.googleapis.com/token", f"{self.url}/token")
            or claims.get("exp", 0) < time.time()
            or self.key_revoked
            or (subject and self.users.get(subject, {"suspended": True})["suspended"])
        ):
            raise ApiError(400, "invalid_grant")
        if not scopes or (subject and not scopes <= self.delegated):
            raise ApiError(401, "unauthorized_client")
        token = f"ya29.secret-{next(self._numbers)}"
        self.tokens[token] = (subject or ROBOT, scopes)
        return {"access_token": token, "expires_in": 3600, "token_type": "Bearer"}


class _Server(ThreadingHTTPServer):
    daemon_threads = False  # so that closing waits for each connection's socket to close


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.server.connections.discard(self.connection)

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers = 200, {}
        try:
            reply = self.server.google.answer(self.command, self.path, self.headers.get("Authorization", ""), body)
        except ApiError as error:
            status, headers = error.status, error.headers
            details = {"code": status, "message": "Refused: Secret plan", "errors": [{"reason": error.reason}]}
            reply = {"error": error.reason if self.path == "/token" else details}
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status or 200)
        self.send_header("Content-Type", "application/octet-stream" if content is reply else "application/json")
        self.send_header("Content-Length", str(len(content)))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection |= status == HANG_UP
        self.wfile.write(content[:5] if status == HANG_UP else content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@cache
def _private_key():
    # Short, because the client checks a key each time that it loads one.
    return rsa.generate_private_key(public_exponent=65537, key_size=1024)


def _pem():
    encoding, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return _private_key().private_bytes(encoding, form, serialization.NoEncryption()).decode()


def _verified(assertion):
    """The claims of a JWT that the key signed, or none."""
    signed, _, signature = assertion.rpartition(".")
    try:
        public = _private_key().public_key()
        public.verify(base64.urlsafe_b64decode(signature + "=="), signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        return json.loads(base64.urlsafe_b64decode(signed.partition(".")[2] + "=="))
    except (InvalidSignature, ValueError):
        return {}
