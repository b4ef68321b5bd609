"""Read `csp.env`. 0.1 ran it as a shell script, and here only its assignments count."""

import os
import re
from collections import ChainMap
from collections.abc import Mapping

_ASSIGNMENT = re.compile(r"\s*(?:export\s+)?([A-Za-z_][A-Za-z0-9_]*)\s*=(.*)")
_PIECE = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\s+#.*|(?:[^'"\\\s]|\\.)+|\s+""")
_SPECIAL = re.compile(r"\\(?P<escaped>.)|\$(?:\{(\w+)(?::?-([^}$`]*))?\}|([A-Za-z_]\w*))|`|\$[({]")
_MAX_VALUE_CHARS = 32_768  # a value that names itself twice doubles with each line


class _NeedsAShell(Exception):
    pass


def parse(text: str, environment: Mapping[str, str]) -> tuple[dict[str, str], list[int]]:
    """Return the variables, and the numbers of the lines that only a shell could read."""
    found: dict[str, str] = {}
    known = ChainMap(found, dict(environment))
    skipped = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            name, value = _assignment(line, known)
            found[name.upper() if name.upper().startswith("CSP_") else name] = value
        except _NeedsAShell:
            skipped.append(number)
    return found, skipped


def name_in(line: str) -> str | None:
    match = _ASSIGNMENT.fullmatch(line)
    return match[1] if match else None


def _assignment(line: str, known: Mapping[str, str]) -> tuple[str, str]:
    match = _ASSIGNMENT.fullmatch(line)
    if not match or "\0" in line or len(line) > _MAX_VALUE_CHARS:
        raise _NeedsAShell
    written = re.sub(r"\A\s+#.*", "", match[2]).strip()
    pieces = _PIECE.findall(written)
    if "".join(pieces) != written:  # a quote is left open
        raise _NeedsAShell
    value = ""
    for piece in pieces:
        value += _unquoted(piece, known)
        if len(value) > _MAX_VALUE_CHARS:
            raise _NeedsAShell
    return match[1], os.path.expanduser(value) if written.startswith("~") else value


def _unquoted(piece: str, known: Mapping[str, str]) -> str:
    def expand(special: re.Match[str]) -> str:
        if escaped := special["escaped"]:
            return special[0] if piece[0] == '"' and escaped not in '"\\$`' else escaped
        if not (name := special[2] or special[4]):
            raise _NeedsAShell
        return known.get(name) or special[3] or ""

    if piece[0] == "'":
        return piece[1:-1]
    if piece[0] == '"':
        return _SPECIAL.sub(expand, piece[1:-1])
    if piece[0].isspace():
        return "" if piece.strip() else piece  # a comment, or else the space between two words
    if re.search(r"(?<!\\)[;&|<>]", piece):
        raise _NeedsAShell
    return _SPECIAL.sub(expand, piece)
