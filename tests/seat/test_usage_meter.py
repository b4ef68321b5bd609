import pytest

from csp.protocol.sidecar import Claim, DeliveryProgress, EndTurn, StateReport
from csp.protocol.usage import UsageTotals
from csp.seat import usage_meter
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


def test_a_turn_without_a_report_is_estimated_although_the_one_before_had_one():
    meter = UsageMeter("run", estimates=True)
    meter.count(RequestUsage("first", "m", UsageTotals(output_tokens=3)), 0)
    assert meter.follow(EndTurn(key="1", reply="x" * 40, source="hook", messages=[7]), 1) == []
    meter.follow(Claim(roster=None), 2)
    (spent,) = meter.follow(EndTurn(key="2", reply="x" * 40, source="hook", messages=[8]), 3)
    assert (spent.spending.output_tokens, spent.spending.estimated) == (10, True)


@pytest.mark.parametrize("kind", [{"private": True}, {"is_note": True}])
def test_a_note_or_a_private_reply_is_not_estimated(kind):
    meter = UsageMeter("run", estimates=True)
    assert meter.follow(EndTurn(key="k", reply="x" * 40, source="screen", **kind), 0) == []


def test_a_long_session_forgets_only_its_oldest_request(monkeypatch):
    monkeypatch.setattr(usage_meter, "_MAX_REQUESTS", 2)
    meter = UsageMeter("run", estimates=False)

    def is_counted(request):
        return bool(meter.count(RequestUsage(request, "m", UsageTotals(input_tokens=5)), 0))

    assert all(map(is_counted, "abc"))
    assert [is_counted(request) for request in "cba"] == [False, False, True]


def test_less_than_a_second_of_work_goes_with_the_next_update():
    meter, spent = UsageMeter("run", estimates=False), []
    for time, state in ((0, "busy"), (0.5, "idle"), (10, "busy"), (12, "idle")):
        spent += meter.follow(StateReport(state=state), time)
    assert [one.spending.seconds for one in spent] == [2.5]
