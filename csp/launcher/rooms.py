"""Open a room, and change its seats."""

import contextlib
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator

from csp.client import rpc
from csp.client.retries import RESTART_SECONDS
from csp.config import access_levels
from csp.config.chat_colours import for_tmux
from csp.config.csp_toml import Config
from csp.launcher import closing, saved_seats
from csp.launcher.plan import SeatPlan
from csp.launcher.tmux import CHAT, KEEPER, RestartCommands, Session, Size
from csp.protocol import methods
from csp.protocol.errors import CspError, Unreachable
from csp.protocol.rooms import RoomView
from csp.protocol.seats import OneSeat, SeatView
from csp.protocol.text import count
from csp.seat import enrollment
from csp.sidecar import profiles
from csp.storage import files
from csp.storage.home import RoomHome
from csp.storage.locations import csp_command
from csp.system import processes

_STOP_SIGNALS = (signal.SIGINT, signal.SIGHUP, signal.SIGTERM)


def open_room(
    room: RoomHome,
    seats: list[SeatPlan],
    config: Config,
    size: Size | None = None,
    fresh: bool = False,
) -> Session:
    """Make whatever is missing of the session, its gateway, its chat and these seats."""
    with closing.launching(room):
        found = Session.find(room)
        session = found or Session.create(room, config.mouse, size)
        try:
            _start_missing(session, seats, config, is_new=found is None, fresh=fresh)
            if closing.is_under_way(room):
                raise closing.ClosedMeanwhile(room)
        except BaseException:
            if found is None:
                closing.end_session(session)
            raise
    return session


@contextlib.contextmanager
def temporary(purpose: str, seats: list[SeatPlan], config: Config, size: Size) -> Iterator[Session]:
    """Open a room of which nothing remains afterwards."""
    room = RoomHome.create(f"{purpose}-{os.urandom(3).hex()}")
    # If this process is killed, the room's supervisor gets the lock and closes the room.
    owner = files.lock(room.owner_lock)
    try:
        yield open_room(room, seats, config, size)
    finally:
        for number in _STOP_SIGNALS:  # a second Ctrl-C would leave agents running
            signal.signal(number, signal.SIG_IGN)
        closing.close_room(room)
        shutil.rmtree(room.path)
        owner.close()


def clean_up_on_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda received, _: sys.exit(128 + received))


def add_seat(room: RoomHome, seat: SeatPlan) -> str:
    """Start one more seat in an open room, and return its id."""
    room.check_is_here()
    with closing.launching(room):
        session = Session.find(room)
        if session is None:
            raise CspError(
                f"Room {room.name} has no tmux session. `csp up` opens one. "
                "To add a program without tmux, use `csp wrap`."
            )
        _await_gateway(room, RESTART_SECONDS)
        return _start_seats(session, [seat])[0]


def remove_seat(room: RoomHome, name: str) -> str:
    """Remove a seat and close its pane. Return its id."""
    room.check_is_here()  # from elsewhere, its program would run on
    (removed,) = rpc.call(room, methods.REMOVE_SEAT, OneSeat(seat=name)).seats
    with closing.launching(room):
        saved_seats.forget(room, removed)
    access_levels.forget(room, removed)
    close_pane(room, removed)
    return removed


def close_pane(room: RoomHome, name: str) -> None:
    session = Session.find(room)
    if session and (pane := session.pane(name)):
        processes.end_trees([pane.pid])
        session.close_pane(pane)


def _start_missing(
    session: Session, seats: list[SeatPlan], config: Config, is_new: bool, fresh: bool
) -> None:
    room = session.room
    if not files.is_locked(room.keeper_lock):
        room.gateway_errors.unlink(missing_ok=True)
        colours = map(for_tmux, (config.chat.roles.warning, config.chat.roles.error))
        keeper = csp_command("keeper", "--room", room.name, "--colours", *colours)
        session.start(session.reserve(KEEPER), keeper)
    chat = session.reserve(CHAT)
    status = _await_gateway(room, config.timeouts.start)

    present = {*room.occupied_seats(), *(s.id for s in status.seats if s.state != "offline")}
    if fresh:
        rpc.call(room, methods.CLEAR)
        for folder in (room.unsent, room.replies):  # the chat's history still has those lines
            shutil.rmtree(folder, ignore_errors=True)
    if is_new:
        invited = {seat.id for seat in status.seats if seat.via == "link"}  # they keep their names
        saved_seats.begin(room, config, [s for s in seats if s.name not in invited], fresh)
        staying = present | {seat.name for seat in seats}
        _remove_absent(room, [seat for seat in status.seats if seat.id not in staying], fresh)
    _start_seats(session, [seat for seat in seats if seat.name not in present])
    if not processes.has_children(chat.pid):  # last, as its start would slow all that is awaited
        session.start(chat, csp_command("chat", "--pane", "--room", room.name))


def _remove_absent(room: RoomHome, absent: list[SeatView], fresh: bool) -> None:
    """Remove the seats that are not started again, except those that come back by themselves."""
    for seat in absent:
        if fresh or (seat.profile in profiles.names() and seat.via != "link"):
            rpc.call(room, methods.REMOVE_SEAT, OneSeat(seat=seat.id))
            if seat.waiting and not fresh:
                lost = f"{count(seat.waiting, 'message')} for it cancelled"
                print(f"csp: {seat.id} was not started again: {lost}.", file=sys.stderr)


def _start_seats(session: Session, seats: list[SeatPlan]) -> list[str]:
    """Join all seats before starting any, so that each briefing names them all."""
    room = session.room
    names = [
        enrollment.add_seat(room, s.name, s.profile, s.role, via="ssh" if s.host else None).seat
        for s in seats
    ]
    panes = [session.reserve(n, seat.is_a_worker) for n, seat in zip(names, seats, strict=True)]
    for name, pane, seat in zip(names, panes, seats, strict=True):
        flags = ["--tidy", "--room", room.name, "--name", name, "--profile", seat.profile.name]
        flags += ["--ssh", seat.host, seat.folder] if seat.host else []
        first, resumed, revived, restarted = (
            csp_command("wrap", *flags, "--role", seat.role, *when, "--", *seat.command)
            for when in (
                ["--seated", "--resume"] if seat.resumes else ["--seated"],
                ["--resume"],
                ["--revived"],
                [],
            )
        )
        can_resume = seat.profile.resume or seat.backend.resumes_conversations
        keys = {"r": resumed, "n": restarted} if can_resume else {"r": restarted}
        if not seat.is_a_worker:
            saved_seats.remember(room, name, seat)
        session.start(
            pane,
            first,
            RestartCommands(keys, after_a_crash=revived),
            None if seat.host else seat.folder,
        )
    return names


def _await_gateway(room: RoomHome, seconds: float) -> RoomView:
    deadline = time.monotonic() + seconds
    next_look_at_tmux = time.monotonic() + 1
    while True:
        with contextlib.suppress(Unreachable, TimeoutError):  # it listens before it has started
            return rpc.call_once(room, methods.STATUS, timeout=2)
        if closing.is_under_way(room):
            raise closing.ClosedMeanwhile(room)
        if time.monotonic() > next_look_at_tmux:
            next_look_at_tmux = time.monotonic() + 1
            if Session.find(room) is None:
                raise closing.ClosedMeanwhile(room)
        if stderr := files.read_if_present(room.gateway_errors):
            raise CspError(f"The gateway did not start. {stderr.removeprefix('csp: ').strip()}")
        if time.monotonic() > deadline:
            raise CspError(f"The gateway did not answer in {seconds:g} s. See {room.logs}.")
        time.sleep(0.02)
