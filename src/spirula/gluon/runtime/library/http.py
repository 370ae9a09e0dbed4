"""A web server that answers one request at a time."""

import io
import ssl
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import SplitResult, urlsplit

from spirula.gluon.errors import LimitError, RunError
from spirula.gluon.runtime.calls import UNIT
from spirula.gluon.runtime.library import Primitives, console, option
from spirula.gluon.runtime.machine import Machine

PRIMITIVES = Primitives()
MAX_BODY = 1 << 26
_CHUNK = 1 << 16
_CLIENT_SECONDS = 10


class _Handler(BaseHTTPRequestHandler):
    server: "_Server"
    timeout = _CLIENT_SECONDS

    def __getattr__(self, name: str) -> Any:
        """Every method goes to the program."""
        if name.startswith("do_"):
            return self._answer
        raise AttributeError(name)

    def log_message(self, format: str, *arguments: Any) -> None:
        return

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self._exactly(int(self.headers.get("Content-Length", 0)), 0)
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            body += self._exactly(size, len(body))
            self.rfile.readline(2)
        return bytes(body)

    def _exactly(self, size: int, before: int) -> bytes:
        if not 0 <= size <= MAX_BODY - before:
            raise ValueError
        return self.rfile.read(size)

    def _answer(self) -> None:
        try:
            uri, body, output = urlsplit(self.path), io.BytesIO(self._body()), bytearray()
            _ = uri.port
        except ValueError:
            return self.send_error(400)
        request = ("", "method", "uri", "body"), self.command.encode(), uri, body
        try:
            _, status, headers = self.server.respond((("", "request", "response"), request, output))(UNIT)
            fields = [(name.decode(), bytes(value).decode("latin-1")) for _, name, value in headers]
            if not 100 <= status <= 999 or any("\n" in text or "\r" in text for field in fields for text in field):
                raise RunError("the response has an invalid status or header")
        except LimitError:
            raise
        except RunError as error:
            console.eprintln(self.server.machine, error.message.encode())
            return self.send_error(500)
        self.send_response(status)
        for name, value in [*fields, ("Content-Length", str(len(output)))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(output)


class _Server(HTTPServer):
    machine: Machine
    respond: Any

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that goes away is no reason to stop, but a limit is."""
        try:
            raise
        except OSError:
            return


def _serve(machine: Machine, settings: Any, respond: Any) -> None:
    _, port, certificate = settings
    if not 0 <= port < 1 << 16:
        raise RunError(f"{port} is not a port")
    with _Server(("127.0.0.1", port), _Handler) as server:
        server.machine, server.respond = machine, respond
        if certificate[1:]:
            machine.require("files", "tls_cert")
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate[1])
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.serve_forever(0.02)


@PRIMITIVES.add
def write_response(output: bytearray, data: tuple[int, ...]) -> Any:
    output += bytes(data)
    return UNIT


@PRIMITIVES.add
def uri_host(uri: SplitResult) -> Any:
    return option(uri.hostname.encode() if uri.hostname else None)


PRIMITIVES.needs("network", serve=_serve)
PRIMITIVES.update(
    read_chunk=lambda body: option(tuple(body.read(_CHUNK)) or None),
    port=lambda uri: option(uri.port),
    uri_path=lambda uri: uri.path.encode(),
    uri_query=lambda uri: option(uri.query.encode() or None),
    uri_to_string=lambda uri: uri.geturl().encode(),
)
