"""Usage, prices and budgets, in a room with no sockets."""

import itertools

import pytest

from csp.gateway.room.room import Room
from csp.gateway.room.usage import budgets, prices, usage_report
from csp.protocol.errors import Refused
from csp.protocol.usage import Budget, GetUsage, SetBudget, UsageTotals, UsageUpdate
from tests.support.room import PureRoom

KEYS = map(str, itertools.count())


def spend(room, seat, model="gpt-5", key=None, messages=(), **spending):
    spent = UsageUpdate(key=key or next(KEYS), model=model, spending=spending, messages=messages)
    room.do(budgets.record_usage, room.seat(seat), spent, prices.cost_of(model, spent.spending))


def set_budget(room, **wanted):
    room.do(Room.emit, budgets.change_for(room.room, SetBudget(**wanted)))


def test_a_price_counts_cache_reads_apart():
    fresh, cached = UsageTotals(input_tokens=1000), UsageTotals(cache_read_tokens=1000)
    assert 0 < prices.cost_of("gpt-5", cached) < prices.cost_of("gpt-5", fresh) / 2
    assert prices.cost_of("openai/gpt-5", fresh) == prices.cost_of("gpt-5", fresh)


def test_an_unknown_model_has_no_price():
    fresh = UsageTotals(input_tokens=1000)
    assert [prices.cost_of(model, fresh) for model in ("", "mine", "ollama/gpt-5")] == [None] * 3


def test_usage_adds_up_by_seat_model_day_and_turn_and_a_repeated_call_counts_once():
    room = PureRoom("ann", "bob")
    seq = room.send("go").seq
    for _ in range(2):
        spend(room, "ann", key="same", messages=[seq], input_tokens=100, cache_read_tokens=7)
        room.restart()
    room.time += 86_400
    spend(room, "bob", model="mine", output_tokens=5, estimated=True)
    found = usage_report.add_up(room.records, GetUsage(turns=True), [])
    assert (found.total.tokens, found.total.cache_read_tokens) == (105, 7)
    assert (found.total.cost_usd, found.total.priced_usd) == (None, found.seats["ann"].cost_usd)
    assert [spent.estimated for spent in found.seats.values()] == [False, True]
    assert found.models["mine"].cost_in_words == "unknown"
    assert (len(found.days), list(found.turns)) == (2, [f"ann#{seq}"])
    assert usage_report.add_up(room.records, GetUsage(since=3600), []).total.tokens == 5


@pytest.mark.parametrize(
    ("budget", "tenth"),
    [
        (Budget(tokens=1000), {"input_tokens": 100, "cache_read_tokens": 5000}),
        (Budget(minutes=10), {"seconds": 60}),
        (
            Budget(cost=9.99 * prices.cost_of("gpt-5", UsageTotals(output_tokens=9))),
            {"output_tokens": 9},
        ),
    ],
)
def test_a_budget_warns_once_and_then_wakes_nobody_until_it_is_raised(budget, tenth):
    room = PureRoom("ann", room=budget)
    room.add("sh", literal=True)
    for _ in range(9):
        spend(room, "ann", **tenth)
    assert ["80%" in notice for notice in room.notices()] == [True]
    spend(room, "ann", **tenth)
    held = room.send("even the human's", to=["ann", "sh"], urgent=True)
    room.restart()
    assert (room.awake(), room.claim("ann"), room.mail("ann").urgent) == (["sh"], None, None)
    assert "budget is spent" in room.mark(held, "ann")[1]
    with pytest.raises(Refused, match="budget is spent"):
        room.start("brainstorm")
    set_budget(room, limits={unit: 2 * limit for unit, limit in budget if limit})
    assert room.awake() == ["ann", "sh"]


def test_a_runs_budget_holds_its_turn_without_a_timeout_and_ends_with_it():
    room = PureRoom("ann", "bob", run=Budget(tokens=10))
    spend(room, "ann", input_tokens=50)
    run = room.start("debate")
    prompt = room.claim("ann")
    room.progress("ann", "submitted")
    spend(room, "ann", messages=prompt.messages, input_tokens=10)
    room.reply("ann", "Words.")
    room.wait(3600)
    assert (room.awake(), room.holders) == ([], ["bob"])
    assert usage_report.add_up(room.records, GetUsage(run=run), []).total.tokens == 10
    set_budget(room, scope="run", reset=True)
    room.play(lambda *_: "Words.")
    assert room.run.status == "complete"


def test_a_limit_on_cost_says_so_when_it_cannot_bind():
    room = PureRoom("ann", room=Budget(cost=1))
    for _ in range(2):
        spend(room, "ann", model="mine", input_tokens=10)
    assert ["No price is known for mine" in notice for notice in room.notices()] == [True]
