"""The steps in which CSP itself decides: it runs the check, and it merges."""

import re
from typing import Literal

from pydantic import Field

from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.engine.results import Output, cause_of
from csp.modes.format.schema import Seconds
from csp.modes.format.scope import Scope
from csp.modes.goals import checking, operations, worker_pool
from csp.modes.goals.progress import MAX_SHOWN_CHARS, ActiveGoal, ActiveTask, RetryTask
from csp.modes.goals.steps.base import GoalStep, goal_of, render_for_task, task_of
from csp.protocol.goals import Need
from csp.protocol.text import fenced, one_line, shorten, with_reason

_NOT_FOUND = 127
_PUT_BACK = (
    "The setup changed {}. CSP undid that, as the check must pass on the branch's own files. "
    "If one is generated and out of date, generate it again."
)
_REWRITTEN = "The check passed, but it made these changes, which are not on the branch:"
_APPLY = (
    "The check must pass on the files as committed. Run it, and keep what it changes. "
    "If a new file is a build's output or a report, have git ignore it."
)
_OR_INSTALL = (
    "Resume with a --setup, or install that in your own environment and resume without one. "
    "If the check then still lacks it, the work goes back to its author."
)
_RUN_AGAIN = "Resume to run it again. You can add --check or --setup."
_NOT_INSTALLED = (
    "The check passed without what the branch asks for. Your user was told: {}\n\n"
    "Install nothing. If the task can do without that change, undo it. Otherwise say why it cannot."
)
# Times and addresses differ from one run of the same failure to the next.
_VARYING_TEXT = re.compile(r"0x[0-9a-f]+|\d+[.:]\d[\d.:]*|\d+ ?m?s\b|-\d+/")


