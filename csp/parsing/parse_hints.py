"""Hints for mistakes in a settings, mode or profile file that the parser's error does not name."""

import re

_ODD_SPACE = "[\u00a0\u2007\u202f\u3000]"
_FROM_PASTING = {
    r"\A\s*```": "is a code fence. Delete it, and the one at the end",
    rf"(?m)^(?:[ \t-]*|[ \t-]*[\w.]+ *(?:[:=] *)?){_ODD_SPACE}": (
        "has a no-break space, as from a web page. Type a plain space there"
    ),
}
_IN_TOML = {
    r"[=\[,]\s*[“”‘’„]": 'Use straight quotes: "like this".',
    r"=\s*(?i:true|false|yes|no|on|off)\s*(?:#|$)": "Write true or false, in lower case.",
    r"^[^=#]*[^\x00-\x7f]": "A key has only a to z, digits, - and _, unless it is in quotes.",
    r"^\s*[\w.]+\s*:": "Write = after a key, not a colon.",
    r"=\s*(?:[^\W\d]|[/~])": 'Put text in quotes: "like this".',
    r"=\s*#[0-9a-fA-F]{3,6}\b": 'Put a colour in quotes: "#rrggbb".',
}


def from_pasting(text: str) -> tuple[int, str] | None:
    """Return a line's number, and the rest of a sentence about it. Ask only of a rejected file."""
    for pattern, cause in _FROM_PASTING.items():
        if found := re.search(pattern, text):
            return text.count("\n", 0, found.end()) + 1, cause
    return None


def advice(text: str) -> str:
    """Return `from_pasting` as a sentence to append to an error, or nothing."""
    return " Line {} {}.".format(*paste_error) if (paste_error := from_pasting(text)) else ""


def advice_on_toml(text: str, error_text: str) -> str:
    number = re.search(r"at line (\d+)", error_text)
    lines = text.split("\n")
    line = lines[int(number[1]) - 1] if number else lines[-1]
    hints = (f" {hint}" for pattern, hint in _IN_TOML.items() if re.search(pattern, line))
    return advice(text) or next(hints, "")


def check_command(command: str) -> str:
    """Refuse a no-break space, which looks like a space but joins two words for the shell."""
    if re.search(_ODD_SPACE, re.sub(r"""'[^']*'|"[^"]*\"""", "", command)):
        raise ValueError("it has a no-break space, as from a web page. Type a plain space there")
    return command
