"""The steps in which CSP itself decides: it runs the check, and it merges."""

import re
from typing import Literal

from pydantic import Field

from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.engine.results import Output, cause_of
from csp.modes.format.scope import Scope
from csp.modes.goals import checking, operations, worker_pool
from csp.modes.goals.progress import MAX_SHOWN_CHARS, GoalWork, RetryTask, TaskWork
from csp.modes.goals.steps.base import GoalStep, job_of, project_of, render_for_task
from csp.modes.steps.ask import Seconds
from csp.protocol.text import fenced, one_line, shorten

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
_RUN_AGAIN = "Resuming runs it again. --check and --setup go with that."
_NOT_INSTALLED = (
    "The check passed without what the branch asks for. Your user was told: {}\n\n"
    "Install nothing. If the task can do without that change, undo it. Otherwise say why it cannot."
)
# Times and addresses differ from one run of the same failure to the next.
_INCIDENTAL = re.compile(r"0x[0-9a-f]+|\d+[.:]\d[\d.:]*|\d+ ?m?s\b|-\d+/")


class CheckStep(GoalStep):
    """Run the check on a task's commit, where a failure is a setback, or on the goal's branch."""

    kind = "check"
    gives = Output
    is_of_a_task = None

    of: Literal["task", "whole"] = Field(alias="check")
    command: str | None = Field(default=None, description="For `sh`, in place of the check.")
    timeout: Seconds = 900
    repeatable: bool = Field(default=False, description="Run it again if a restart cuts it off.")

    def check(self, scope: Scope) -> None:
        if (self.of == "task") != bool(scope.of_a_task):
            scope.problem("check", "write `check: task` among the steps of `tasks`, else `whole`")

    def play(self, stage: Stage) -> Playing[Output]:
        project = project_of(stage)
        job = job_of(stage) if self.of == "task" else None
        while True:
            command = self.command or (
                project.brief.check_of(job.task) if job else project.brief.check
            )
            summary, output, lack, old_code = yield from self._run(project, command, job)
            if old_code:
                yield from project.escalate(f"{summary}. {old_code}", _RUN_AGAIN, stage.task)
                continue
            if lack and lack not in project.advised:
                yield from project.escalate(f"{summary}. {lack}", _OR_INSTALL, stage.task)
                project.advised.add(lack)
                continue
            if not (command == project.brief.check and _names_no_program(command, output)):
                break
            proposal = "No agent can mend that. Resume with another --check, or a --setup."
            yield from project.escalate(f"{summary}: {output.output[-200:]}", proposal, stage.task)
        if job and self.command is None:
            last_line = one_line(output.output.rpartition("\n")[2])
            job.failed_check = (
                "" if output.passed else ": ".join(filter(None, [summary, last_line]))
            )
        if output.passed or job is None:
            return output
        job.failed_trees.add(job.tree)
        symptom = _INCIDENTAL.sub("", output.output.replace(project.brief.worktree(job.worker), ""))
        raise RetryTask(summary, f"{summary}:\n\n{fenced(output.output)}", symptom)

    def _run(
        self, project: GoalWork, command: str, job: TaskWork | None
    ) -> Playing[tuple[str, Output, str, str]]:
        """Also return the verdict in words, and what no agent can mend: an install, or old code."""
        if not command:
            return "", Output("", 0), "", ""
        yield from project.do(operations.VerifyCheck(command))
        task, seat = (job.task.id, job.worker) if job else ("", "")
        branch = project.brief.branch_of(task) if job else project.brief.branch
        worktree = yield from worker_pool.await_worktree(project, seat)
        check = checking.Check(command, self.timeout, self.repeatable)
        with worker_pool.holding(project, worktree):
            checked = yield from checking.run(
                project, check, operations.ResetWorktree(worktree, branch)
            )
            finding = operations.FindNewDependencies(command, checked.commit, worktree)
            lack = (yield from project.do(finding)).text if checked.command == command else ""
        verdict, output = _verdict(checked.command, checked.output), checked.output
        if checked.old_code:
            verdict = f"`{one_line(command, 100)}` does not count (it may have tested old code)"
            output = Output(output.output, 1)
        elif output.passed and lack:
            verdict = f"`{one_line(command, 100)}` does not count (an install is missing)"
            output = Output(output.output, 1)
        elif output.passed and checked.rewritten:
            found = yield from checking.rewrites_that_matter(project, check, checked)
            if found.tracked:
                names = one_line(", ".join(found.tracked))
                verdict = f"`{one_line(command, 100)}` does not count (it changed {names})"
                output = Output(f"{_REWRITTEN}\n\n{found.text}\n\n{_APPLY}", 1)
        yield from project.note(
            "check" if self.command is None else "note",
            verdict + ("" if task else " on the whole"),
            task=task,
            detail=output.output,
            passed=output.passed,
            commit=checked.commit,
            put_back=checked.put_back,
            rewritten=checked.rewritten,
        )
        shown = shorten(output.output, MAX_SHOWN_CHARS)
        if checked.put_back and not output.passed:
            shown = f"{_PUT_BACK.format(', '.join(checked.put_back))}\n\n{shown}".strip()
        if checked.output.passed and lack:
            shown = _NOT_INSTALLED.format(lack)
        return verdict, Output(shown, output.status), lack, checked.old_code


class MergeStep(GoalStep):
    """Merge it onto the goal's branch. A conflict is a setback. A new one costs no attempt."""

    kind = "merge"
    is_of_a_task = True

    merge: str = Field(min_length=1, description="The commit's message.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.template("merge", self.merge)

    def play(self, stage: Stage) -> Playing[None]:
        project, job = project_of(stage), job_of(stage)
        message = render_for_task(stage, self.merge).strip() or job.task.title
        with worker_pool.holding(project, (yield from worker_pool.await_worktree(project))):
            done = yield from project.do(operations.MergeCommit(job.commit, message))
        if not done.conflicts:
            text = f"merged onto {project.brief.branch}"
            yield from project.note(
                "merge", text, task=stage.task, commit=done.commit, changes=done.text
            )
            return
        files = ", ".join(done.conflicts)
        summary = f"it conflicts with {project.brief.branch} in {files}"
        yield from project.note("setback", summary, task=stage.task)
        is_new, job.conflicts_with = job.conflicts_with != done.commit, done.commit
        raise RetryTask(summary, f"{summary}.", symptom=None if is_new else "the same conflict")


def _names_no_program(command: str, output: Output) -> bool:
    """A script of the project's own may be what a task is to write, so a path does not count."""
    program = command.split()[0] if command else "/"
    return output.status == _NOT_FOUND and "/" not in program and f"{program}: " in output.output


def _verdict(command: str, output: Output) -> str:
    how = "passed" if output.passed else f"failed ({one_line(cause_of(output), 100)})"
    return f"`{one_line(command, 100)}` {how}"
