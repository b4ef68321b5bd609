"""Deliveries to each real CLI while the human, a dialog or a failure is in the way."""

import threading

import pytest

from tests.real.drivers import said
from tests.real.shared_rooms import only_for, only_with
from tests.rig.dialogue import Reply, default, lasting_a_minute


def test_a_draft_holds_a_message_and_its_answer_stays_private(room, cli):
    pane = room.pane(cli)
    pane.paste("fix the bug in")
    room.await_state(cli, "typing")
    seq = room.send("from the room")
    room.await_delivery(seq, cli, "held", "draft")

    pane.press("Enter")
    room.await_delivery(seq, cli, "answered")
    assert [t.newest for t in room.turns()] == ["fix the bug in", "[from human] from the room"]
    assert [message["from"] for message in room.log()] == ["human", cli]


def hold_behind_a_dialog(room, cli, driver, dialog, shown, ends="cancelled"):
    room.script = lambda turn: dialog
    first = room.send("go")
    room.await_state(cli, "asking")
    room.script = lambda turn: Reply("ok")
    second = room.send("yes\n1\ny")
    room.await_delivery(second, cli, "held", "asking")
    room.pane(cli).see(shown)

    room.pane(cli).press(driver.cancel)
    room.await_delivery(first, cli, ends)
    room.await_delivery(second, cli, "answered")
    assert room.turns()[-1].newest.endswith("[from human] yes\n1\ny")


def test_a_permission_dialog_is_left_to_the_human(room, cli, driver):
    hold_behind_a_dialog(room, cli, driver, driver.permission, driver.permission_shows)
    assert not (room.work / "approved.txt").exists()


@only_with("question")
def test_a_question_is_left_to_the_human(room, cli, driver):
    if driver.question_mode:
        room.pane(cli).command(driver.question_mode)
    ends = "answered" if cli == "copilot" else "cancelled"  # its model goes on without the answer
    hold_behind_a_dialog(room, cli, driver, driver.question, "The blue one", ends)
    if driver.question_mode:
        room.pane(cli).press("BTab")


@only_with("pickers")
def test_a_picker_or_a_login_is_left_to_the_human(room, cli, driver):
    pane = room.pane(cli)
    for command, shown in driver.pickers.items():
        pane.command(command)
        pane.see(shown)
        seq = room.send("1")
        room.await_delivery(seq, cli, "held", "asking")
        assert pane.shows(shown)
        pane.press(driver.cancel)
        room.await_delivery(seq, cli, "answered")
        room.await_idle()
    assert [t.newest.splitlines()[-1] for t in room.turns()] == ["[from human] 1"] * len(
        driver.pickers
    )


def test_a_failed_turn_is_reported_with_its_cause(room, cli):
    room.script = lambda turn: Reply(status=400)
    failed = room.csp("send", "--wait", "hello", status=1)
    assert f"{cli}: failed" in failed.stderr
    assert "stub error 400" in failed.stderr
    room.script = lambda turn: Reply("ok")
    assert room.ask("again") == {cli: "ok"}


def test_a_rate_limit_shows_in_the_room_and_the_next_delivery_works(room, cli, driver):
    room.script = lambda turn: Reply(status=429)
    first = room.send("one")
    if driver.retries:
        room.until(lambda: "rate limit" in room.seat(cli)["detail"], "the cause to show")
    else:
        room.await_delivery(first, cli, "failed", "429")
    room.script = lambda turn: Reply("ok")
    room.await_delivery(first, cli, "answered" if driver.retries else "failed")
    assert room.ask("two") == {cli: "ok"}


@pytest.mark.parametrize("moment", ["before its first word", "while it streams"])
def test_an_urgent_message_interrupts_and_goes_first(room, cli, moment):
    test_is_over = threading.Event()

    def script(turn):
        if "stop now" in turn.text or "next in line" in turn.text:
            return default(turn)
        if moment == "before its first word":
            test_is_over.wait()
        return lasting_a_minute("streaming")

    room.script = script
    try:
        long = room.send("a long job\n" + "with many words " * 40 + "\nand a last line")
        room.until(room.turns, "the request")
        if moment == "while it streams":
            room.pane(cli).see("streaming")
        waiting = room.send("next in line")
        room.call("message.send", content="stop now", urgent=True)
        room.await_delivery(waiting, cli, "answered")
    finally:
        test_is_over.set()
    assert room.message(long)["deliveries"] == {cli: "cancelled"}
    last_lines = [turn.newest.splitlines()[-1] for turn in room.turns()[1:]]
    assert last_lines == ["[from human] stop now", "[from human] next in line"]


def test_a_cli_left_in_its_shell_mode_is_given_nothing(room, cli, driver):
    pane = room.pane(cli)
    pane.type("!")
    pane.see(driver.shell_mode_shows)
    seq = room.send("run\ntouch marker")
    room.await_delivery(seq, cli, "held", "draft")
    pane.press("Escape" if cli in ("gemini", "qwen") else "BSpace")
    room.await_delivery(seq, cli, "answered")
    assert not (room.work / "marker").exists()


def test_what_the_human_queues_behind_the_rooms_turn_stays_private(room, cli, driver):
    typed = threading.Event()

    def script(turn):
        return Reply("PRIVATE") if "my own" in turn.newest else typed.wait(60) and Reply("public")

    room.script = script
    seq = room.send("from the room")
    room.until(room.turns, "the request")
    pane = room.pane(cli)
    pane.type("my own")
    pane.see("my own")
    room.await_state(cli, "busy")
    pane.press(driver.queue)
    typed.set()
    room.await_delivery(seq, cli, "answered")
    pane.see("PRIVATE")
    room.await_idle()
    assert said(room) == ["from the room", "public"]


@pytest.mark.slow_start
@only_for("opencode", "kilo", "pi", "qwen", "copilot")
def test_what_the_human_adds_before_a_tool_call_joins_the_rooms_turn(room, cli):
    typed = threading.Event()

    def script(turn):
        if "my own words" in room.model.last_request:
            return Reply("For both.")
        typed.wait(60)
        return Reply(shell="echo hello", seconds=1)

    room.script = script
    seq = room.send("from the room")
    room.until(room.turns, "the request")
    pane = room.pane(cli)
    pane.type("my own words")
    pane.see("my own words")
    pane.press("Enter")
    typed.set()
    room.await_delivery(seq, cli, "answered")
    room.await_idle()
    assert said(room) == ["from the room", "For both."]


def test_git_status_shows_none_of_a_clis_own_files(room):
    lines = room.run("git", "status", "--porcelain").stdout.splitlines()
    assert [line for line in lines if line[3:].startswith(".")] == []  # other tests write the rest


def test_a_cli_wrapped_outside_tmux_is_read_through_the_emulator(rig, cli):
    rig.gateway()
    terminal = rig.terminal("csp", "wrap", "--", cli)
    rig.await_state(cli, "idle")
    assert rig.ask("one\ntwo").keys() == {cli}
    terminal.write(b"a draft")
    rig.until(lambda: "draft" in rig.seat(cli)["detail"], "the draft to be seen")
    assert [turn.newest for turn in rig.turns()] == ["[from human] one\ntwo"]
