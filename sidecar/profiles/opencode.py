"""opencode's event stream. A plugin would do too, but offline it delays the start by a minute."""

import base64
import contextlib
import http.client
import json
import os
import secrets
import socket
import time
from collections.abc import Iterator
from typing import Any

from csp.sidecar.profiles.adapter import Adapter, Event, Wiring, take_option

_HOST = "127.0.0.1"
_CONNECT_SECONDS = 2.0


class Cli(Adapter):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        password = os.environ.get("OPENCODE_SERVER_PASSWORD") or secrets.token_urlsafe(24)
        user = os.environ.get("OPENCODE_SERVER_USERNAME") or "opencode"
        self.environment = {"OPENCODE_SERVER_PASSWORD": password}
        self._login = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
        with socket.create_server((_HOST, 0)) as probe:
            self._port = probe.getsockname()[1]
        self._subagents: set[str] = set()
        self._unread_prompts: set[str] = set()
        self._prompts: set[str] = set()
        self._dialogs: set[str] = set()

    def arguments(self, given: list[str]) -> list[str]:
        ports, _ = take_option(given, "--port")
        if ports and ports[-1].isdigit():
            self._port = int(ports[-1])
            return given
        return [*given, "--port", str(self._port), "--hostname", _HOST]

    def listen(self) -> Iterator[Event]:
        pause = 0.2
        while True:
            with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
                for line in self._stream():
                    if line.startswith(b"data:"):
                        yield from self.translate(json.loads(line[5:]))
            time.sleep(pause := min(pause * 1.2, 5))

    def _stream(self) -> Iterator[bytes]:
        # While it starts, it accepts connections that it will never answer.
        connection = http.client.HTTPConnection(_HOST, self._port, timeout=_CONNECT_SECONDS)
        with contextlib.closing(connection):
            connection.request("GET", "/event", headers={"Authorization": self._login})
            line = connection.sock
            response = connection.getresponse()
            line.settimeout(None)
            yield from response

    def translate(self, event: dict[str, Any]) -> Iterator[Event]:
        kind, facts = event.get("type", ""), event.get("properties") or {}
        info, part = facts.get("info") or {}, facts.get("part") or {}
        if kind in ("permission.asked", "question.asked"):  # a subagent's dialog counts too
            self._dialogs.add(facts.get("id", ""))
            yield Event(
                "blocked", " ".join([facts.get("permission", ""), *facts.get("patterns", [])])
            )
        elif kind in ("permission.replied", "question.replied", "question.rejected"):
            self._dialogs.discard(facts.get("requestID", ""))
            if not self._dialogs:
                yield Event("working")
        elif kind in ("session.created", "session.updated") and info.get("parentID"):
            self._subagents.add(info.get("id", ""))
        elif facts.get("sessionID") in self._subagents:
            return
        elif kind == "server.connected":
            yield Event("idle")
        elif kind == "session.status" and facts.get("status", {}).get("type") == "idle":
            self._dialogs.clear()
            yield Event("idle")
        elif kind == "session.status" and not self._dialogs:
            yield Event("working")
        elif kind == "session.error":
            error = facts.get("error") or {}
            aborted = error.get("name") == "MessageAbortedError"
            yield Event(
                "cancel" if aborted else "failure", error.get("data", {}).get("message", "")
            )
        elif kind == "message.updated" and info.get("role") == "user":
            self._unread_prompts |= {info.get("id", "")} - self._prompts
            self._prompts.add(info.get("id", ""))
        elif kind == "message.part.updated":
            yield from self._of_part(part)

    def _of_part(self, part: dict[str, Any]) -> Iterator[Event]:
        message = part.get("messageID", "")
        if part.get("type") == "tool":
            yield Event("unsaid")
        elif part.get("type") != "text" or part.get("synthetic"):
            return
        elif message in self._unread_prompts:
            self._unread_prompts.remove(message)
            self.session = part.get("sessionID")
            yield Event("prompt", part.get("text", ""))
        elif message not in self._prompts and part.get("time", {}).get("end") and part.get("text"):
            yield Event("said", part["text"])
