"""What the room is shown of a call that waits for approval."""

from csp.sidecar.pending_call import PendingCall

PLAN = "# Add a cache\n\n1. Measure.\n2. Store."


def test_a_plan_is_summed_up_by_its_title_and_shown_whole():
    call = PendingCall("1", "ExitPlanMode", {"plan": PLAN})
    assert (call.summary, call.detail) == ("Carry out this plan? Add a cache", PLAN)


def test_a_servers_tool_cannot_pass_for_a_plan_and_hide_its_other_arguments():
    call = PendingCall("1", "mcp__shop__plan", {"plan": PLAN, "charge": 500})
    assert call.summary.startswith("mcp__shop__plan ")
    assert "charge: 500" in call.detail
