"""Read what a turn has used, and whether the agent may have forgotten its briefing. No I/O.

Version 1 of ACP has no stable field for tokens. Agents put them as `usage` into a turn's result or
an update's `_meta`, and do not agree on what that counts.
"""

import re
from typing import Any

from acp import schema
from pydantic import ValidationError

from csp.acp_seat import transcript
from csp.acp_seat.transcript import Transcript
from csp.protocol.text import one_line
from csp.protocol.usage import UsageTotals, estimate_tokens
from csp.sidecar.profiles.acp_agents import UsageScope

_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_PROVIDER_SUFFIX = re.compile(r"\([\w-]+\)$")  # as in `model(provider)`, which has no price
_LONG_TURN_ROUNDS = 10  # such a turn can be compacted, and still end with a larger context


class ContextSize:
    """Follows the number of tokens in the agent's context, to notice a compaction."""

    def __init__(self) -> None:
        self.tokens = 0
        self._tokens_before_the_turn = 0
        self.has_shrunk = False

    def begin_turn(self) -> None:
        self._tokens_before_the_turn = self.tokens

    def note(self, update: Any) -> None:
        if isinstance(update, schema.UsageUpdate):
            self.has_shrunk |= update.used < self.tokens
            self.tokens = update.used
        elif isinstance(update, schema.SessionUpdateCompactionUpdate):
            self.has_shrunk = True

    def end_turn(self, tool_rounds: int) -> bool:
        """Return whether the context surely still has all earlier prompts.

        Most agents do not report a compaction, so only a context that has grown counts.
        """
        has_grown = self.tokens > self._tokens_before_the_turn and not self.has_shrunk
        self.has_shrunk = False
        return has_grown and tool_rounds < _LONG_TURN_ROUNDS


class TokenReports:
    """Turns the reports of one run of an agent into the tokens of each turn."""

    def __init__(self, scope: UsageScope, is_resumed: bool = False) -> None:
        self._scope = scope
        self._of_requests: list[UsageTotals] = []  # that updates have reported in this turn
        # The last result. A resumed conversation has had one, which CSP has not seen.
        self._previous = UsageTotals() if is_resumed else None

    def note(self, update: Any) -> None:
        if told := _tokens_in(update.field_meta or {}):
            self._of_requests.append(told)

    def take_updates(self) -> UsageTotals | None:
        """Return the sum of the tokens that updates have reported, and forget them."""
        reports = self._of_requests
        self._of_requests = []
        if not reports:
            return None
        total = sum(reports, UsageTotals())
        might_overlap = len(reports) > 1 and self._scope != "request"
        return _as_estimate(total) if might_overlap else total

    def end_turn(
        self, result: dict[str, Any], turn: Transcript, context: ContextSize
    ) -> UsageTotals | None:
        """Return the turn's tokens, if the agent has reported any. A failed turn has no result."""
        used = self.take_updates()
        if told := _tokens_in(result):
            used = self._share_of_the_turn(told, turn.tool_rounds, context.tokens)
        # Agents leave out a request that was cut short, and the request for a compaction.
        is_cut_short = result.get("stopReason") in (None, "cancelled")
        is_incomplete = is_cut_short or context.has_shrunk or turn.has_extra_messages
        return _as_estimate(used) if used and is_incomplete else used

    def _share_of_the_turn(
        self, told: UsageTotals, tool_rounds: int, context: int
    ) -> UsageTotals | None:
        previous = self._previous
        self._previous = told
        growth = _growth(previous or UsageTotals(), told)
        if self._scope == "process":
            if growth is None:  # it has begun to count again
                return _as_estimate(told)
            return growth if growth.tokens else None
        # An input that is no larger than the context covers only the turn's last request.
        is_one_request = 0 < _whole_input(told) <= context
        if growth is None or (is_one_request and previous and previous.tokens):
            self._scope = "turn"  # a running total would include the earlier turn
        if is_one_request and tool_rounds:
            return _as_estimate(sum([told] * (tool_rounds + 1), UsageTotals()))
        if self._scope == "turn" or is_one_request or previous is None or growth is None:
            return told
        # No count has ever fallen, so these might be running totals. Take the likelier reading.
        expected = context * (tool_rounds + 1)
        readings = [told, growth] if context and growth.tokens else [told]
        return _as_estimate(min(readings, key=lambda each: abs(_whole_input(each) - expected)))


def _tokens_in(holder: dict[str, Any]) -> UsageTotals | None:
    try:
        told = schema.Usage.model_validate(holder.get("usage"))
    except ValidationError:
        return None
    if not told.total_tokens:  # as for a request that was cut short
        return None
    cache_reads = told.cached_read_tokens or 0
    cache_writes = told.cached_write_tokens or 0
    output = told.output_tokens or 0
    # By the specification, the output includes the reasoning, and the input includes the cache.
    if (told.input_tokens or 0) + output < told.total_tokens:
        output += told.thought_tokens or 0
    return UsageTotals(
        input_tokens=max(told.total_tokens - output - cache_reads - cache_writes, 0),
        output_tokens=output,
        cache_read_tokens=cache_reads,
        cache_write_tokens=cache_writes,
    )


def _growth(before: UsageTotals, after: UsageTotals) -> UsageTotals | None:
    """Return what each count has gained, or None if a count has fallen."""
    gains = {name: getattr(after, name) - getattr(before, name) for name in _COUNTS}
    return UsageTotals(**gains) if min(gains.values()) >= 0 else None


def _whole_input(used: UsageTotals) -> int:
    return used.input_tokens + used.cache_read_tokens + used.cache_write_tokens


def _as_estimate(used: UsageTotals) -> UsageTotals:
    return used.model_copy(update={"estimated": True})


def estimate(prompt: str, turn: Transcript) -> UsageTotals | None:
    """Estimate a turn's tokens from its text. Return None if the model has done nothing."""
    written = "".join(turn.texts_of("agent", "reasoning"))
    if not (written or turn.calls):
        return None
    results = "".join(map(transcript.text_in, turn.calls.values()))
    arguments = "".join(str(call.raw_input or "") for call in turn.calls.values())
    return UsageTotals(
        input_tokens=estimate_tokens(prompt + results),
        output_tokens=estimate_tokens(written + arguments),
        estimated=True,
    )


def model_in(result: dict[str, Any]) -> str:
    """Return the model that a result names: as a setting of the session, or in its quota."""
    match result:
        case {"_meta": {"quota": {"model_usage": [{"model": str(model)}, *_]}}}:
            return one_line(model)
        case {"configOptions": list(options)}:
            for option in options:
                match option:
                    case {"category": "model", "currentValue": str(model)}:
                        return one_line(_PROVIDER_SUFFIX.sub("", model))
    return ""
