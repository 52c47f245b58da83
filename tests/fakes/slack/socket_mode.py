"""The server's end of a Socket Mode connection: just enough WebSocket for the SDK's client."""

import base64
import hashlib
import json
import socket
import struct
import threading
from contextlib import suppress

_TEXT, _CLOSE, _PING, _PONG = 1, 8, 9, 10


class SocketConnection:
    def __init__(self, request):
        self._request, self._sending = request, threading.Lock()
        key = request.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        self._accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()

    def open(self):
        lines = ("HTTP/1.1 101 Switching Protocols", "Upgrade: websocket", "Connection: Upgrade")
        self._request.wfile.write("\r\n".join((*lines, f"Sec-WebSocket-Accept: {self._accept}", "", "")).encode())
        self.send({"type": "hello"})

    def send(self, message):
        self._frame(_TEXT, json.dumps(message).encode())

    def close(self):
        with suppress(OSError):
            self._frame(_CLOSE, struct.pack("!H", 1001))
            self._request.connection.shutdown(socket.SHUT_RDWR)

    def received(self):
        read = self._request.rfile.read
        with suppress(OSError, struct.error):
            while len(head := read(2)) == 2 and head[0] & 15 != _CLOSE:
                size = head[1] & 127
                if size > 125:
                    (size,) = struct.unpack("!H", read(2)) if size == 126 else struct.unpack("!Q", read(8))
                mask = read(4)
                data = bytes(byte ^ mask[index % 4] for index, byte in enumerate(read(size)))
                if head[0] & 15 == _PING:
                    self._frame(_PONG, data)
                elif head[0] & 15 == _TEXT:
                    yield json.loads(data)

    def _frame(self, opcode, data):
        if len(data) < 126:
            size = bytes([len(data)])
        else:
            size = struct.pack("!BH", 126, len(data)) if len(data) < 65536 else struct.pack("!BQ", 127, len(data))
        with self._sending:
            self._request.wfile.write(bytes([0x80 | opcode]) + size + data)
