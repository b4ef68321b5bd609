"""Tokens in the two shapes that real agents send, and the signs of a compaction."""

import pytest
from acp import schema

from csp.acp_seat import usage

COUNTS = {"outputTokens": 17, "thoughtTokens": 5, "cachedReadTokens": 50}
BY_THE_SPECIFICATION = COUNTS | {"inputTokens": 161, "totalTokens": 178}
IN_SEPARATE_PARTS = COUNTS | {"inputTokens": 111, "totalTokens": 183}


def tokens(told, tool_rounds=0, context=178):
    used = usage.of_a_turn({"usage": told}, tool_rounds, context)
    return used.input_tokens, used.cache_read_tokens, used.output_tokens, used.estimated


def test_no_token_is_counted_twice_or_left_out():
    assert tokens(BY_THE_SPECIFICATION) == (111, 50, 17, False)
    assert tokens(IN_SEPARATE_PARTS) == (111, 50, 22, False)


def test_a_sum_over_the_turns_requests_is_taken_as_it_is():
    doubled = {name: 2 * count for name, count in BY_THE_SPECIFICATION.items()}
    assert tokens(doubled, tool_rounds=1) == (222, 100, 34, False)


def test_the_last_request_alone_is_scaled_up_and_called_an_estimate():
    assert tokens(IN_SEPARATE_PARTS, tool_rounds=2, context=161) == (333, 150, 66, True)


@pytest.mark.parametrize("told", [None, "many", {}, {"totalTokens": -1}, {"totalTokens": 0}])
def test_a_result_without_valid_tokens_is_not_counted(told):
    assert usage.of_a_turn({"usage": told}, 0, 0) is None


@pytest.mark.parametrize(
    ("sizes", "tool_rounds", "is_kept"),
    [
        ([200], 0, True),
        ([], 0, False),
        ([100], 0, False),
        ([50], 0, False),
        ([900, 50, 300], 2, False),
        ([900], 10, False),
    ],
)
def test_only_a_context_that_has_just_grown_still_has_the_briefing(sizes, tool_rounds, is_kept):
    context = usage.ContextSize()
    context.tokens = 100
    context.begin_turn()
    for size in sizes:
        context.note(schema.UsageUpdate(used=size, size=1000))
    assert context.end_turn(tool_rounds) is is_kept
