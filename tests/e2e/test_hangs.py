"""Nothing hangs in silence: a stopped process or tmux server, a closing room, a delivery."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys

import psutil

from csp.storage import files
from csp.system import liveness
from tests.support.sandbox import until


def pid_of(sandbox, name):
    def find():
        return next((w.pid for w in liveness.watched(sandbox.room) if w.name == name), None)

    return until(find, f"the {name} to run")


def said(sandbox):
    return [message["content"] for message in sandbox.call("message.list")["messages"]]


def has_stored(sandbox, text):
    return any(text in path.read_text() for path in sandbox.room.path.glob("unsent/*.json"))


def test_a_hung_gateway_and_sidecar_are_restarted_and_nothing_is_lost(sandbox, tui):
    sandbox.up(tui("ann"))
    chat = sandbox.pane("chat")
    question = sandbox.send("hang")
    chat.see("ann submitted")
    stopped = [pid_of(sandbox, liveness.GATEWAY), sandbox.seat("ann")["pid"]]
    for pid in stopped:
        os.kill(pid, signal.SIGSTOP)
    (sandbox.work / "release").touch()
    chat.enter("say:still here")
    script = sandbox.start("csp", "send", "--to", "human", "from a script")

    chat.see("Saved, and still sending: say:still here")
    chat.see("The gateway hung, and was restarted.")
    chat.see("The sidecar of ann hung, and was restarted.")
    sandbox.until(lambda: "still here" in said(sandbox), "the answer")
    assert script.wait() == 0
    expected = ["hang", "released", "say:still here", "still here", "from a script"]
    assert sorted(said(sandbox)) == sorted(expected)
    assert sandbox.message(question)["deliveries"] == {"ann": "answered"}
    assert not any(map(psutil.pid_exists, stopped))


def test_lines_outlast_a_crash_of_the_chat_and_a_closing_of_the_room(sandbox, tui):
    sandbox.up(tui("ann"), tui("bob"))
    chat = sandbox.pane("chat")
    chat.see("bob idle")
    # With no keeper to restart it, the gateway stays as it is left.
    os.kill(pid_of(sandbox, liveness.KEEPER), signal.SIGSTOP)
    gateway = pid_of(sandbox, liveness.GATEWAY)
    os.kill(gateway, signal.SIGSTOP)
    for line in ("@bob one", "two", "/pause"):
        chat.enter(line)
    chat.type("a draft")
    chat.see("The gateway does not answer")
    sandbox.until(lambda: has_stored(sandbox, "a draft"), "the draft to be stored")
    process = psutil.Process(pid_of(sandbox, liveness.CHAT))
    for each in (process, process.parent()):  # or its pane would start a chat that takes the lines
        each.kill()
    assert "The keeper is stopped" in sandbox.csp("doctor", status=1).stdout

    sandbox.csp("down")  # the gateway goes on for a moment, and reads the first line
    sandbox.up(wait=False)
    chat = sandbox.pane("chat")
    chat.see("Not sent by the last chat: /pause")
    chat.see("› a draft")
    sandbox.await_idle()
    sent = [(m["content"], m["to"]) for m in sandbox.log() if m["from"] == "human"]
    assert sent == [("one", ["bob"]), ("two", ["bob"])]


def test_a_command_that_a_crash_cuts_off_is_not_sent_again_and_the_chat_says_so(sandbox, tui):
    sandbox.up(tui("ann"))
    chat = sandbox.pane("chat")
    chat.see("ann idle")
    gateway = sandbox.call("room.status")["gateway_pid"]
    os.kill(gateway, signal.SIGSTOP)
    chat.enter("/pause ann")
    chat.see("Saved, and still sending")
    with contextlib.suppress(ProcessLookupError):  # the keeper was quicker
        os.kill(gateway, signal.SIGKILL)
    chat.see("may or may not have run")
    chat.enter("hello")  # the command is not back in the input, where Enter would repeat it
    chat.see("heard 1")


def test_a_stopped_tmux_server_is_reported_and_holds_up_no_command(sandbox, tui):
    sandbox.up(tui("ann"))
    sandbox.pane("chat")
    server = int(sandbox.tmux("display-message", "-p", "#{pid}"))
    way_out = f"`kill -CONT {server}`"
    os.kill(server, signal.SIGSTOP)
    try:
        seq = sandbox.send("while tmux is stopped")
        both = {"stderr": subprocess.STDOUT}
        commands = [["doctor"], ["up", "--detach"], ["add", "cat"], ["status"]]
        running = [sandbox.start("csp", *command, **both) for command in commands]
        assert [way_out in process.communicate()[0] for process in running] == [True] * 4
        assert [process.returncode for process in running] == [1, 1, 1, 0]
        until(lambda: way_out in sandbox.room.journal.read_text(), "a notice in the room")
        until(lambda: "tmux does not answer" in sandbox.seat("ann")["held"], "the reason")
    finally:
        os.kill(server, signal.SIGCONT)
    sandbox.await_delivery(seq, "ann", "answered")
    assert tui.heard("ann") == ["[from human] while tmux is stopped"]

    os.kill(server, signal.SIGSTOP)
    try:
        closed = sandbox.csp("down")
        assert "is closed" in closed.stdout
        assert way_out in closed.stderr
        assert [p.cmdline for p in sandbox.processes() if "tmux" not in p.name] == []
    finally:
        os.kill(server, signal.SIGCONT)
    until(lambda: not sandbox.processes(), "tmux to close the session")


def test_down_ends_an_up_that_waits_for_the_gateway(sandbox, tui):
    sandbox.configure("[timeouts]\nstart = 600\n")
    with files.lock(sandbox.room.gateway_lock):  # its gateway waits for this
        opening = sandbox.start("csp", "up", "--detach", tui("ann"), stderr=subprocess.PIPE)
        sandbox.until(lambda: files.is_locked(sandbox.room.keeper_lock), "the keeper")
        assert "is closed" in sandbox.csp("down").stdout
        assert "was closed while this command waited" in opening.communicate()[1]
    assert opening.returncode == 1
    until(lambda: not sandbox.processes(), "every process to end")


def test_a_message_for_a_stopped_program_waits_with_the_way_out(sandbox, tui):
    sandbox.up(tui("ann"))
    program = sandbox.program_of("ann")
    program.suspend()
    sandbox.await_state("ann", "busy")
    seq = sandbox.send("hello")
    sandbox.await_delivery(seq, "ann", "held", f"`kill -CONT {program.pid}`")
    program.resume()
    sandbox.await_delivery(seq, "ann", "answered")


def test_generic_programs_take_a_dialogs_words_and_give_a_very_long_line(sandbox):
    program = "while True: print('x' * 500_000 + 'END' if 'long' in input('> ')[-9:] else 'ok')"
    command = shlex.join([sys.executable, "-c", program])
    sandbox.up(f"a={command}", f"b={command}")
    assert sandbox.ask("Why must I press enter twice?", to="a") == {"a": "ok"}
    assert sandbox.ask("hello", to="b") == {"b": "ok"}
    reply = sandbox.ask("a long one", to="a")["a"]
    assert reply.startswith("[... earlier output cut ...] xxx")
    assert reply.endswith("x" * 200_000 + "END")


def test_a_shells_reply_outlasts_a_crash_of_the_gateway(sandbox):
    sandbox.up("shell")
    gateway = sandbox.call("room.status")["gateway_pid"]
    sandbox.csp("send", "--to", "shell", f"kill -9 {gateway}; echo $((6 * 7))")
    sandbox.until(lambda: sandbox.log()[-1]["from"] == "shell", "its reply")
    assert [m["content"] for m in sandbox.log() if m["from"] == "shell"] == ["42"]
