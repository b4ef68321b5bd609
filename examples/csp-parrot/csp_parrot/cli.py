"""`parrot`: a scripted agent CLI that repeats your last words. It knows nothing about CSP."""

import argparse
import json
import os
import re
import readline  # noqa: F401  (it gives `input` line editing, and lines of any length)
import time
import uuid
from pathlib import Path

_WORDS_REPEATED = 8
_SECONDS_A_NUMBER = 0.1


class Chat:
    def __init__(self, session: str, log: Path) -> None:
        self.session = session
        self.history = Path.home() / ".parrot" / f"{session}.txt"
        self._log = log

    def run(self) -> None:
        while True:
            try:
                self._record(type="ready")
                if prompt := input("you> "):
                    self._take_turn(prompt)
            except KeyboardInterrupt:
                print()
            except EOFError:
                return

    def _take_turn(self, prompt: str) -> None:
        try:
            self._record(type="prompt", text=prompt, session=self.session)
            reply = _answer(prompt)
        except KeyboardInterrupt:
            self._record(type="stopped")
            raise
        print(reply)
        self.history.parent.mkdir(exist_ok=True)
        _append(self.history, reply)
        words = {"read": len(prompt.split()), "written": len(reply.split())}
        self._record(type="reply", id=uuid.uuid4().hex, text=reply, **words)

    def _record(self, **entry: object) -> None:
        _append(self._log, json.dumps(entry))


def _answer(prompt: str) -> str:
    """Repeat the last words. A request to count takes a while, so that you can interrupt it."""
    newest = prompt.rpartition("[from ")[2]
    if request := re.search(r"count from 1 to (\d+)", newest):
        for number in range(1, int(request[1]) + 1):
            print(number)
            time.sleep(_SECONDS_A_NUMBER)
    words = newest.split("] ", 1)[-1].replace("@", "").split()
    return f"(scripted) You said: **{' '.join(words[-_WORDS_REPEATED:])}**"


def _append(path: Path, line: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(f"{line}\n")


def main() -> None:
    parser = argparse.ArgumentParser("parrot", description=__doc__)
    parser.add_argument("--version", action="version", version="parrot 1.0.0")
    parser.add_argument("--resume", metavar="ID", help="continue this conversation")
    parser.add_argument("--log", type=Path, default=os.devnull, help="add events to this file")
    arguments = parser.parse_args()

    chat = Chat(arguments.resume or uuid.uuid4().hex, arguments.log)
    if arguments.resume and not chat.history.exists():
        parser.error(f"the conversation {arguments.resume} is not found")
    print("parrot is a scripted agent. It calls no model, and costs nothing.")
    if arguments.resume:
        print(chat.history.read_text(encoding="utf-8"), end="")
    chat.run()
