"""One line to the room, opened over an agent's pane by the hotkey."""

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll

from csp.chat.composer import Composer
from csp.chat.connection import RoomConnection
from csp.chat.input_app import InputApp
from csp.chat.themed_app import Caption
from csp.config import csp_toml
from csp.protocol.errors import CspError
from csp.protocol.text import plain
from csp.storage.home import RoomHome


class PopupApp(InputApp):
    """The popup: an input, and the output of its command."""

    def __init__(self, room: RoomHome) -> None:
        try:
            settings = csp_toml.load().chat
            error_text = ""
        except CspError as error:  # a popup that exits would take the error with it
            settings = csp_toml.ChatSettings()
            error_text = plain(str(error))
        closes = settings.keys.hint("interrupt", "closes") or settings.keys.hint("clear", "closes")
        super().__init__(RoomConnection(room, on_status=self._colour_seats), settings, closes)
        self._result = Caption(Text(error_text, "error"))

    def compose(self) -> ComposeResult:
        yield self._input
        yield self._hint
        yield VerticalScroll(self._result, can_focus=False)

    def on_composer_asked(self, event: Composer.Asked) -> None:
        match event.action:
            case "scroll_up":
                self.query_one(VerticalScroll).scroll_page_up(animate=False)
            case "scroll_down":
                self.query_one(VerticalScroll).scroll_page_down(animate=False)
            case "interrupt" | "clear":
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
