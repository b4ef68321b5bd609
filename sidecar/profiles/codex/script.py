"""Read the tool calls out of the JavaScript that a model writes in Codex's code mode.

Nothing is run. A call can be read only if its argument is written out, in place or in a `const`.
"""

import re
from collections.abc import Callable
from typing import Any

_TOKEN = re.compile(
    r"""\s+ | //[^\n]* | /\*.*?(?:\*/|\Z)
    | ( "(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.)*+'? | (?:String\.raw)?`(?:[^`\\]|\\.)*+`?
      | \d[\d_.]* | [\w$]+ | . )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:x(\w\w)|u(\w{4})|u\{(\w+)\}|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_PLACEHOLDER = re.compile(r"(?<!\\)(?:\\\\)*\$\{")
_WORDS = {"true": True, "false": False, "null": None}
_INDIRECT = re.compile(r"\b(?:eval|Function|constructor|globalThis)\b")  # ways to `tools` unnamed
_AFTER_A_CONST = (";", "const", "let", "await", "text")


def calls_in(script: str) -> list[tuple[str, Any]]:
    """Return the tool and the argument of each call, or nothing unless all of them can be read."""
    try:
        return _Reader(script).calls()
    except (ValueError, IndexError, OverflowError, RecursionError):
        return []


class _Reader:
    def __init__(self, script: str) -> None:
        self._tokens: list[str] = [token for token in _TOKEN.findall(script) if token]
        self._at = 0
        self._texts: dict[str, str] = {}  # by the name of their `const`
        self._declared: set[str] = set()

    def calls(self) -> list[tuple[str, Any]]:
        calls = []
        while self._at < len(self._tokens):
            token = self._take()
            if token == "const":
                self._read_const()
            elif token == "tools":
                calls.append(self._call())
            elif _INDIRECT.fullmatch(token) or _may_hide_a_call(token):
                raise ValueError(token)
            else:  # any other use of a name, as for a parameter, may give it another value
                self._texts.pop(token, None)
        return calls

    def _read_const(self) -> None:
        start = self._at
        name = self._take()
        is_new = name not in self._declared
        self._declared.add(name)
        self._texts.pop(name, None)
        try:
            self._expect("=")
            value = self._value()
            is_text = isinstance(value, str) and self._tokens[self._at] in _AFTER_A_CONST
        except ValueError:
            is_text = False
        if not is_text:
            self._at = start
        elif is_new:
            self._texts[name] = value

    def _call(self) -> tuple[str, Any]:
        self._expect(".")
        tool = self._take()
        self._expect("(")
        if self._skip(")"):
            return tool, {}
        argument = self._value()
        self._skip(",")
        self._expect(")")
        return tool, argument

    def _value(self) -> Any:
        value = self._term()
        while isinstance(value, str) and self._skip("+"):
            if not isinstance(more := self._term(), str):
                raise ValueError(more)
            value += more
        return value

    def _term(self) -> Any:
        token = self._take()
        if token == "{":
            return dict(self._items(self._field, "}"))
        if token == "[":
            return self._items(self._value, "]")
        if token[0].isdigit():
            return float(token) if "." in token else int(token)
        if token in _WORDS:
            return _WORDS[token]
        return self._texts[token] if token in self._texts else _text(token)

    def _field(self) -> tuple[str, Any]:
        key = self._take()
        if key in self._texts and self._tokens[self._at] != ":":
            return key, self._texts[key]
        self._expect(":")
        return key if key.isidentifier() else _text(key), self._value()

    def _items(self, read: Callable[[], Any], end: str) -> list[Any]:
        items = []
        while not self._skip(end):
            items.append(read())
            if self._tokens[self._at] != end:
                self._expect(",")
        return items

    def _take(self) -> str:
        self._at += 1
        return self._tokens[self._at - 1]

    def _skip(self, token: str) -> bool:
        is_there = self._tokens[self._at] == token
        self._at += is_there
        return is_there

    def _expect(self, token: str) -> None:
        if not self._skip(token):
            raise ValueError(token)


def _may_hide_a_call(token: str) -> bool:
    """A template can hold code, and so can what only looks like a string after a regex's quote."""
    return token == "\\" or (token[-1] in "\"'`" and bool(re.search(r"\btools\s*[.[]", token)))


def _text(token: str) -> str:
    literal = token.removeprefix("String.raw")
    quote, inside = literal[0], literal[1:-1]
    is_closed = quote in "\"'`" and literal[1:].endswith(quote)
    if not is_closed or (quote == "`" and _PLACEHOLDER.search(inside)):
        raise ValueError(token)
    text = _ESCAPE.sub(_unescape, inside) if literal == token else inside
    return text.encode("utf-16", "surrogatepass").decode("utf-16")  # joins the halves of a pair


def _unescape(found: re.Match[str]) -> str:
    code = found[1] or found[2] or found[3]
    return chr(int(code, 16)) if code else _ESCAPED.get(found[4], found[4])
