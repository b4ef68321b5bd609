"""An agent's Markdown in the few styles that Telegram has. Nothing is hidden, not even a link."""

import re
from collections.abc import Iterable, Iterator, Sequence

from markdown_it.tree import SyntaxTreeNode as Node
from wcwidth import wcswidth

from csp.parsing.markdown import MAX_NESTING, message_parser
from csp.protocol.text import plain
from csp.telegram.spans import Span, block, code, text_of

_PARSER = message_parser()
_WIDEST = 60  # else one long cell would pad every row to its length
_STYLES = {"strong": "bold", "em": "italic", "s": "strikethrough"}
_LANGUAGE = re.compile(r"[\w+#-]{1,20}(?!\S)", re.ASCII)


def render(text: str) -> list[Span]:
    tokens = _PARSER.parse(text)
    every = (token for outer in tokens for token in (outer, *(outer.children or ())))
    if any(token.level >= MAX_NESTING - 1 for token in every):
        return [Span(text)]
    return list(_blocks(Node(tokens).children, "", "\n\n"))


def columns(rows: Sequence[Sequence[str]]) -> Span:
    widths = [min(max(map(wcswidth, column)), _WIDEST) for column in zip(*rows, strict=True)]
    padded = (
        (cell + " " * (width - wcswidth(cell)) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    return block("\n".join("  ".join(row).rstrip() for row in padded))


def _blocks(nodes: Iterable[Node], margin: str, gap: str) -> Iterator[Span]:
    """Render the blocks of a node. The first line's margin is written already."""
    for number, node in enumerate(nodes):
        if number:
            yield Span(gap + margin)
        yield from _block(node, margin)


def _block(node: Node, margin: str) -> Iterator[Span]:
    match node.type:
        case "fence" | "code_block":
            language = _LANGUAGE.match(node.info.strip())
            yield block(node.content.rstrip("\n"), language[0] if language else "")
        case "bullet_list" | "ordered_list":
            yield from _blocks(node.children, margin, "\n")
        case "list_item":
            yield Span(f"{node.info}{node.markup} " if node.info else "• ")
            yield from _blocks(node.children, margin + "    ", "\n")
        case "blockquote":
            yield Span("▎")
            yield from _blocks(node.children, margin + "▎", "\n")
        case "table":
            rows = (row.children for section in node.children for row in section.children)
            yield columns([[text_of(_inline(cell, (), "")) for cell in row] for row in rows])
        case "hr":
            yield Span("———")
        case _:
            yield from _inline(node, ("bold",) if node.type == "heading" else (), margin)


def _inline(parent: Node, styles: tuple[str, ...], margin: str) -> Iterator[Span]:
    for node in parent.children:
        match node.type:
            case "text":
                yield Span(plain(node.content), styles)  # an <autolink> comes percent-decoded
            case "code_inline":
                yield code(node.content)
            case "softbreak" | "hardbreak":  # in a chat, a new line is meant as one
                yield Span("\n" + margin)
            case "link":
                yield from (label := list(_inline(node, styles, margin)))
                if (target := " ".join(map(str, node.attrs.values()))) != text_of(label):
                    yield Span(f" ({plain(target)})")
            case "strong" if node.markup == "__":  # far more often __init__.py than bold
                yield from (Span("__", styles), *_inline(node, styles, margin), Span("__", styles))
            case kind:
                more = {_STYLES[kind]} if kind in _STYLES else set()
                yield from _inline(node, tuple(sorted({*styles, *more})), margin)
