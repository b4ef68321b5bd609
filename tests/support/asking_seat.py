"""A room whose one seat runs asking_tui.py, without a profile."""

import json
import socket

from tests.support.sandbox import script_command


class AskingSeat:
    def __init__(self, sandbox, way):
        self.sandbox, self.way = sandbox, way
        self._log, self._address = sandbox.write("events.jsonl", ""), str(sandbox.root / "orders")
        sandbox.configure("rate_limit = 100000\n[timeouts]\nquiet = 0.3\n")
        sandbox.up("ann=" + script_command("asking_tui.py", self._log, self._address, way))
        sandbox.ask("hello")

    def order(self, text):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(text.encode(), self._address)

    def send(self, text):
        return self.sandbox.call("message.send", content=text)["seq"]

    def events(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def dialogs(self, start=0):
        return [event["dialog"] for event in self.events()[start:] if "dialog" in event]

    def await_outcome(self, seq):
        """Return the message's last state, and the reason for it."""

        def outcome():
            message = self.sandbox.message(seq)
            state = message["deliveries"]["ann"]
            is_final = state in ("answered", "unconfirmed", "failed")
            return is_final and (state, message["reasons"].get("ann", ""))

        return self.sandbox.until(outcome, "the message's outcome")
