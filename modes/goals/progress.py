"""The state of a goal while its steps are played, and the helpers that all of them use."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from csp.modes.engine.actions import CUT_OFF, Operation
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.results import Output
from csp.modes.goals.operations import Escalate, Note, OperationResult, Propose, WorktreeCommand
from csp.protocol.goals import GoalEvent, GoalInput, HumanDecision, Need, PlannedTask, WorkInventory
from csp.protocol.text import one_line, shorten

MAX_SHOWN_CHARS = 12_000  # of an output or an answer, in a prompt or on the timeline


class RetryTask(Exception):
    """Sends a task back to its first step."""

    def __init__(self, summary: str, feedback: str, signature: str | None) -> None:
        self.summary = summary
        self.feedback = feedback
        self.signature = signature  # equal for the same failure. None if not the author's mistake


@dataclass
class ActiveTask:
    """The state of a task that is in progress."""

    planned: PlannedTask
    worker: str = ""
    authors: list[str] = field(default_factory=list)  # who have changed something
    commit: str = ""
    said: str = ""  # the author's last reply
    notes: list[str] = field(default_factory=list)  # for a worker that takes it over
    feedback: str = ""
    conflicts: list[str] = field(default_factory=list)  # that are still to be resolved
    must_merge: bool = False  # the goal's branch into its own, before its next turn
    conflicts_with: str = ""  # the goal's commit, when it last did
    failed_trees: set[str] = field(default_factory=set)  # on which the check has failed
    tree: str = ""
    failed_check: str = ""  # how the check last failed, unless it has passed since
    is_done: bool = False
    failure: str = ""  # why it was given up

    @property
    def id(self) -> str:
        return self.planned.id


class LostTurn(NamedTuple):
    """Why a worker gave no answer, and what its screen last showed."""

    worker: str
    reason: str
    screen: str


@dataclass
class ActiveGoal:
    """The state of a goal that is in progress. A restart builds it again by replay."""

    brief: GoalInput
    tasks: dict[str, ActiveTask] = field(default_factory=dict)
    busy: set[str] = field(default_factory=set)  # worktrees
    prepared: set[str] = field(default_factory=set)
    advised: set[str] = field(default_factory=set)  # what to install. Each pauses the goal once
    base_after_check: dict[tuple[str, str], str] = field(default_factory=dict)  # by check and setup
    is_set_up_to_run: bool = False  # the worktree of the whole is as the last `run` step left it
    lost_in_a_row: dict[str, int] = field(default_factory=dict)  # turns, by agent
    last_losses: dict[str, LostTurn] = field(default_factory=dict)  # by agent: the last of those
    salvaged: WorkInventory = field(default_factory=WorkInventory)  # as last noted
    stashes: set[str] = field(default_factory=set)  # the commits that their workers know of

    def last_screen(self, worker: str) -> str:
        return self.last_losses[self.brief.workers[worker]].screen

    def note(self, kind: Any, text: str, **facts: Any) -> Playing[None]:
        """Add an event to the goal's timeline."""
        facts["detail"] = shorten(facts.get("detail", ""), MAX_SHOWN_CHARS)
        yield [Note(GoalEvent(kind=kind, text=one_line(text, 500), **facts))]

    def escalate(
        self, reason: str, proposal: str, task_id: str = "", need: Need = "fix"
    ) -> Playing[HumanDecision]:
        """Pause the goal, and return the human's decision once they have resumed it."""
        yield from self.note("stuck", reason, task=task_id, detail=proposal)
        reason = f"task {task_id}: {reason}" if task_id else reason
        return (yield from self.await_decision(Escalate(reason, proposal, need)))

    def await_decision(self, question: Propose | Escalate) -> Playing[HumanDecision]:
        (outcome,) = yield [question]
        decision = HumanDecision.model_validate_json(outcome.text or "")
        self.brief = self.brief.model_copy(update=decision.model_dump(include={"check", "setup"}))
        return decision

    def do(self, operation: Operation) -> Playing[OperationResult]:
        """Carry out an operation. If it fails, pause the goal, and try again on resuming."""
        while True:
            (outcome,) = yield [operation]
            if outcome.status == 0:
                return OperationResult.model_validate_json(outcome.text or "{}")
            yield from self.escalate(one_line(outcome.text or "", 900), "Resume to try again.")

    def run(
        self,
        command: str,
        worktree: str,
        timeout: float,
        is_repeatable: bool,
        is_a_setup: bool = False,
        pauses_operations: bool = False,
    ) -> Playing[Output]:
        """Run a user's command. If a restart interrupts it, ask the user before a second try."""
        arguments = ["sh", "-c", command]
        wanted = WorktreeCommand(
            arguments, {}, "", timeout, is_repeatable, worktree, is_a_setup, pauses_operations
        )
        while True:
            (outcome,) = yield [wanted]
            if not outcome.was_cut_off:
                return Output(outcome.text or "", outcome.status)
            yield from self.escalate(
                f"`{one_line(command, 100)}` was {CUT_OFF}",
                f"It ran in {worktree}, and may be half done. To run it again, resume.",
            )
