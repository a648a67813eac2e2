"""A small HTTP server on loopback that starts and stops at once."""

import contextlib
import json
import socket
import threading
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict  # with names in lower case
    body: object


@dataclass
class Reply(Exception):
    """Returned, or raised to end a request early."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)

    def encode(self):
        if isinstance(self.body, bytes):
            content, kind = self.body, "application/octet-stream"
        elif isinstance(self.body, str):
            content, kind = self.body.encode(), "text/plain"
        else:
            content, kind = json.dumps(self.body).encode(), "application/json"
        headers = {"Content-Type": kind, "Content-Length": len(content)} | self.headers
        lines = [f"HTTP/1.1 {self.status} {HTTPStatus(self.status).phrase}", *(f"{k}: {v}" for k, v in headers.items())]
        return "\r\n".join([*lines, "", ""]).encode() + content


class Listener:
    """`answer` takes a Request and gives a Reply, or None to hang up."""

    def __init__(self, answer, port=0):
        self._answer = answer
        self._socket = socket.create_server(("127.0.0.1", port))
        self.port = self._socket.getsockname()[1]
        self._connections = set()
        self._stopping = False
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def stop(self):
        self._stopping = True
        socket.create_connection(("127.0.0.1", self.port)).close()  # wakes the acceptor
        self._acceptor.join()
        self._socket.close()
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        while True:
            connection, _ = self._socket.accept()
            if self._stopping:
                connection.close()
                return
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._connections.add(connection)
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection):
        with connection, connection.makefile("rb") as stream, contextlib.suppress(OSError):
            while (request := _read(stream)) and (reply := self._answer(request)):
                connection.sendall(reply.encode())
        self._connections.discard(connection)


def _read(stream):
    first = stream.readline().decode().split()
    if len(first) != 3:
        return None
    headers = {}
    while line := stream.readline().decode().strip():
        name, _, value = line.partition(":")
        headers[name.lower()] = value.strip()
    length = int(headers.get("content-length", 0))
    content = stream.read(length)
    if len(content) < length:  # the client was killed while it was sending
        return None
    target = urlsplit(first[1])
    return Request(first[0], target.path, dict(parse_qsl(target.query)), headers, json.loads(content or "null"))
