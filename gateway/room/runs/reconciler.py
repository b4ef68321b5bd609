"""Bring the room in line with its runs. Called after each command, at each deadline, and at start.

It compares what the engine awaits with what the journal has, and does only what is missing. So it
makes no difference how often it is called, or after which record the gateway died.
"""

from csp.gateway.goals import supervisor, upgrade
from csp.gateway.room import approvals
from csp.gateway.room.messages import routing, seals
from csp.gateway.room.room import Room
from csp.gateway.room.runs import heartbeats, run_ending, turns
from csp.gateway.room.runs.live_run import LiveRun
from csp.gateway.room.usage import budgets
from csp.gateway.state.run_state import ActionState, Run
from csp.modes.engine import actions
from csp.modes.engine.coroutines import Position, StepCoroutine
from csp.modes.engine.execution import Execution, Workspace
from csp.modes.goals.progress import GoalWork
from csp.modes.goals.steps.base import GoalWorkspace
from csp.protocol.approvals import ApprovalRequest
from csp.protocol.errors import CspError
from csp.protocol.names import HUMAN
from csp.protocol.records import ActionEnded, CommandStarted, Revealed, Tallied
from csp.protocol.text import one_line

_MAX_STARTS = 3  # of a repeatable command, which may be what kills the gateway


def advance(room: Room) -> None:
    _post_what_is_unsealed(room)
    for run in list(room.state.runs.open.values()):
        try:
            _play(room, run)
        except Exception as error:  # else it would come back at every start of the gateway
            run_ending.end(room, run, "failed", f"it cannot go on: {error}")
    for over in room.lives.keys() - room.state.runs.open.keys():
        del room.lives[over]
    _post_what_is_unsealed(room)
    turns.withdraw_stale_prompts(room)
    heartbeats.withdraw_stale_nudges(room)
    approvals.follow_gates(room, [*_open_gates(room), *supervisor.gates(room)])


def command_ended(room: Room, run: int, task: int, output: str, status: int | None) -> None:
    if run in room.lives and task in room.lives[run].commands:
        cause = f"exit status {status}" if status else output.split("\n")[-1]
        _end_command(room, run, task, "" if status == 0 else one_line(cause), output, status)


def _end_command(
    room: Room, run: int, task: int, reason: str, output: str, status: int | None = None
) -> None:
    quiet = run in room.state.goals.by_run  # which tells of it in its own words
    if reason and (trigger := room.state.triggers.started.get(run)) and not quiet:
        reason += f", in the trigger {trigger}"
    room.emit(
        ActionEnded(run=run, task=task, output=output, status=status, reason=reason, quiet=quiet)
    )


def _open_gates(room: Room) -> list[ApprovalRequest]:
    """A run in the background has no floor to ask from, so all its questions go to the queue."""
    return [
        approvals.gate(
            str(task.prompt.seq), wanted.form.gate or wanted.prompt, not wanted.form.gate
        )
        for run in room.state.runs.open.values()
        for number, wanted in room.lives[run.id].meeting.tasks.items()
        if isinstance(wanted, actions.AskSeat) and wanted.seat == HUMAN
        if wanted.form.gate or run.is_in_the_background
        if (task := run.tasks.get(number)) and task.prompt and not task.is_done
    ]


def _play(room: Room, run: Run) -> None:
    if run.id not in room.lives:
        upgrade.restart_if_outdated(room, run)
        setup = run.started.setup
        loaded = room.catalog.reload(setup.mode, setup.sources)
        modes = {name: m.mode for name, m in loaded.items()}
        workspace = GoalWorkspace(GoalWork(setup.goal)) if setup.goal else Workspace()
        room.lives[run.id] = LiveRun(
            run.id, Execution(setup, modes, workspace, run.tasks_before_a_restart)
        )
    live, meeting = room.lives[run.id], room.lives[run.id].meeting
    if not run.is_in_the_background:
        heartbeats.beat(room, run, live)
    while meeting.ending is None and not run.ended:
        if not _go_on(run, live):  # first all that the journal has, and only then anything new
            for strand in meeting.waiting:
                for number, wanted in strand.tasks.items():
                    _tend(room, run, live, number, wanted, strand.position)
            if not (run.ended or _go_on(run, live)):
                return
    if meeting.ending and not run.ended:
        run_ending.finish(room, run, meeting, meeting.ending)


