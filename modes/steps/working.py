"""The steps in which a worker has a turn at a task: to do it, or to review it."""

from pydantic import Field

from csp.modes import reading
from csp.modes.engine import Stage
from csp.modes.goals import chores, crew
from csp.modes.goals.project import MAX_SHOWN_CHARS, Job, Project, Setback
from csp.modes.results import Verdict
from csp.modes.scope import Scope
from csp.modes.steps.asking import Seconds
from csp.modes.steps.goal import GoalStep, job_of, project_of, render_for_task
from csp.modes.strands import Playing
from csp.modes.tasks import Ask, Outcome
from csp.protocol.text import fenced, one_line, shorten

_NOT_NEEDED = "NOTHING TO CHANGE"
_RESOLVE = (
    "Other tasks were merged meanwhile, and a merge of them is now under way in your folder. "
    "Resolve the conflicts in: {}. Keep what both sides meant to do. "
    "A file that is binary, or that one side deleted, has no markers: see `git status`."
)
_APPROVE, _REVISE = "approve", "revise"
_SYNONYMS = dict.fromkeys([_APPROVE, "approved", "accept", "lgtm"], _APPROVE)
_SYNONYMS |= dict.fromkeys([_REVISE, "reject", "rejected", "request changes"], _REVISE)
_DECIDE = f"a line `DECISION: {_APPROVE}` or `DECISION: {_REVISE}`."


