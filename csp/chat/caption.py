"""A line or a few of text, in the chat's named styles."""

from rich.text import Text
from textual.visual import VisualType
from textual.widgets import Static


class Caption(Static):
    def __init__(self, text: Text | None = None, id: str | None = None) -> None:
        super().__init__(_as_spans(text or ""), id=id)

    def update(self, content: VisualType = "", *, layout: bool = True) -> None:
        super().update(_as_spans(content), layout=layout)


def _as_spans(content: VisualType) -> VisualType:
    """Textual looks up the styles of a text's spans in the theme, but not that of the whole."""
    return Text.assemble(content) if isinstance(content, Text) else content
