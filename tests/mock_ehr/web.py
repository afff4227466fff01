"""The HTTP side of the mock: a threaded loopback server around one function."""

import ssl
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import orjson


@dataclass(frozen=True)
class Request:
    method: str
    path: str  # decoded, with no first slash and without the base's "fhir/"
    query: dict[str, list[str]]
    headers: Mapping[str, str]
    body: bytes = b""

    def param(self, name: str, default: str = "") -> str:
        return self.query.get(name, [default])[0]

    @property
    def json(self) -> dict:
        return orjson.loads(self.body)


@dataclass(frozen=True)
class Response:
    """A status of 0 closes the connection with no answer."""

    status: int
    body: dict | bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


def outcome(code: str, *, severity: str = "error", vendor_code: str = "", diagnostics: str = "") -> dict:
    issue = {"severity": severity, "code": code}
    if vendor_code:
        issue["details"] = {"coding": [{"code": vendor_code}]}
    if diagnostics:
        issue["diagnostics"] = diagnostics
    return {"resourceType": "OperationOutcome", "issue": [issue]}


def parse_request(method: str, target: str, headers: Mapping[str, str], body: bytes) -> Request:
    parts = urlsplit(target)
    query: dict[str, list[str]] = {}
    for name, value in parse_qsl(parts.query):
        query.setdefault(name, []).append(value)
    return Request(method, unquote(parts.path).removeprefix("/fhir").strip("/"), query, headers, body)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def _answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.answer(parse_request(self.command, self.path, self.headers, body))
        if not response.status:
            self.close_connection = True
            return
        content = response.body if isinstance(response.body, bytes) else orjson.dumps(response.body)
        self.send_response(response.status)
        headers = {"Content-Type": "application/fhir+json", "Content-Length": str(len(content))} | response.headers
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = _answer

    def log_message(self, *_):
        pass


class WebServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer: Callable[[Request], Response], *, tls: ssl.SSLContext | None = None, port: int = 0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer = answer
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that hangs up is no news; a fault in the mock is."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)

    def stop(self):
        self.shutdown()
        self.server_close()
