"""The screen as tmux has parsed it."""

import asyncio
import os
import re
import shlex
import subprocess

from csp.protocol.errors import CspError
from csp.protocol.text import plain
from csp.seat import tmux
from csp.sidecar.screen import View
from csp.sidecar.screen.sgr import TextStyle, apply_sgr
from csp.storage.logs import log

_FOLDER_VARIABLES = ("CSP_HOME", "HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME")
_SGR = re.compile(r"\x1b\[([0-9;:]*)m")


class TmuxScreen:
    def __init__(self, pane: str) -> None:
        self.pane = pane

    def feed(self, output: bytes) -> None:
        """Do nothing, since tmux gets the output anyway."""

    def look(self, size: tuple[int, int]) -> View:
        return self.capture()

    def capture(self) -> View:
        facts = "#{pane_width} #{cursor_x} #{cursor_y} #{alternate_on}"
        target = ("-p", "-t", self.pane)
        text = tmux.ask("display-message", *target, facts, ";", "capture-pane", "-e", *target)
        if not text:
            raise CspError("tmux does not answer, or does not show its screen. See `csp doctor`")
        return parse_capture(text)

    async def popup(self, title: str, command: list[str]) -> None:
        """Show `command` over the pane's window until it ends."""
        # A popup starts from the tmux server's environment, which may know another CSP_HOME.
        # tmux 3.2 has no option for a popup's variables, and none for its title.
        folders = [f"{name}={os.environ.get(name, '')}" for name in _FOLDER_VARIABLES]
        # Ask the server, which after an upgrade can be older than the program.
        version = await asyncio.to_thread(tmux.ask, "display-message", "-p", "#{version}")
        options = ["-E", "-t", self.pane, "-w", "90%", "-h", "10"]
        options += [] if (version or "").startswith("3.2") else ["-T", title]
        script = f"export {shlex.join(folders)}; exec {shlex.join(command)}"
        popup = ["tmux", "display-popup", *options, "/bin/sh", "-c", script]
        process = await asyncio.create_subprocess_exec(
            *popup,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        if complaint := (await process.communicate())[1]:
            log.error("tmux shows no popup", cause=complaint.decode(errors="replace").strip())


def parse_capture(text: str) -> View:
    facts, *lines = text.removesuffix("\n").split("\n")
    width, x, y, alternate = map(int, facts.split())
    rows = []
    solid = []
    style = TextStyle()  # an attribute carries over from row to row
    for line in lines:
        row = solid_row = ""
        for index, part in enumerate(_SGR.split(line)):
            if index % 2:
                style = apply_sgr(style, part)
            else:
                shown = plain(part)
                row += shown
                solid_row += " " * len(shown) if style.is_faint else shown
        rows.append(row.expandtabs().rstrip())  # tmux 3.6 keeps tabs
        solid.append(solid_row.expandtabs().rstrip())
    return View(tuple(rows), tuple(solid), width, x, min(y, len(rows) - 1), bool(alternate))