class WorkStep(GoalStep):
    """Give the task's worker a turn, and commit what it has changed."""

    kind = "work"
    is_of_a_task = True

    work: str = Field(min_length=1, description="The prompt.")
    timeout: Seconds | None = Field(default=None, description="In place of the room's.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.template("work", self.work)

    def play(self, stage: Stage) -> Playing[None]:
        project, job = project_of(stage), job_of(stage)
        while True:
            if job.worker not in crew.usable(project):
                job.worker = (yield from crew.find(project, "coding", job)).seat
            outcome, done = yield from self._have_a_turn(stage, project, job)
            if outcome.text:
                break
            lost, why = job.worker, outcome.reason
            job.notes.append(f"{lost} was cut short: {why}. What it did is committed.")
            yield from project.note("setback", f"{lost} is lost ({why})", task=job.task.id)
            job.worker = (yield from crew.find(project, "coding", job)).seat
        job.said, job.tree, job.conflicts = outcome.text, done.tree, done.conflicts
        if setback := _fault_in(project, job, done):
            yield from project.note("setback", setback.summary, task=job.task.id, seat=job.worker)
            raise setback

    def _have_a_turn(
        self, stage: Stage, project: Project, job: Job
    ) -> Playing[tuple[Outcome, chores.Done]]:
        name, branch = job.worker, project.brief.branch_of(job.task.id)
        worktree = yield from crew.await_worktree(project, name)
        with crew.holding(project, worktree):
            entered = yield from project.do(chores.Enter(worktree, branch, True, job.must_merge))
            job.must_merge, job.conflicts = False, [*job.conflicts, *entered.conflicts]
            if entered.conflicts:
                job.feedback += f"\n\n{_RESOLVE.format(', '.join(entered.conflicts))}"
            text = f"{name} {'works on it again' if name in job.authors else 'takes it up'}"
            yield from project.note("work", text, task=job.task.id, seat=name)
            prompt = render_for_task(stage, self.work).strip()
            if len(project.jobs) > 1:
                prompt += f"\n\nIf this task needs no change, say why, and end with {_NOT_NEEDED}."
            outcome = yield from _turn(project, name, prompt, self.timeout)
            message = f"{job.task.title}\n\nGoal {project.brief.id}, by {name}."
            done = yield from project.do(
                chores.Commit(worktree, branch, message, tuple(job.conflicts))
            )
        job.commit = done.commit
        if done.commit != entered.commit:
            job.authors.append(name)
        return outcome, done


class ReviewStep(GoalStep):
    """Have a seat other than the author judge the task's diff. `revise` is a setback."""

    kind = "review"
    gives = Verdict
    is_of_a_task = True

    review: str = Field(min_length=1, description="The prompt. It also has `diff`.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.template("review", self.review, ["diff"])

    def play(self, stage: Stage) -> Playing[Verdict]:
        project, job = project_of(stage), job_of(stage)
        diff = (yield from project.do(chores.Diff(project.brief.branch_of(job.task.id)))).text
        prompt = render_for_task(stage, self.review, diff=fenced(diff) if diff else "It is empty.")
        while True:
            choice = yield from crew.find(project, "review", job, [job.worker])
            name, facts = choice.seat, {"task": job.task.id, "seat": choice.seat}
            yield from project.note("note", f"{name} reviews it ({choice.reason})", **facts)
            last = yield from look_over(stage, name, f"{prompt.strip()}\n\nEnd with {_DECIDE}")
            if (said := last.text or "") and _decision_in(said) is None:
                reminder = f"Your decision on `{job.task.title}` was not read. Reply with {_DECIDE}"
                last = yield from look_over(stage, name, reminder)
            if last.text:
                break
            yield from project.note("setback", f"{name} is lost ({last.reason})", **facts)
        decision = _decision_in(last.text)
        verdict = {_APPROVE: "approves", _REVISE: "asks for a change", None: "gives no verdict"}
        summary, passed = f"{name} {verdict[decision]}", decision and decision == _APPROVE
        yield from project.note("review", summary, detail=said, passed=passed, **facts)
        if decision == _REVISE:
            feedback = f"{summary}:\n\n{shorten(said, MAX_SHOWN_CHARS)}"
            raise Setback(summary, feedback, symptom=one_line(said, MAX_SHOWN_CHARS))
        if decision is None and not project.brief.check:  # nothing else would stand behind it
            proposal = f"Resuming merges it. {name} said:\n{shorten(said, MAX_SHOWN_CHARS)}"
            yield from project.escalate(f"{summary}, and there is no check", proposal, job.task.id)
        return Verdict(bool(passed), decision or "", said)


def look_over(stage: Stage, name: str, prompt: str) -> Playing[Outcome]:
    """Give a worker a turn with the task's files before it. Nothing that it changes is taken."""
    project = project_of(stage)
    worktree = yield from crew.await_worktree(project, name)
    with crew.holding(project, worktree):
        yield from project.do(chores.Enter(worktree, project.brief.branch_of(stage.task)))
        return (yield from _turn(project, name, prompt))


def _turn(
    project: Project, name: str, prompt: str, patience: float | None = None
) -> Playing[Outcome]:
    yield from project.do(chores.Seat(name))
    (outcome,) = yield [Ask(name, prompt, sealed=False, patience=patience)]
    if outcome.text:
        project.strikes.pop(project.brief.workers[name], None)
    else:
        yield from crew.strike(project, name)
    return outcome


def _decision_in(text: str) -> str | None:
    return _SYNONYMS.get(reading.decision_in(text, _SYNONYMS) or "")


def _fault_in(project: Project, job: Job, done: chores.Done) -> Setback | None:
    """What can be told from the commit alone, whatever its author says."""
    if done.conflicts:
        files = ", ".join(done.conflicts)
        summary = f"conflict markers are left in {files}"
        return Setback(summary, f"There are still conflict markers in: {files}.", summary)
    if done.stranded:
        summary = f"its changes in {', '.join(done.stranded)} cannot be committed"
        cure = "Each is a submodule, or a repository of its own. Undo them, and take another way."
        return Setback(summary, f"{summary}. {cure}", summary)
    is_excused = len(project.jobs) > 1 and _NOT_NEEDED in job.said[-200:]
    is_empty = not (done.text or is_excused)
    if not (is_empty or done.tree in job.failed_trees):
        return None
    feedback = "Your last turn made no progress: it left the files as they have been before."
    earlier = job.feedback.removeprefix(feedback).strip()
    summary = f"{job.worker} changed nothing" + ("" if is_empty else " since the check failed")
    return Setback(summary, f"{feedback}\n\n{earlier}".strip(), symptom="no progress")
