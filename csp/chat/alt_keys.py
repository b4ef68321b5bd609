"""Report Esc followed at once by a key as Alt with that key, whichever it is.

That is how a terminal sends Alt, and how tmux passes on an Esc that is followed within its
`escape-time`. Textual drops the Esc before Enter and punctuation, and takes Alt-B for Ctrl-Left.
Alt-Enter would then send, and vi's `Esc $` would type a dollar sign. So this driver replaces each
such pair with one private-use character before Textual reads it, and names the key afterwards.
"""

import contextlib
import os
import re
import socket
import threading
from select import select

from textual import constants, events
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

_READ_BYTES = 4096
_ESC = b"\x1b"
_PAIR = re.compile(rb"\x1b(?![\[O])[ -~\r\x12]|\x1b\Z")  # `[` and `O` begin longer sequences
_FIRST_STAND_IN = 0x10FF00  # plus the key's code
_KEY_NAMES = {code: f"alt+{chr(code)}" for code in range(32, 127)}
_KEY_NAMES |= {0x0D: "alt+enter", 0x12: "alt+ctrl+r", 0x1B: "escape"}


class AltKeyDriver(LinuxDriver):
    """Textual's driver for Linux and macOS, reading the terminal through a relay."""

    def run_input_thread(self) -> None:
        terminal = self.fileno
        relay_end, textual_end = socket.socketpair()
        relay = threading.Thread(target=_relay, args=(terminal, relay_end))
        relay.start()
        self.fileno = textual_end.fileno()
        try:
            super().run_input_thread()
        finally:
            self.fileno = terminal
            textual_end.close()
            relay.join()
            relay_end.close()

    def process_message(self, message: Message) -> None:
        if isinstance(message, events.Key) and message.character:
            name = _KEY_NAMES.get(ord(message.character[0]) - _FIRST_STAND_IN)
            message = events.Key(name, None) if name else message
        super().process_message(message)


def without_alt(key: str) -> str | None:
    """Return the key that came after the Esc, if it was one that has no sequence of its own."""
    rest = key.removeprefix("alt+")
    if rest != key and rest.startswith("shift+") and len(rest) == len("shift+o"):
        return rest[-1].upper()
    return rest if rest != key and (len(rest) == 1 or rest in ("enter", "ctrl+r")) else None


def _relay(terminal: int, textual: socket.socket) -> None:
    """Pass on the terminal's input until either side closes. An Esc waits for what follows it."""
    with contextlib.suppress(OSError):
        while select([terminal, textual.fileno()], [], [])[0] == [terminal]:
            data = os.read(terminal, _READ_BYTES)
            while data.endswith(_ESC) and select([terminal], [], [], constants.ESCAPE_DELAY)[0]:
                if not (more := os.read(terminal, _READ_BYTES)):
                    return
                data += more
            if not data:
                return
            textual.sendall(_PAIR.sub(_stand_in, data))


def _stand_in(pair: re.Match[bytes]) -> bytes:
    return chr(_FIRST_STAND_IN + pair[0][-1]).encode()
