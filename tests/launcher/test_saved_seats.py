"""Which command and conversation a seat has when its room is opened again."""

import shlex

import pytest

from csp.config.csp_toml import Config
from csp.launcher import placement, plan, saved_seats
from csp.launcher.plan import SeatPlan
from csp.sidecar import profiles
from csp.storage import files
from csp.storage.home import RoomHome


def seat_that_runs(line):
    command = shlex.split(line)
    return SeatPlan("ann", profiles.for_command(command), command)


@pytest.mark.parametrize(
    ("before", "now", "resumes_its_last"),
    [
        ("claude", "claude --model opus", True),
        ("claude", "claude --resume other", False),
        ("claude --resume one", "claude --resume=other", False),
        ("codex", "codex resume --last", False),
        ("claude --continue", "claude --continue", True),
    ],
)
def test_a_new_command_that_picks_a_conversation_is_obeyed(
    tmp_path, monkeypatch, before, now, resumes_its_last
):
    monkeypatch.setenv("CSP_HOME", str(tmp_path))
    room = RoomHome("shop")
    room.sessions.mkdir(parents=True)
    saved_seats.begin(room, Config(), [seat_that_runs(before)])
    files.write_private(room.sessions / "ann", "its-last")

    seats = saved_seats.with_conversations(room, [seat_that_runs(now)])

    assert [seat.resumes for seat in seats] == [resumes_its_last]
    assert placement.lost_conversations(room, seats) == []


@pytest.mark.parametrize(("word", "flags"), [("ann", ["--careful"]), ("ann=cat --own", ["--own"])])
def test_only_a_seat_from_a_preset_comes_back_with_the_edited_flags(word, flags):
    def settings(flag):
        return Config.model_validate({"presets": {"ann": {"command": "cat", "flags": [flag]}}})

    room = RoomHome.create("shop")
    saved_seats.begin(room, settings("--bold"), [plan.for_seat(word, settings("--bold"))])

    (seat,) = saved_seats.restored(room, settings("--careful"))

    assert seat.command == ["cat", *flags]
