"""A text that a shell can print names a `csp` command, or says where to type a slash command."""

import ast
import re
from pathlib import Path

from csp.slash.lines import COMMANDS

ROOT = Path(__file__).parents[2]
SOURCES = ("csp/cli", "gateway/goals", "gateway/room", "modes", "sidecar")
SLASH_COMMAND = re.compile(rf"(?<=[ `])/(?:{'|'.join(COMMANDS)}|add|remove)\b|^/(?:end|grant)\b")
EXEMPT = "sidecar/profiles"  # its texts are about a CLI's own commands


def texts_in(path):
    tree = ast.parse(path.read_text())
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if is_text and node not in docstrings:
            yield node.value


def test_no_hint_for_a_shell_gives_only_a_slash_command():
    paths = [path for folder in SOURCES for path in (ROOT / folder).rglob("*.py")]
    hints = [
        (path.name, text)
        for path in paths
        if not str(path.relative_to(ROOT)).startswith(EXEMPT)
        for text in texts_in(path)
        if SLASH_COMMAND.search(text)
    ]
    assert hints
    assert [hint for hint in hints if not re.search("in the chat|in its pane", hint[1])] == []
