"""One line to the room, opened over an agent's pane by the hotkey."""

from typing import ClassVar

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from csp.chat.base import InputApp
from csp.chat.connection import RoomConnection
from csp.home import RoomHome


class PopupApp(InputApp):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", priority=True)]
    STANDING_HINT = "Enter sends · Esc closes"

    def __init__(self, room: RoomHome) -> None:
        super().__init__(RoomConnection(room, on_status=self._colour_seats))
        self._result = Static()

    def compose(self) -> ComposeResult:
        yield from self.compose_input()
        yield VerticalScroll(self._result, can_focus=False)

    def action_cancel(self) -> None:
        self.exit()

    def sent(self) -> None:
        self.exit()

    def show_result(self, result: RenderableType) -> None:
        if not result:
            self.exit()
        self._result.update(result)

    def _colour_seats(self) -> None:
        for seat in self.connection.seats:
            self.palette(seat)
