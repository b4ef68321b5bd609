"""Tell an answer's own words from what it quotes: code, diffs and quotations."""

import re
import textwrap
from typing import NamedTuple

from markdown_it import MarkdownIt

from csp.parsing.markdown import bounded

_PARSER = bounded(MarkdownIt("commonmark", {"html": False}).disable("inline"))

_START_OF_A_DIFF = re.compile(r"@@ -\d|diff --git ")
_QUOTED_LINE = re.compile(r"\s*>|\+|-[^-\s]")  # a quotation, an added line, or a removed one


class Separated(NamedTuple):
    own: list[str]  # the answer's lines, with a blank in place of each that it quotes
    code: list[str]  # the text of each block of code


def fenced_lines(lines: list[str]) -> set[int]:
    """Return the indices of the lines that belong to a fenced block of code."""
    text = "\n".join(lines)
    tokens = _PARSER.parse(text) if "```" in text or "~~~" in text else []
    spans = (token.map for token in tokens if token.type == "fence" and token.map)
    return {index for start, end in spans for index in range(start, end)}


def separate(answer: str) -> Separated:
    lines = textwrap.dedent(answer).splitlines()
    code = []
    for token in _PARSER.parse("\n".join(lines)):
        if token.type in ("fence", "code_block") and token.map:
            start, end = token.map
            lines[start:end] = [""] * (end - start)
            code.append(token.content)
    own = []
    is_in_a_diff = False
    for line in lines:
        continues_a_diff = is_in_a_diff and line.startswith((" ", "+", "-", "\\"))
        is_in_a_diff = continues_a_diff or bool(_START_OF_A_DIFF.match(line))
        own.append("" if is_in_a_diff or _QUOTED_LINE.match(line) else line)
    return Separated(own, code)
