"""`csp chat`: open the chat in this terminal."""

import argparse
import contextlib
import os

from csp.chat.app import ChatApp
from csp.chat.popup import PopupApp
from csp.cli.support.output import is_attended
from csp.client import rpc
from csp.client.retries import RoomClosed
from csp.config import csp_toml
from csp.protocol import methods
from csp.protocol.errors import CspError, Unreachable
from csp.storage import logs
from csp.storage.home import RoomHome
from csp.system import liveness

EPILOG = """`csp up` already opens a chat. Use this in a second terminal, or without tmux.

examples:
  csp chat --room shop
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--line", action="store_true", help="send one message, then exit")
    parser.add_argument("--pane", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    return show(RoomHome.find(arguments.room), arguments.pane, arguments.line)


def show(room: RoomHome, is_its_pane: bool = False, is_one_line: bool = False) -> int:
    if not is_attended():
        raise CspError("The chat needs a terminal. In a script, use `csp send` and `csp log`.")
    if not (is_its_pane or room.is_open()):  # the room's own pane starts before its gateway
        raise RoomClosed(room)
    if membership := room.membership():
        if membership.role != "owner":
            raise CspError(
                f"The chat is for owners. To read it, run `csp log --follow --room {room.name}`."
            )
        with contextlib.suppress(Unreachable):  # this call reports a revoked token
            rpc.call_once(room, methods.GET_CALLER)
    logs.log_to_file(room, "chat")
    pane = os.environ.get("TMUX_PANE") if is_its_pane else None
    app = PopupApp(room) if is_one_line else ChatApp(room, pane, csp_toml.load())
    # The chat can block on tmux, so it sends no signs of life. It is restarted if stopped.
    with liveness.SignOfLife(room, liveness.CHAT) if is_its_pane else contextlib.nullcontext():
        app.run()
    return app.return_code or 0
