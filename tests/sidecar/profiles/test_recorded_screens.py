"""Each profile against its CLI's recorded screens, with no other sign to go by."""

import re
from pathlib import Path

import pytest
from wcwidth import wcswidth

from csp.config.timeouts import Timeouts
from csp.seat.clock import Now
from csp.sidecar import profiles
from csp.sidecar.observation.cli_state import Observations, detect_state
from csp.sidecar.screen import View, plain_text

SCREENS = sorted((Path(__file__).parent / "screens").glob("*/*.txt"))
FAINT = re.compile(f"{plain_text.FAINT_START}(.*?){plain_text.FAINT_END}")


def view_in(path):
    lines = path.read_text().removesuffix("\n").split("\n")
    y = next(y for y, line in enumerate(lines) if plain_text.CURSOR in line)
    x = wcswidth(FAINT.sub(r"\1", lines[y]).partition(plain_text.CURSOR)[0])
    lines = [line.replace(plain_text.CURSOR, "") for line in lines]
    rows = tuple(FAINT.sub(r"\1", line).rstrip() for line in lines)
    solid = tuple(FAINT.sub(lambda run: " " * len(run[1]), line).rstrip() for line in lines)
    return View(rows, solid, width=80, x=x, y=y)


@pytest.mark.parametrize("path", SCREENS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_the_screen_alone_tells_the_state(path):
    observed = Observations(profiles.load(path.parent.name), Timeouts(), started=0)
    observed.view, observed.view_is_current, observed.last_change = view_in(path), True, 99
    expected = path.stem.partition("-")[0]
    if expected == "busy" and not observed.profile.screen.busy:
        expected = "unknown"  # it shows no box while it works, and no sign of work either
    if "cursor-at-home" in path.stem:
        assert f"{plain_text.CURSOR}fix" in path.read_text()
    assert detect_state(observed, Now(100)).state == expected


def test_every_agents_profile_has_recorded_screens():
    agents = {name for name in profiles.names() if profiles.load(name).kind == "agent"}
    assert {path.parent.name for path in SCREENS} == agents
