"""Keep a message's Markdown quick to parse, and the stars of 2*3*4 and *.py in it.

At each quote, markdown-it may look through all the lines that follow. 16 kB of short quotes would
take it 12 seconds, so past a budget, further quotes are read as plain paragraphs.
"""

import re
from collections.abc import Mapping
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote
from markdown_it.rules_inline import StateInline

_BUDGET_LINES = 100_000
_SPENT = "lines looked through for quotes"
_ENDS = ["paragraph", "reference", "blockquote", "list"]  # what a quote can interrupt
_PLAIN_STAR = re.compile(
    r"(?<=[A-Za-z0-9])\*(?=[A-Za-z0-9(])|(?<=\d)\*\*(?=\d)|(?<![\w*])\*(?=\.\w)"
)
MAX_NESTING = 20  # the parser drops what is nested deeper


def message_parser() -> MarkdownIt:
    """Return a parser that leaves List<T>, images and link definitions as the text they are."""
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING})
    parser.enable(["strikethrough", "table"]).disable(["image", "reference", "entity"])
    return bounded(parser)


def bounded(parser: MarkdownIt) -> MarkdownIt:
    parser.block.ruler.at("blockquote", _quote_within_budget, {"alt": _ENDS})
    parser.inline.ruler.before("emphasis", "plain_star", _plain_star)
    return parser


def is_over_budget(environment: Mapping[str, Any]) -> bool:
    return bool(environment.get(_SPENT, 0) > _BUDGET_LINES)


def _quote_within_budget(state: StateBlock, start: int, end: int, only_asks: bool) -> bool:
    if is_over_budget(state.env) or not blockquote(state, start, end, True):
        return False
    if only_asks:
        return True
    state.env[_SPENT] = state.env.get(_SPENT, 0) + end - start
    return blockquote(state, start, end, False)


def _plain_star(state: StateInline, only_asks: bool) -> bool:
    if not (found := _PLAIN_STAR.match(state.src, state.pos, state.posMax)):
        return False
    state.pending += "" if only_asks else found[0]
    state.pos = found.end()
    return True
