"""Read which `git stash` commands a worker has run, from the trace that its git writes.

A command that runs without the worker's environment, or in a sandbox, leaves no trace.
"""

import contextlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

_APPLY = ("apply", "pop", "branch")
_REMOVE = ("drop", "pop", "branch")


class StashCommands(NamedTuple):
    is_traced: bool  # some git command was seen, so the trace works
    applied: int  # entries, also with a conflict
    removed: int  # entries, one at a time
    has_cleared: bool


def variables(trace: Path) -> dict[str, str]:
    return {
        "GIT_TRACE2_EVENT": str(trace),
        "GIT_TRACE2_EVENT_BRIEF": "1",
        "GIT_TRACE2_EVENT_NESTING": "1",
    }


def read(trace: Path, worktrees: Collection[Path]) -> StashCommands:
    """Count only what ran in these folders. A project's tests may use repositories of their own."""
    processes: dict[str, dict[str, Any]] = defaultdict(dict)
    for event in _events(trace):
        if event.get("event") in ("start", "cmd_name", "def_repo", "exit"):
            facts = processes[event.get("sid", "")]
            facts.update(event | facts)  # a later `def_repo` is that of a submodule
    ran = [
        (_subcommand(facts.get("argv", [])), facts.get("code") == 0)
        for facts in processes.values()
        if facts.get("name") == "stash" and Path(facts.get("worktree", "/")).resolve() in worktrees
    ]
    return StashCommands(
        is_traced=bool(processes),
        applied=sum(word in _APPLY for word, _ in ran),
        removed=sum(word in _REMOVE and has_worked for word, has_worked in ran),
        has_cleared=("clear", True) in ran,
    )


def _events(trace: Path) -> Iterator[dict[str, Any]]:
    with contextlib.suppress(FileNotFoundError), trace.open(errors="replace") as lines:
        for line in lines:
            with contextlib.suppress(ValueError):  # git was killed in mid-line
                if isinstance(event := json.loads(line), dict):
                    yield event


def _subcommand(arguments: list[str]) -> str:
    return "".join(arguments[arguments.index("stash") + 1 :][:1]) if "stash" in arguments else ""
