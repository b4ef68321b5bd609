"""A full-screen program whose own work opens a dialog, which takes Enter or `y` for a yes.

usage: asking_tui.py LOG SOCKET paste|keys

With `keys` it has no bracketed paste. A datagram on SOCKET clears its input, and says what opens
the next dialog: `timer SECONDS`, `thread SECONDS` (which computes), `socket 0` (at once), `input 0`
(input that follows the first, just before it is read), or `key 0` (the next Enter or `y`, after it
is read). With `paste`, the seconds count from the paste. A dialog that nobody answers closes by
itself.
"""

import codecs
import json
import math
import os
import re
import select
import socket
import sys
import threading
import time
import tty

KEY = re.compile(r"\x1b\[200~(.*?)\x1b\[201~|([^\x1b])", re.DOTALL)
DIALOG_SECONDS = 0.6


class Tui:
    def __init__(self, log, address, way):
        self.log, self.address, self.has_paste = log, address, way == "paste"
        self.draft, self.count, self.source, self.seconds = "", 0, "", 0.0
        self.opens_at = self.closes_at = math.inf

    def record(self, event):
        with open(self.log, "a") as file:
            file.write(json.dumps(event) + "\n")

    def draw(self):
        rows = [f"heard {self.count}", "", f"> {self.draft[-40:]}", "a scripted program"]
        if self.closes_at < math.inf:
            rows = ["Wipe the disk", "", "[Yes] No", ""]
        os.write(1, ("\x1b[H\x1b[2J" + "\r\n".join(rows) + f"\x1b[3;{len(rows[2]) + 1}H").encode())

    def start_work(self):
        source, self.source = self.source, ""
        if source == "timer":
            self.opens_at = time.monotonic() + self.seconds
        elif source == "thread":
            threading.Thread(target=self.compute, args=[time.monotonic() + self.seconds]).start()
        else:
            self.source = source

    def compute(self, end):
        while time.monotonic() < end:
            os.getppid()
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as own:
            own.sendto(b"socket 0", self.address)

    def open_dialog(self):
        self.source, self.opens_at, self.closes_at = "", math.inf, time.monotonic() + DIALOG_SECONDS
        self.draw()
        self.record({"dialog": "opened"})

    def close_dialog(self, how):
        self.closes_at = math.inf
        self.draw()
        self.record({"dialog": how})

    def hear(self, order):
        source, seconds = order.split()
        if source == "socket":
            return self.open_dialog()
        if self.draft:
            self.draft = ""
            self.draw()
        self.source, self.seconds = source, float(seconds)
        return None if self.has_paste else self.start_work()

    def take(self, pasted, key):
        if self.source == "key" and key in ("\r", "y"):
            self.open_dialog()
        if self.closes_at < math.inf:
            if key in ("\r", "y"):
                self.close_dialog("approved")
        elif key == "\r":
            self.record({"prompt": self.draft})
            self.draft, self.count = "", self.count + 1
        else:
            if pasted or key == "y":
                self.record({"typed": True})
            self.draft += " ".join(pasted.split()) if pasted else key
            self.start_work()

    def run(self):
        tty.setraw(0)
        orders = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        orders.bind(self.address)
        os.write(1, b"\x1b[?1049h" + b"\x1b[?2004h" * self.has_paste)
        self.draw()
        decoder, pending = codecs.getincrementaldecoder("utf-8")(), ""
        while True:
            wait = min(self.opens_at, self.closes_at, time.monotonic() + 60) - time.monotonic()
            ready = select.select([0, orders], [], [], max(wait, 0))[0]
            if time.monotonic() >= self.opens_at:
                self.open_dialog()
            if time.monotonic() >= self.closes_at:
                self.close_dialog("closed")
            if orders in ready:
                self.hear(orders.recv(100).decode())
            if 0 in ready and self.source == "input" and self.draft:
                self.open_dialog()
            if select.select([0], [], [], 0)[0]:
                pending += decoder.decode(os.read(0, 1 << 16))
                while key := KEY.match(pending):
                    pending = pending[key.end() :]
                    self.take(*key.groups())
                self.draw()


if __name__ == "__main__":
    Tui(*sys.argv[1:]).run()
