"""The chat pane."""

import asyncio
from datetime import UTC, datetime

from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.timer import Timer

from csp.chat import oversight_render, render, run_render
from csp.chat.caption import Caption
from csp.chat.composer import Composer
from csp.chat.connection import RoomConnection
from csp.chat.input_app import InputApp
from csp.chat.scrollback import Scrollback
from csp.config.chat_keys import label
from csp.config.csp_toml import Config
from csp.launcher import plan
from csp.protocol import remarks
from csp.protocol.approvals import Approval
from csp.protocol.goals import AT_REST
from csp.protocol.names import HUMAN, SYSTEM
from csp.protocol.records import (
    Delivery,
    GoalStatusChanged,
    Message,
    Record,
    SealedMessage,
    SeatJoined,
    TriggerFired,
)
from csp.protocol.text import plain
from csp.protocol.transcript import Transcript
from csp.storage.home import RoomHome
from csp.system import desktop

_BACKLOG_RECORDS = 1000
_TAKE_OVER_SECONDS = 5  # a popup may be closed at any time, with its line unsent
_GAP = Text(" ")


class ChatApp(InputApp):
    keeps_its_draft = True

    def __init__(self, room: RoomHome, pane: str | None, config: Config) -> None:
        super().__init__(
            RoomConnection(room, self._on_status, self._on_record, pane, _BACKLOG_RECORDS),
            config.chat,
            hint="@name · /help",
        )
        self._pane, self._hotkey, self._notify = pane, config.hotkey, config.notify
        self._announced: set[str] = set()
        self._desktop_problem: str | None = None
        self._opened = datetime.now(UTC)  # nothing older rings
        if pane:  # a newly opened room starts with everyone
            self._memory.remember("", address=[])
        self._transcript = Transcript()
        self._scrollback = Scrollback(self.rich_theme)
        self._below = Caption(id="below")
        self._attention = Caption(id="attention")
        self._run = Caption(id="run")
        self._seats = Caption(id="seats")
        self._stopwatch: Timer | None = None

    def compose(self) -> ComposeResult:
        yield self._scrollback
        yield self._below
        yield self._attention
        yield self._run
        yield self._seats
        yield from self.compose_input()

    def on_mount(self) -> None:
        self._scrollback.show(self._welcome())
        self._stopwatch = self.set_interval(1, self._on_status, pause=True)
        self._on_status()
        self.run_worker(self.connection.watch_for_a_hang())
        self.take_over_unsent()
        self.set_interval(_TAKE_OVER_SECONDS, self.take_over_unsent)
        self.watch(self._scrollback, "following", lambda _: self._note_what_is_below())

    def on_resize(self) -> None:
        self.call_after_refresh(self._on_status)

    def on_text_selected(self) -> None:
        if text := self.screen.get_selected_text():
            self.copy_to_clipboard(text)
            self.remark(Text("Copied.", "notice"))

    def on_composer_asked(self, event: Composer.Asked) -> None:
        match event.action:
            case "scroll_up" | "scroll_down":
                self._scrollback.page(-1 if event.action == "scroll_up" else 1)
            case "clear":
                self.remark(Text("/quit leaves. `csp down` closes the room.", "notice"))

    def sent(self) -> None:
        self._scrollback.follow()

    def show_result(self, result: RenderableType) -> None:
        if result:
            self._scrollback.open(Group(_GAP, result))
        else:
            self._scrollback.follow()

    def leave(self) -> None:
        if self._pane:
            # Go back to the session that the client came from, if there is one.
            has_one = "#{!=:#{client_last_session},}"  # by itself, the usual name 0 is false
            self._tmux("if-shell", "-F", has_one, "switch-client -l", "detach-client")
        else:
            self.exit()

    def _note_what_is_below(self, *, is_news: bool = False) -> None:
        what, style = ("↓ new messages", "bold") if is_news else ("↓ more", "notice")
        note = Text(": ".join([what, *map(label, self.settings.keys.scroll_down[:1])]), style)
        self._below.update("" if self._scrollback.following else note)

    def _welcome(self) -> Text:
        lines = ["Type to everyone, or start with @name."]
        if self.connection.seat != HUMAN:
            lines.insert(0, f"You are {self.connection.seat}.")
        if self._pane and self._hotkey != "none":
            lines.append(f"From a CLI's pane, {label(self._hotkey)} writes here.")
        return Text.assemble(
            (f"Room {self.connection.room.name}\n", "bold"), (" ".join(lines), "notice")
        )

    def _on_status(self) -> None:
        if not self.is_running:
            return
        status = self.connection.status
        seats = status.seats if status else []
        waiting, width = self.connection.approvals, self.size.width
        self._announce(waiting)
        self.approvals_drawn = [approval.id for approval in waiting]
        queue = oversight_render.queue(waiting, width)
        attention = Text(self.connection.trouble, "warning")
        if status and not attention:
            attention = render.calls_for_attention(status, queue, {a.seat for a in waiting})
        self._attention.update(attention)
        self._attention.display, self._seats.display = bool(attention), status is not None
        meter = oversight_render.meter(status.usage) if status else Text()
        self._seats.update(render.seat_strip(seats, meter, self.palette, datetime.now(UTC), width))
        strips, is_running = run_render.goals(status.goals if status else []), False
        if status and (is_running := bool(status.mode.run)):
            strips.append(run_render.strip(status.mode, self.palette, datetime.now(UTC)))
        self._run.display = bool(strips)
        self._run.update(Group(*strips))
        self.update_input()
        if self._stopwatch and (is_running or any(seat.state == "busy" for seat in seats)):
            self._stopwatch.resume()
        elif self._stopwatch:
            self._stopwatch.pause()

    def _announce(self, waiting: list[Approval]) -> None:
        for approval in (a for a in waiting if a.id not in self._announced):
            self._announced.add(approval.id)
            self._ring(f"CSP: {approval.seat} needs your word", approval.summary)

    def _ring(self, title: str, text: str) -> None:
        if self._notify != "none":
            self.bell()
        if self._notify == "desktop":
            self.run_worker(self._notify_the_desktop(title, text))

    async def _notify_the_desktop(self, title: str, text: str) -> None:
        problem = await asyncio.to_thread(desktop.notify, title, text)
        if problem and problem != self._desktop_problem:
            self._scrollback.show(Text(f"No notice on the desktop. {plain(problem)}", "warning"))
        self._desktop_problem = problem

    def _on_record(self, record: Record) -> None:
        self._transcript.apply(record)
        if isinstance(record, SeatJoined):
            self.palette(record.seat)  # colours go by order of arrival
        said = remarks.of(record) if _is_of_unattended_work(record) else None
        if said and datetime.fromisoformat(record.timestamp) > self._opened:
            self._ring("CSP", said.text)
        if isinstance(record, Message) and not record.is_aside:
            heading = render.heading(record, self.palette)
            self._scrollback.show(Group(_GAP, heading, render.body(record)))
            self._scrollback.show("", key=record.seq)
            self._show_marks([record.seq, *record.answers])
            if not record.to:
                self._scrollback.show(Text("No agent is running: /add SEAT", "warning"))
            self._note_what_is_below(is_news=True)
        elif event := run_render.event(record, self.palette) or oversight_render.event(
            record, self.palette
        ):
            self._scrollback.show(event)
        elif isinstance(record, Message) and record.turn:
            self._scrollback.show("", key=record.seq)
        elif isinstance(record, SealedMessage):
            self._show_marks(record.message.answers)
        elif isinstance(record, Delivery):
            self._show_marks(record.messages)
        elif remark := render.remark(record):
            self._scrollback.show(remark)
        if isinstance(record, SeatJoined) and record.seat == plan.PRACTICE_PAIR[-1]:
            self._scrollback.show(Text(plan.practice_note(), "warning"))

    def _show_marks(self, seqs: list[int]) -> None:
        for seq in filter(self._scrollback.has, seqs):
            entry = self._transcript[seq]
            marks = render.turn_mark(entry) if entry.message.turn else render.marks(entry)
            self._scrollback.show(marks, key=seq)


def _is_of_unattended_work(record: Record) -> bool:
    """Whether it is news that the human would want to be called back for."""
    if isinstance(record, GoalStatusChanged):
        return record.by == SYSTEM and record.status in AT_REST - {"cancelled"}
    return isinstance(record, TriggerFired) and record.outcome == "reports"
