"""Tokens in the shapes that real agents send, and the signs of a compaction."""

import pytest
from acp import schema

from csp.acp_seat import usage
from csp.acp_seat.transcript import Transcript

COUNTS = {"outputTokens": 17, "thoughtTokens": 5, "cachedReadTokens": 50}
BY_THE_SPECIFICATION = COUNTS | {"inputTokens": 161, "totalTokens": 178}
IN_SEPARATE_PARTS = COUNTS | {"inputTokens": 111, "totalTokens": 183}


def tokens(told, tool_rounds=0, context=178, reports=None, stop_reason="end_turn", turn=None):
    turn = turn or Transcript()
    turn.tool_rounds = tool_rounds
    size = usage.ContextSize()
    size.tokens = context
    result = {"stopReason": stop_reason, "usage": told}
    used = (reports or usage.TokenReports("unknown")).end_turn(result, turn, size)
    return used and (used.input_tokens, used.cache_read_tokens, used.output_tokens, used.estimated)


def of_requests(number):
    return {name: number * count for name, count in BY_THE_SPECIFICATION.items()}


def with_updates(scope, number):
    reports = usage.TokenReports(scope)
    update = {"content": {"type": "text", "text": ""}, "_meta": {"usage": BY_THE_SPECIFICATION}}
    for _ in range(number):
        reports.note(schema.AgentMessageChunk.model_validate(update))
    return reports


def test_no_token_is_counted_twice_or_left_out():
    assert tokens(BY_THE_SPECIFICATION) == (111, 50, 17, False)
    assert tokens(IN_SEPARATE_PARTS) == (111, 50, 22, False)


def test_a_sum_over_the_turns_requests_is_taken_as_it_is():
    assert tokens(of_requests(2), tool_rounds=1) == (222, 100, 34, False)


def test_the_last_request_alone_is_scaled_up_and_called_an_estimate():
    assert tokens(IN_SEPARATE_PARTS, tool_rounds=2, context=161) == (333, 150, 66, True)


@pytest.mark.parametrize("told", [None, "many", {}, {"totalTokens": -1}, {"totalTokens": 0}])
def test_a_result_without_valid_tokens_is_not_counted(told):
    assert tokens(told) is None


def test_of_a_running_total_only_the_growth_is_counted():
    reports = usage.TokenReports("process", is_resumed=True)
    used = [tokens(of_requests(n), context=10_369, reports=reports) for n in (1, 2, 4, 4, 1)]
    one = (111, 50, 17, False)
    assert used == [one, one, (222, 100, 34, False), None, (111, 50, 17, True)]


def test_what_might_be_a_running_total_is_an_estimate():
    reports = usage.TokenReports("unknown")
    used = [tokens(of_requests(n), reports=reports) for n in (1, 2, 3)]
    assert used == [(111, 50, 17, False), (111, 50, 17, True), (111, 50, 17, True)]


def test_the_first_report_after_a_resume_might_include_earlier_turns():
    reports = usage.TokenReports("unknown", is_resumed=True)
    assert tokens(of_requests(3), reports=reports) == (333, 150, 51, True)


@pytest.mark.parametrize(("first", "context"), [(2, 0), (1, 178)])
def test_a_count_that_falls_or_fits_the_context_is_no_running_total(first, context):
    reports = usage.TokenReports("unknown")
    used = [tokens(of_requests(n), context=context, reports=reports) for n in (first, 1, 3)]
    assert used[1:] == [(111, 50, 17, False), (333, 150, 51, False)]


@pytest.mark.parametrize(("scope", "is_estimated"), [("request", False), ("unknown", True)])
def test_the_reports_in_updates_are_added_up_once(scope, is_estimated):
    reports = with_updates(scope, 2)
    assert tokens(None, tool_rounds=1, reports=reports) == (222, 100, 34, is_estimated)
    assert tokens(None, reports=reports) is None


def test_tokens_in_both_an_update_and_the_result_count_once():
    assert tokens(of_requests(1), reports=with_updates("unknown", 1)) == (111, 50, 17, False)


@pytest.mark.parametrize("stop_reason", ["cancelled", None])
def test_a_turn_that_is_cut_short_is_an_estimate(stop_reason):
    reports = with_updates("request", 1)
    assert tokens(None, reports=reports, stop_reason=stop_reason) == (111, 50, 17, True)


def test_a_turn_with_a_summary_between_its_messages_is_an_estimate():
    turn = Transcript()
    for text in ("Full.", "A summary.", "ok"):
        block = schema.TextContentBlock(text=text)
        turn.add(schema.AgentMessageChunk(content=block, message_id=text))
    assert tokens(IN_SEPARATE_PARTS, turn=turn) == (111, 50, 22, True)


def test_a_models_name_loses_the_provider_in_brackets():
    option = {"category": "model", "currentValue": "qwen3.7-max(openai)"}
    assert usage.model_in({"configOptions": [option]}) == "qwen3.7-max"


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
