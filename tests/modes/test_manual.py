"""The examples of docs/extending/mode.md, taken from the page itself."""

import asyncio
import re
from pathlib import Path

import pytest

from csp.gateway.room.runs import reconciler
from csp.gateway.services import action_runner
from tests.support.room import PureRoom

MANUAL = (Path(__file__).parents[2] / "docs/extending/mode.md").read_text()
FIRST, WITH_A_LOOP, WITH_A_COMMAND = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def room():
    return PureRoom("ann", "codex")


def run_commands(room):
    while room.room.live and room.room.live.commands:
        ((task, command),) = room.room.live.commands.items()
        outcome = asyncio.run(action_runner.execute(command, None))
        room.do(reconciler.command_ended, room.run.run, task, *outcome)


def test_the_first_mode(room):
    assert len(FIRST.splitlines()) <= 20
    room.start("m", source=FIRST, author="codex")
    heard = room.play(lambda seat, _: f"<{seat}>")
    assert [seat for seat, _ in heard] == ["codex", "ann"]
    assert heard[1][1].endswith("Name each mistake.\n\n<codex>")
    assert room.run.result == "<ann>"


def test_the_loop(room):
    room.start("m", source=WITH_A_LOOP, rounds="5")
    replies = iter(["one", "DECISION: revise", "two", "DECISION: accept"])
    heard = room.play(lambda *_: next(replies))
    assert heard[2][1].endswith("answer again: the topic")
    assert room.run.result == "two"


@pytest.mark.parametrize(("padding", "status"), [(0, "complete"), (80, "failed")])
def test_the_command_and_the_approval_and_that_an_answer_stays_data(room, padding, status):
    line = '"; touch a; $(touch b) `touch c` {{ topic }}' + "!" * padding
    room.start("m", source=WITH_A_COMMAND)
    room.play(lambda *_: line)
    run_commands(room)
    if room.holders:
        room.send("yes")
        run_commands(room)
    assert room.run.status == status
    written = {path.name: path.read_text() for path in Path().iterdir() if path.is_file()}
    assert written == ({"NOTES.md": f"- {line}"} if status == "complete" else {})
