"""A line of version 1 has only a sentence, and is read as having the cause too."""

import json

import pytest

from csp.gateway.journal import migration
from csp.protocol.approvals import DialogSource, PlanSource, ToolCallSource, TurnSource


def parse(kind, **fields):
    return migration.parse(json.dumps({"seq": 9, "kind": kind, **fields}).encode())


@pytest.mark.parametrize(
    ("state", "reason", "cause"),
    [
        ("unconfirmed", "went offline before it answered", "disconnected"),
        ("unconfirmed", "its sidecar was replaced before it answered", "lost"),
        ("answered", "as the result of its ask", "taken_by_ask"),
        ("answered", "nothing to add", "reply"),
        ("submitted", "working: no details", "working"),
        ("submitted", "", None),
        ("held", "busy", "busy"),
        ("held", "asking: trust this folder", "asking"),
        ("held", "loop guard: 8 hops without a word from the human; /continue", "loop_guard"),
        ("held", "its goal g1 is paused", "blocked"),
    ],
)
def test_a_delivery_gets_its_cause(state, reason, cause):
    assert parse("delivery", seat="ann", messages=[3], state=state, reason=reason).cause == cause


def test_a_stored_cause_outranks_the_sentence():
    fields = {"state": "unconfirmed", "reason": "went offline before it answered", "cause": "lost"}
    assert parse("delivery", seat="ann", messages=[3], **fields).cause == "lost"


@pytest.mark.parametrize(
    ("kind", "key", "source"),
    [
        ("permission", "17", DialogSource()),
        ("tool", "", ToolCallSource()),
        ("gate", "17", TurnSource(prompt=17)),
        ("gate", "g2@17", PlanSource(goal="g2", proposal=17)),
    ],
)
def test_an_approval_gets_its_source(kind, key, source):
    request = {"kind": kind, "key": key, "summary": "s", "verdicts": []}
    assert parse("asked", id="a1", seat="csp", request=request).source == source


@pytest.mark.parametrize(
    ("reason", "cause"),
    [("cut off by a restart of the gateway", "cut_off"), ("exit status 1", None)],
)
def test_a_command_that_a_restart_ended_is_known(reason, cause):
    assert parse("task_ended", run=2, task=1, reason=reason).cause == cause


def test_the_notice_of_an_earlier_repair_is_known():
    notice = parse("notice", text="A record was lost here to damage in the journal.")
    assert notice.cause == "lost_record"


@pytest.mark.parametrize(
    "reason",
    [
        "its budget is spent: 5 of 5 turns. To go on: csp goal resume g1 --max-turns N",
        "the room's budget is spent: $5.00 of $5.00. Raise it with /budget --cost N, and resume",
    ],
)
def test_a_goal_that_was_paused_by_a_budget_needs_a_higher_one(reason):
    fields = {"goal": "g1", "run": 2, "move": "pause", "status": "paused", "by": "csp"}
    assert parse("goal_moved", reason=reason, **fields).needs == ["budget"]