def _go_on(run: Run, live: LiveRun) -> bool:
    """Resume the strand whose tasks were done first, if there is one."""

    def done_at(strand: StepCoroutine) -> int:
        ends = [run.tasks[number].ended_at if number in run.tasks else 0 for number in strand.tasks]
        return max(ends) if all(ends) else 0

    strand = min(filter(done_at, live.meeting.waiting), key=done_at, default=None)
    if strand is None:
        return False
    done = [run.tasks[number] for number in strand.tasks]
    for (number, wanted), task in zip(strand.tasks.items(), done, strict=True):
        _check_matches(task, wanted)
        _forget(live, number, task)
    outcomes = [
        actions.Outcome(t.text, t.status, t.reason, t.decision_text, t.last_lines) for t in done
    ]
    live.meeting.resume(strand, outcomes)
    return True


def _check_matches(task: ActionState, wanted: actions.Task) -> None:
    command = one_line(wanted.as_shown()) if isinstance(wanted, actions.Action) else ""
    if (task.seat, task.command) != (getattr(wanted, "seat", ""), command):
        raise CspError("its steps no longer match its journal")


def _forget(live: LiveRun, number: int, task: ActionState) -> None:
    live.commands.pop(number, None)
    live.clocks.pop(task.prompt.seq if task.prompt else 0, None)


def _tend(
    room: Room, run: Run, live: LiveRun, number: int, wanted: actions.Task, at: Position
) -> None:
    if task := run.tasks.get(number):
        _check_matches(task, wanted)
    if task and task.is_done:
        return _forget(live, number, task)
    if isinstance(wanted, actions.AskSeat):
        _mind_the_budget(room, run, is_new=task is None)
    if run.ended or (task is None and supervisor.holds_back(room, run, wanted)):
        return None
    match wanted:
        case actions.AskSeat():
            _tend_turn(room, run, live, number, wanted, at)
        case actions.RunCommand() | actions.ToolCall() | actions.Operation():
            _tend_command(room, run, live, number, wanted, at)
        case actions.Reveal():
            room.emit(Revealed(run=run.id, task=number))
            _post_what_is_unsealed(room)
        case actions.Announce(tally):
            room.emit(Tallied(run=run.id, task=number, step=at.step, tally=tally))
        case _:
            supervisor.tend(room, run, live.meeting, number, wanted)
    return None


def _mind_the_budget(room: Room, run: Run, is_new: bool) -> None:
    """A goal pauses, for the human to raise it. Nobody waits for what a trigger has started."""
    if run.started.setup.goal:
        supervisor.enforce_budget(room, run, is_new)
    elif is_new and (own := run.started.budget) and (share := budgets.obstacle(room, run, own)):
        run_ending.end(room, run, "cancelled", f"its budget is spent: {share}")


def _tend_turn(
    room: Room, run: Run, live: LiveRun, number: int, ask: actions.AskSeat, at: Position
) -> None:
    if number not in run.tasks:
        turns.give(room, live, number, ask, at)
    if (task := run.tasks[number]).prompt:
        turns.watch(room, run, live, task.prompt, ask)
    if task.is_done:
        _forget(live, number, task)


def _tend_command(
    room: Room, run: Run, live: LiveRun, number: int, command: actions.Action, at: Position
) -> None:
    if number in live.commands:
        return
    if run.tasks.get(number, ActionState()).starts < (_MAX_STARTS if command.is_repeatable else 1):
        line, quiet = one_line(command.as_shown()), run.is_in_the_background
        room.emit(CommandStarted(run=run.id, task=number, step=at.step, command=line, quiet=quiet))
        live.commands[number] = command
    else:
        _end_command(room, run.id, number, actions.CUT_OFF, actions.CUT_OFF)


def _post_what_is_unsealed(room: Room) -> None:
    runs = room.state.runs
    for seq, message in list(runs.withheld.items()):
        if seals.keeps(room, message):
            continue
        wakes = [name for name in message.wakes if name in room.state.seats]
        routing.post(room, message.model_copy(update={"reveals": seq, "wakes": wakes}))
