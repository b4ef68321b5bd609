"""rich's Markdown, changed where it would hide part of a message or spoil a copy of it."""

from typing import ClassVar

from rich import markdown
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderResult
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.table import Table

from csp.parsing.markdown import message_parser

_PARSER = message_parser()
_TOKENS: dict[tuple[str, ...], str] = {
    ("Keyword",): "syntax.Keyword",
    ("Name", "Tag"): "syntax.Keyword",
    ("Name", "Function"): "syntax.Name",
    ("Name", "Class"): "syntax.Name",
    ("Literal", "String"): "syntax.String",
    ("Literal", "Number"): "syntax.Number",
    ("Comment",): "notice",
    ("Generic", "Inserted"): "added",
    ("Generic", "Deleted"): "removed",
    ("Generic", "Subheading"): "code",
}


def syntax_theme(console: Console) -> ANSISyntaxTheme | None:
    """Return the chat's colours for code. A command's plain console has none."""
    styles = {token: console.get_style(name, default="none") for token, name in _TOKENS.items()}
    return ANSISyntaxTheme(styles) if styles["Keyword",] else None


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar[dict[str, JustifyMethod]] = {}


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        theme = syntax_theme(console) or self.theme
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme=theme, word_wrap=True)


class _Table(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class ChatMarkdown(markdown.Markdown):
    """A message's Markdown, as the chat draws it."""

    elements: ClassVar[dict[str, type[markdown.MarkdownElement]]] = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, text: str, keeps_backticks: bool = False) -> None:
        super().__init__("", code_theme="ansi_dark", hyperlinks=False)
        self.parsed = _PARSER.parse(text)
        for token in (child for block in self.parsed for child in block.children or []):
            if token.type == "softbreak":  # in a chat, a new line is meant as one
                token.type = "hardbreak"
            elif token.type == "code_inline" and keeps_backticks:
                token.content = token.markup + token.content + token.markup
            elif token.markup == "__":  # far more often __init__.py than bold
                token.type = "text"
                token.tag = ""
                token.content = "__"
