"""Count the requests that Gemini CLI keeps out of its transcript.

It makes one before each prompt to choose a model, and two of a whole conversation to compress it.
Only its telemetry has them.
"""

from typing import Any

from csp.protocol.usage import UsageTotals
from csp.seat.usage_meter import RequestUsage

PREFIX = "GEMINI_TELEMETRY_"
_COUNTS = {kind: f"{kind}_token_count" for kind in ("input", "tool", "output", "thoughts")}
_COUNTS["cached"] = "cached_content_token_count"


def usage_of(facts: dict[str, Any]) -> RequestUsage | None:
    """Read a record of its telemetry. The agent's and subagents' requests are in the transcript."""
    if facts["event.name"] != "gemini_cli.api_response" or not facts["role"].startswith("utility"):
        return None
    request = f"{facts['event.timestamp']} {facts['role']} {facts['duration_ms']}"
    tokens = {key: int(facts.get(name) or 0) for key, name in _COUNTS.items()}
    return RequestUsage(request, facts["model"], usage_totals(tokens))


def usage_totals(tokens: dict[str, int]) -> UsageTotals:
    """Convert Gemini CLI's counts, under the names that its transcript has for them."""
    return UsageTotals(
        input_tokens=max(tokens["input"] + tokens.get("tool", 0) - tokens["cached"], 0),
        output_tokens=tokens["output"] + tokens.get("thoughts", 0),
        cache_read_tokens=tokens["cached"],
    )
