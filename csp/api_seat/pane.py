"""The API seat's pane, and the slash commands that it takes."""

import asyncio
import re
import signal
from typing import NamedTuple

from pydantic_ai.messages import ModelMessage, ModelResponse
from rich.text import Text
from textual.app import ComposeResult

from csp.api_seat import render
from csp.api_seat.session import ModelSession
from csp.chat.commands import keys_in_force
from csp.chat.composer import Composer
from csp.chat.input_history import InputHistory
from csp.chat.scrollback import Scrollback
from csp.chat.themed_app import ThemedApp
from csp.chat.timeline_render import output_block
from csp.config import access_levels
from csp.protocol.approvals import RequestApproval
from csp.protocol.errors import CspError, Refused
from csp.protocol.names import did_you_mean
from csp.protocol.text import count, one_line, plain
from csp.seat.runtime import SeatRuntime
from csp.seat.turn_loop import TurnLoop
from csp.slash.command import table

_REPLAYED_MESSAGES = 100
_ANSWER = re.compile(r"(?is)\s*/(approve|deny)\b\s*(.*)")
COMMANDS = {
    "model": ("[PROVIDER/MODEL]", "continue with another model"),
    "level": ("[limited|full]", "show or set the access level of its tools"),
    "clear": ("", "begin a new conversation"),
    "help": ("", "list these commands"),
}


class _Question(NamedTuple):
    request: RequestApproval
    answer: asyncio.Future[None]


class ApiSeatPane(ThemedApp):
    def __init__(self, seat: SeatRuntime) -> None:
        memory = InputHistory(seat.room.conversations / f"{seat.name}.input.json")
        super().__init__(seat.config.chat, memory, self._completions)
        self._scrollback = Scrollback(self.rich_theme)
        self._unfinished = object()  # the key of the response that is being written
        self._question: _Question | None = None
        self._question_before_typing: _Question | None = None
        self._was_empty = True
        self._seat = seat
        self._turns = TurnLoop(seat, self)
        self._session = ModelSession(self._turns, self)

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
        self.note(f"You talk to {self._seat.name} alone here. It is {self._describe_level()}")
        for message in self._session.conversation.messages[-_REPLAYED_MESSAGES:]:
            self.show(message)
        self.run_worker(self._turns.run(self._session))

    async def leave(self, status: int) -> None:
        await self._seat.leave(status)
        self.exit(return_code=status)

    def show(self, message: ModelMessage) -> None:
        key = self._unfinished if isinstance(message, ModelResponse) else None
        self._scrollback.show(render.message(message), key)
        self._unfinished = object()

    def show_unfinished(self, response: ModelResponse) -> None:
        self._scrollback.show(render.message(response), self._unfinished)
        if not response.parts:  # the next try goes below what is said of this one
            self._unfinished = object()

    def note(self, text: str, is_error: bool = False) -> None:
        self._scrollback.show(Text(plain(text), "error" if is_error else "notice"))

    def screen_text(self) -> str:
        return self._scrollback.text_in_view()

    async def ask(self, request: RequestApproval) -> None:
        answer = asyncio.get_running_loop().create_future()
        self._question = _Question(request, answer)
        self._scrollback.show(render.question(request), answer)
        self.refresh_status()
        try:
            await answer
        finally:
            self._question = None
            self._scrollback.show("", answer)
            self.refresh_status()

    def refresh_status(self) -> None:
        self.set_input_title(Text(str(self._session.client.endpoint)))
        keys = self.settings.keys
        working = "Working", keys.hint("interrupt", "interrupts")
        idle = keys.hint("send", "sends"), "/help"
        hint = Text(self.standing_hint(*(working if self._turns.is_busy else idle)), "notice")
        if self._question:
            summary = one_line(self._question.request.summary, 80)
            hint = Text(f"Allow {summary}? /approve, or /deny REASON", "warning.strong")
        elif candidates := self._composer.candidates():
            hint = Text("  ".join(candidates), "notice")
        if self._turns.typed:
            hint += f" · {count(len(self._turns.typed), 'line')} queued"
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
            if answer := _ANSWER.fullmatch(line):
                self._answer(answer[1].lower() == "approve", answer[2])
            elif line.strip().lower() == "/quit":
                self.run_worker(self.leave(0))
            elif re.match(r"/[\w-]*(?:\s|\Z)", line):
                name, *argument = line.strip().removeprefix("/").split(maxsplit=1) or [""]
                self._run_command(name, "".join(argument))
                self._turns.wake()
            else:
                self._turns.enter(line[1:] if line.startswith("//") else line)
        except (CspError, OSError) as error:
            self.note(str(error), is_error=True)
        self.refresh_status()

    def _run_command(self, name: str, argument: str) -> None:
        match name.lower():
            case "model":
                if argument:
                    self._check_is_idle()
                    self._session.switch(argument)
                endpoint = self._session.client.endpoint
                self.note(f"The model is {endpoint}, at {endpoint.url}.")
            case "level":
                before = access_levels.of(self._seat.room, self._seat.name).level
                if argument and (level := access_levels.level_of(argument)) != before:
                    access = access_levels.Access(level=level)
                    access_levels.choose(self._seat.room, self._seat.name, access)
                self.note(self._describe_level())
            case "clear":
                self._check_is_idle()
                self._session.start_new_conversation()
                self.note("A new conversation begins.")
            case "help":
                rows = (f"{f'/{c} {usage}':26}{does}" for c, (usage, does) in COMMANDS.items())
                self.note("\n".join(rows))
                (keys,) = table(keys_in_force(self.settings).items())
                self._scrollback.show(output_block(keys))
            case _:
                hint = did_you_mean(name, COMMANDS, "/")
                raise CspError(f"There is no /{name} here.{hint} See /help. // sends a slash.")

    def _check_is_idle(self) -> None:
        if self._turns.is_busy:
            raise CspError("A turn is under way. Wait for it, or interrupt it.")

    def _describe_level(self) -> str:
        access = access_levels.of(self._seat.room, self._seat.name)
        return f"{access}: {access_levels.LEVELS[access.level]}."

    def _answer(self, allows: bool, reason: str) -> None:
        """Answer the open question, unless the line was begun under another one."""
        if not self._question or self._question.answer.done():
            raise CspError("Nothing needs your approval.")
        if self._question_before_typing not in (None, self._question):
            raise CspError("The question changed while you typed. Read it, and answer again.")
        if allows:
            self._question.answer.set_result(None)
        else:
            refusal = Refused(f"The human did not allow it. {reason}".strip())
            self._question.answer.set_exception(refusal)
        self._question_before_typing = None

    def on_composer_mode_changed(self) -> None:
        self.refresh_status()

    def on_composer_asked(self, event: Composer.Asked) -> None:
        match event.action:
            case "scroll_up" | "scroll_down":
                self._scrollback.page(-1 if event.action == "scroll_up" else 1)
            case "clear" if not self._turns.is_busy:
                self.note("Type /quit to stop this seat.")
            case "clear" | "interrupt":
                self._turns.interrupt()

    def _completions(self, before_cursor: str) -> list[str]:
        names = [*COMMANDS, "quit", *(["approve", "deny"] if self._question else [])]
        commands = (f"/{name}" for name in names) if before_cursor else ()
        return [command for command in commands if command.startswith(before_cursor)]
