"""Where a running seat's files are, and when they are removed."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from csp.protocol.errors import CspError
from csp.seat.scratch import scratch_folder
from csp.sidecar import hook_server
from csp.sidecar.profiles.adapter import McpLaunch
from csp.storage import files, home, locations
from tests.support.cleaner import delete_plain_files

KILLED = """
import os, pathlib, sys
from csp.storage import home
home._SHORT_FOLDER = pathlib.Path(sys.argv[1])
from csp.seat.scratch import scratch_folder, socket_path
with scratch_folder() as folder:
    print(folder, socket_path(folder, "hooks").parent, sep="\\n", flush=True)
    os._exit(0)
"""


@pytest.fixture
def temporary(monkeypatch, tmp_path):
    """A temporary folder of the test's own, and a state folder that is too long for a socket."""
    monkeypatch.setenv("CSP_HOME", str(tmp_path / ("long" * 25)))
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setattr(locations, "_SHORT_FOLDER", Path(folder))
        yield locations.sockets_folder()


def left_by_a_killed_sidecar():
    command = [sys.executable, "-c", KILLED, locations.sockets_folder().parent]
    done = subprocess.run(command, capture_output=True, check=True)
    return [Path(line) for line in done.stdout.decode().splitlines()]


def test_only_a_socket_is_ever_in_the_temporary_folder(temporary):
    with scratch_folder() as folder, hook_server.listen(folder) as listener:
        files.write_private(folder / "token", "a token")
        delete_plain_files(temporary)
        assert (folder / "token").read_text() == "a token"
        assert list(temporary.glob("*/*")) == [Path(listener.getsockname())]
        (Path(listener.getsockname()).parent / "unheard-5").write_text('{"a": 1}')
        assert list(hook_server.unheard(folder, 0)) == [{"a": 1}]
    assert (folder.exists(), list(temporary.iterdir())) == (False, [])


def test_no_socket_goes_into_a_folder_that_someone_else_could_have_made(temporary, tmp_path):
    temporary.symlink_to(tmp_path)
    with scratch_folder() as folder, pytest.raises(CspError, match="not a folder of your own"):
        hook_server.listen(folder)


def test_a_folder_of_another_user_is_not_used(temporary, monkeypatch):
    other = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: other)
    locations.sockets_folder().mkdir()
    with pytest.raises(CspError, match="not a folder of your own"):
        locations.make_sockets_folder()


def test_what_a_killed_sidecar_left_is_removed_once_no_reply_needs_it(temporary):
    with scratch_folder() as in_use:
        folder, sockets = left_by_a_killed_sidecar()
        open_turn = home.RoomHome("shop").replies / "ann" / "key.json"
        files.write_private(open_turn, f'{{"bookmark": {{"scratch": "{folder}"}}}}')
        with scratch_folder():
            assert (folder.exists(), sockets.exists()) == (True, True)
        open_turn.unlink()
        with scratch_folder():
            assert (folder.exists(), sockets.exists(), in_use.exists()) == (False, False, True)


def test_the_rooms_tools_start_where_a_sandbox_forbids_their_mark(tmp_path):
    launch = McpLaunch(tmp_path, {})
    (tmp_path / "mcp-starting").symlink_to(tmp_path / "no" / "such" / "folder")
    hello = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
    with subprocess.Popen(
        launch.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        print(hello, end="", file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["id"] == 1
