"""What the chat, its popup and an API seat's pane share: the user's colours, and an input."""

import os
from collections.abc import Callable
from pathlib import Path

from rich.text import Text
from textual.app import App
from textual.containers import Horizontal
from textual.visual import VisualType
from textual.widgets import Static

from csp.chat import alt_keys, styles
from csp.chat.composer import Composer
from csp.chat.input_history import InputHistory
from csp.config.csp_toml import ChatSettings


class Caption(Static):
    """A line or a few of text, in the chat's named styles."""

    def __init__(self, text: Text | None = None, id: str | None = None) -> None:
        super().__init__(_as_spans(text or ""), id=id)

    def update(self, content: VisualType = "", *, layout: bool = True) -> None:
        super().update(_as_spans(content), layout=layout)


def _as_spans(content: VisualType) -> VisualType:
    """Move a text's own style into a span, since Textual looks up only those in the theme."""
    return Text.assemble(content) if isinstance(content, Text) else content


class ThemedApp(App[None], inherit_bindings=False):
    """A Textual app with the user's colours and keys, and an input."""

    CSS_PATH = Path(__file__).with_name("chat.tcss")
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self,
        settings: ChatSettings,
        input_history: InputHistory,
        complete: Callable[[str], list[str]],
    ) -> None:
        if not os.environ.get("NO_COLOR"):  # an empty one asks for nothing, but Textual obeys it
            os.environ.pop("NO_COLOR", None)
        # Without ansi_color, Textual answers NO_COLOR with greys of its own, and black on black.
        super().__init__(driver_class=alt_keys.AltKeyDriver, ansi_color=True)
        self.theme = "ansi-dark"
        self.settings = settings
        self.rich_theme = styles.rich_theme(settings)
        self.console.push_theme(self.rich_theme)
        self._input_history = input_history
        self._composer = Composer(settings, input_history, complete)
        self._input = Horizontal(Caption(Text("›", "you"), id="caret"), self._composer, id="input")
        self._hint = Caption(id="hint")

    def set_input_title(self, title: Text) -> None:
        """Set the input's title. vi's mode goes first, since a narrow pane cuts the end."""
        if mode := self._composer.mode:
            title = Text.assemble((mode, "" if mode == "INSERT" else "bold reverse"), " ", title)
        self._input.border_title = title

    def standing_hint(self, *parts: str) -> str:
        return " · ".join(filter(None, parts))
