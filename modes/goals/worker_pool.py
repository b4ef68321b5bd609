"""A goal's workers and their worktrees: who is free, who is gone, and how one is got ready.

A task holds a worktree for one step at a time, since all that it has done is then in a commit.
So a seat can review one task between two attempts at another, and no two tasks can deadlock.
"""

import contextlib
from collections.abc import Collection, Iterator

from csp.modes.engine.coroutines import Playing, Until
from csp.modes.engine.results import Output
from csp.modes.goals import operations, plans
from csp.modes.goals.progress import GoalWork, LostTurn, TaskWork
from csp.protocol.goals import worker
from csp.protocol.seat_choice import SeatChoice, Work
from csp.protocol.text import fenced, one_line

MAX_STRIKES = 2  # a crash may be by chance, and a seat that is out of quota fails again at once
SETUP_SECONDS = 1800


def usable(project: GoalWork, with_twins: bool = False) -> list[str]:
    """Return the workers of the agents that are left. One that is alone also has its twin."""
    brief = project.brief
    agents = [agent for agent in brief.agents if project.strikes.get(agent, 0) < MAX_STRIKES]
    twins = (0,) if agents[1:] and not with_twins else (0, 1)
    return [worker(agent, brief.crew, twin) for twin in twins for agent in agents]


def pick(
    project: GoalWork, work: Work, job: TaskWork, avoid: Collection[str] = ()
) -> SeatChoice | None:
    """Choose a worker that is not in `avoid`. One that has lost a turn comes last."""
    brief = project.brief

    def doubt(name: str) -> int:
        return project.strikes.get(brief.workers[name], 0)

    left = [name for name in usable(project) if name not in avoid]
    if work == "review":  # a twin is better than an author, and an earlier author than nobody
        twins = [name for name in usable(project, with_twins=True) if name not in avoid]
        left = _strangers(left, job) or _strangers(twins, job) or left
    if not left:
        return None
    best = [name for name in left if doubt(name) == min(map(doubt, left))]
    by_agent = {brief.workers[name]: name for name in reversed(best)}  # before its twin
    agents = [agent for agent in brief.agents if agent in by_agent]
    free = [agent for agent in agents if brief.worktree(by_agent[agent]) not in project.busy]
    choice = plans.choose(brief, work, job.task, agents, free)
    return SeatChoice(seat=by_agent[choice.seat], reason=choice.reason)


def find(
    project: GoalWork, work: Work, job: TaskWork, avoid: Collection[str] = ()
) -> Playing[SeatChoice]:
    """Like `pick`. If nobody is left, the human is asked."""
    while (choice := pick(project, work, job, avoid)) is None:
        losses = [loss for agent, loss in project.losses.items() if agent in project.strikes]
        causes = "; ".join(f"{loss.worker}: {loss.reason}" for loss in losses)
        screens = [f"{x.worker} last showed:\n{fenced(x.screen)}" for x in losses if x.screen]
        proposal = "\n\n".join([*screens, "Fix the cause. Resuming tries each agent again."])
        yield from project.escalate(
            f"no agent is left that answers ({causes})", proposal, job.task.id
        )
        project.strikes.clear()
    return choice


def strike(project: GoalWork, name: str, reason: str) -> Playing[None]:
    """End a worker that lost its turn: it may still be at work, in a worktree that moves on."""
    agent = project.brief.workers[name]
    project.strikes[agent] = project.strikes.get(agent, 0) + 1
    screen = (yield from project.do(operations.StopWorker(name))).text
    project.losses[agent] = LostTurn(name, reason, screen)


def await_worktree(project: GoalWork, seat: str = "", is_to_run: bool = False) -> Playing[str]:
    """Return it once it is free, and ready for its worker. The caller must hold it at once."""
    worktree = project.brief.worktree(seat)
    if worktree in project.busy:
        yield Until(lambda: worktree not in project.busy)
    if seat and worktree not in project.prepared:
        with holding(project, worktree):
            yield from _prepare(project, worktree)
    if not (seat or is_to_run) and project.is_set_up_to_run:
        with holding(project, worktree):  # what `run` steps have written is no worker's
            project.is_set_up_to_run = False
            yield from project.do(operations.DiscardCheckOutput(worktree))
    return worktree


@contextlib.contextmanager
def holding(project: GoalWork, worktree: str) -> Iterator[None]:
    project.busy.add(worktree)
    try:
        yield
    finally:
        project.busy.discard(worktree)


def set_up(
    project: GoalWork, worktree: str, is_repeatable: bool = False, pauses_operations: bool = False
) -> Playing[tuple[Output, list[str]]]:
    """Give the worktree its dependencies, and run the setup in it.

    Also return the tracked files that the setup changed, which are put back.
    """
    yield from project.do(operations.CopyDependencies(worktree))
    if not (setup := project.brief.setup):
        return Output("", 0), []
    output = yield from project.run(
        setup,
        worktree,
        SETUP_SECONDS,
        is_repeatable,
        is_a_setup=True,
        pauses_operations=pauses_operations,
    )
    kept = yield from project.do(operations.KeepSetupFiles(worktree))
    return Output(kept.text, 1) if kept.text and output.passed else output, kept.tracked


def _strangers(names: list[str], job: TaskWork) -> list[str]:
    return [name for name in names if name not in job.authors]


def _prepare(project: GoalWork, worktree: str) -> Playing[None]:
    yield from project.do(operations.ResetWorktree(worktree, project.brief.branch))
    while not (output := (yield from set_up(project, worktree))[0]).passed:
        proposal = f"Resume to run it again, or give --setup. It printed:\n{output.output[-2000:]}"
        cause = one_line(output.output.rpartition("\n")[2], 500)
        reason = ": ".join(filter(None, [f"the setup `{project.brief.setup}` failed", cause]))
        yield from project.escalate(reason, proposal)
    project.prepared.add(worktree)
