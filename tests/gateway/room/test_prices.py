"""A price follows the model, whoever serves it, and the rate that the request was charged at."""

import json
from datetime import UTC, datetime

import pytest

from csp.gateway.room.usage.prices import cost_of, cost_of_report
from csp.protocol.usage import UsageTotals
from csp.seat.usage_meter import UsageMeter
from csp.sidecar import profiles
from csp.sidecar.profiles import adapter

SOME = UsageTotals(input_tokens=10_000, output_tokens=1000, cache_write_tokens=500)


@pytest.mark.parametrize(
    ("model", "priced_as"),
    [
        ("opencode/claude-sonnet-5-5", "claude-sonnet-5-5"),
        ("opencode/gpt-6.2-sol", "gpt-6.2-sol"),
        ("github-copilot/claude-sonnet-4.5", "claude-sonnet-4-5"),
        ("vercel/anthropic/claude-haiku-4.5", "claude-haiku-4-5"),
        ("kilo/deepseek/deepseek-chat", "deepseek-chat"),
        ("our-proxy/gemini-2.5-pro", "gemini-2.5-pro"),
        ("claude-sonnet-5-5[1m]", "claude-sonnet-5-5"),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        ("google-vertex-anthropic/claude-sonnet-4-5@20250929", "claude-sonnet-4-5"),
    ],
)
def test_a_model_has_its_price_under_another_providers_name(model, priced_as):
    assert cost_of(model, SOME) == cost_of(priced_as, SOME) > 0


@pytest.mark.parametrize(
    "prefix", ["", "amazon-bedrock/", "arn:aws:bedrock:x:1:inference-profile/"]
)
def test_a_region_of_bedrock_costs_a_tenth_more(prefix):
    regional = cost_of(f"{prefix}us.anthropic.claude-sonnet-4-5-20250929-v1:0", SOME)
    assert regional == pytest.approx(1.1 * cost_of("claude-sonnet-4-5", SOME))


@pytest.mark.parametrize(
    "model", ["lmstudio/claude-sonnet-4-5", "ours/deepseek-chat", "opencode/claude-sonnet-4-5-free"]
)
def test_a_model_that_may_cost_nothing_is_given_no_price(model):
    assert cost_of(model, SOME) is None


def cost_of_claudes(folder, model, *usages):
    """Return what the room counts for these entries of one answer in Claude Code's transcript."""
    cli = adapter.adapter_class(profiles.load("claude"))(
        adapter.LaunchContext([], "", None, folder)
    )
    cli.note_hook({"transcript_path": str(path := folder / "transcript.jsonl")})
    with path.open("a") as transcript:
        for usage in usages:
            message = {"id": "m", "model": model, "usage": usage, "content": []}
            entry = {"type": "assistant", "timestamp": datetime.now(UTC).isoformat()}
            print(json.dumps(entry | {"message": message}), file=transcript)
    cli.poll()
    meter = UsageMeter("run", estimates=False)
    return sum(
        cost_of_report(spent) for usage in cli.usage_reports for spent in meter.count(usage, 0)
    )


@pytest.mark.parametrize(("for_an_hour", "dollars"), [(0, 0.25), (100_000, 0.4), (50_000, 0.325)])
def test_a_cache_write_for_an_hour_costs_more(tmp_path, for_an_hour, dollars):
    usage = {"cache_creation_input_tokens": 100_000}
    usage["cache_creation"] = {"ephemeral_1h_input_tokens": for_an_hour}
    assert cost_of_claudes(tmp_path, "claude-sonnet-5-5", usage, usage) == pytest.approx(dollars)


def test_late_output_of_a_long_request_has_the_long_rate(tmp_path):
    usages = ({"input_tokens": 300_000, "output_tokens": count} for count in (1, 10_000))
    cost = cost_of_claudes(tmp_path, "claude-sonnet-4-5", *usages)
    assert cost == pytest.approx(0.3 * 6 + 0.01 * 22.5)


def test_fast_mode_has_its_own_rate(tmp_path):
    usage = {"output_tokens": 10_000, "speed": "fast"}
    assert cost_of_claudes(tmp_path, "claude-opus-5-5", usage) == pytest.approx(0.4)
