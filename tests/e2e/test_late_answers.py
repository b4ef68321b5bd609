"""An answer that was reported as failed is on record as failed, and stays undone."""

import json
import os
import signal

import pytest

pytestmark = pytest.mark.no_supervisor


def test_a_sidecar_that_wakes_up_does_not_carry_out_an_answer_that_has_failed(sandbox, tui):
    sandbox.configure("timeouts.heartbeat = 2")
    sandbox.up(tui("ann"))
    seq = sandbox.send("dialog")
    sandbox.until(lambda: sandbox.call("approval.list")["approvals"])
    sidecar = sandbox.status()["seats"][0]["pid"]
    os.kill(sidecar, signal.SIGSTOP)
    try:
        assert "did not answer" in sandbox.csp("approve", "a1", status=1).stderr
    finally:
        os.kill(sidecar, signal.SIGCONT)
    trail = map(json.loads, sandbox.csp("audit", "--json").stdout.splitlines())
    assert [entry["event"] for entry in trail] == ["failed"]

    [again] = sandbox.until(lambda: sandbox.call("approval.list")["approvals"])
    sandbox.csp("deny", again["id"])
    sandbox.await_delivery(seq, "ann", "answered")
    assert [event["dialog"] for event in tui.events("ann") if "dialog" in event] == ["n"]
