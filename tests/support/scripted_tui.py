"""A full-screen program that behaves like an agent CLI, and logs each prompt that it takes.

usage: scripted_tui.py LOG [reports] [swallow-enter] [dialog-on-paste] [drop-pastes]
                       [chatter:NAME]

With `reports` it sends OSC 7501 and runs CSP's hook. It answers `heard <n>`, unless the prompt
has `VOTE` (votes for the first proposal), `say:` (answers with the rest of that line),
`hang` (works until Esc, or until a file named `release` exists) or `dialog` (asks first).
`in the background` starts a process that lasts until a file named `release` exists.
With `chatter:NAME` it passes every prompt on to that seat.
"""

import codecs
import json
import os
import re
import select
import signal
import subprocess
import sys
import textwrap
import time
import tty
from pathlib import Path

from csp.sidecar import hook

PROFILE = """\
reports_state: true
hooks:
  Prompt: {means: prompt, text: text}
  Reply: {means: reply, text: text}
screen:
  box: {rule: '^─{3}', glyph: '^>'}
keys: {interrupt: "\\e"}
"""
# The same as `hook_server.COMMAND`, whose module takes longer to import than all the rest.
HOOK = [sys.executable, "-I", "-S", hook.__file__]
KEY = re.compile(r"\x1b\[200~(.*?)\x1b\[201~|(?!\x1b\[200~)(\x1b\[[0-?]*[@-~]|.)", re.DOTALL)


class Tui:
    def __init__(self, log, flags):
        self.log, self.flags = Path(log), set(flags)
        self.history, self.draft, self.count = [], "", 0
        self.state, self.pasted_at = "idle", 0.0

    def record(self, **event):
        with self.log.open("a") as file:
            file.write(json.dumps(event) + "\n")

    def hook(self, name, text):
        if "reports" in self.flags:
            payload = json.dumps({"hook_event_name": name, "text": text})
            subprocess.run(HOOK, input=payload, text=True, check=True)

    def enter(self, state):
        self.state = state
        if "reports" in self.flags:
            sys.stdout.write(f"\x1b]7501;state={state}\x07")
        self.draw()

    def draw(self):
        columns, rows = os.get_terminal_size()

        def wrap(text):
            lines = text.split("\n")
            return [r for line in lines for r in textwrap.wrap(line, columns // 2) or [""]]

        box = [("  " if i else "> ") + row for i, row in enumerate(wrap(self.draft)[-3:])]
        bottom = ["─" * columns, *box, "─" * columns, "a scripted program"]
        if self.state == "blocked":
            bottom = ["", "Run it? (y/n)", "", ""]
        history = [row for entry in self.history for row in wrap(entry)]
        screen = ([""] * rows + history + bottom)[-rows:]
        cursor = f"\x1b[{rows - 2};{len(screen[-3]) + 1}H"
        sys.stdout.write("\x1b[H" + "\r\n".join(row + "\x1b[K" for row in screen) + cursor)
        sys.stdout.flush()

    def answer(self, text):
        self.history.append(text)
        self.hook("Reply", text)
        self.enter("done")

    def submit(self):
        prompt, self.draft, self.count = self.draft, "", self.count + 1
        self.record(prompt=prompt)
        self.history.append(prompt)
        self.enter("working")
        self.hook("Prompt", prompt)
        newest = prompt.split("New for you:")[-1]
        if "in the background" in newest:
            self.helper = subprocess.Popen(["sh", "-c", "until [ -e release ]; do sleep 0.1; done"])
        if partner := next((flag[8:] for flag in self.flags if flag.startswith("chatter:")), None):
            self.answer(f"@{partner} over to you")
        elif "VOTE" in newest:
            self.answer("VOTE: A")
        elif "dialog" in newest:
            self.enter("blocked")
        elif said := re.search("say:(.*)", newest):
            self.answer(said[1].replace("\\n", "\n"))
        elif not re.search(r"\bhang\b", newest):
            self.answer(f"heard {self.count}")

    def take(self, pasted, key):
        if pasted is not None and "dialog-on-paste" in self.flags:
            self.flags.remove("dialog-on-paste")
            self.enter("blocked")
        elif self.state == "blocked":
            if key in ("y", "\r", "n"):
                self.record(dialog=key)
                self.answer("dialog closed") if self.count else self.enter("idle")
        elif pasted is not None:
            self.pasted_at = time.monotonic()
            self.draft += "" if "drop-pastes" in self.flags else pasted.replace("\r", "\n")
        elif key == "\x1b" and self.state == "working":
            self.enter("idle")
        elif key == "\r":
            too_soon = "swallow-enter" in self.flags and time.monotonic() < self.pasted_at + 0.5
            if self.draft and not too_soon:
                self.submit()
        elif key in ("\x15", "\x7f"):
            self.draft = self.draft[:-1] if key == "\x7f" else ""
        elif key.isprintable():
            self.draft += key

    def run(self):
        tty.setraw(0)
        resized, wake = os.pipe()
        signal.signal(signal.SIGWINCH, lambda *_: os.write(wake, b"."))
        sys.stdout.write("\x1b[?1049h\x1b[?2004h")
        self.enter("idle")
        decoder, pending = codecs.getincrementaldecoder("utf-8")(), ""
        while True:
            timeout = 0.05 if self.state == "working" else None
            ready = select.select([0, resized], [], [], timeout)[0]
            if not ready:
                if Path("release").exists():
                    self.answer("released")
                continue
            data = os.read(ready[0], 1 << 16)
            pending += decoder.decode(data) if ready[0] == 0 else ""
            while key := KEY.match(pending):
                pending = pending[key.end() :]
                self.take(*key.groups())
            self.draw()


if __name__ == "__main__":
    Tui(sys.argv[1], sys.argv[2:]).run()
