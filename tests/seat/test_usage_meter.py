import pytest

from csp.protocol.sidecar import DeliveryProgress, EndTurn, StateReport
from csp.protocol.usage import UsageTotals
from csp.seat.clock import Now
from csp.seat.usage_meter import RequestUsage, UsageMeter


def test_a_request_counts_once_however_often_it_is_reported():
    meter, spent = UsageMeter("run", estimates=False), []
    meter.follow(StateReport(state="busy"), 0)
    meter.follow(DeliveryProgress(messages=[7], state="submitted"), 0)
    for output in (1, 22, 22):
        spent += meter.count(
            RequestUsage("r", "m", UsageTotals(input_tokens=111, output_tokens=output)), 2
        )
    for time, state in ((3, "asking"), (500, "busy"), (504, "idle"), (900, "busy")):
        spent += meter.follow(StateReport(state=state), time)
    total = sum((one.spending for one in spent), UsageTotals())
    assert (total.input_tokens, total.output_tokens, total.seconds) == (111, 22, 7)
    assert {tuple(one.messages) for one in spent} == {(7,)}


def test_a_private_turns_usage_is_not_put_down_to_the_message_before():
    meter = UsageMeter("run", estimates=False)
    meter.follow(DeliveryProgress(messages=[7], state="submitted"), 0)
    meter.follow(StateReport(state="idle"), 1)
    meter.follow(StateReport(state="busy"), 2)
    (spent,) = meter.count(RequestUsage("private", "m", UsageTotals(input_tokens=1)), 3)
    assert spent.messages == []


def test_without_reports_the_meter_estimates_and_says_so():
    meter = UsageMeter("run", estimates=True)
    meter.prompt = "x" * 400
    (spent,) = meter.follow(EndTurn(key="k", reply="y" * 40, source="screen", messages=[7]), 0)
    assert spent.spending == UsageTotals(input_tokens=100, output_tokens=10, estimated=True)


@pytest.mark.parametrize("is_reported", [False, True])
def test_a_turn_whose_usage_is_never_told_is_estimated(is_reported):
    meter = UsageMeter("run", estimates=False)
    assert meter.follow(EndTurn(key="k", reply="x" * 40, source="screen", messages=[7]), 0) == []
    assert meter.overdue(Now(1)) == []
    if is_reported:
        meter.count(RequestUsage("request", "model", UsageTotals(output_tokens=3)), 2)
    guesses = [(s.spending.output_tokens, s.spending.estimated) for s in meter.overdue(Now(9))]
    assert guesses == ([] if is_reported else [(10, True)])
