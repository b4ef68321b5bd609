"""The step in which a worker reviews a task. Only a clear approval lets the task go on."""

from typing import NamedTuple

from pydantic import Field

from csp.modes.answers import decisions
from csp.modes.engine.actions import AnswerOptions
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.engine.results import Verdict
from csp.modes.format.scope import Scope
from csp.modes.goals import operations, worker_pool
from csp.modes.goals.progress import MAX_SHOWN_CHARS, ActiveGoal, ActiveTask, RetryTask
from csp.modes.goals.steps.base import GoalStep, goal_of, render_for_task, task_of
from csp.modes.goals.steps.work import inspect_task
from csp.parsing import diffs
from csp.protocol.text import bullets, fenced, one_line, shorten

APPROVE, REVISE = OPTIONS = ("approve", "revise")

_MAX_UNDECIDED = 2  # reviewers that give no clear verdict, before the human is asked
_IN_WORDS = {APPROVE: "approves", REVISE: "asks for a change", None: "gives no clear verdict"}


class _Review(NamedTuple):
    decision: str | None
    text: str


class ReviewStep(GoalStep):
    """Ask a seat other than the author to review the task. `revise` sends the task back."""

    kind = "review"
    gives = Verdict
    is_per_task = True

    review: str = Field(min_length=1, description="The prompt. It also has `diff`.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.template("review", self.review, ["diff"])

    def play(self, stage: Stage) -> Playing[Verdict]:
        goal = goal_of(stage)
        task = task_of(stage)
        diff = yield from goal.do(operations.ReadDiff(goal.brief.branch_of(task.id)))
        undecided: dict[str, str] = {}  # what each such reviewer has said
        while name := (yield from _next_reviewer(goal, task, undecided)):
            review = yield from self._review_all_parts(stage, name, diff, undecided)
            if review is None:
                continue
            summary = f"{name} {_IN_WORDS[review.decision]}"
            yield from goal.note(
                "review",
                summary,
                task=task.id,
                seat=name,
                detail=review.text,
                passed=review.decision and review.decision == APPROVE,
                changed_tests=diff.changed_tests,
                left_out=diff.left_out,
            )
            if review.decision == APPROVE:
                return Verdict(True, APPROVE, review.text)
            if review.decision == REVISE:
                feedback = f"{summary}:\n\n{shorten(review.text, MAX_SHOWN_CHARS)}"
                raise RetryTask(summary, feedback, signature=one_line(review.text, MAX_SHOWN_CHARS))
            undecided[name] = review.text
        return (yield from ask_the_human(goal, task, diff, undecided))

    def _review_all_parts(
        self, stage: Stage, name: str, diff: operations.OperationResult, undecided: dict[str, str]
    ) -> Playing[_Review | None]:
        """It approves only if it approves of every part.

        Return None if it is lost before it has said anything against the change.
        """
        parts = [fenced(part.text) for part in diffs.parts_of(diff.text)] or ["It is empty."]
        reviews = []
        for number, part in enumerate(parts, 1):
            paragraphs = [
                render_for_task(stage, self.review, diff=part).strip(),
                *_facts(diff, number, len(parts), undecided),
                decisions.request(OPTIONS),
            ]
            review, is_lost = yield from _ask(stage, name, "\n\n".join(paragraphs))
            reviews += [review] if review else []
            if is_lost and all(review.decision == APPROVE for review in reviews):
                return None
            if is_lost:
                break
        given = {review.decision for review in reviews}
        decision = REVISE if REVISE in given else None if None in given else APPROVE
        texts = (r.text for r in reviews if decision == APPROVE or r.decision != APPROVE)
        return _Review(decision, "\n\n".join(texts))


def _next_reviewer(
    goal: ActiveGoal, task: ActiveTask, undecided: dict[str, str]
) -> Playing[str | None]:
    """Return None when the human has to decide."""
    if not undecided:
        choice = yield from worker_pool.find(goal, "review", task, [task.worker])
    else:
        other = worker_pool.pick(goal, "review", task, [task.worker, *task.authors, *undecided])
        if other is None or len(undecided) >= _MAX_UNDECIDED:
            return None
        choice = other
    text = f"{choice.seat} reviews it ({choice.reason})"
    yield from goal.note("note", text, task=task.id, seat=choice.seat)
    return choice.seat


def _ask(stage: Stage, name: str, prompt: str) -> Playing[tuple[_Review | None, bool]]:
    """Give the reviewer a turn, and a second one if its verdict is not clear.

    Return its review, and whether it is lost. What it said before that may be a refusal.
    """
    goal = goal_of(stage)
    task = task_of(stage)
    answers: list[str] = []
    decision = None
    for text in (prompt, f"On the task `{task.planned.title}`: {decisions.reminder(OPTIONS)}"):
        outcome = yield from inspect_task(stage, name, text, AnswerOptions(decisions=OPTIONS))
        if answer := outcome.text or outcome.decided:
            decision = decisions.decision_in(answer, OPTIONS, "".join(answers), outcome.last_part)
            answers.append(answer)
        if not outcome.text:
            lost = f"{name} did not finish ({outcome.reason})"
            screen = goal.last_screen(name)
            yield from goal.note("setback", lost, task=task.id, seat=name, detail=screen)
        if decision or not outcome.text:
            break
    review = _Review(decision, "\n\n".join(dict.fromkeys(answers))) if answers else None
    return review, not outcome.text


def _facts(
    diff: operations.OperationResult, number: int, parts: int, undecided: dict[str, str]
) -> list[str]:
    """Return what CSP itself tells the reviewer, whatever the mode's prompt says."""
    facts = []
    if parts > 1:
        facts.append(
            f"The diff is large, so this is part {number} of {parts}. Decide on this part alone. "
            "The other parts come in turns of their own."
        )
    if diff.left_out:
        facts.append(f"These files are changed too, and not shown:\n{bullets(diff.left_out)}")
    if diff.changed_tests:
        facts.append(_changed_tests(diff) + "\nMake sure that the task needs each of these.")
    if undecided:
        facts.append(f"An earlier review had no clear verdict. Weigh it.\n\n{_quoted(undecided)}")
    return facts


def ask_the_human(
    goal: ActiveGoal, task: ActiveTask, diff: operations.OperationResult, undecided: dict[str, str]
) -> Playing[Verdict]:
    summary = f"there is no clear verdict from {' or '.join(undecided)}"
    said = _quoted(undecided)
    proposal = f"{said}\n\n{_changed_tests(diff)}" if diff.changed_tests else said
    decision = yield from goal.escalate(summary, proposal, task.id, "verdict")
    if decision.approves:
        yield from goal.note("review", "the human approves", task=task.id, passed=True)
        return Verdict(True, APPROVE, decision.advice)
    advice = f"\n\nYour user says: {decision.advice}" if decision.advice else ""
    raise RetryTask(summary, f"No reviewer has approved it.\n\n{said}{advice}", signature=None)


def _changed_tests(diff: operations.OperationResult) -> str:
    return f"Existing tests that were changed or deleted:\n{bullets(diff.changed_tests)}"


def _quoted(reviews: dict[str, str]) -> str:
    limit = MAX_SHOWN_CHARS // (2 * len(reviews))
    return "\n\n".join(f"{name} said:\n{fenced(shorten(t, limit))}" for name, t in reviews.items())
