"""A turn's clock, across restarts, sleeps and changes of the wall clock."""

import math

import pytest

from csp.gateway.room.runs import run_views
from csp.system.awake_clock import AwakeClock
from tests.support.room import PureRoom


@pytest.fixture
def room():
    room = PureRoom("ann", "bob")
    room.start("talk", source="steps: [{ask: agents, prompt: Speak.}]")
    assert room.holders == ["ann"]
    return room


def seconds_until_passed_over(room):
    for seconds in range(1, 2000):
        room.wait(1)
        if room.holders != ["ann"]:
            return seconds
    return math.inf


def test_a_restart_carries_the_clock_on_and_warns_once(room):
    room.wait(50)
    room.restart()
    room.wait(45)
    room.restart()
    assert seconds_until_passed_over(room) == 120 - 95
    assert len(room.notices()) == 1


def test_work_before_a_restart_counts_towards_the_cap_on_a_turn(room):
    room.report("ann", "busy")
    room.wait(1000)
    room.restart()
    assert seconds_until_passed_over(room) == 1800 - 1000


def test_time_at_a_dialog_does_not_count_across_a_restart(room):
    room.report("ann", "asking")
    room.wait(5000)
    room.restart()
    room.report("ann", "idle")
    assert seconds_until_passed_over(room) == 120


def test_a_reply_that_waited_out_the_outage_has_time_to_come_in(room):
    room.wait(80)
    room.time += 41
    room.restart()
    assert seconds_until_passed_over(room) == 10


@pytest.mark.parametrize("jump", [8 * 3600, -3600])
def test_a_night_or_a_change_of_the_clock_while_it_was_down_ends_no_turn(room, jump):
    room.wait(30)
    room.time += jump
    room.restart()
    assert seconds_until_passed_over(room) == 120


def test_a_change_of_the_clock_moves_only_the_deadline_that_is_shown(room):
    room.wait(30)
    room.room.clock = lambda: room.time + 86_400
    room.report("bob", "idle")
    assert run_views.mode(room.room).holders[0].deadline == "1970-01-02T00:02:00.000Z"
    assert seconds_until_passed_over(room) == 90


def test_the_gateways_clock_skips_the_time_for_which_it_was_frozen():
    time = 100.0
    awake = AwakeClock(lambda: time)
    for _ in range(3):
        time += awake.pause_towards(due=200)
    assert awake() == 103
    awake.pause_towards(due=200)
    time += 3600
    assert awake() == 104.5
    time += awake.pause_towards(due=200)
    assert awake() == 105.5


def test_with_nothing_due_the_gateways_clock_counts_all_time():
    time = 100.0
    awake = AwakeClock(lambda: time)
    awake.pause_towards(due=200)
    assert awake.pause_towards(due=math.inf) is None
    time += 60
    assert awake() == 160
