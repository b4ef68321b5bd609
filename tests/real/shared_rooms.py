"""Rooms that stay open from test to test, since a CLI's start takes longer than most tests."""

from collections.abc import Callable
from typing import NamedTuple

import pytest

from tests.real.drivers import clis_with, track_a_file
from tests.rig.rig import Rig

PAIR = ("claude", "codex")
SMALL_WINDOW = (80, 24)
OPENCODE_PLUGIN = """\
import { writeFileSync } from "fs"
export const Mine = async () => ({
  event: async ({ event }) => event.type === "session.idle" && writeFileSync("plugin ran", ""),
})
"""


class Setup(NamedTuple):
    """One way to open a room with a CLI. All tests with the same CLI and setup share that room."""

    name: str
    open: Callable[[Rig, str], object]


def in_setups(*setups):
    """Return a mark that gives a test's `room` each of these setups, in place of the usual one."""
    return pytest.mark.parametrize("setup", setups, ids=[setup.name for setup in setups])


def only_for(*clis):
    return pytest.mark.parametrize("cli", clis)


def only_with(ability):
    return only_for(*clis_with(ability))


def _open_as_usual(rig, cli):
    track_a_file(rig)
    rig.up(cli)


def set_persona(rig, cli, persona):
    seat = f'[seats.{cli}]\ncommand = "{cli}"\npersona = "{persona}"\n'
    rig.configure(f"[timeouts]\nstart = 70\n{seat}")


def _open_small(rig, cli):
    rig.keep_geminis_launcher()
    set_persona(rig, cli, "Be a pirate.")
    (rig.work / "CSP.md").write_text("Use tabs.")
    for program in ("opencode", "kilo"):
        rig.write(f"home/.config/{program}/plugins/mine.js", OPENCODE_PLUGIN)
    rig.up(cli, size=SMALL_WINDOW)


USUAL = Setup("usual", _open_as_usual)
SMALL = Setup("small", _open_small)  # with a persona, a CSP.md and a plugin. Tests restart its CLI
