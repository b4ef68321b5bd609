"""Where a file's functions, classes and types begin, by tree-sitter."""

import functools
import importlib
from collections.abc import Iterator

from tree_sitter import Language, Node, Parser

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
    *("function_definition", "function_declaration", "generator_function_declaration"),
    *("arrow_function", "function_expression", "method_definition", "method_declaration"),
    *("interface_declaration", "type_alias_declaration", "enum_declaration", "type_spec"),
    *("function_item", "struct_item", "enum_item", "union_item", "macro_definition"),
}
_WRAPPERS = {  # each has what it defines as its last child
    *("decorated_definition", "export_statement", "type_declaration", "expression_statement"),
    *("lexical_declaration", "variable_declaration", "variable_declarator"),
    *("assignment_expression", "field_definition", "public_field_definition"),
}
_PREAMBLES = {"comment", "line_comment", "block_comment", "attribute_item", "decorator"}
_DEEPEST = 8


def starts(path: str, text: str) -> Iterator[tuple[int, str]]:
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
    """The comments and attributes that stand right above a definition belong to it."""
    while (above := node.prev_named_sibling) and above.type in _PREAMBLES:
        row, column = above.end_point
        is_adjacent = row + bool(column) >= node.start_point[0]
        if not is_adjacent or above.start_point[1] != node.start_point[1]:
            break
        node = above
    return node.start_point[0]
