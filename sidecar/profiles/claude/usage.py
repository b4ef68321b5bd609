"""What the entries of a Claude Code transcript tell of usage."""

import contextlib
from collections.abc import Iterator
from typing import Any

from csp.protocol.usage import UsageTotals
from csp.seat.usage_meter import RequestUsage
from csp.sidecar.pending_call import PendingCall
from csp.sidecar.profiles.claude.turns import blocks_of

_COUNTS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_tokens": "cache_read_input_tokens",
    "cache_write_tokens": "cache_creation_input_tokens",
}


class UsageReader:
    def __init__(self) -> None:
        self._models: dict[str, str] = {}  # of the last request for each purpose, such as `compact`

    def usage_reports(self, entry: dict[str, Any]) -> Iterator[RequestUsage]:
        """Each block of an answer is an entry, and each has the usage of the whole.

        A request of its own, as for a summary, has one entry when it is sent and one when answered.
        """
        with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError):
            own = entry.get("attachment") or {}
            if own.get("type") != "model_call":
                message = entry["message"]
                yield _request_usage(message["id"], message["model"], message["usage"])
                yield from (call.usage for call in calls_in(message))
            elif "sent" in own:
                self._models[own["source"]] = own["sent"]["model"]
            else:
                model = self._models.get(own["source"], "")
                yield _request_usage(entry["uuid"], model, own["came"]["usage"])


def calls_in(message: dict[str, Any]) -> list[PendingCall]:
    return [
        PendingCall(b["id"], b["name"], dict(b["input"])) for b in blocks_of(message, "tool_use")
    ]


def _request_usage(request: str, model: str, usage: dict[str, Any]) -> RequestUsage:
    counts = {ours: usage.get(theirs) or 0 for ours, theirs in _COUNTS.items()}
    by_lifetime = usage.get("cache_creation") or {}
    counts["cache_write_1h_tokens"] = by_lifetime.get("ephemeral_1h_input_tokens") or 0
    speed = "[fast]" if usage.get("speed") == "fast" else ""
    return RequestUsage(request, model + speed, UsageTotals.model_validate(counts))
