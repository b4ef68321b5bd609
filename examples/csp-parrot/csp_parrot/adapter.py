"""Turn the log of `parrot` into CSP's events."""

import json
from typing import Any

from csp.adapters import Adapter, Event, LaunchContext, Tail, UsageTotals


class ParrotAdapter(Adapter):
    reads_usage = True

    def __init__(self, context: LaunchContext) -> None:
        super().__init__(context)
        self._log = context.scratch / "parrot.jsonl"
        self._new_lines = Tail(self._log, from_start=False)

    def arguments(self, given: list[str]) -> list[str]:
        return [*given, "--log", str(self._log)]

    def poll(self) -> list[Event]:
        entries = [json.loads(line) for line in self._new_lines.lines()]
        return [event for entry in entries for event in self._events_of(entry)]

    def _events_of(self, entry: dict[str, Any]) -> list[Event]:
        match entry["type"]:
            case "ready":
                return [Event("idle")]
            case "prompt":
                self.session = entry["session"]  # CSP puts this into the profile's `resume`
                return [Event("working"), Event("prompt", entry["text"])]
            case "reply":
                usage = UsageTotals(input_tokens=entry["read"], output_tokens=entry["written"])
                self.report_usage(entry["id"], "parrot-1", usage)
                return [Event("reply", entry["text"], source="transcript")]
            case "stopped":
                return [Event("cancel")]
        return []
