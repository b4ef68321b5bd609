"""A wrapped program feels unwrapped."""

import os
import random
import signal
import sys

import pytest

from tests.support.sandbox import until


@pytest.fixture
def wrap(sandbox):
    sandbox.gateway()
    return lambda *command, **options: sandbox.terminal("csp", "wrap", "--", *command, **options)


def see(terminal, text):
    until(lambda: text in terminal.output, lambda: f"{text!r} in {terminal.output[-500:]!r}")


@pytest.mark.quick
def test_every_byte_passes_in_both_directions(wrap):
    noise = random.Random(1).randbytes(300_000)
    keys = b"\x1b[27;2;13~\x1b[I\x1b[<0;5;5M\x1b[38;2;1;2;3m\x1d" + bytes(range(256))
    terminal = wrap("sh", "-c", "stty raw -echo; printf ready; exec cat")
    see(terminal, b"ready")
    terminal.write(keys + noise)
    until(lambda: len(terminal.output) >= len(b"ready" + keys + noise))
    assert terminal.output == b"ready" + keys + noise


def test_the_last_output_and_the_exit_status_come_through(wrap, sandbox):
    terminal = wrap("sh", "-c", "seq 50000; exit 7")
    assert terminal.process.wait() == 7
    see(terminal, b"\n50000\r\n")
    assert terminal.output.split() == [b"%d" % number for number in range(1, 50_001)]
    assert terminal.settings() == terminal.settings_before
    assert sandbox.seat("sh")["detail"] == "exited with status 7"


def test_the_size_is_passed_on_and_follows_the_terminal(wrap):
    program = "trap 'stty size' WINCH; stty size; while :; do sleep 0.05; done"
    terminal = wrap("sh", "-c", program, size=(33, 111))
    see(terminal, b"33 111")
    terminal.resize(20, 70)
    see(terminal, b"20 70")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_reaches_the_program_and_the_terminal_is_restored(wrap, number):
    terminal = wrap("sh", "-c", r"printf '\033[?1049h\033[?25lready'; exec sleep 999")
    see(terminal, b"ready")
    assert terminal.settings() != terminal.settings_before
    terminal.process.send_signal(number)
    assert terminal.process.wait() == 128 + number
    assert terminal.settings() == terminal.settings_before
    see(terminal, b"ready\x1b[?1049l\x1b[?25h")


def test_a_program_that_ignores_the_hang_up_is_killed(wrap):
    terminal = wrap("sh", "-c", "trap '' HUP; echo ready; exec sleep 999")
    see(terminal, b"ready")
    terminal.process.send_signal(signal.SIGHUP)
    assert terminal.process.wait() == 128 + signal.SIGKILL


def test_the_state_query_is_answered(wrap):
    program = (
        r"import os, tty; tty.setraw(0); os.write(1, b'\x1b]7501;?\x07'); print(os.read(0, 99))"
    )
    see(wrap(sys.executable, "-c", program), rb"b'\x1b]7501;?\x07'")


def test_a_wrapped_program_works_in_a_pipeline(sandbox):
    done = sandbox.csp(
        "wrap", "--", "sh", "-c", "read a; cat >/dev/null; echo got $a", stdin="x\ny"
    )
    assert "got x" in done.stdout


def test_a_missing_program_is_named(sandbox):
    assert "nosuch is not on PATH" in sandbox.csp("wrap", "--", "nosuch", status=1).stderr


def test_the_program_stays_usable_without_a_gateway_and_joins_when_there_is_one(sandbox):
    sandbox.configure("[timeouts]\nquiet = 0.3\n")
    program = "while printf '> '; read line; do echo \"got ${line##* }\"; done"
    terminal = sandbox.terminal("csp", "wrap", "--name", "Ann", "--", "sh", "-c", program)
    see(terminal, b"will join when it is.\r\n> ")
    for word in ("first", "second"):
        terminal.write(f"alone-{word}\r".encode())
        see(terminal, f"got alone-{word}".encode())
        gateway = sandbox.gateway()
        sandbox.await_state("ann", "idle")
        assert sandbox.ask(word) == {"ann": f"got {word}"}
        assert [seat["id"] for seat in sandbox.status()["seats"]] == ["ann"]
        os.kill(gateway.pid, signal.SIGKILL)
        gateway.wait()
