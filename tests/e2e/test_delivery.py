"""Messages on their way through tmux, a sidecar and a PTY, and replies on their way back."""

import json
import os
import signal
import sys

import pytest

from tests.support.asking_seat import AskingSeat

pytestmark = pytest.mark.no_supervisor


@pytest.mark.tmux
@pytest.mark.quick
def test_agents_pass_a_question_and_its_answer_is_carried_back(sandbox, tui):
    sandbox.up(tui("ann"), tui("bob"))
    sandbox.ask(r"say:Intro.\n@send.bob first line\nsecond line", to="ann")
    sandbox.until(lambda: len(sandbox.log()) == 4, "the asker's reaction")
    sandbox.await_idle()

    assert tui.heard("bob") == [
        "[from ann to human, bob] Intro.\n@send.bob first line\nsecond line"
    ]
    assert tui.heard("ann")[1:] == ["[from bob] heard 1"]
    first, second = (event["prompt"] for event in tui.events("ann"))
    assert first.startswith('[from csp] You are "ann" in a group chat with: human, bob.')
    assert "group chat" not in second


def test_query_log_brings_an_agent_the_history(sandbox, tui):
    sandbox.up(tui("ann"))
    sandbox.ask("remember the number 4711")
    assert sandbox.ask("say:NOOP") == {}
    sandbox.ask("something else")
    assert sandbox.ask("say:@query.log 2 from=ann") == {"ann": "heard 5"}
    assert tui.heard("ann")[-1].splitlines()[1:] == [
        "[from ann to human] heard 1",
        "[from ann to human] heard 3",
    ]


def test_control_sequences_in_a_message_reach_no_terminal(sandbox, tui):
    sandbox.up(tui("ann"))
    sandbox.ask("a\x1b[201~\rb\x03\x1b]0;title\x07\x1b[31mc")
    assert tui.heard("ann") == ["[from human] a\nbc"]
    assert "\x1b" not in sandbox.csp("log").stdout
    sandbox.pane("chat").see("a bc")


def test_a_busy_seat_gets_what_waited_as_one_prompt(sandbox, tui):
    sandbox.has_a_supervisor = True  # it labels the panes
    sandbox.up(tui("ann"))
    sandbox.await_delivery(sandbox.send("hang"), "ann", "submitted")
    waiting = [sandbox.send("one"), sandbox.send("two")]
    timed_out = sandbox.csp("send", "--wait", "--timeout", "1", "three", status=124)
    assert "ann: held (busy)" in timed_out.stderr
    label = ("display-message", "-p", "-t", sandbox.pane("ann").id, "#{T:pane-border-format}")
    sandbox.until(lambda: "ann#[nobold] · busy · 3 waiting" in sandbox.tmux(*label), "the border")

    (sandbox.work / "release").touch()
    sandbox.await_delivery(waiting[0], "ann", "answered")
    assert tui.heard("ann")[1:] == ["[from human] one\n[from human] two\n[from human] three"]
    assert sandbox.log()[-1]["answers"][:2] == waiting


@pytest.mark.quick
def test_a_dialog_that_opens_during_the_handshake_is_not_answered(sandbox, tui):
    sandbox.up(tui("ann", "dialog-on-paste"))
    seq = sandbox.send("hello")
    sandbox.await_delivery(seq, "ann", "held", "asking")
    sandbox.pane("ann").type("n")
    sandbox.await_delivery(seq, "ann", "answered")
    assert tui.events("ann")[0] == {"dialog": "n"}
    assert tui.heard("ann") == ["[from human] hello"]


def test_a_paste_that_never_shows_fails_aloud(sandbox, tui):
    sandbox.configure("[timeouts]\npaste = 0.2\n")
    sandbox.up(tui("ann", "drop-pastes"))
    assert "never appeared" in sandbox.csp("send", "--wait", "hello", status=1).stderr


@pytest.mark.tmux
def test_a_full_screen_program_without_a_profile_is_read_off_its_screen(sandbox, tui):
    sandbox.configure("[timeouts]\nquiet = 0.5\n")
    sandbox.up(tui.generic("ann", "swallow-enter"))
    assert sandbox.ask(r"two\nlines say:first\nsecond") == {"ann": "first\nsecond"}
    assert sandbox.ask("again") == {"ann": "heard 2"}
    assert len(tui.heard("ann")) == 2
    assert sandbox.log()[-1]["source"] == "screen"


