"""The lines that control a run, as typed calls: an agent's `@mode.set`, and the human's `/mode`."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from pydantic import ValidationError

from csp.protocol import methods
from csp.protocol.errors import Refused
from csp.protocol.model import Input, Nothing, describe
from csp.protocol.names import did_you_mean
from csp.protocol.runs import NextTurn, StartRun

MODE_SUFFIXES = (".yaml", ".yml", ".json")

# A quote groups words only where it opens and closes one, so "what's best" needs no care.
_WORD = re.compile(r"""((?:--|—)[\w-]+=)?(?:"([^"]*)"|“([^“”]*)”|'([^']*)')(?!\S)|(\S+)""")
# A phone turns `--` into a dash.
_FLAG = re.compile(r"(?:--|—)([a-z][\w-]*)(=.*)?", re.IGNORECASE | re.DOTALL)
_FORMS = {
    "@mode.set": '@mode.set MODE "topic" [--agents A,B] [--rounds N]',
    "@mode.status": "@mode.status",
    "@turn.next": "@turn.next [SEAT]",
}


class RunControl(NamedTuple):
    method: methods.Method[Any, Any]
    params: Input


def parse_control(line: str) -> RunControl:
    verb, _, rest = " ".join(line.split()).partition(" ")
    verb = verb.lower().rstrip(".")
    if verb == "@mode.set" and rest:
        return RunControl(methods.START_RUN, parse_start(rest))
    if verb == "@mode.status" and not rest:
        return RunControl(methods.STATUS, Nothing())
    if verb == "@turn.next" and re.fullmatch(r"@?[\w-]{0,32}", rest):
        return RunControl(methods.NEXT_TURN, NextTurn(seat=rest or None))
    if verb in _FORMS:
        raise Refused(f"Write it as: {_FORMS[verb]}")
    hint = did_you_mean(verb, _FORMS) or f" There are: {', '.join(_FORMS)}."
    raise Refused(f"There is no such command.{hint}")


def parse_start(text: str) -> StartRun:
    """Read `MODE topic words --name value`. The flags may stand anywhere after the mode."""
    mode, *rest = text.split(maxsplit=1)
    line = "".join(rest)
    topic = ""
    options = {}
    words = _WORD.finditer(line)
    end = 0
    for word in words:
        space = line[end : word.start()]
        end = word.end()
        flag = _FLAG.fullmatch(_unquoted(word)) if word[1] or word[5] else None
        if flag is None:
            is_whole_topic = not topic and re.match(r"\s*(?:--|—\w|$)", line[end:])
            topic += space + (_unquoted(word) if is_whole_topic else word[0])
        elif flag[2]:
            options[flag[1].lower()] = flag[2][1:]
        elif (value := next(words, None)) and not _FLAG.fullmatch(value[0]):
            options[flag[1].lower()] = _unquoted(value)
            end = value.end()
        else:
            raise Refused(f"{flag[0]} needs a value. If it is part of the topic, quote the topic.")
    try:
        return StartRun(
            mode=mode,
            topic=topic.strip(),
            options={name.replace("-", "_"): value for name, value in options.items()},
        )
    except ValidationError as error:
        raise Refused(describe(error)) from None


def parse_text_and_flags(
    line: str, valued: Collection[str], switches: Collection[str]
) -> tuple[str, dict[str, str]]:
    """Read free text, with flags before or after it. The text stays exactly as it was typed.

    Such text often speaks of flags, so one in its midst is no flag. A switch counts only after it.
    """
    words = list(_WORD.finditer(line))
    flags = {}
    while words and (found := _flag_at(words[:2], valued, switches=())):
        flags[found.name] = found.value
        del words[: found.words]
    while words and (found := _last_flag(words, switches)):
        flags.setdefault(found.name, found.value)
        del words[-found.words :]
    for position, word in enumerate(words):
        if (name := _flag_name(word)) in valued or (name in switches and position == 0):
            raise Refused(
                f"--{name.replace('_', '-')} goes after the text, with any value in quotes, as in "
                "--check 'pytest -q'. If it is part of the text, quote the text."
            )
    if len(words) == 1 and not words[0][1]:
        return _unquoted(words[0]).strip(), flags
    return (line[words[0].start() : words[-1].end()] if words else ""), flags


class _Flag(NamedTuple):
    name: str
    value: str
    words: int  # that it takes up


def _last_flag(words: list[re.Match[str]], switches: Collection[str]) -> _Flag | None:
    for size in (1, 2):
        found = _flag_at(words[-size:], None, switches)
        if found and found.words == size:
            return found
    return None


def _flag_at(
    words: list[re.Match[str]], valued: Collection[str] | None, switches: Collection[str]
) -> _Flag | None:
    """Return the flag that these words begin with. With `valued` None, any name can be one."""
    name = _flag_name(words[0])
    _, equals, value = _unquoted(words[0]).partition("=")
    if name in switches:
        return None if equals else _Flag(name, "", 1)
    if not name or not (valued is None or name in valued):
        return None
    if equals:
        return _Flag(name, value, 1)
    return _Flag(name, _unquoted(words[1]), 2) if words[1:] and not _flag_name(words[1]) else None


def _flag_name(word: re.Match[str]) -> str:
    """Return nothing for a word in quotes."""
    flag = _FLAG.fullmatch(_unquoted(word)) if word[1] or word[5] else None
    return flag[1].lower().replace("-", "_") if flag else ""


def is_a_path(mode: str) -> bool:
    return "/" in mode or mode.lower().endswith(MODE_SUFFIXES)


def _unquoted(word: re.Match[str]) -> str:
    return "".join(filter(None, word.groups()))
