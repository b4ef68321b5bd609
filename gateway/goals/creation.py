"""Make a goal: settle all that its run will be given, or refuse it."""

import itertools
from typing import NamedTuple

from csp.config.csp_toml import GoalSettings
from csp.gateway.goals.state import Goal, GoalIndex
from csp.gateway.room.room import Room
from csp.gateway.room.runs import run_control
from csp.modes.format.schema import Mode
from csp.modes.goals.steps.base import is_for_goals
from csp.protocol.errors import FieldError, Refused
from csp.protocol.goals import STEPS_VERSION, Checkout, CreateGoal, GoalInput, worker
from csp.protocol.names import did_you_mean
from csp.protocol.records import GoalStatusChanged
from csp.protocol.runs import StartRun
from csp.protocol.seats import SeatTraits
from csp.protocol.text import plain

MAX_OPEN = 8


class RepositoryInfo(NamedTuple):
    """What was found in the repository."""

    checkout: Checkout
    worktrees: str
    last_goal: int  # that any room has had there
    settings: GoalSettings  # as the files have them now
    untrusted_check: bool = False  # the project's file names one, and is not in force
    sandbox: str = ""  # the one that works on this system, if any


def create(room: Room, by: str, wanted: CreateGoal, repository: RepositoryInfo) -> Goal:
    state = room.state
    settings = repository.settings
    if wanted.key is not None and (earlier := state.runs.keys.get((by, wanted.key))):
        return state.folds[GoalIndex].by_run[earlier]
    if not plain(wanted.text).strip():
        raise Refused("Say what the goal is.")
    if len(state.folds[GoalIndex].open) >= MAX_OPEN:
        raise Refused(f"A room can have {MAX_OPEN} open goals. Finish or cancel one first.")
    if (budget := settings.budget.changed(wanted.budget)).is_unlimited:
        cause = "A goal runs unattended, so it needs a limit"
        problem = f"{cause}. Set `budget` under [goals] in csp.toml."
        raise FieldError("budget", problem, f"{cause}, such as --max-cost 10.")
    brief = brief_for(room, wanted, repository)
    start = StartRun(
        mode=wanted.mode or settings.mode,
        topic=wanted.text,
        context=wanted.context,
        options=wanted.options | {"agents": ",".join(brief.agents)},
        folder=f"{brief.worktree()}/{brief.checkout.subfolder}",
        key=wanted.key,
    )
    loaded = room.files.load_mode(start.mode.lower(), wanted.source)
    _check_options(start.mode, loaded[start.mode.lower()].mode, wanted.options)
    if not any(is_for_goals(each.mode) for each in loaded.values()):
        hint = "`csp modes show autopilot` prints an example."
        raise Refused(f"{start.mode.lower()} is not a mode for goals. {hint}")
    setup = run_control.set_up(loaded, start, run_control.available_seats(room, is_attended=False))
    setup = setup.model_copy(update={"goal": brief})
    run = run_control.start_in_background(room, by, start, setup, budget)
    goal = state.folds[GoalIndex].by_run[run]
    created = GoalStatusChanged(
        goal=goal.id, run=goal.run, move="create", status=goal.status, by=by, reason=goal.title
    )
    room.emit(created)
    return goal


def brief_for(room: Room, wanted: CreateGoal, repository: RepositoryInfo) -> GoalInput:
    settings = repository.settings
    agents = _agents(room, wanted.agents)
    if repository.untrusted_check and wanted.check is None:
        cause = "The check in csp.toml is not trusted yet. Run `csp trust`"
        raise FieldError("check", f"{cause}.", f"{cause}, or give --check.")
    numbers = [repository.last_goal, *(int(name[1:]) for name in room.state.folds[GoalIndex].all)]
    return GoalInput(
        id=f"g{max(numbers) + 1}",
        steps_version=STEPS_VERSION,
        check=(settings.check if wanted.check is None else wanted.check).strip(),
        setup=(settings.setup if wanted.setup is None else wanted.setup).strip(),
        yes=wanted.yes,
        checkout=repository.checkout,
        worktrees=repository.worktrees,
        crew=_free_worker_number(room, agents),
        agents={name: _traits(room, name) for name in agents},
        rules=room.settings.routing.rules,
        variables=wanted.variables,
        uses_a_sandbox=settings.sandbox,
        sandbox=repository.sandbox if settings.sandbox else "",
    )


def _check_options(name: str, mode: Mode, options: dict[str, str]) -> None:
    """Refuse an unknown option. A run's hint would name flags, which a goal does not take."""
    if unknown := sorted(options.keys() - {*mode.params, *mode.roles}):
        hint = did_you_mean(unknown[0], mode.params)
        raise Refused(f"{name} has no parameter {unknown[0]!r}.{hint}")


def _agents(room: Room, named: list[str]) -> list[str]:
    """Return the goal's agents. They must be on this machine, where their workers start."""
    seats = [room.seat(name) for name in named]
    for seat in seats:
        if seat.via or not seat.wakeable:
            why = "it is on another machine" if seat.via else "it runs no program"
            raise Refused(f"{seat.id} cannot work on a goal: {why}.")
    present = run_control.available_seats(room, is_attended=False).agents
    agents = [s.id for s in seats] or [name for name in present if not room.seat(name).via]
    if not agents:
        raise Refused("A goal needs an agent on this machine. Add one with `csp add SEAT`.")
    if len({worker(agent, 1) for agent in agents}) < len(set(agents)):
        raise Refused("The names of a goal's agents must differ in their first 27 characters.")
    return agents


def _free_worker_number(room: Room, agents: list[str]) -> int:
    """Return the lowest number that is free, so that old worktrees and seats are used again."""
    goals = room.state.folds[GoalIndex]
    taken = {goal.brief.crew for goal in goals.open.values()}
    former = {name for goal in goals.all.values() for name in goal.brief.workers}
    others = room.state.seats.keys() - former
    return next(
        crew
        for crew in itertools.count(1)
        if crew not in taken
        if not any(worker(agent, crew, twin) in others for agent in agents for twin in (0, 1))
    )


def _traits(room: Room, name: str) -> SeatTraits:
    seat = room.settings.seat(name)
    return SeatTraits(strengths=seat.strengths, tier=seat.tier)
