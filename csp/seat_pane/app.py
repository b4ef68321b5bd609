"""The pane's app: the conversation, the input line, and the questions for the human."""

import asyncio
import re
import signal
import time
from collections.abc import Callable, Hashable
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult

from csp.chat.commands import keys_in_force
from csp.chat.composer import Composer
from csp.chat.input_history import InputHistory
from csp.chat.scrollback import Scrollback
from csp.chat.themed_app import ThemedApp
from csp.chat.timeline_render import output_block
from csp.protocol.approvals import COMMANDS, ApprovalRequest, Verdict
from csp.protocol.errors import CspError
from csp.protocol.names import did_you_mean
from csp.protocol.text import count, one_line, plain
from csp.seat.runtime import SeatRuntime
from csp.seat.turn_loop import Decision, TurnLoop
from csp.seat_pane import blocks
from csp.slash.command import table

_DOUBLE_PRESS_SECONDS = 0.7
_VERDICTS = {command: verdict for verdict, command in COMMANDS.items()}
_USAGE = {"allow": "/approve", "deny": "/deny REASON", "answer": "/answer TEXT"}


class PaneCommand(NamedTuple):
    usage: str
    summary: str
    run: Callable[[str], None]  # it gets the rest of the line


class _Question(NamedTuple):
    request: ApprovalRequest
    answer: asyncio.Future[Decision]


