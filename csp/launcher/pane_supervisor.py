"""The first process in each pane. Run as a file, with `python -I -S`.

It starts the pane's program in the caller's environment and folder. The tmux server's own may be
days old, and passing the caller's through tmux would show its keys in `ps`, so they come in a
private file that is read once.

When the program ends, it keeps the pane open, to show why and to restart it. tmux's own
`remain-on-exit` will not do: 3.3a crashes, with all of the user's sessions, on a dead pane that
had asked for focus events.
"""

import contextlib
import json
import os
import signal
import sys
import termios
import time
import tty
from collections.abc import Collection

EXITED = "[Exited with status"

_CRASHES = (
    signal.SIGKILL,
    signal.SIGSEGV,
    signal.SIGABRT,
    signal.SIGBUS,
    signal.SIGILL,
    signal.SIGTRAP,
)
_PAUSES = (1, 2, 4, 8, 16)  # before each restart. After the last, the human decides
_HEALTHY_SECONDS = 60
_PANES_OWN = ("TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE")
_CALLERS_OWN = (*_PANES_OWN, "COLUMNS", "LINES")
_REPORTS_OFF = "\x1b[?1000;1002;1003;1004;1006;2004l\x1b[0m"
_BLANK_SCREEN = "\x1b[?1049l\x1b[H\x1b[2J"


def main(path: str) -> None:
    with open(path, encoding="ascii") as file:
        launch = json.load(file)
    os.unlink(path)
    environment = {k: v for k, v in launch["environment"].items() if k not in _CALLERS_OWN}
    environment |= {name: os.environ[name] for name in _PANES_OWN if name in os.environ}
    os.chdir(launch["folder"])
    settings = termios.tcgetattr(0)
    if launch["is_the_chat"]:
        # An Enter that is typed while the chat loads must not become Ctrl-J, which adds a line.
        settings[tty.IFLAG] &= ~termios.ICRNL
        termios.tcsetattr(0, termios.TCSANOW, settings)
    command = launch["command"]
    crashes = 0
    with contextlib.suppress(OSError, termios.error):  # the pane may be gone
        while command:
            started = time.monotonic()
            _leave_a_deleted_folder(launch["folder"])
            status = _run(command, environment)
            os.set_blocking(0, True)
            os.write(1, _REPORTS_OFF.encode())
            if status is None:
                return
            has_crashed = status - 128 in _CRASHES
            crashes = (crashes if time.monotonic() - started < _HEALTHY_SECONDS else 0) + 1
            if has_crashed and crashes <= len(_PAUSES):
                _pause(status, _PAUSES[crashes - 1])
                command = launch["after_a_crash"]
            else:
                command = launch["by_key"].get(_ask_for_key(status, launch["by_key"]))
                crashes = 0
            termios.tcsetattr(0, termios.TCSAFLUSH, settings)
            os.write(1, _BLANK_SCREEN.encode())


def _leave_a_deleted_folder(folder: str) -> None:
    """A folder that has moved has taken us along. One that was made again has not."""
    try:
        os.getcwd()
    except FileNotFoundError:
        with contextlib.suppress(OSError):  # then the program says what is wrong
            os.chdir(folder)


def _pause(status: int, seconds: int) -> None:
    _announce(status, f"It starts again in {seconds} s")
    time.sleep(seconds)


def _ask_for_key(status: int, keys: Collection[str]) -> str:
    offer = "r to resume it, or n to start fresh" if "n" in keys else "r to restart it"
    _announce(status, f"Press {offer}")
    while (key := os.read(0, 4096).decode(errors="replace").lower()) and key not in keys:
        pass
    return key


def _announce(status: int, what_next: str) -> None:
    tty.setraw(0)  # also drops what was typed for the program that has ended
    os.write(1, f"\x1b[999B\r\n{EXITED} {status}. {what_next}.]".encode())


def _run(command: list[str], environment: dict[str, str]) -> int | None:
    """Return the program's exit status, or None if the pane itself was told to end."""
    told_to_end = False

    def pass_on(number: int, _: object) -> None:
        nonlocal told_to_end
        told_to_end = True
        os.kill(child, number)

    from_keyboard = (signal.SIGINT, signal.SIGQUIT)  # these are for the program alone
    child = os.posix_spawn(command[0], command, environment, setsigdef=from_keyboard)
    for number in from_keyboard:
        signal.signal(number, signal.SIG_IGN)
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, pass_on)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    if told_to_end:
        return None
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    main(sys.argv[1])
