"""Read what a wrapper script would run, and with which variables. Nothing of it is run.

This understands assignments, `export`, `unset`, `source` and plain commands. A value that takes
more than that, such as a command's output or an assignment under an `if`, is unknown: None.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

Variables = Mapping[str, str | None]

_DOUBLE_QUOTED = r'"(?:\\.|\$\([^()]*\)|[^"\\])*+"'
_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\))*+\)|`[^`]*`"
_WORD = rf"""(?:'[^']*'|{_DOUBLE_QUOTED}|{_SUBSTITUTION}|\$\{{[^}}]*\}}|\\.|[^\s;&|()'"\\])++"""
_TOKEN = re.compile(rf"#[^\n]*|&&|\|\||[;&|()\n]|{_WORD}", re.DOTALL)
_SEPARATORS = ("&&", "||", ";", "&", "|", "(", ")", "\n")
_PIECE = re.compile(
    r"\$(?P<name>[A-Za-z_]\w*)|\$\{(?P<braced>\w+)(?::?-(?P<default>[^}]*))?\}|\\.|.", re.DOTALL
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_OPENERS = ("if", "case", "for", "while", "until", "{")
_CLOSERS = ("fi", "esac", "done", "}")
_LEADERS = ("then", "else", "elif", "do", "exec", "command")
_ALL_ARGUMENTS = ('"$@"', "$@", '"${@}"', "$*", '${1+"$@"}')
_MAX_SOURCED_FILES = 8


@dataclass(frozen=True)
class ScriptCommand:
    """A command to which the script passes its own arguments on."""

    words: list[str]  # without those arguments. An unknown word stays as it is written
    variables: Variables  # its whole environment


def commands_in(
    script: str, environment: Variables, read: Callable[[str], str]
) -> list[ScriptCommand]:
    """`read` returns the text of a file that the script sources."""
    return list(_Shell(environment, read).run(script))


class _Shell:
    def __init__(self, environment: Variables, read: Callable[[str], str]) -> None:
        self._values = dict(environment)
        self._exported = set(environment)
        self._read = read
        self._depth = 0  # of the blocks that may or may not run
        self._exports_all = False
        self._sourced = 0

    def run(self, script: str) -> Iterator[ScriptCommand]:
        words: list[str] = []
        before = "\n"
        for token in [*_TOKEN.findall(script.replace("\\\n", "")), "\n"]:
            if token in _SEPARATORS:
                is_chained = before in ("&&", "||")
                self._depth += is_chained
                commands = list(self._command(words))
                self._depth -= is_chained
                if "|" not in (before, token):  # in a pipeline, the terminal is not its own
                    yield from commands
                words = []
                before = token
            elif not token.startswith("#"):
                words.append(token)

    def _command(self, words: list[str]) -> Iterator[ScriptCommand]:
        own: dict[str, str | None] = {}
        while words:
            if assignment := _ASSIGNMENT.fullmatch(words[0]):
                own[assignment[1]] = self._expand(assignment[2])
            elif words[0] in (*_OPENERS, *_CLOSERS):
                self._depth = max(self._depth + (1 if words[0] in _OPENERS else -1), 0)
            elif words[0] not in _LEADERS and not (words[0] == "env" and _sets_only(words)):
                break
            words = words[1:]
        if not words:
            for name, value in own.items():
                self._set(name, value)
        elif any(word in _ALL_ARGUMENTS for word in words):
            exported = {name: self._values[name] for name in self._exported & self._values.keys()}
            kept = [self._expand(word) or word for word in words if word not in _ALL_ARGUMENTS]
            yield ScriptCommand(kept, exported | own)
        else:
            yield from self._builtin(words[0], words[1:])

    def _builtin(self, name: str, arguments: list[str]) -> Iterator[ScriptCommand]:
        if name == "export":
            for word in arguments:
                self._exported.add(word.partition("=")[0])
                if assignment := _ASSIGNMENT.fullmatch(word):
                    self._set(assignment[1], self._expand(assignment[2]))
        elif name == "unset":
            for word in arguments:
                self._set(word, "")
        elif name == "set" and any(re.fullmatch(r"-\w*a\w*|allexport", a) for a in arguments):
            self._exports_all = True
        elif name in (".", "source") and arguments and self._sourced < _MAX_SOURCED_FILES:
            self._sourced += 1
            depth = self._depth  # a large file may be cut short, with a block still open
            yield from self.run(self._read(self._expand(arguments[0]) or ""))
            self._depth = depth

    def _set(self, name: str, value: str | None) -> None:
        self._values[name] = None if self._depth else value
        if self._exports_all:
            self._exported.add(name)

    def _expand(self, word: str) -> str | None:
        pieces: list[str | None] = []
        quote = ""
        for piece in _PIECE.finditer(re.sub(r"^~(?=/|$)", "${HOME}", word)):
            text = piece[0]
            if text in ("'", '"') and quote in ("", text):
                quote = "" if quote else text
            elif quote == "'":
                pieces.append(text)
            elif name := piece["name"] or piece["braced"]:
                value = None if name.isdigit() else self._values.get(name, "")
                pieces.append(self._expand(piece["default"] or "") if value == "" else value)
            elif text in ("$", "`"):
                return None
            else:
                pieces.append(text[-1] if not quote or text[-1] in '$`"\\' else text)
        return None if None in pieces else "".join(filter(None, pieces))


def _sets_only(env_command: list[str]) -> bool:
    """With no option, `env A=b program` is the same as `A=b program`."""
    return not "".join(env_command[1:2]).startswith("-")
