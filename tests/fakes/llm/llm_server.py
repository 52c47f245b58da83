"""A stand-in for an OpenAI-compatible server, on loopback, for the real SDK to call."""

import base64
import json
import re
import socket
import struct
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from inference.llm.chat import PROBE_OUTPUT_TOKENS
from inference.llm.tokens import estimate


class Request:
    """`headers` has lower-case names. `shape` is None without a JSON schema."""

    def __init__(self, path, headers, body):
        self.path, self.headers, self.body = path, headers, body
        self.model = body.get("model")
        self.format = body.get("response_format", {}).get("json_schema", {})
        self.max_output = body.get("max_tokens") or body.get("max_completion_tokens")
        self.is_probe = self.max_output == PROBE_OUTPUT_TOKENS
        self.shape = self.format.get("name")
        said = {message["role"]: message["content"] for message in body.get("messages", [])}
        self.system, self.user = said.get("system", ""), said.get("user", "")
        self.image = None
        if isinstance(self.user, list):
            parts = {part["type"]: part[part["type"]] for part in self.user}
            encoded = parts["image_url"]["url"].removeprefix("data:image/jpeg;base64,")
            self.user, self.image = parts["text"], base64.b64decode(encoded, validate=True)
        self.texts = [body["input"]] if isinstance(body.get("input"), str) else body.get("input", [])


