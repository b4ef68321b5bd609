"""The pages of the manual, and the commands on them."""

import re
import shlex
from pathlib import Path

from tools.docs import pages

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
}


def shell_lines(text):
    """Return each command that a page shows or runs."""
    return [step.text for step in pages.steps_of(text) if step.kind in ("run", "until", "not run")]


def calls_of_csp(line):
    """Yield the arguments of each `csp` in a line of shell."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    for token in [*lexer, ";"]:
        if token and set(token) <= set("|&;<>"):
            if words and Path(words[0]).name == "csp":
                yield words[1:]
            words = []
        else:
            words.append(token)


def anchors(text):
    headings = re.findall(r"^#+ (.*)", re.sub(r"(?s)```.*?```", "", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
