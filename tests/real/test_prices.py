"""The rate that a provider names in its answer reaches the room's count of the cost."""

import json

import pytest

from csp.gateway.room.usage.prices import cost_of
from csp.protocol.usage import UsageTotals
from tests.rig import wire_anthropic


@pytest.mark.slow_start
def test_claudes_cache_writes_for_an_hour_are_priced_as_such(rig, monkeypatch):
    usage = {"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 100_000}
    lifetimes = {"ephemeral_1h_input_tokens": 100_000, "ephemeral_5m_input_tokens": 0}
    monkeypatch.setattr(wire_anthropic, "_usage", lambda _: usage | {"cache_creation": lifetimes})
    rig.up("claude=claude --model claude-sonnet-5-5")
    rig.ask("hello")

    def total():
        return json.loads(rig.csp("usage", "--json").stdout)["total"]

    rig.until(lambda: total()["cache_write_1h_tokens"] == 100_000, "the writes to be counted")
    for_five_minutes = cost_of("claude-sonnet-5-5", UsageTotals(cache_write_tokens=100_000))
    assert total()["cost_usd"] == pytest.approx(1.6 * for_five_minutes)
