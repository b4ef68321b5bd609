"""Cut a text into the pieces that are indexed and shown. No I/O."""

import functools
import importlib
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

MAX_CHARS = 1200
_GRAMMARS = {  # by a file's ending: the package `tree_sitter_NAME`, and its function
    **dict.fromkeys(("py", "pyi"), ("python", "language")),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), ("javascript", "language")),
    **dict.fromkeys(("ts", "mts", "cts"), ("typescript", "language_typescript")),
    "tsx": ("typescript", "language_tsx"),
    "go": ("go", "language"),
    "rs": ("rust", "language"),
}
# The grammars' names for nodes do not clash, so one set serves them all.
_WITH_MEMBERS = {"class_definition", "class_declaration", "abstract_class_declaration", "class"}
_WITH_MEMBERS |= {"internal_module", "impl_item", "trait_item", "mod_item"}
_DEFINITIONS = _WITH_MEMBERS | {
    "function_definition",
    "function_declaration",
    "generator_function_declaration",
    "arrow_function",
    "function_expression",
    "method_definition",
    "method_declaration",
    "interface_declaration",
    "type_alias_declaration",
    "enum_declaration",
    "type_spec",
    "function_item",
    "struct_item",
    "enum_item",
    "union_item",
    "macro_definition",
}
_WRAPPERS = {  # each has what it defines as its last child
    "decorated_definition",
    "export_statement",
    "type_declaration",
    "expression_statement",
    "lexical_declaration",
    "variable_declaration",
    "variable_declarator",
    "assignment_expression",
    "field_definition",
    "public_field_definition",
}
_PREAMBLES = {"comment", "line_comment", "block_comment", "attribute_item", "decorator"}
_DEEPEST = 8


class Chunk(NamedTuple):
    line: int
    title: str  # searched with it, and not shown
    text: str


def of_file(path: str, text: str) -> list[Chunk]:
    """Cut a file by definition where tree-sitter knows its language, and otherwise by lines."""
    lines = text.split("\n")
    place = " ".join(path.split("/")[-2:])  # what is further up says little, and is in every title
    starts = {0: "", **dict(_definition_starts(path, text)), len(lines): ""}
    return [
        chunk
        for start, end in pairwise(sorted(starts))
        for chunk in by_lines("\n".join(lines[start:end]), f"{place} {starts[start]}", start + 1)
    ]


def by_lines(text: str, title: str = "", line: int = 1) -> Iterator[Chunk]:
    """Yield pieces of about one size."""
    start = 0
    while start < len(text):
        left = len(text) - start
        end = cut(text, start, start + math.ceil(left / math.ceil(left / MAX_CHARS)))
        piece = text[start:end]
        if any(map(str.isalnum, piece)):
            body = piece.lstrip("\n")
            yield Chunk(line + len(piece) - len(body), title, body.rstrip())
        start = end
        line += piece.count("\n")


def cut(text: str, start: int, most: int) -> int:
    """Return where a piece ends: after a paragraph, else a line, else a word."""
    if most >= len(text):
        return len(text)
    for mark, earliest in (("\n\n", (start + most) // 2), ("\n", start), (" ", start)):
        if (found := text.rfind(mark, earliest, most)) > start:
            return found + len(mark)
    return most


def _definition_starts(path: str, text: str) -> Iterator[tuple[int, str]]:
    """Yield each row, from 0, at which other names come into force, and those names."""
    if grammar := _GRAMMARS.get(path.rpartition(".")[2].lower()):
        yield from _starts_in(_parser(*grammar).parse(text.encode()).root_node, ())


@functools.cache
def _parser(name: str, function: str) -> Parser:
    return Parser(Language(getattr(importlib.import_module(f"tree_sitter_{name}"), function)()))


def _starts_in(parent: Node, outer: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    for child in parent.named_children:
        node, name = _unwrapped(child)
        if node.type in _DEFINITIONS:
            names = (*outer, name)
            yield _first_row(child), " ".join(names)
            body = node.child_by_field_name("body")
            if body and node.type in _WITH_MEMBERS and len(names) < _DEEPEST:
                yield from _starts_in(body, names)
            yield child.end_point[0] + 1, " ".join(outer)


def _unwrapped(node: Node) -> tuple[Node, str]:
    name = _name_of(node)
    while node.type in _WRAPPERS and node.named_children:
        node = node.named_children[-1]
        name = name or _name_of(node)
    return node, name


def _name_of(node: Node) -> str:
    named = next(filter(None, map(node.child_by_field_name, ("name", "left", "type"))), None)
    return (named.text or b"").decode(errors="replace")[:100] if named else ""


def _first_row(node: Node) -> int:
    """Return a definition's first row, with the comments and attributes right above it."""
    while (above := node.prev_named_sibling) and above.type in _PREAMBLES:
        row, column = above.end_point
        is_adjacent = row + bool(column) >= node.start_point[0]
        if not is_adjacent or above.start_point[1] != node.start_point[1]:
            break
        node = above
    return node.start_point[0]
