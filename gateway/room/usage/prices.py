"""What tokens cost, by the prices that genai-prices ships. It never asks the network."""

import contextlib
import functools
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from csp.protocol.usage import UsageTotals, UsageUpdate

_MODEL = re.compile(r"(?P<name>.*?)(?:\[(?P<variant>\w+)\])?", re.DOTALL)  # as in NAME[fast]
_BEDROCK_ID = re.compile(r"(?:[a-z-]+\.){1,2}(?P<name>[a-z].*?)(?:-v\d+(?::\d+)?)?")


def cost_of_report(report: UsageUpdate) -> float | None:
    """Return what this part adds to the cost of its request, since long ones have higher rates."""
    whole = cost_of(report.model, report.earlier + report.spending)
    return whole and max(whole - (cost_of(report.model, report.earlier) or 0), 0)


def cost_of(model: str, spending: UsageTotals) -> float | None:
    """Return the US dollars for one request, or None for a model that has no known price."""
    if not (spending.tokens or spending.cache_read_tokens):
        return 0.0
    import genai_prices  # a room of scripts never needs it

    cached = spending.cache_read_tokens + spending.cache_write_tokens
    usage = genai_prices.Usage(
        input_tokens=spending.input_tokens + cached,
        cache_read_tokens=spending.cache_read_tokens,
        cache_write_tokens=spending.cache_write_tokens,
        cache_write_1h_tokens=min(spending.cache_write_1h_tokens, spending.cache_write_tokens),
        output_tokens=spending.output_tokens,
    )
    parts = _MODEL.fullmatch(model.lower())
    assert parts
    variant = parts["variant"]  # Anthropic calls it a speed, and OpenAI a tier
    context = {"speed": variant, "service_tier": variant} if variant else None
    for provider, name in _listings(parts["name"]):
        with contextlib.suppress(LookupError, ValueError):
            cost = genai_prices.calc_price(usage, name, provider_id=provider, price_context=context)
            return float(cost.total_price)
    return None


def _listings(model: str) -> Iterator[tuple[str | None, str]]:
    """Yield where to look: with the provider that serves it, and then with its maker."""
    provider, _, name = model.partition("/") if "/" in model else ("", "", model)
    if provider:
        yield provider, name
    rules = _rules()
    if provider.startswith(tuple(rules["local_servers"])) or name.endswith(("-free", ":free")):
        return
    name = name.rpartition("/")[2]
    if on_bedrock := _BEDROCK_ID.fullmatch(name):
        yield "aws", name
        name = on_bedrock["name"]
    is_closed = any(re.match(pattern, name) for pattern in rules["closed_models"])
    if not provider or provider in rules["resellers"] or is_closed:
        yield None, name
    for pattern, maker in rules["priced_by_openrouter"].items():
        if re.match(pattern, name):
            yield "openrouter", f"{maker}/{name}"


@functools.cache
def _rules() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