class CheckStep(GoalStep):
    """Run the check on the goal's branch, or on a task. A task that fails is sent back."""

    kind = "check"
    gives = Output
    is_per_task = None

    of: Literal["task", "whole"] = Field(alias="check")
    command: str | None = Field(default=None, description="For `sh`, in place of the check.")
    timeout: Seconds = 900
    repeatable: bool = Field(default=False, description="Run it again if a restart interrupts it.")

    def check(self, scope: Scope) -> None:
        if (self.of == "task") != bool(scope.block_variables):
            scope.problem("check", "write `check: task` inside `tasks`, and `check: whole` outside")

    def play(self, stage: Stage) -> Playing[Output]:
        goal = goal_of(stage)
        task = task_of(stage) if self.of == "task" else None
        while True:
            usual = goal.brief.check_of(task.planned) if task else goal.brief.check
            command = self.command or usual
            summary, output, install, old_code = yield from self._run(goal, command, task)
            if old_code:
                yield from goal.escalate(f"{summary}. {old_code}", _RUN_AGAIN, stage.task_id)
                continue
            if install.text and install.text not in goal.advised:
                need: Need = "setup" if install.setup else "fix"
                reason = f"{summary}. {install.text}"
                yield from goal.escalate(reason, _OR_INSTALL, stage.task_id, need)
                goal.advised.add(install.text)
                continue
            if not (command == goal.brief.check and _is_program_missing(command, output)):
                break
            proposal = "No agent can fix that. Resume with another --check, or a --setup."
            yield from goal.escalate(f"{summary}: {output.output[-200:]}", proposal, stage.task_id)
        if task and self.command is None:
            last_line = one_line(output.output.rpartition("\n")[2])
            task.failed_check = "" if output.passed else with_reason(summary, last_line)
        if output.passed or task is None:
            return output
        task.failed_trees.add(task.tree)
        without_paths = output.output.replace(goal.brief.worktree(task.worker), "")
        signature = _VARYING_TEXT.sub("", without_paths)
        raise RetryTask(summary, f"{summary}:\n\n{fenced(output.output)}", signature)

    def _run(
        self, goal: ActiveGoal, command: str, task: ActiveTask | None
    ) -> Playing[tuple[str, Output, operations.OperationResult, str]]:
        """Run the check. Return its summary and output, any install advice, and any old code."""
        if not command:
            return "", Output("", 0), operations.OperationResult(), ""
        yield from goal.do(operations.VerifyCheck(command))
        task_id = task.id if task else ""
        seat = task.worker if task else ""
        branch = goal.brief.branch_of(task_id) if task else goal.brief.branch
        worktree = yield from worker_pool.await_worktree(goal, seat)
        check = checking.Check(command, self.timeout, self.repeatable)
        with worker_pool.holding(goal, worktree):
            reset = operations.ResetWorktree(worktree, branch)
            checked = yield from checking.run(goal, check, reset)
            finding = operations.FindNewDependencies(command, checked.commit, worktree)
            install = operations.OperationResult()
            if checked.command == command:
                install = yield from goal.do(finding)
        verdict = _verdict(checked.command, checked.output)
        output = checked.output
        if checked.old_code:
            verdict = f"`{one_line(command, 100)}` does not count (it may have tested old code)"
            output = Output(output.output, 1)
        elif output.passed and install.text:
            verdict = f"`{one_line(command, 100)}` does not count (an install is missing)"
            output = Output(output.output, 1)
        elif output.passed and checked.rewritten:
            found = yield from checking.rewrites_that_matter(goal, check, checked)
            if found.tracked:
                names = one_line(", ".join(found.tracked))
                verdict = f"`{one_line(command, 100)}` does not count (it changed {names})"
                output = Output(f"{_REWRITTEN}\n\n{found.text}\n\n{_APPLY}", 1)
        yield from goal.note(
            "check" if self.command is None else "note",
            verdict + ("" if task_id else " on the merged work"),
            task=task_id,
            detail=output.output,
            passed=output.passed,
            commit=checked.commit,
            put_back=checked.put_back,
            rewritten=checked.rewritten,
        )
        shown = shorten(output.output, MAX_SHOWN_CHARS)
        if checked.put_back and not output.passed:
            shown = f"{_PUT_BACK.format(', '.join(checked.put_back))}\n\n{shown}".strip()
        if checked.output.passed and install.text:
            shown = _NOT_INSTALLED.format(install.text)
        return verdict, Output(shown, output.status), install, checked.old_code


class MergeStep(GoalStep):
    """Merge the task. A conflict sends the task back, and a new conflict costs no attempt."""

    kind = "merge"
    is_per_task = True

    merge: str = Field(min_length=1, description="The commit's message.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.template("merge", self.merge)

    def play(self, stage: Stage) -> Playing[None]:
        goal = goal_of(stage)
        task = task_of(stage)
        message = render_for_task(stage, self.merge).strip() or task.planned.title
        with worker_pool.holding(goal, (yield from worker_pool.await_worktree(goal))):
            done = yield from goal.do(operations.MergeCommit(task.commit, message))
        if not done.conflicts:
            text = f"merged onto {goal.brief.branch}"
            yield from goal.note("merge", text, task=task.id, commit=done.commit, changes=done.text)
            return
        files = ", ".join(done.conflicts)
        summary = f"it conflicts with {goal.brief.branch} in {files}"
        yield from goal.note("setback", summary, task=stage.task_id)
        is_new = task.conflicts_with != done.commit
        task.conflicts_with = done.commit
        raise RetryTask(summary, f"{summary}.", signature=None if is_new else "the same conflict")


def _is_program_missing(command: str, output: Output) -> bool:
    """Whether the shell did not find the program. A path does not count: a task may create it."""
    program = command.split()[0] if command else "/"
    return output.status == _NOT_FOUND and "/" not in program and f"{program}: " in output.output


def _verdict(command: str, output: Output) -> str:
    how = "passed" if output.passed else f"failed ({one_line(cause_of(output), 100)})"
    return f"`{one_line(command, 100)}` {how}"
