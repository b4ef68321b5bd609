"""The commands of an API seat's pane."""

from collections.abc import Callable
from typing import NamedTuple

from csp.api_seat.session import ModelSession
from csp.config import access_levels
from csp.protocol.errors import CspError
from csp.protocol.names import did_you_mean


class PaneCommand(NamedTuple):
    usage: str
    summary: str
    run: Callable[[ModelSession, str], str]


def run_command(session: ModelSession, line: str) -> str:
    """Run a slash command, and return what to tell the human."""
    name, *argument = line.strip().removeprefix("/").split(maxsplit=1) or [""]
    if (command := COMMANDS.get(name.lower())) is None:
        hint = did_you_mean(name, COMMANDS, "/")
        raise CspError(f"There is no /{name} here.{hint} /help lists them; // sends a slash.")
    told = command.run(session, "".join(argument))
    session.turns.wake()
    return told


def _model(session: ModelSession, model: str) -> str:
    if model:
        _check_is_idle(session)
        session.switch(model)
    return f"The model is {session.client.endpoint}, at {session.client.endpoint.url}."


def _level(session: ModelSession, word: str) -> str:
    room, name = session.turns.seat.room, session.turns.seat.name
    if word and (level := access_levels.level_of(word)) != access_levels.of(room, name).level:
        access_levels.choose(room, name, access_levels.Access(level=level))
    now = access_levels.of(room, name)
    return f"{now}: {access_levels.LEVELS[now.level]}."


def _clear(session: ModelSession, _: str) -> str:
    _check_is_idle(session)
    session.start_new_conversation()
    return "A new conversation begins."


def _help(session: ModelSession, _: str) -> str:
    return "\n".join(f"{f'/{name} {c.usage}':26}{c.summary}" for name, c in COMMANDS.items())


def _check_is_idle(session: ModelSession) -> None:
    if session.turns.is_busy:
        raise CspError("A turn is under way. Wait for it, or interrupt it.")


COMMANDS = {
    "model": PaneCommand("[PROVIDER/MODEL]", "go on with another model", _model),
    "level": PaneCommand("[limited|full]", "how far its tools reach", _level),
    "clear": PaneCommand("", "begin a new conversation", _clear),
    "help": PaneCommand("", "list these", _help),
}
