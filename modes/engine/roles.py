"""Give a mode's parameters their values and its roles their seats, or refuse to begin."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from csp.modes.format.schema import Mode, Value
from csp.modes.format.scope import AGENTS, ORCHESTRATOR
from csp.protocol.errors import FieldError, Refused
from csp.protocol.names import HUMAN, as_addressed, did_you_mean
from csp.protocol.text import count


class AvailableSeats(NamedTuple):
    """The seats that could take part in a run."""

    agents: list[str]
    orchestrator: str | None
    unavailable: Mapping[str, str]  # a seat -> why it cannot
    is_attended: bool  # the human is at the chat, so a role may fall to them unasked


class RoleAssignment(NamedTuple):
    """The value of each parameter, and the seats of each role."""

    params: dict[str, Value]
    roles: dict[str, list[str]]


def assign(
    name: str, mode: Mode, options: Mapping[str, str], available: AvailableSeats
) -> RoleAssignment:
    """Work out a run's parameters and roles, or raise Refused.

    `options` maps a parameter to its value, and a role to its seats. `agents` counts as a role.
    """
    known = [AGENTS, *mode.params, *mode.roles]
    for key in options:
        if key not in known:
            hint = did_you_mean(key, known, "--") or f" It has --{', --'.join(known)}."
            problem = f"{name} has no such option."
            raise FieldError(key, problem, f"{name} has no option --{key}.{hint}")
    named = {
        role: _seats(role, seats, available)
        for role, seats in options.items()
        if role not in mode.params
    }
    return RoleAssignment(params(name, mode, options), _roles(name, mode, named, available))


def seats_in(text: str) -> list[str]:
    return [as_addressed(word) for word in text.replace(",", " ").split()]


def params(name: str, mode: Mode, options: Mapping[str, str]) -> dict[str, Value]:
    values = {}
    for key, param in mode.params.items():
        text = options.get(key, param.default)
        if text is None:
            message = f"{name} needs --{key}. {param.help}".strip()
            raise FieldError(key, f"{name} needs a value here.", message)
        try:
            values[key] = param.read(text)
        except ValueError as error:
            raise FieldError(key, f"{error}.") from None
    return values


def _seats(role: str, text: str, available: AvailableSeats) -> list[str]:
    seats = seats_in(text)
    present = [*available.agents, *filter(None, [available.orchestrator]), HUMAN]
    if not seats:
        raise FieldError(role, "it names no seat. `csp status` lists the seats.")
    for seat in seats:
        if seat in available.unavailable:
            raise Refused(f"{seat} cannot take part: {available.unavailable[seat]}.")
        if seat not in present:
            hint = did_you_mean(seat, present)
            raise Refused(f"No seat is called {seat!r}.{hint} Present: {', '.join(present)}.")
        if seats.count(seat) > 1:
            raise FieldError(role, f"it names {seat} twice.")
    return seats


def _roles(
    name: str, mode: Mode, named: dict[str, list[str]], available: AvailableSeats
) -> dict[str, list[str]]:
    agents = named.pop(AGENTS, None) or available.agents
    for key, seats in named.items():
        role = mode.roles[key]
        least = max(mode.roles[key].seats, 1)
        if len(seats) < least or (len(seats) > least and not role.takes_the_rest):
            needs = ("at least " if role.takes_the_rest else "") + count(least, "seat")
            raise FieldError(key, f"it takes {needs}, and was given {len(seats)}.")
    left = {key: role for key, role in mode.roles.items() if key not in named and key != AGENTS}
    needed = sum(role.seats for role in left.values())
    if AGENTS in mode.roles or not mode.roles:
        needed = max(needed, mode.roles[AGENTS].seats if mode.roles else 1)
    free = _free(mode, agents, named, needed)
    if len(free) < needed:
        problem = f"{name} needs {count(needed, 'agent')}, and has {', '.join(free) or 'none'}."
        raise FieldError(AGENTS, problem, f"{problem} Add more, or name them with --agents.")
    is_exact = AGENTS in mode.roles and not mode.roles[AGENTS].takes_the_rest
    roles = named | {
        AGENTS: free[: mode.roles[AGENTS].seats] if is_exact else free,
        HUMAN: [HUMAN],
        ORCHESTRATOR: list(filter(None, [available.orchestrator])),
    }
    for key, role in sorted(left.items(), key=lambda item: item[1].takes_the_rest):
        share = len(free) if role.takes_the_rest else role.seats
        roles[key], free = free[:share], free[share:]
    for key, role in left.items():
        candidates = (other for other in role.stand_ins if other != HUMAN or available.is_attended)
        roles[key] = roles[key] or [seat for other in candidates for seat in roles[other]][:1]
    return roles


def _free(mode: Mode, agents: Sequence[str], named: dict[str, list[str]], needed: int) -> list[str]:
    """Return the agents that are left for the unnamed roles.

    A named judge takes no other part, unless the others would be too few without it.
    """
    counted = {seat for key, seats in named.items() if mode.roles[key].seats for seat in seats}
    free = [seat for seat in agents if seat not in counted]
    apart = [seat for seat in free if not any(seat in seats for seats in named.values())]
    return apart if len(apart) >= needed else free
