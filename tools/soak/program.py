"""The scripted TUI, fit for a long run: no two replies are alike, and it keeps a transcript.

The transcript has Claude Code's format, so that the real adapter reads it after a crash. It is
also the audit's record of what the program took and finished, so the two cannot disagree.
"""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime

from csp.sidecar import hook_server
from tests.support import scripted_tui

PROFILE = scripted_tui.PROFILE + "adapter: claude\n"
_HOOK_DELAY_SECONDS = 0.2  # so that kills often find a reply in the transcript alone


class Program(scripted_tui.Tui):
    def record(self, prompt):
        self._add_entry("user", {"content": prompt})

    def hook(self, name, text):
        transcript = str(self.log.resolve())
        payload = {"hook_event_name": name, "text": text, "transcript_path": transcript}
        subprocess.run(
            hook_server.COMMAND, shell=True, input=json.dumps(payload), text=True, check=True
        )

    def submit(self):
        self.history.clear()  # all of it is wrapped anew at every draw
        super().submit()

    def answer(self, text):
        reply = f"{text} in process {os.getpid()}"
        self._add_entry("assistant", {"id": reply, "content": reply, "stop_reason": "end_turn"})
        time.sleep(_HOOK_DELAY_SECONDS)
        super().answer(reply)

    def _add_entry(self, kind, message):
        super().record(type=kind, timestamp=datetime.now(UTC).isoformat(), message=message)


if __name__ == "__main__":
    Program(sys.argv[-1], ["reports"]).run()  # the adapter's flags come first
