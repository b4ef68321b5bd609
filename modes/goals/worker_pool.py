"""A goal's workers and their worktrees: which are free, which have failed, and how one is prepared.

A task holds a worktree for one step at a time, since all that it has done is then in a commit. So a
seat can review one task between two attempts at another, and no two tasks can deadlock.
"""

import contextlib
from collections.abc import Collection, Iterator

from csp.modes.engine.coroutines import Playing, Until
from csp.modes.engine.results import Output
from csp.modes.goals import operations, plans
from csp.modes.goals.progress import ActiveGoal, ActiveTask, LostTurn
from csp.protocol.goals import worker
from csp.protocol.seats import SeatChoice, Work
from csp.protocol.text import fenced, one_line, with_reason

MAX_LOST_IN_A_ROW = 2  # a crash may not repeat, and a seat that is out of quota fails again at once
SETUP_SECONDS = 1800


def usable(goal: ActiveGoal, with_second_workers: bool = False) -> list[str]:
    """Return the workers of the agents that still answer. A single agent has two workers."""
    brief = goal.brief
    agents = [name for name in brief.agents if goal.lost_in_a_row.get(name, 0) < MAX_LOST_IN_A_ROW]
    indexes = (0,) if agents[1:] and not with_second_workers else (0, 1)
    return [worker(agent, brief.crew, index) for index in indexes for agent in agents]


def pick(
    goal: ActiveGoal, work: Work, task: ActiveTask, avoid: Collection[str] = ()
) -> SeatChoice | None:
    """Choose a worker that is not in `avoid`. One that has lost a turn comes last."""
    brief = goal.brief

    def lost_turns(name: str) -> int:
        return goal.lost_in_a_row.get(brief.workers[name], 0)

    left = [name for name in usable(goal) if name not in avoid]
    if work == "review":  # prefer a second worker to an author, and an earlier author to nobody
        workers = [name for name in usable(goal, with_second_workers=True) if name not in avoid]
        left = _non_authors(left, task) or _non_authors(workers, task) or left
    if not left:
        return None
    best = [name for name in left if lost_turns(name) == min(map(lost_turns, left))]
    by_agent = {brief.workers[name]: name for name in reversed(best)}  # its first worker wins
    agents = [agent for agent in brief.agents if agent in by_agent]
    free = [agent for agent in agents if brief.worktree(by_agent[agent]) not in goal.busy]
    choice = plans.choose(brief, work, task.planned, agents, free)
    return SeatChoice(seat=by_agent[choice.seat], reason=choice.reason)


def find(
    goal: ActiveGoal, work: Work, task: ActiveTask, avoid: Collection[str] = ()
) -> Playing[SeatChoice]:
    """Like `pick`. If nobody is left, the human is asked."""
    while (choice := pick(goal, work, task, avoid)) is None:
        losses = [loss for agent, loss in goal.last_losses.items() if agent in goal.lost_in_a_row]
        causes = "; ".join(f"{loss.worker}: {loss.reason}" for loss in losses)
        screens = [f"{x.worker} last showed:\n{fenced(x.screen)}" for x in losses if x.screen]
        proposal = "\n\n".join([*screens, "Fix the cause. Then resume to try each agent again."])
        yield from goal.escalate(f"no agent answers ({causes})", proposal, task.id)
        goal.lost_in_a_row.clear()
    return choice


def record_lost_turn(goal: ActiveGoal, name: str, reason: str) -> Playing[None]:
    """Count a lost turn, and stop the worker, since it may still be changing its worktree."""
    agent = goal.brief.workers[name]
    goal.lost_in_a_row[agent] = goal.lost_in_a_row.get(agent, 0) + 1
    screen = (yield from goal.do(operations.StopWorker(name))).text
    goal.last_losses[agent] = LostTurn(name, reason, screen)


def await_worktree(goal: ActiveGoal, seat: str = "", is_to_run: bool = False) -> Playing[str]:
    """Return a worktree once it is free and prepared. The caller must hold it at once."""
    worktree = goal.brief.worktree(seat)
    if worktree in goal.busy:
        yield Until(lambda: worktree not in goal.busy)
    if seat and worktree not in goal.prepared:
        with holding(goal, worktree):
            yield from _prepare(goal, worktree)
    if not (seat or is_to_run) and goal.is_set_up_to_run:
        with holding(goal, worktree):  # what `run` steps have written is no worker's
            goal.is_set_up_to_run = False
            yield from goal.do(operations.DiscardCheckOutput(worktree))
    return worktree


@contextlib.contextmanager
def holding(goal: ActiveGoal, worktree: str) -> Iterator[None]:
    """Keep other tasks out of a worktree."""
    goal.busy.add(worktree)
    try:
        yield
    finally:
        goal.busy.discard(worktree)


def set_up(
    goal: ActiveGoal, worktree: str, is_repeatable: bool = False, pauses_operations: bool = False
) -> Playing[tuple[Output, list[str]]]:
    """Give the worktree its dependencies, and run the setup in it.

    Also return the tracked files that the setup changed, which are put back.
    """
    yield from goal.do(operations.CopyDependencies(worktree))
    if not (setup := goal.brief.setup):
        return Output("", 0), []
    output = yield from goal.run(
        setup,
        worktree,
        SETUP_SECONDS,
        is_repeatable,
        is_a_setup=True,
        pauses_operations=pauses_operations,
    )
    kept = yield from goal.do(operations.KeepSetupFiles(worktree))
    return Output(kept.text, 1) if kept.text and output.passed else output, kept.tracked


def _non_authors(names: list[str], task: ActiveTask) -> list[str]:
    return [name for name in names if name not in task.authors]


def _prepare(goal: ActiveGoal, worktree: str) -> Playing[None]:
    yield from goal.do(operations.ResetWorktree(worktree, goal.brief.branch))
    while True:
        output, _ = yield from set_up(goal, worktree)
        if output.passed:
            break
        proposal = f"Resume to run it again, or give --setup. It printed:\n{output.output[-2000:]}"
        cause = one_line(output.output.rpartition("\n")[2], 500)
        reason = with_reason(f"the setup `{goal.brief.setup}` failed", cause)
        yield from goal.escalate(reason, proposal)
    goal.prepared.add(worktree)
