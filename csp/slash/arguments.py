"""How slash commands read what follows their name."""

from collections.abc import Collection

from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.messages import ListMessages, MessageView, OneMessage
from csp.protocol.names import did_you_mean
from csp.slash.command import CommandContext


def split(
    argument: str, valued: Collection[str] = (), switches: Collection[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """Return the words and the flags. A phone turns `--` into a dash, so that counts too."""
    words = []
    flags = {}
    rest = iter(argument.replace("=", " ").split())
    for word in map(with_plain_dashes, rest):
        name = word.removeprefix("--").lower()
        if not word.startswith("--"):
            words.append(word)
        elif name in switches:
            flags[name] = ""
        elif name not in valued:
            known = [*valued, *switches]
            hint = did_you_mean(name, known, "--") or "".join(f" --{flag}" for flag in known)
            raise CspError(f"There is no flag {word}.{hint}")
        elif (value := next(rest, None)) is None:
            raise CspError(f"{word} needs a value.")
        else:
            flags[name] = value
    return words, flags


def with_plain_dashes(word: str) -> str:
    return "--" + word[1:] if word[:1] in ("—", "–") and word[1:2].isalpha() else word


def seq(argument: str) -> int | None:
    digits = argument.removeprefix("#")
    if argument and not (digits.isdecimal() and len(digits) < 16):
        raise CspError(f"{argument!r} is not the number of a message, such as 12.")
    return int(digits) if argument else None


async def message(context: CommandContext, argument: str) -> MessageView:
    """Return the one with this number, or else the last."""
    if (number := seq(argument)) is not None:
        return (await context.call(methods.GET_MESSAGE, OneMessage(seq=number))).message
    if not (last := (await context.call(methods.LIST_MESSAGES, ListMessages(limit=1))).messages):
        raise CspError("There is no message yet.")
    return last[0]
