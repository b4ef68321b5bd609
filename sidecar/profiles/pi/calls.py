"""Pass calls to CSP's extension in pi. The extension keeps one hook open, and waits for a call."""

import itertools
import json
import queue
from concurrent.futures import Future
from typing import Any

from csp.sidecar.routes import CallRefused

_FETCH_SECONDS = 10  # pi loads the extension again for each new conversation


class CallChannel:
    def __init__(self) -> None:
        self.is_connected = False
        self._numbers = itertools.count(1)
        self._open_hooks: queue.Queue[Future[str]] = queue.Queue()
        self._results: dict[int, Future[dict[str, Any]]] = {}  # by call

    def call(self, call: dict[str, Any]) -> None:
        """Return when the extension has carried out the call. Runs on a thread of its own."""
        try:
            hook = self._open_hooks.get(timeout=_FETCH_SECONDS)
        except queue.Empty:
            self.is_connected = False
            raise CallRefused("CSP's extension does not answer") from None
        number = next(self._numbers)
        result = self._results[number] = Future()
        hook.set_result(json.dumps(call | {"id": number}))
        if reason := result.result().get("refusal"):
            raise CallRefused(reason, result.result().get("is_final", False))

    def next_call(self) -> "Future[str]":
        self.is_connected = True
        hook = Future[str]()
        self._open_hooks.put(hook)
        return hook

    def note_result(self, result: dict[str, Any]) -> None:
        self._results.pop(result["id"]).set_result(result)

    def release_hooks(self) -> None:
        """Give no more calls to an extension that pi has unloaded."""
        try:
            while True:
                self._open_hooks.get_nowait().set_result("")
        except queue.Empty:
            return
