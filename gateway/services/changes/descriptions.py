"""Turn measured changes into what the journal and the clients get."""

import os
from collections.abc import Mapping
from pathlib import Path

from csp.checkpoints.store import Change, Store
from csp.protocol.changes import FileChange, TurnChanges


def keep_and_describe(store: Store, root: Path, changes: Mapping[str, Change]) -> TurnChanges:
    if not changes:
        return TurnChanges(files=[])
    tree = store.keep(changes)
    return TurnChanges(
        files=file_changes(store.line_counts(tree, changes)),
        not_kept=[as_shown(path) for path, change in changes.items() if not change.is_kept],
        tree=tree,
        folder=as_shown(str(root)),
    )


def file_changes(counts: Mapping[str, tuple[int, int]]) -> list[FileChange]:
    return [
        FileChange(path=as_shown(path), added=added, removed=removed)
        for path, (added, removed) in sorted(counts.items())
    ]


def as_shown(path: str) -> str:
    """Return a file's name as valid text, whatever bytes it has."""
    return os.fsencode(path).decode(errors="backslashreplace")
