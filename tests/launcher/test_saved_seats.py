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


def room_that_left_ann_out():
    room = RoomHome.create("shop")
    saved_seats.begin(room, Config(), [seat_that_runs("cat --own")])
    others = [plan.for_seat("bob=cat", Config())]
    (note,) = placement.left_out(room, others)
    assert "`csp add ann` brings it back" in note
    saved_seats.begin(room, Config(), others)
    saved_seats.begin(room, Config(), others)  # a later opening still keeps it
    assert placement.left_out(room, others) == []
    assert [seat.name for seat in saved_seats.restored(room, Config())] == ["bob"]
    return room


def test_a_seat_that_was_left_out_comes_back_once_with_its_command_and_conversation():
    room = room_that_left_ann_out()

    ann = saved_seats.brought_back(room, "Ann", Config())

    assert (ann.command, ann.resumes) == (["cat", "--own"], True)
    saved_seats.remember(room, "ann", ann)
    assert saved_seats.brought_back(room, "ann", Config()) is None


@pytest.mark.parametrize("is_open", [False, True])
def test_csp_up_also_resumes_a_seat_that_was_left_out(is_open):
    room = room_that_left_ann_out()
    (ann,) = saved_seats.with_conversations(room, [seat_that_runs("cat")], is_open)
    assert ann.resumes


def test_a_fresh_room_forgets_the_seats_that_were_left_out():
    room = room_that_left_ann_out()
    saved_seats.begin(room, Config(), [], fresh=True)
    assert saved_seats.brought_back(room, "ann", Config()) is None
