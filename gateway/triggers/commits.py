"""Find what has happened to a branch since a trigger last looked. This blocks."""

from csp.config.triggers import Trigger
from csp.gateway.triggers.start_work import TriggerEvent
from csp.git.runner import Git
from csp.protocol.text import count

_FRESH_SECONDS = 10


def look(git: Git, trigger: Trigger, mark: str, now: float) -> tuple[str, TriggerEvent | None]:
    """Return the branch with its commit, and why that fires the trigger, if it does."""
    branch = trigger.branch or git.branch()
    if not (tip := branch and git.commit_of(branch)):
        return "", None
    seen = f"{branch} {tip}"
    before, _, old = mark.partition(" ")
    if old in ("", tip):
        return seen, None
    # To check out another branch is no event, but a commit may have followed since the last look.
    if before != branch and now - int(git("log", "-1", "--format=%ct", tip, "--")) > _FRESH_SECONDS:
        return seen, None
    if git.contains(tip, old):
        commits = git("log", "--max-count=50", "--format=%h %an: %s", f"{old}..{tip}", "--")
        number = int(git("rev-list", "--count", f"{old}..{tip}", "--"))
        reason = f"{branch} has {count(number, 'new commit')}, {old[:7]}..{tip[:7]}"
        return seen, TriggerEvent(seen, reason, commits)
    reason = f"{branch} has moved from {old[:7]} to {tip[:7]}"
    has_moved = trigger.git == "moved" and before == branch
    return seen, TriggerEvent(seen, reason, reason) if has_moved else None
