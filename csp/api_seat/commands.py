"""The commands of an API seat's pane."""

from collections.abc import Callable
from typing import NamedTuple

from csp.api_seat.seat import ApiSeat
from csp.config import access_levels
from csp.protocol.errors import CspError
from csp.protocol.names import did_you_mean


class PaneCommand(NamedTuple):
    usage: str
    summary: str
    run: Callable[[ApiSeat, str], str]


def run_command(seat: ApiSeat, line: str) -> str:
    """Return what to tell the human."""
    name, *argument = line.strip().removeprefix("/").split(maxsplit=1) or [""]
    if (command := COMMANDS.get(name.lower())) is None:
        hint = did_you_mean(name, COMMANDS, "/")
        raise CspError(f"There is no /{name} here.{hint} /help lists them; // sends a slash.")
    told = command.run(seat, "".join(argument))
    seat.look_again()
    return told


def _model(seat: ApiSeat, model: str) -> str:
    if model:
        _check_is_idle(seat)
        seat.session.switch(model)
    return f"The model is {seat.session.client.endpoint}, at {seat.session.client.endpoint.url}."


def _level(seat: ApiSeat, word: str) -> str:
    room, name = seat.enrollment.room, seat.enrollment.name
    if word and (level := access_levels.level_of(word)) != access_levels.of(room, name).level:
        access_levels.choose(room, name, access_levels.Access(level=level))
    now = access_levels.of(room, name)
    return f"{now}: {access_levels.LEVELS[now.level]}."


def _clear(seat: ApiSeat, _: str) -> str:
    _check_is_idle(seat)
    seat.session.start_new_conversation()
    return "A new conversation begins."


def _help(seat: ApiSeat, _: str) -> str:
    return "\n".join(f"{f'/{name} {c.usage}':26}{c.summary}" for name, c in COMMANDS.items())


def _check_is_idle(seat: ApiSeat) -> None:
    if seat.is_busy:
        raise CspError("A turn is under way. Wait for it, or interrupt it.")


COMMANDS = {
    "model": PaneCommand("[PROVIDER/MODEL]", "go on with another model", _model),
    "level": PaneCommand("[limited|full]", "how far its tools reach", _level),
    "clear": PaneCommand("", "begin a new conversation", _clear),
    "help": PaneCommand("", "list these", _help),
}
