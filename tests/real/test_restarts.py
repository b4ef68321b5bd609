"""A conversation goes on after its CLI exits, its sidecar crashes or its room closes."""

import contextlib
import os
import signal
import threading

import psutil
import pytest

from csp.sidecar import hook
from tests.real.drivers import (
    TASK,
    replying,
)
from tests.real.requests import VOID, after
from tests.real.shared_rooms import (
    SMALL,
    SMALL_WINDOW,
    in_setups,
    only_for,
    only_with,
    set_persona,
)
from tests.rig.dialogue import Reply, lasting_a_minute

ANSWER = "The **whole** answer.\n\nWith a second paragraph."


def stop_the_sidecar_in_a_turn(rig, cli, script):
    """Return the message and the stopped sidecar. The model answers only after the stop."""
    is_stopped = threading.Event()
    rig.script = lambda turn: is_stopped.wait(60) and script(turn)
    seq = rig.send("the question")
    rig.await_delivery(seq, cli, "submitted")
    rig.until(rig.turns, "the request")
    sidecar = psutil.Process(rig.seat(cli)["pid"])
    sidecar.send_signal(signal.SIGSTOP)
    is_stopped.set()
    return seq, sidecar


@contextlib.contextmanager
def only_the_transcript_left(rig, sidecar):
    """Wait for the CLI's last hook, and then crash as if that hook had never run."""

    def last_hooks():
        copies = rig.root.glob(f"csp/running/*/{hook.UNHEARD}*")
        return [path for path in copies if "last_assistant_message" in path.read_text()]

    keeper = psutil.Process(next(p.pid for p in rig.processes() if "keeper" in p.cmdline))
    keeper.suspend()  # or it might stop the sidecar first
    for path in rig.until(last_hooks, "the hook"):
        path.unlink()
    sidecar.kill()
    yield
    keeper.resume()


@in_setups(SMALL)
def test_a_reply_that_ends_while_the_sidecar_is_down_is_recovered_from_the_transcript(room, cli):
    seq, sidecar = stop_the_sidecar_in_a_turn(room, cli, lambda turn: Reply(ANSWER))
    has_a_last_hook = cli in ("claude", "codex")  # for the others, the keeper stops the sidecar
    with only_the_transcript_left(room, sidecar) if has_a_last_hook else contextlib.nullcontext():
        room.await_delivery(seq, cli, "answered")
        room.await_idle()
    replies = [(m["content"], m["source"]) for m in room.log() if m["from"] == cli]
    assert replies == [(ANSWER, "transcript")]
    assert len(room.turns()) == 1


def have_it_say(room, word):
    room.script = lambda turn: Reply(f"The word is {word}.")
    room.ask("remember a word")
    room.await_idle()


@in_setups(SMALL)
def test_a_conversation_goes_on_after_an_exit_once_the_human_presses_r(room, cli, driver):
    have_it_say(room, "xylophone")
    pane = room.pane(cli)
    pane.command(driver.exit_command)
    pane.see("Exited with status 0. Press r to")
    room.script = lambda turn: Reply("Back.")
    seq = room.send("still there?", to=cli)
    room.await_delivery(seq, cli, "held", "offline")

    pane.type("r")
    room.await_delivery(seq, cli, "answered")
    assert [(m["content"], m["source"] == "screen") for m in room.log()[2:]] == [
        ("still there?", False),
        ("Back.", False),
    ]
    assert ("xylophone" in room.model.last_request) == bool(driver.resumes)


@in_setups(SMALL)
@only_with("resumes")
def test_a_conversation_goes_on_after_a_kill_in_a_turn(room, cli):
    have_it_say(room, "marimba")
    room.script = lambda turn: lasting_a_minute("flowing")
    seq = room.send("a long job")
    room.await_delivery(seq, cli, "submitted")
    room.pane(cli).see("flowing")
    room.script = lambda turn: Reply("Finished.")
    os.kill(room.seat(cli)["pid"], signal.SIGKILL)
    room.await_delivery(seq, cli, "answered")
    assert [message["content"] for message in room.log()[2:]] == ["a long job", "Finished."]
    assert "marimba" in room.model.last_request


@in_setups(SMALL)
@only_with("resumes")
@pytest.mark.slow_start
def test_what_changed_while_the_room_was_closed_reaches_the_resumed_conversation(room, cli):
    room.ask("first words")
    assert all(text in room.model.last_request for text in ("Be a pirate.", "Use tabs."))
    room.csp("down")
    set_persona(room, cli, "Be a poet.")
    (room.work / "CSP.md").unlink()
    room.up(size=SMALL_WINDOW)
    replying(room, Reply("Finished."))
    assert room.ask("again") == {cli: "Finished."}
    request = room.model.last_request
    assert "first words" in request
    assert "Be a poet." in after("Be a pirate.", request)
    assert "Use tabs." not in request or VOID in after("Use tabs.", request)
    room.ask("and again")
    assert "Be a poet." not in room.turns()[-1].text


@pytest.mark.slow_start
@only_for("claude")
@in_setups(SMALL)
def test_a_turn_whose_subagent_died_with_it_is_not_taken_for_answered(room, cli, driver):
    def script(turn):
        if turn.newest.endswith(TASK):
            return Reply("FINDINGS", seconds=600)
        if "You crashed" in turn.newest:
            return Reply(ANSWER)
        return Reply("It has begun.") if turn.tool_results else driver.subagent

    seq, sidecar = stop_the_sidecar_in_a_turn(room, cli, script)
    with only_the_transcript_left(room, sidecar):
        room.await_delivery(seq, cli, "answered")
    replies = [(m["content"], m["answers"]) for m in room.log() if m["from"] == cli]
    assert replies[0] == ("It has begun.", [])
    assert seq in replies[-1][1]
