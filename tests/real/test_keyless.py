"""Deliveries that press no key."""

import pytest

from tests.real.shared_rooms import only_for
from tests.rig.dialogue import Reply

for_each = only_for("claude", "opencode", "kilo", "pi", "copilot")


@for_each
def test_explain_says_that_no_key_is_pressed(room, cli):
    assert "CSP delivers to it without keys" in room.csp("explain", cli).stdout


@for_each
@pytest.mark.parametrize(
    "text",
    [
        "see @tracked.py and @bob\n\tindented\ta tab \\",
        "".join(f"+line {n}\n" for n in range(9000)),
    ],
    ids=["mentions and tabs", "a long diff"],
)
def test_a_text_arrives_exactly(room, cli, text):
    room.script = lambda turn: Reply("ok")
    assert room.ask(f"{text}.", to=cli) == {cli: "ok"}
    assert [turn.newest for turn in room.turns()] == [f"[from human] {text}."]


@only_for("claude")
def test_a_server_that_runs_in_the_background_holds_no_message(room, cli):
    server = {"command": "until [ -e stop ]; do sleep 0.2; done", "run_in_background": True}

    def script(turn):
        is_the_order = turn.newest.endswith("start it") and not turn.tool_results
        return Reply(tool=("Bash", server)) if is_the_order else Reply(f"at {len(room.turns())}")

    room.script = script
    assert [room.ask(text) for text in ("start it", "and now?")] == [{cli: "at 2"}, {cli: "at 3"}]
    (room.work / "stop").touch()
    room.until(lambda: len(room.turns()) == 4, "the turn that it takes by itself")
