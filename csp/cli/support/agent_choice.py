"""Which agents a plain `csp up` starts at a terminal: ask once, and remember the answer."""

import contextlib

from csp.cli.support import agent_choice_answers
from csp.cli.support.output import print_table, warn
from csp.launcher import chosen_agents, installed, plan
from csp.protocol.errors import CspError, WrongUsage

_WITHOUT_ASKING = 2  # this many agents start without a question
_TO_ACCEPT = ("", "y", "yes", "ok")
_TO_CANCEL = ("q", "quit", "exit", "cancel", "none")
_CANCELLED = "Cancelled. Nothing was started or saved."


def is_needed() -> bool:
    return len(plan.installed_agents()) > _WITHOUT_ASKING


def remembered() -> list[str]:
    """Return the chosen agents that are still installed. The others stay in the file."""
    if not (chosen := chosen_agents.read()):
        return []
    present = [agent.name for agent in installed.agents()]
    for name in chosen:
        if name not in present:
            warn(f"You chose {name}, but it is no longer installed, so it is skipped.")
    return [name for name in chosen if name in present]


def ask() -> list[str]:
    """Show the installed agents, and save the user's answer."""
    agents = sorted(installed.agents(), key=_place_in_the_list)
    if not agents:
        raise CspError("No agent CLI is on PATH. `csp doctor` says how to get one.")
    print("Which agents should `csp up` start?")
    print("Each message to everyone costs tokens for every agent in the room.")
    print()
    print_table(*(_row(number, agent) for number, agent in enumerate(agents, 1)))
    print()
    print(f"CSP saves your choice for all projects, in {chosen_agents.path()}.")
    print("`csp up --choose` changes it, and `csp add NAME` adds an agent to an open room.")
    print("Enter accepts the agents in brackets, and Ctrl-C cancels.")
    chosen = _read_choice([agent.name for agent in agents], _default(agents))
    chosen_agents.write(chosen)
    return chosen


def _place_in_the_list(agent: installed.Agent) -> tuple[bool, int, str]:
    return agent.route == "acp", -agent.profile.priority, agent.name


def _row(number: int, agent: installed.Agent) -> tuple[str, ...]:
    place = f"{agent.path} (over ACP)" if agent.route == "acp" else agent.path
    if not agent.profile.asks_permission:
        place += " (has no permission prompts)"
    return "", f"{number}.", agent.name, place


def _default(agents: list[installed.Agent]) -> list[str]:
    """Return the earlier choice, or else the first agents. An ACP program might be no agent."""
    names = [agent.name for agent in agents]
    with contextlib.suppress(CspError):  # the answer replaces a damaged file
        if earlier := [name for name in chosen_agents.read() if name in names]:
            return earlier
    usual = [agent.name for agent in agents if agent.route != "acp"]
    return (usual or names)[:_WITHOUT_ASKING]


def _read_choice(names: list[str], default: list[str]) -> list[str]:
    while True:
        answer = _read_line(
            f"Numbers or names, or `{agent_choice_answers.ALL}` [{' '.join(default)}]: "
        )
        if answer.lower() in _TO_ACCEPT and answer.lower() not in names:
            return default
        if answer.lower() in _TO_CANCEL and answer.lower() not in names:
            raise CspError(_CANCELLED)
        try:
            return agent_choice_answers.picked(answer, names)
        except WrongUsage as error:
            print(error)


def _read_line(question: str) -> str:
    try:
        return input(question).strip()
    except UnicodeDecodeError as error:
        return error.object.decode(errors="replace").strip()
    except EOFError:
        print()
        raise CspError(_CANCELLED) from None
    except KeyboardInterrupt:
        print()
        warn(_CANCELLED)
        raise
