"""See a run to its end from a terminal: show its progress, and never wait for what cannot come."""

import contextlib
import os
import select
import sys
import time

from csp.cli.support import values
from csp.client import rpc
from csp.launcher.tmux import Session
from csp.protocol import methods
from csp.protocol.messages import OneMessage, Send
from csp.protocol.names import HUMAN
from csp.protocol.rooms import After, RoomView
from csp.protocol.runs import EndRun, OneRun, RunView, StartRun
from csp.protocol.text import one_line, plain
from csp.storage.home import RoomHome

_POLL_SECONDS = 1.0  # a seat's state is not journalled, so it has to be looked at
_UNSEEN_SECONDS = {True: 3.0, False: 120.0}  # in a temporary room, and in one that anyone can enter


def follow(
    room: RoomHome, wanted: StartRun, is_temporary: bool, is_quiet: bool
) -> tuple[RunView, int]:
    """Start the run. Return it as it ended, and the exit status of any signal that stopped it."""
    follower = _Follower(room, wanted, is_temporary, is_quiet)
    try:
        while (view := follower.look()).status == "running":
            with contextlib.suppress(TimeoutError):
                rpc.call(room, methods.WAIT, After(after=view.head), timeout=_POLL_SECONDS)
    except SystemExit as stop:
        follower.end("`csp run` was stopped")
        return follower.look(), int(stop.code or 1)
    return view, 0


class _Follower:
    def __init__(
        self, room: RoomHome, wanted: StartRun, is_temporary: bool, is_quiet: bool
    ) -> None:
        self._room = room
        self._wanted = wanted
        self._run = self._start()
        self._gateway_pid: int | None = None
        self._is_temporary = is_temporary
        self._is_quiet = is_quiet
        self._told: set[object] = set()
        self._stuck_since: float | None = None

    def look(self) -> RunView:
        status = rpc.call(self._room, methods.STATUS)
        if status.gateway_pid != self._gateway_pid:
            self._gateway_pid = status.gateway_pid
            self._start()  # its key makes this a repeat, which gives a new gateway the environment
        view = rpc.call(self._room, methods.GET_RUN, OneRun(run=self._run))
        for number, passed in enumerate(view.passed_over):
            self._tell(("passed over", number), f"{passed.seat} is passed over: {passed.reason}")
        if status.mode.run == self._run:
            holders = ", ".join(holder.seat for holder in status.mode.holders) or "a command"
            turns = tuple(holder.turn for holder in status.mode.holders)
            self._tell((status.mode.step, turns), f"{status.mode.position}: waiting for {holders}")
            self._handle_waits_for_human(status)
        return view

    def end(self, reason: str) -> None:
        rpc.call(self._room, methods.END_RUN, EndRun(run=self._run, reason=one_line(reason, 500)))

    def _start(self) -> int | None:
        return rpc.call(self._room, methods.START_RUN, self._wanted).run

    def _handle_waits_for_human(self, status: RoomView) -> None:
        turns = {holder.seat: holder.turn for holder in status.mode.holders}
        is_asked = HUMAN in turns and _is_at_a_terminal()
        if is_asked:
            self._ask(turns.pop(HUMAN))
        needs = ["the run needs the human's answer"] if HUMAN in turns else []
        needs += [
            f"{seat.id} waits at a dialog ({seat.detail})"
            for seat in status.seats
            if seat.id in turns and seat.state == "asking"
        ]
        needs += [
            f"{name} needs the human's word"
            for name in status.approvals
            if not (needs or is_asked or status.goals)  # it may be a goal's
        ]
        needs += [f"the budget is spent ({s})" for s in status.usage.shares if s.fraction >= 1]
        for need in [] if self._is_temporary else needs:
            self._tell((need, *turns.values()), f"{need}. `csp up` enters the room.")
        if not needs or self._is_watched():
            self._stuck_since = None
            return
        self._stuck_since = self._stuck_since or time.monotonic()
        if time.monotonic() - self._stuck_since > _UNSEEN_SECONDS[self._is_temporary]:
            hint = "Open the room with `csp up`, where you can, and run this again."
            self.end(f"{needs[0]}, and nobody is there to answer. {hint}")

    def _ask(self, turn: int) -> None:
        if turn not in self._told:
            self._told.add(turn)
            prompt = rpc.call(self._room, methods.GET_MESSAGE, OneMessage(seq=turn)).message
            print(f"\n{plain(prompt.content)}\n> ", end="", file=sys.stderr, flush=True)
        if select.select([sys.stdin], [], [], 0)[0] and (line := values.line_of_stdin()):
            answer = Send(content=line, to=["all"], key=f"answer-{turn}")
            rpc.call(self._room, methods.SEND, answer)

    def _is_watched(self) -> bool:
        session = Session.find(self._room)
        return session is None or session.is_attached()  # without tmux, seats are in terminals

    def _tell(self, about: object, text: str) -> None:
        if about not in self._told and not self._is_quiet:
            self._told.add(about)
            print(one_line(text, 500), file=sys.stderr)


def _is_at_a_terminal() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and os.tcgetpgrp(0) == os.getpgrp()
