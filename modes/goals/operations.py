"""What a goal has the gateway do in git and tmux. Each can be done again after a crash."""

from dataclasses import dataclass

from csp.modes.engine.actions import Operation, PolicyAction, RunCommand
from csp.protocol.goals import GoalEvent, Need, Plan, WorkInventory
from csp.protocol.model import Model


@dataclass(frozen=True)
class WorktreeCommand(RunCommand):
    """A command that runs in one of a goal's worktrees, in the check's sandbox."""

    worktree: str
    is_a_setup: bool = False
    pauses_operations: bool = False  # so that CSP does not read the user's checkout meanwhile


@dataclass(frozen=True)
class Note(PolicyAction):
    """Add an event to the goal's timeline."""

    event: GoalEvent


@dataclass(frozen=True)
class Propose(PolicyAction):
    """Ask the human to accept a plan. The outcome is a `HumanDecision` with the accepted plan."""

    plan: Plan


@dataclass(frozen=True)
class Escalate(PolicyAction):
    """Pause the goal once nothing else can go on. The outcome is a `HumanDecision`."""

    reason: str
    proposal: str
    need: Need


class OperationResult(Model):
    """The result of any operation. The journal stores it, so never rename a field."""

    commit: str = ""
    tree: str = ""
    conflicts: list[str] = []  # files
    stranded: list[str] = []  # folders whose changes no commit of ours can hold
    ignored: list[str] = []  # files that were written, and that the commit leaves out
    had_anothers_stash: bool = False  # it was applied in the worktree, and is taken out again
    reverted: list[str] = []  # files in which the worker's edits were mixed with that stash
    doubted: list[str] = []  # files with lines that could be the worker's, or that stash's
    with_the_doubted: str = ""  # a commit that still has those lines
    changed_tests: list[str] = []
    left_out: list[str] = []  # files that a diff does not show, each with the reason
    tracked: list[str] = []  # files that a command had changed, and that are put back
    salvaged: WorkInventory = WorkInventory()
    text: str = ""
    setup: str = ""  # the command that `text` tells the human to resume with


@dataclass(frozen=True)
class VerifyCheck(Operation):
    """Fail, with the fix, if this check could test the user's checkout in place of the branch."""

    kind = "verify"
    check: str


@dataclass(frozen=True)
class ReserveGoalId(Operation):
    """Keep other rooms from the goal's id, while it has no branch yet."""

    kind = "reserve"


@dataclass(frozen=True)
class CreateBranch(Operation):
    """Make the goal's branch, at the user's commit, unless an earlier release has."""

    kind = "branch"


@dataclass(frozen=True)
class ResetWorktree(Operation):
    """Have a worktree hold nothing but the tip of a task's branch, or else of the goal's."""

    kind = "enter"
    worktree: str
    branch: str
    to_edit: bool = False
    merges: bool = False  # begin to merge the goal's branch into it, conflicts and all
    commit: str = ""  # to hold in place of the branch's tip


@dataclass(frozen=True)
class CopyDependencies(Operation):
    """Bring a worktree's copies of the user's dependencies up to date."""

    kind = "provide"
    worktree: str


@dataclass(frozen=True)
class FindNewDependencies(Operation):
    """After a check, look for what the commit newly asks for, and the worktree did not have.

    Its `text` says what that is, and how to install it.
    """

    kind = "findnewdependencies"
    check: str
    commit: str
    worktree: str


@dataclass(frozen=True)
class DiscardCheckOutput(Operation):
    """Clear away what a check has written in a worktree.

    If that has changed tracked files, its `commit` holds them. Its `text` names old code that was
    opened during that run and each of the earlier ones, with the fix.
    """

    kind = "discard"
    worktree: str
    earlier_runs: int = 0


@dataclass(frozen=True)
class JudgeRewrites(Operation):
    """Name the tracked files that a check has changed to make up for the branch, with the diff.

    Each pair has the commits from before and after one run of the check.
    """

    kind = "judgerewrites"
    run: tuple[str, str]
    on_the_base: tuple[str, str]
    again: tuple[str, str] | None = None


@dataclass(frozen=True)
class SalvageWork(Operation):
    """Save what a turn has left on no branch, and go back to the tip of this one."""

    kind = "salvage"
    worktree: str
    branch: str


@dataclass(frozen=True)
class RecoverWork(Operation):
    """Commit to the tasks' branches what the workers were in the middle of."""

    kind = "recover"


@dataclass(frozen=True)
class KeepSetupFiles(Operation):
    """Never commit or clean away the untracked files that are there now: the setup made them.

    Put back the tracked files that it has changed.
    Its `text` says why, after that setup, the check could test anything but the branch.
    """

    kind = "keep"
    worktree: str


@dataclass(frozen=True)
class CommitWork(Operation):
    """Put all that is in a worktree on the branch. Its `text` sums up the task's changes."""

    kind = "commit"
    worktree: str
    branch: str
    message: str
    conflicts: tuple[str, ...] = ()  # say which of these files still have their markers
    files_from: str = ""  # a commit whose files the branch gets, in place of the worktree's


@dataclass(frozen=True)
class ReadDiff(Operation):
    """What a branch would add to the goal's."""

    kind = "diff"
    branch: str


@dataclass(frozen=True)
class MergeCommit(Operation):
    """Merge a commit onto the goal's branch, or change nothing and name the conflicts.

    Its `text` sums up the goal's changes.
    """

    kind = "merge"
    commit: str
    message: str


@dataclass(frozen=True)
class StartWorker(Operation):
    """Start a worker in its worktree, unless it runs."""

    kind = "seat"
    worker: str


@dataclass(frozen=True)
class StopWorker(Operation):
    """End a worker. Its `text` is the worker's last screen."""

    kind = "unseat"
    worker: str
