"""While tmux hangs, a room's panes are found by their command lines."""

import subprocess
import sys

import pytest

from csp.launcher import closing
from csp.launcher.tmux_health import TmuxHangs
from csp.storage.home import RoomHome


@pytest.mark.parametrize("script", ["pane_supervisor.py", "holder.py"])
def test_the_panes_end_whichever_release_has_opened_the_room(tmp_path, monkeypatch, script):
    monkeypatch.setenv("CSP_HOME", str(tmp_path))
    (tmp_path / script).write_text("import sys; print(flush=True); sys.stdin.read()")

    def start_pane(room):
        command = [sys.executable, "-I", "-S", tmp_path / script, RoomHome(room).path / "launch/1"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    with start_pane("shop") as pane, start_pane("other") as others:
        assert (pane.stdout.readline(), others.stdout.readline()) == (b"\n", b"\n")
        closing.end_panes_without_tmux(RoomHome("shop"), TmuxHangs(None))
        assert pane.poll() is not None
        assert others.poll() is None
