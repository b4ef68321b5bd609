"""Receive a CLI's telemetry, to count the requests that it keeps out of its transcript.

The telemetry goes to a loopback port of the sidecar, behind a secret, without any prompt's text.
"""

import contextlib
import json
import secrets
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import TCPServer
from typing import Any

from csp.seat.usage_meter import RequestUsage

_MAX_BYTES = 64 * 1024 * 1024

UsageOfRecord = Callable[[dict[str, Any]], RequestUsage | None]  # takes a record's attributes


class TelemetryReceiver(HTTPServer):
    def __init__(self, usage_of: UsageOfRecord) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.usage_of = usage_of
        self.secret = secrets.token_urlsafe(24)
        self.usage_reports: list[RequestUsage] = []

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer would look up the host's name, which can be slow

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print nothing onto the CLI's screen."""

    def environment(self, prefix: str) -> dict[str, str]:
        """Return the variables that send the telemetry here. Each name starts with `prefix`."""
        settings = {
            "ENABLED": "true",
            "TARGET": "local",
            "LOG_PROMPTS": "false",
            "OTLP_PROTOCOL": "http",
            "OTLP_ENDPOINT": f"http://127.0.0.1:{self.socket.getsockname()[1]}/{self.secret}",
        }
        return {prefix + name: value for name, value in settings.items()}

    def next_usage(self) -> list[RequestUsage]:
        """Wait until there are any."""
        while not self.usage_reports:
            self.handle_request()
        usage_reports, self.usage_reports = self.usage_reports, []
        return usage_reports


class _Handler(BaseHTTPRequestHandler):
    server: TelemetryReceiver
    timeout = 5

    def do_POST(self) -> None:
        secret, _, rest = self.path[1:].partition("/")
        if not secrets.compare_digest(secret, self.server.secret):
            return self.send_error(404)
        body = self._body()
        if rest == "v1/logs":
            self.server.usage_reports += _usage_in(json.loads(body), self.server.usage_of)
        self.send_response(200)
        return self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Print nothing onto the CLI's screen."""

    def _body(self) -> bytes:
        if length := self.headers.get("Content-Length"):
            return self.rfile.read(min(int(length), _MAX_BYTES))
        body = bytearray()
        while 0 < (size := int(self.rfile.readline(), 16)) <= _MAX_BYTES - len(body):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return bytes(body)


def _usage_in(export: dict[str, Any], usage_of: UsageOfRecord) -> Iterator[RequestUsage]:
    """Read an export in OTLP's JSON."""
    scopes = (scope for resource in export["resourceLogs"] for scope in resource["scopeLogs"])
    for record in (record for scope in scopes for record in scope["logRecords"]):
        with contextlib.suppress(KeyError, ValueError, TypeError, AttributeError):
            facts = {a["key"]: next(iter(a["value"].values()), "") for a in record["attributes"]}
            if usage := usage_of(facts):
                yield usage
