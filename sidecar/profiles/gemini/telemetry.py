"""Count the requests that Gemini CLI keeps out of its transcript.

It makes one before each prompt to choose a model, and two of a whole conversation to compress it.
Only its telemetry has them, so that is sent to a port of the sidecar, without any prompt's text.
"""

import contextlib
import json
import secrets
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import TCPServer
from typing import Any

from csp.protocol.usage import UsageTotals
from csp.seat.usage_meter import RequestUsage

PREFIX = "GEMINI_TELEMETRY_"
_MAX_BYTES = 64 * 1024 * 1024
_COUNTS = {kind: f"{kind}_token_count" for kind in ("input", "tool", "output", "thoughts")}
_COUNTS["cached"] = "cached_content_token_count"


class TelemetryReceiver(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.secret = secrets.token_urlsafe(24)
        self.usage_reports: list[RequestUsage] = []

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer would look up the host's name, which can be slow

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print nothing onto the CLI's screen."""

    def environment(self) -> dict[str, str]:
        settings = {
            "ENABLED": "true",
            "TARGET": "local",
            "LOG_PROMPTS": "false",
            "OTLP_PROTOCOL": "http",
            "OTLP_ENDPOINT": f"http://127.0.0.1:{self.socket.getsockname()[1]}/{self.secret}",
        }
        return {PREFIX + name: value for name, value in settings.items()}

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
            self.server.usage_reports += usage_in(json.loads(body))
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


def usage_in(export: dict[str, Any]) -> Iterator[RequestUsage]:
    """Read an export in OTLP's JSON. The agent's and subagents' requests are in the transcript."""
    scopes = (scope for resource in export["resourceLogs"] for scope in resource["scopeLogs"])
    for record in (record for scope in scopes for record in scope["logRecords"]):
        with contextlib.suppress(KeyError, ValueError, TypeError, AttributeError):
            facts = {a["key"]: next(iter(a["value"].values()), "") for a in record["attributes"]}
            is_a_response = facts["event.name"] == "gemini_cli.api_response"
            if is_a_response and facts["role"].startswith("utility"):
                request = f"{facts['event.timestamp']} {facts['role']} {facts['duration_ms']}"
                tokens = {key: int(facts.get(name) or 0) for key, name in _COUNTS.items()}
                yield RequestUsage(request, facts["model"], usage_totals(tokens))


def usage_totals(tokens: dict[str, int]) -> UsageTotals:
    """Convert Gemini CLI's counts, under the names that its transcript has for them."""
    return UsageTotals(
        input_tokens=max(tokens["input"] + tokens.get("tool", 0) - tokens["cached"], 0),
        output_tokens=tokens["output"] + tokens.get("thoughts", 0),
        cache_read_tokens=tokens["cached"],
    )
