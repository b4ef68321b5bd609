"""Read what a turn has used, and whether the agent may have forgotten its briefing. No I/O.

Version 1 of ACP has no stable field for tokens. Agents put them into a turn's result as `usage`,
and do not agree on what that counts.
"""

from typing import Any

from acp import schema
from pydantic import ValidationError

from csp.acp_seat import transcript
from csp.acp_seat.transcript import Transcript
from csp.protocol.text import one_line
from csp.protocol.usage import UsageTotals, estimate_tokens

_LONG_TURN_ROUNDS = 10  # such a turn can be compacted, and still end with a larger context


class ContextSize:
    """Follows the number of tokens in the agent's context, to notice a compaction."""

    def __init__(self) -> None:
        self.tokens = 0
        self._tokens_before_the_turn = 0
        self._has_shrunk = False

    def begin_turn(self) -> None:
        self._tokens_before_the_turn = self.tokens

    def note(self, update: Any) -> None:
        if isinstance(update, schema.UsageUpdate):
            self._has_shrunk |= update.used < self.tokens
            self.tokens = update.used
        elif isinstance(update, schema.SessionUpdateCompactionUpdate):
            self._has_shrunk = True

    def end_turn(self, tool_rounds: int) -> bool:
        """Return whether the context surely still has all earlier prompts.

        Most agents do not report a compaction, so only a context that has grown counts.
        """
        has_grown = self.tokens > self._tokens_before_the_turn and not self._has_shrunk
        self._has_shrunk = False
        return has_grown and tool_rounds < _LONG_TURN_ROUNDS


def of_a_turn(result: dict[str, Any], tool_rounds: int, context: int) -> UsageTotals | None:
    """Return the tokens in a turn's result, if it has any."""
    try:
        told = schema.Usage.model_validate(result.get("usage"))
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
    # A total that is no larger than the context covers only the turn's last request.
    is_only_the_last = tool_rounds > 0 and told.total_tokens - output <= context
    requests = tool_rounds + 1 if is_only_the_last else 1
    return UsageTotals(
        input_tokens=requests * max(told.total_tokens - output - cache_reads - cache_writes, 0),
        output_tokens=requests * output,
        cache_read_tokens=requests * cache_reads,
        cache_write_tokens=requests * cache_writes,
        estimated=is_only_the_last,
    )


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
                        return one_line(model)
    return ""
