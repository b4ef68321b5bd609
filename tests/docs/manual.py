"""The pages of the manual, and the commands on them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
}


def shell_lines(text):
    """Yield each command of the `sh` blocks. An indented line continues the one above."""
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        yield from re.split(r"\n(?! )", block.strip())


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