class SeatPane(ThemedApp):
    """A subclass names its agent, takes the turns, and adds its own `commands`."""

    def __init__(self, seat: SeatRuntime) -> None:
        memory = InputHistory(seat.room.conversations / f"{seat.name}.input.json")
        super().__init__(seat.config.chat, memory, self._completions)
        self.seat = seat
        self.turns = TurnLoop(seat, self)
        self.commands: dict[str, PaneCommand] = {}
        self._scrollback = Scrollback(self.rich_theme)
        self._question: _Question | None = None
        self._question_before_typing: _Question | None = None
        self._was_empty = True
        self._interrupted_at = 0.0

    @property
    def agent_name(self) -> str:
        raise NotImplementedError

    async def take_turns(self) -> None:
        """Run `turns` with the agent, until cancelled."""
        raise NotImplementedError

    async def run_until_exit(self) -> int:
        """Return the exit status."""
        loop = asyncio.get_running_loop()
        for number in (signal.SIGHUP, signal.SIGTERM):
            loop.add_signal_handler(number, self.call_later, self.leave, 128 + number)
        await self.run_async()
        return self.return_code or 0

    def compose(self) -> ComposeResult:
        yield from (self._scrollback, self._input, self._hint)

    def on_mount(self) -> None:
        self._composer.focus()
        self.run_worker(self.take_turns(), group="turns")

    async def leave(self, status: int) -> None:
        await self.seat.leave(status)
        self.exit(return_code=status)

    def show_block(self, content: RenderableType, key: Hashable = None) -> None:
        """Add a block at the end, or replace the block that has this key."""
        self._scrollback.show(content, key)

    def reserve_block(self, key: Hashable) -> None:
        """Keep a place at the end for a block, unless the block has a place already."""
        if not self._scrollback.has(key):
            self._scrollback.show("", key)

    def note(self, text: str, is_error: bool = False) -> None:
        self._scrollback.show(Text(plain(text), "error" if is_error else "notice"))

    def screen_text(self) -> str:
        return self._scrollback.text_in_view()

    async def ask(self, request: ApprovalRequest) -> Decision:
        answer: asyncio.Future[Decision] = asyncio.get_running_loop().create_future()
        self._question = _Question(request, answer)
        self._scrollback.show(blocks.question(request), answer)
        self.refresh_status()
        try:
            return await answer
        finally:
            self._question = None
            self._scrollback.show("", answer)
            self.refresh_status()

    def refresh_status(self) -> None:
        self.set_input_title(Text(self.agent_name))
        keys = self.settings.keys
        working = "Working", keys.hint("interrupt", "interrupts")
        idle = keys.hint("send", "sends"), "/help"
        hint = Text(self.standing_hint(*(working if self.turns.is_busy else idle)), "notice")
        if self._question:
            hint = Text(_hint_for(self._question.request), "warning.strong")
        elif candidates := self._composer.candidates():
            hint = Text("  ".join(candidates), "notice")
        if self.turns.typed:
            hint += f" · {count(len(self.turns.typed), 'line')} queued"
        self._hint.update(hint)

    def on_text_area_changed(self) -> None:
        if self._was_empty and self._composer.text:
            self._question_before_typing = self._question
        self._was_empty = not self._composer.text
        self.refresh_status()

    def on_composer_submitted(self, event: Composer.Submitted) -> None:
        line = event.line
        self._input_history.remember(line, [])
        self._scrollback.follow()
        try:
            if re.match(r"/[\w-]*(?:\s|\Z)|\s*/(?:approve|deny|answer|quit)\b", line, re.I):
                name, *argument = line.strip().removeprefix("/").split(maxsplit=1) or [""]
                self._run_command(name.lower(), "".join(argument))
                self.turns.wake()
            else:
                self.turns.enter(line[1:] if line.startswith("//") else line)
        except (CspError, OSError) as error:
            self.note(str(error), is_error=True)
        self.refresh_status()

    def _run_command(self, name: str, argument: str) -> None:
        if name in _VERDICTS:
            self._answer(_VERDICTS[name], argument)
        elif name in self.commands:
            self.commands[name].run(argument)
        elif name == "quit":
            self.run_worker(self.leave(0))
        elif name == "help":
            self._show_help()
        else:
            hint = did_you_mean(name, [*self.commands, "help"], "/")
            raise CspError(f"There is no /{name} here.{hint} See /help. // sends a slash.")

    def _show_help(self) -> None:
        rows = {f"/{name} {each.usage}": each.summary for name, each in self.commands.items()}
        rows["/help"] = "list these commands"
        self.note("\n".join(f"{usage:26}{summary}" for usage, summary in rows.items()))
        (keys,) = table(keys_in_force(self.settings, without="files").items())
        self._scrollback.show(output_block(keys))

    def check_is_idle(self) -> None:
        if self.turns.is_busy:
            raise CspError("A turn is under way. Wait for it, or interrupt it.")

    def _answer(self, verdict: Verdict, text: str) -> None:
        """Answer the open question, unless the line was begun under another one."""
        if not self._question or self._question.answer.done():
            raise CspError("Nothing needs your approval.")
        if self._question_before_typing not in (None, self._question):
            raise CspError("The question changed while you typed. Read it, and answer again.")
        request = self._question.request
        if verdict not in request.verdicts:
            raise CspError(_hint_for(request))
        if verdict == "answer":
            text = request.read_answer(text, "the question")
        self._question.answer.set_result(Decision(verdict, text, is_from_the_pane=True))
        self._question_before_typing = None

    def on_composer_mode_changed(self) -> None:
        self.refresh_status()

    def on_composer_asked(self, event: Composer.Asked) -> None:
        match event.action:
            case "scroll_up" | "scroll_down":
                self._scrollback.page(-1 if event.action == "scroll_up" else 1)
            case "clear" if not self.turns.is_busy:
                self.note("Type /quit to stop this seat.")
            case "clear" | "interrupt":
                self._interrupt()

    def _interrupt(self) -> None:
        """A double press counts once. Its second half would stop the next message's turn."""
        now = time.monotonic()
        if now - self._interrupted_at > _DOUBLE_PRESS_SECONDS:
            self._interrupted_at = now
            self.turns.interrupt()

    def _completions(self, before_cursor: str) -> list[str]:
        verdicts = self._question.request.verdicts if self._question else []
        names = [*self.commands, "help", "quit", *(COMMANDS[verdict] for verdict in verdicts)]
        commands = (f"/{name}" for name in names) if before_cursor else ()
        return [command for command in commands if command.startswith(before_cursor)]


def _hint_for(request: ApprovalRequest) -> str:
    summary = one_line(request.summary, 80)
    asked = summary if request.kind == "question" else f"Allow {summary}?"
    return f"{asked} {', or '.join(_USAGE[verdict] for verdict in request.verdicts)}"
