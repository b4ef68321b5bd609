"""The ACP seat's pane: its agent's messages, tool calls and plan."""

from collections.abc import Hashable, Iterator

from acp import schema
from rich.console import Group, RenderableType

from csp.acp_seat import transcript
from csp.acp_seat.session import AcpSession
from csp.acp_seat.transcript import Message, ToolCall
from csp.seat.runtime import SeatRuntime
from csp.seat_pane import blocks
from csp.seat_pane.app import PaneCommand, SeatPane
from csp.system.tasks import BackgroundTasks

Item = Message | ToolCall | schema.AgentPlanUpdate

_FRAME_SECONDS = 0.12  # between two showings of a reply that is being written
_BY_SPEAKER = {"user": blocks.prompt, "agent": blocks.reply, "reasoning": blocks.reasoning}
_CHECKBOXES = {"pending": "☐", "in_progress": "▸", "completed": "☑"}


class AcpSeatPane(SeatPane):
    def __init__(self, seat: SeatRuntime) -> None:
        super().__init__(seat)
        self._session = AcpSession(self.turns, self)
        self._changed: dict[Hashable, Item] = {}  # since the last frame
        self._prompts = 0  # an agent may use a call's id again in a later turn
        self.commands = {
            "restart": PaneCommand("", "restart the agent in this conversation", self._restart),
            "clear": PaneCommand("", "begin a new conversation", self._clear),
        }

    @property
    def agent_name(self) -> str:
        return self._session.name

    async def take_turns(self) -> None:
        self.note(f"You talk to {self.seat.name} alone here.")
        with BackgroundTasks() as tasks:
            if self.seat.sign_of_life:
                tasks.start(self.seat.sign_of_life.keep_giving())
            await self.turns.run(self._session)

    async def leave(self, status: int) -> None:
        await self.seat.leave(status)
        self.workers.cancel_group(self, "turns")
        await self._session.close()
        self.exit(return_code=status)

    def show(self, item: Item) -> None:
        """Draw it with the next frame. Its place is taken now, so the order stays right."""
        if isinstance(item, Message) and item.speaker == "user":
            self._prompts += 1
        key = item if isinstance(item, Message) else (self._prompts, _id_of(item))
        if not self._changed:
            self.set_timer(_FRAME_SECONDS, self._draw_changes)
        self.reserve_block(key)
        self._changed[key] = item

    def _draw_changes(self) -> None:
        for key, item in self._changed.items():
            self.show_block(Group(blocks.GAP, *_blocks_of(item)), key)
        self._changed.clear()
        self._session.show_progress()

    def _restart(self, _: str) -> None:
        self.check_is_idle()
        self._session.restart(keeps_the_conversation=True)

    def _clear(self, _: str) -> None:
        self.check_is_idle()
        self._session.restart(keeps_the_conversation=False)
        self.note("A new conversation begins.")


def _id_of(item: ToolCall | schema.AgentPlanUpdate) -> str | None:
    return item.tool_call_id if isinstance(item, ToolCall) else None


def _blocks_of(item: Item) -> Iterator[RenderableType]:
    if isinstance(item, Message):
        yield _BY_SPEAKER[item.speaker](item.text)
    elif isinstance(item, schema.AgentPlanUpdate):
        steps = (f"{_CHECKBOXES[entry.status]} {entry.content}" for entry in item.entries)
        yield blocks.reasoning("\n".join(steps))
    else:
        yield blocks.tool_call(item.name or item.kind or "tool", item.title or "")
        if transcript.is_finished(item):
            yield from map(blocks.diff, transcript.diffs_of(item))
            has_failed = item.status == "failed"
            if text := transcript.text_in(item) or ("It failed." if has_failed else ""):
                yield blocks.tool_result(text, is_error=has_failed)
