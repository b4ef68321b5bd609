"""Record each real CLI's screens as the fixtures in tests/sidecar/profiles/screens.

    .venv-dev/bin/python -m tools.real.record_screens [CLI ...]

A file is named after the state that was provoked, not the one that the sidecar saw.
"""

import contextlib
import os
import sys
import time
from pathlib import Path
from unittest import mock

from csp.sidecar.screen import plain_text
from csp.sidecar.terminal.tmux_screen import TmuxScreen
from tests.real.drivers import DRIVERS, track_a_file
from tests.rig.dialogue import CLIS, Reply
from tests.rig.netns import isolate
from tests.rig.rig import Rig

SCREENS = Path(__file__).parents[2] / "tests" / "sidecar" / "profiles" / "screens"


def record(rig, cli):
    driver, pane = DRIVERS[cli], rig.pane(cli)
    (SCREENS / cli).mkdir(parents=True, exist_ok=True)

    def keep(name, shown=""):
        pane.see(shown)
        time.sleep(1)  # for the rest of the frame
        with mock.patch.dict(os.environ, rig.env, clear=True):
            drawn = plain_text.draw(TmuxScreen(pane.id).capture())
        drawn = drawn.replace(str(rig.root), "/home/a/scratch".ljust(len(str(rig.root)), "_"))
        (SCREENS / cli / f"{name}.txt").write_text(drawn + "\n")

    def cancel():
        pane.press(driver.cancel)

    def interrupt():
        pane.type(driver.interrupt)

    def provoke(reply, name, shown, key):
        rig.script = lambda turn: reply
        rig.send(f"Show {name}.")
        keep(name, shown)
        rig.script = lambda turn: Reply("Done.")
        key()
        rig.await_idle()
        rig.ask("Go on.")

    keep("idle-at-start")
    rig.ask("Hello.")
    keep("idle-after-a-reply")
    pane.type("fix the bug in")
    keep("typing-a-draft", "fix the bug in")
    pane.press("C-a")
    keep("typing-with-the-cursor-at-home")
    pane.press("Enter")
    rig.await_idle()
    provoke(Reply("words\n\n" * 20, seconds=60), "busy", "words", interrupt)
    provoke(driver.permission, "asking-permission", driver.permission_shows, cancel)
    for command, shown in driver.pickers.items():
        pane.command(command)
        keep(f"asking-{command[1:]}", shown)
        cancel()
        rig.await_idle()
    if driver.question_mode:
        pane.command(driver.question_mode)
    if driver.question:
        provoke(driver.question, "asking-a-question", "The blue one", cancel)


if __name__ == "__main__":
    isolate()
    for cli in sys.argv[1:] or CLIS:
        with contextlib.closing(Rig()) as rig:
            track_a_file(rig)
            rig.up(cli, size=(160, 30))
            record(rig, cli)
