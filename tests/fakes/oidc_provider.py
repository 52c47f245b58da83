"""A strict OpenID Connect provider on loopback. It signs by hand, so that it shares no code with the client.

`account` is who signs in. `claims` changes their ID token and `userinfo` that endpoint's reply; None drops a claim.
"""

import base64
import hashlib
import hmac
import json
import secrets
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, unquote_plus, urlencode, urlsplit

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

CLIENT, SECRET = "bible-client", "zqsecret+/ :~"


def encoded(content):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return base64.urlsafe_b64encode(content).rstrip(b"=").decode()


@cache
def key(name):
    return rsa.generate_private_key(65537, 2048)


def _present(fields):
    return {name: value for name, value in fields.items() if value is not None}


class OidcServer:
    def __init__(self, redirect_uri):
        self.redirect_uri = redirect_uri
        self.account = {"sub": "u1", "email": "ada@example.com", "email_verified": True}
        self.claims, self.userinfo, self.metadata, self.tokens = {}, {}, {}, {}
        self.published = self.signing = "first"
        self.algorithm, self.authentication = "RS256", "client_secret_basic"
        self.refusal = None
        self.broken = {}  # the status and body to give, by path
        self.paths = []
        self._codes, self._access = {}, set()

    def __enter__(self):
        self._http = HTTPServer(("127.0.0.1", 0), _Handler)
        self._http.provider = self
        self.issuer = f"http://127.0.0.1:{self._http.server_port}/tenant"
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.01,))
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._thread.join()
        self._http.server_close()

    def reply(self, method, path, fields, authorization):
        """The status and the body, which for a redirect is its address."""
        path = path.removeprefix("/tenant")
        self.paths.append(path)
        match method, path:
            case _ if path in self.broken:
                return self.broken[path]
            case "GET", "/.well-known/openid-configuration":
                return 200, self._discovery()
            case "GET", "/authorize":
                return self._authorize(fields)
            case "POST", "/token":
                return self._token(fields, authorization)
            case "GET", "/keys" if not authorization:
                modulus = key(self.published).public_key().public_numbers().n.to_bytes(256)
                return 200, {"keys": [{"kty": "RSA", "kid": self.published, "n": encoded(modulus), "e": "AQAB"}]}
            case "GET", "/userinfo" if authorization in self._access:
                return 200, _present(self.account | self.userinfo)
        return 400, {"error": "invalid_request"}

    def _discovery(self):
        return {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.issuer}/authorize",
            "token_endpoint": f"{self.issuer}/token",
            "jwks_uri": f"{self.issuer}/keys",
            "userinfo_endpoint": f"{self.issuer}/userinfo",
            "id_token_signing_alg_values_supported": ["RS256", "HS256", "none"],
            "token_endpoint_auth_methods_supported": [self.authentication],
        } | self.metadata

    def _authorize(self, asked):
        fixed = {
            "client_id": CLIENT,
            "redirect_uri": self.redirect_uri,
            "response_type": "code",
            "code_challenge_method": "S256",
        }
        is_whole = fixed.items() <= asked.items() and {"state", "nonce", "code_challenge"} <= asked.keys()
        if not is_whole or not {"openid", "email"} <= set(asked.get("scope", "").split()):
            return 400, {"error": "invalid_request"}
        code = secrets.token_urlsafe()
        self._codes[code] = asked
        outcome = {"error": self.refusal, "error_description": SECRET} if self.refusal else {"code": code}
        return 302, f"{self.redirect_uri}?{urlencode(outcome | {'state': asked['state']})}"

    def _token(self, form, authorization):
        if self.authentication == "client_secret_basic":
            pair = base64.b64decode(authorization.removeprefix("Basic ")).decode()
            credentials = [*map(unquote_plus, pair.split(":"))]
        else:
            credentials = [form.get("client_id"), form.get("client_secret")]
        if credentials != [CLIENT, SECRET]:
            return 401, {"error": "invalid_client", "error_description": f"Not {credentials}."}
        asked = self._codes.pop(form.get("code"), {})
        challenge = encoded(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
        sent = (form.get("grant_type"), form.get("redirect_uri"), challenge)
        if sent != ("authorization_code", self.redirect_uri, asked.get("code_challenge")):
            return 400, {"error": "invalid_grant"}
        access, now = secrets.token_urlsafe(), int(time.time())
        self._access.add(f"Bearer {access}")
        claims = {"iss": self.issuer, "aud": CLIENT, "iat": now, "exp": now + 300, "nonce": asked["nonce"]}
        claims["at_hash"] = encoded(hashlib.sha256(access.encode()).digest()[:16])
        tokens = {"token_type": "Bearer", "expires_in": 3600, "access_token": access}
        tokens["id_token"] = self._signed(_present(claims | self.account | self.claims))
        return 200, _present(tokens | self.tokens)

    def _signed(self, claims):
        signed = f"{encoded({'alg': self.algorithm, 'kid': self.published})}.{encoded(claims)}"
        private, signature = key(self.signing), b""
        if self.algorithm == "RS256":
            signature = private.sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        elif self.algorithm == "HS256":
            form = (serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
            signature = hmac.digest(private.public_key().public_bytes(*form), signed.encode(), "sha256")
        return f"{signed}.{encoded(signature)}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, form = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        fields = dict(parse_qsl(form if self.command == "POST" else url.query))
        status, body = self.server.provider.reply(self.command, url.path, fields, self.headers.get("Authorization", ""))
        self.send_response(status)
        self.send_header(*(("Location", body) if status == 302 else ("Content-Type", "application/json")))
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass
