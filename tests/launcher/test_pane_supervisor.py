import json
import sys

import pytest

from csp.launcher import pane_supervisor
from tests.support.sandbox import until

SLOW_TO_LOAD = """\
import os, termios, time, tty
print("loading", flush=True)
while not os.path.exists("loaded"):
    time.sleep(0.02)
tty.setraw(0, termios.TCSANOW)
print("got", os.read(0, 100), flush=True)
"""


@pytest.mark.parametrize(("is_the_chat", "enter"), [(True, rb"\r"), (False, rb"\n")])
def test_an_enter_that_is_typed_while_the_chat_loads_stays_an_enter(sandbox, is_the_chat, enter):
    launch = {
        "command": [sys.executable, "-c", SLOW_TO_LOAD],
        "environment": {},
        "folder": str(sandbox.work),
        "is_the_chat": is_the_chat,
        "by_key": {},
    }
    path = sandbox.write("launch", json.dumps(launch))
    terminal = sandbox.terminal(sys.executable, "-I", "-S", pane_supervisor.__file__, path)
    until(lambda: b"loading" in terminal.output)
    terminal.write(b"Hello\r")
    until(lambda: b"Hello" in terminal.output)

    sandbox.write("work/loaded", "")

    until(lambda: pane_supervisor.EXITED.encode() in terminal.output)
    assert b"got b'Hello" + enter in terminal.output