def test_a_line_based_program_gets_one_line_however_long_and_keeps_a_draft(sandbox):
    script = sandbox.write(
        "length.py",
        "while True:\n"
        "    line = input('in> ').split('[from human] ')[-1]\n"
        "    print('\\x1b[1;32m' + line[:9], len(line), 'z' * 300, '\\x1b[0m')\n",
    )
    sandbox.up(f"ann={sys.executable} {script}")
    assert sandbox.ask("a\nb" + "c" * 9000) == {"ann": f"a ↵ bcccc 9005 {'z' * 300}"}

    pane = sandbox.pane("ann")
    pane.type("half")
    sandbox.await_state("ann", "typing")
    seq = sandbox.send("later")
    sandbox.await_delivery(seq, "ann", "held", "typing")
    pane.press("Enter")
    sandbox.await_delivery(seq, "ann", "answered")
    pane.see("half 4")
    assert [m["content"][:7] for m in sandbox.log()[2:]] == ["later", "later 5"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a terminal is read")
def test_a_silent_pause_is_not_the_end_of_a_turn(sandbox):
    sandbox.configure("[timeouts]\nquiet = 0.2\nsilence = 0.4\n")
    sandbox.up("ann=sh -c 'while read -r line; do echo first; sleep 2; echo second; done'")
    assert sandbox.ask("hello") == {"ann": "first\nsecond"}


def test_a_shell_takes_only_direct_messages_and_its_output_commands_nobody(sandbox, tui):
    sandbox.up("shell", tui("ann"))
    assert sandbox.ask("to everyone").keys() == {"ann"}
    assert sandbox.ask("@shell echo a; sleep 1; echo @all hi; printf end") == {
        "shell": "a\n@all hi\nend"
    }
    assert sandbox.ask("cd /", to="shell") == {}
    assert sandbox.ask("seq 500", to="shell") == {"shell": "\n".join(map(str, range(1, 501)))}
    sandbox.ask("say:@shell touch made", to="ann")
    sandbox.pane("chat").see("shell takes only the human's direct messages")
    assert sandbox.log()[-1]["deliveries"] == {}
    assert len(tui.heard("ann")) == 2


def test_a_shell_that_awaits_the_rest_of_a_command_says_so(sandbox):
    sandbox.up("shell", size=(80, 24))
    sandbox.send("echo it's", to="shell")
    sandbox.await_state("shell", "asking")
    seq = sandbox.send("printf after", to="shell")
    sandbox.await_delivery(seq, "shell", "held", "an unfinished command")
    sandbox.pane("shell").press("C-c")
    sandbox.await_delivery(seq, "shell", "answered")
    assert sandbox.log()[-1]["content"] == "after"
    assert sandbox.ask("echo " + "wrapped " * 9, to="shell") == {"shell": " ".join(["wrapped"] * 9)}


def test_several_lines_go_to_a_shell_as_one_paste_or_not_at_all(sandbox):
    for setting in ("on", "off"):
        sandbox.write(f"work/{setting}", f"set enable-bracketed-paste {setting}\n")
    sandbox.up("on=INPUTRC=on bash", "off=INPUTRC=off bash")
    loop = "for i in 1 2; do\n\techo $i\ndone"
    assert sandbox.ask(loop, to="on") == {"on": "1\n2"}
    assert (
        "one line at a time" in sandbox.csp("send", "--wait", "--to", "off", loop, status=1).stderr
    )


def test_inside_a_seat_csp_acts_as_that_seat(sandbox, tui):
    (sandbox.bin / "csp").rename(sandbox.bin / "outer-csp")
    sandbox.run("outer-csp", "up", "--detach", "shell", tui("ann"))
    (sandbox.root / "elsewhere").mkdir()
    (sandbox.bin / "outer-csp").rename(sandbox.root / "elsewhere" / "csp")
    sandbox.env["PATH"] += os.pathsep + str(sandbox.root / "elsewhere")

    assert "not allowed inside a seat" in sandbox.ask("csp token", to="shell")["shell"]
    sandbox.ask("cd /; csp send --to ann from inside", to="shell")
    assert ("shell", "from inside") in [(m["from"], m["content"]) for m in sandbox.log()]


@pytest.mark.quick
def test_a_reply_finished_while_the_gateway_is_dead_is_posted_once(sandbox, tui):
    sandbox.has_a_supervisor = True  # it restarts the gateway
    sandbox.up(tui("ann"))
    seq = sandbox.send("hang")
    sandbox.await_delivery(seq, "ann", "submitted")
    before = sandbox.status()
    os.kill(before["gateway_pid"], signal.SIGKILL)
    (sandbox.work / "release").touch()

    sandbox.await_delivery(seq, "ann", "answered")
    assert sandbox.ask("and now?") == {"ann": "heard 2"}
    assert [m["content"] for m in sandbox.log()] == ["hang", "released", "and now?", "heard 2"]
    assert sandbox.status()["url"] == before["url"]
    sandbox.pane("chat").see("heard 2")
    assert sandbox.pane("chat").screen().count("released") == 1


def test_a_dead_sidecar_shows_offline_and_is_restarted_with_its_mail(sandbox, tui):
    sandbox.has_a_supervisor = True  # the test stops it
    sandbox.configure("[timeouts]\nheartbeat = 2\n")
    sandbox.up(tui("ann"))
    doubtful = sandbox.send("hang")
    sandbox.await_delivery(doubtful, "ann", "submitted")
    keeper = next(p for p in sandbox.processes() if "keeper" in p.cmdline)
    os.kill(keeper.pid, signal.SIGSTOP)  # or it would restart the sidecar at some point below
    os.kill(sandbox.seat("ann")["pid"], signal.SIGSTOP)
    sandbox.await_state("ann", "offline")
    mail = sandbox.send("for later", to="ann")
    sandbox.await_delivery(doubtful, "ann", "unconfirmed")
    assert "offline" in sandbox.csp("explain", "ann").stdout
    assert "FAULT  ann is offline" in sandbox.csp("doctor", status=1).stdout

    next(p for p in sandbox.processes() if "wrap" in p.cmdline).kill()
    sandbox.await_delivery(mail, "ann", "answered")
    assert tui.heard("ann") == ["[from human] hang", "[from human] for later"]
    assert "does not have a failed" in sandbox.csp("retry", mail, status=1).stderr
    sandbox.pane("chat").enter("/retry")
    sandbox.await_delivery(doubtful, "ann", "submitted")


def test_log_follows_and_outlives_the_room(sandbox, tui):
    sandbox.up(tui("ann"))
    follower = sandbox.start("csp", "log", "--json", "--follow")
    sandbox.ask("one")
    followed = [json.loads(follower.stdout.readline())["content"] for _ in range(2)]
    assert followed == ["one", "heard 1"]
    before = sandbox.log()
    sandbox.csp("down")
    assert sandbox.log() == before
    assert sandbox.csp("log", "--limit", 1).stdout.endswith("ann -> human\n    heard 1\n")


def test_a_full_screen_program_gets_nothing_while_a_process_that_it_started_runs(sandbox, tui):
    sandbox.configure("[timeouts]\nquiet = 0.3\n")
    sandbox.up(tui.generic("ann"))
    sandbox.ask("work in the background")
    seq = sandbox.send("and now?")
    sandbox.until(lambda: "a process that it" in sandbox.seat("ann")["detail"], "the reason")
    assert len(tui.heard("ann")) == 1
    (sandbox.work / "release").touch()
    sandbox.await_delivery(seq, "ann", "answered")


@pytest.mark.skipif(sys.platform != "linux", reason="only there can keys be taken back")
@pytest.mark.parametrize("way", ["paste", "keys"])
def test_a_dialog_that_opens_while_a_key_waits_to_be_read_does_not_get_it(sandbox, way):
    seat = AskingSeat(sandbox, way)
    seat.order("input 0")
    assert seat.await_outcome(seat.send("say yes")) == ("answered", "")
    assert seat.dialogs() == ["opened", "closed"]
    _, prompt = (event["prompt"] for event in seat.events() if "prompt" in event)
    assert prompt.count("say yes") == 1


@pytest.mark.parametrize("way", ["paste", "keys"])
def test_a_key_that_a_full_screen_programs_dialog_takes_is_told_of(sandbox, way):
    seat = AskingSeat(sandbox, way)
    seat.order("key 0")
    state, reason = seat.await_outcome(seat.send("say yes"))
    assert (state != "answered", "a dialog may have" in reason) == (True, True)
    assert seat.dialogs() == ["opened", "approved"]
    assert sum("prompt" in event for event in seat.events()) == 1
