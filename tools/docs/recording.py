"""Make the README's recording: real CLIs in a real room, with the rig's scripted model.

`python -m tools.docs.recording` runs it, after `bin/test --all` has installed the CLIs.
Each frame is a real screen. The script chooses how long it is shown.
"""

import contextlib
import re
import threading

import pyte

from tests.docs.manual import ROOT
from tests.rig import homes
from tests.rig.dialogue import Reply
from tests.rig.netns import isolate
from tests.rig.rig import Rig
from tests.support.sandbox import PATIENCE
from tools.docs import animated_svg

ROWS, COLUMNS = 40, 140
RECORDING = ROOT / "docs" / "room.svg"
QUESTION = "Checkout is slow. Where would you put a cache?"
REQUEST = "@claude do it your way, and have codex review it"
REPLIES = {  # by CLI and a part of its prompt. The first that fits is used
    ("claude", "Checkout is slow"): Reply(
        "In front of `price_for`. It asks the database once for each item, and prices change daily."
    ),
    ("codex", "Checkout is slow"): Reply("Around the price lookup, keyed by currency as well."),
    ("claude", "do it your way"): Reply(
        "Cached for a minute, by item and currency.\n\n@codex please review `prices.py`"
    ),
    ("codex", "please review"): Reply("One bug: `set_price` does not clear the entry."),
    ("claude", "One bug"): Reply("I will add a test.", shell="touch test_prices.py"),
}


class Recorder:
    def __init__(self, rig):
        self.rig = rig
        self.frames = []
        self._replies_allowed = threading.Semaphore(0)  # so that each reply gets its own frame
        rig.script = self._reply
        rig.keeps_the_chat = True
        rig.env |= {"COLORTERM": "truecolor"}
        rig.work = rig.work.rename(rig.home / "shop")
        homes.furnish(rig.home, rig.work, rig.model.url)
        rig.up("claude", "codex", size=(COLUMNS, ROWS))
        rig.tmux("set-option", "-g", "status", "off")  # it would show this machine's name
        self.terminal = rig.terminal("csp", "up", size=(ROWS, COLUMNS))
        self.chat = rig.pane("chat")

    def _reply(self, turn):
        self._replies_allowed.acquire(timeout=PATIENCE)
        if turn.tool_results:
            return Reply("Fixed, with a test for it.")
        return next(
            reply
            for (cli, part), reply in REPLIES.items()
            if cli == turn.cli and part in turn.newest
        )

    def film(self, seconds, *shown):
        """Add a frame, once the chat and the terminal show these texts."""
        screen = pyte.Screen(COLUMNS, ROWS)

        def is_drawn():
            screen.reset()
            # pyte would take the private forms of SGR for the ordinary ones.
            output = re.sub(rb"\x1b\[[>?][0-9;]*[mnq]", b"", self.terminal.output)
            pyte.ByteStream(screen).feed(output)
            chat = "".join(row.partition("│")[0] for row in screen.display).replace(" ", "")
            return all(text.replace(" ", "") in chat for text in shown)

        self.rig.until(is_drawn, f"the terminal to show {shown}")
        self.frames.append(animated_svg.frame_of(screen, seconds))

    def type(self, line):
        for word in re.finditer(r"\S+ ?", line):
            self.chat.type(word[0])
            self.film(0.7 if word.end() == len(line) else 0.15, line[: word.end()])
        self.chat.press("Enter")

    def play(self):
        self.film(1, "claude idle", "codex idle")
        self.type(QUESTION)
        self.film(1, "claude busy", "codex busy")
        self._replies_allowed.release(2)
        self.film(3.5, "change daily", "by currency as well", "claude idle", "codex idle")
        self.type(REQUEST)
        self.film(1, "claude busy")
        for shown in (
            ("please review", "codex busy"),
            ("One bug", "claude busy"),
            ("/approve",),
        ):
            self._replies_allowed.release()
            self.film(3, *shown)
        self.type("/approve")
        self._replies_allowed.release()
        self.film(5, "with a test for it", "claude idle")


if __name__ == "__main__":
    isolate()
    with contextlib.closing(Rig()) as rig:
        recorder = Recorder(rig)
        recorder.play()
    RECORDING.write_text(animated_svg.animation(recorder.frames, COLUMNS))