@dataclass(frozen=True)
class Raw:
    """A reply as it is sent: JSON, or text. A status of 0 hangs up."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def content(text, finish="stop", *, refusal=None, **fields):
    """A completion. The server adds plausible `usage` unless it is given."""
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text, "refusal": refusal},
    }
    return Raw({"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "choices": [choice], **fields})


def truncated(text='{"'):
    return content(text, "length")


def refusal():
    return content(None, refusal="I'm sorry, I can't help with that.")


def error(status, code=None, message="Something went wrong.", headers=None):
    """Pass {"Retry-After": "0"} to have a 429 or 5xx retried without a wait."""
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return Raw({"error": {"message": message, "type": kind, "param": None, "code": code}}, status, headers or {})


def vector(text, model):
    """Texts that share words get similar vectors. They are not of unit length."""
    numbers = [0.0] * (256 + zlib.crc32(model.encode()) % 256)
    for word in re.findall(r"\w+", text.lower()) or [text]:
        numbers[zlib.crc32(word.encode()) % len(numbers)] += 1
    return numbers


class ModelServer:
    """Assign `respond(request)`, giving a dict or Raw, and `embed(request)`, giving vectors or Raw. `rerank` gives Raw.

    A prompt over `context` is refused, as by llama.cpp. One over `keeps` is cut to that size, as by older versions of
    Ollama, and one over `halves_over` to half that size, as by newer ones. The client's probes for such cuts are
    answered here, and listed in `probes`.
    """

    def __init__(self, respond=None, *, context=None, keeps=None):
        self.respond = respond or _unexpected
        self.embed = lambda request: [vector(text, request.model) for text in request.texts]
        self.rerank = _unexpected
        self.context = context
        self.keeps = keeps
        self.halves_over = None
        self.requests, self.probes = [], []
        self.max_concurrent = 0
        # A `respond` that should never answer can wait for this.
        self.closing = threading.Event()
        self._at_once = 0
        self._failures = []
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.answer = self._answer
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}/v1"
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        # Wakes the thread that waits for a connection.
        with suppress(OSError):
            socket.create_connection(self._server.server_address).close()
        self._thread.join()
        self._server.server_close()
        if self._failures:
            raise self._failures[0]

    def _serve(self):
        while not self.closing.is_set():
            self._server.handle_request()

    def _answer(self, request):
        with self._lock:
            (self.probes if request.is_probe else self.requests).append(request)
            self._at_once += 1
            self.max_concurrent = max(self.max_concurrent, self._at_once)
        try:
            if request.path.endswith("/v1/chat/completions"):
                reply = self._chat(request)
            elif request.path.endswith("/v1/embeddings"):
                reply = self._embeddings(request)
            elif request.path.endswith("/v1/rerank"):
                reply = self.rerank(request)
            else:
                reply = error(404, "unknown_url")
            return reply, (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        except BaseException as failure:  # pytest.fail raises no Exception
            self._failures.append(failure)
            return Raw(None, 400), b"The test's own server failed."
        finally:
            with self._lock:
                self._at_once -= 1

    def _chat(self, request):
        # OpenAI answers 400. Here it fails the test, which the client's fallback would otherwise let pass.
        if request.format.get("strict"):
            assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", request.shape), "invalid schema name"
            assert request.format["schema"].get("type") == "object", "the root must be an object"
            assert "anyOf" not in request.format["schema"], "the root must not be a union"
            _check_strict(request.format["schema"])
        sent = estimate(request.system) + estimate(request.user) + 8
        if self.context and sent > self.context:
            message = f"request ({sent} tokens) exceeds the available context size ({self.context} tokens)"
            fault = {"code": 400, "message": f"{message}, try increasing it", "type": "exceed_context_size_error"}
            return Raw({"error": fault | {"n_prompt_tokens": sent, "n_ctx": self.context}}, 400)
        keeps = self.halves_over // 2 + 2 if self.halves_over and sent > self.halves_over else self.keeps
        if keeps and sent > keeps:
            # The model sees only the prompt's end. `body` still has all of it.
            kept = (len(request.system) + len(request.user)) * keeps // sent
            request.system = request.system[len(request.system) - max(0, kept - len(request.user)) :]
            request.user, sent = request.user[-kept:], keeps
        reply = truncated() if request.is_probe else self.respond(request)
        if not isinstance(reply, Raw):
            assert isinstance(reply, dict), f"respond gave {reply!r}"
            reply = content(json.dumps(reply))
        if not isinstance(reply.body, dict) or "choices" not in reply.body:
            return reply
        received = sum(estimate(str(choice["message"]["content"])) for choice in reply.body["choices"])
        usage = {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}
        return Raw({"model": request.model, "usage": usage} | reply.body, reply.status, reply.headers)

    def _embeddings(self, request):
        sizes = [estimate(text) for text in request.texts]
        if not 0 < len(sizes) <= 2048 or "" in request.texts:
            return error(400, None, "'$.input' is invalid. Please check the API reference.")
        if max(sizes) > 8192:
            return error(400, None, "This model's maximum context length is 8192 tokens. Please reduce your prompt.")
        if sum(sizes) > 300_000:
            return error(400, "max_tokens_per_request", f"Requested {sum(sizes)} tokens, max 300000 tokens per request")
        if self.context and max(sizes) > self.context:
            return error(
                500, 500, f"input ({max(sizes)} tokens) is too large to process. increase the physical batch size"
            )
        vectors = self.embed(request)
        if isinstance(vectors, Raw):
            return vectors
        if request.body.get("encoding_format") == "base64":
            vectors = [base64.b64encode(struct.pack(f"<{len(numbers)}f", *numbers)).decode() for numbers in vectors]
        data = [
            {"object": "embedding", "index": index, "embedding": embedding} for index, embedding in enumerate(vectors)
        ]
        usage = {"prompt_tokens": sum(sizes), "total_tokens": sum(sizes)}
        return Raw({"object": "list", "model": request.model, "data": data, "usage": usage})


def _unexpected(request):
    raise AssertionError(f"The test did not expect a request for {request.shape}.")


def _check_strict(schema, depth=1):
    banned = schema.keys() & {
        "allOf",
        "oneOf",
        "not",
        "if",
        "default",
        "prefixItems",
        "uniqueItems",
        "patternProperties",
    }
    assert not banned, f"strict schemas forbid {banned}"
    assert schema.keys() & {"type", "anyOf", "$ref"}, "every schema needs a type"
    assert "$ref" not in schema or len(schema) == 1, "$ref must stand alone"
    assert len(schema.get("enum", [])) <= 1000, "too many enum values"
    assert schema.get("maxLength", 0) < 2000, "llama.cpp would ignore the whole schema"
    if schema.get("type") == "object":
        assert depth <= 10, "nested too deeply"
        assert schema.get("additionalProperties") is False, "additionalProperties must be false"
        assert sorted(schema.get("required", [])) == sorted(schema["properties"]), "every property must be required"
        for part in schema["properties"].values():
            _check_strict(part, depth + 1)
    if schema.get("type") == "array":
        _check_strict(schema["items"], depth)
    for part in (*schema.get("anyOf", []), *schema.get("$defs", {}).values()):
        _check_strict(part, depth)


class _Server(ThreadingTCPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    """Speaks HTTP/1.0, so no connection outlives its request."""

    timeout = 10

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply, payload = self.server.answer(Request(self.path, headers, body))
        if not reply.status:
            return
        kind = "text/html" if isinstance(reply.body, str) else "application/json"
        with suppress(ConnectionError):  # the client gave up
            self.send_response(reply.status)
            for name, value in ({"Content-Type": kind, "Content-Length": len(payload)} | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_):
        return
