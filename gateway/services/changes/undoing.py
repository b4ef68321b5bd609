"""Take back the changes of one turn, and tell its agent."""

import asyncio
import shlex
from pathlib import Path

from csp.checkpoints import undo
from csp.checkpoints.store import Store
from csp.gateway.room.room import Room
from csp.gateway.services.changes import history
from csp.gateway.services.changes.descriptions import as_shown, keep_and_describe
from csp.gateway.services.changes.history import SeatsChanges
from csp.gateway.services.changes.tracker import ChangeTracker
from csp.git import moves
from csp.protocol.changes import TurnChanges, Undo, Undone, listed
from csp.protocol.errors import Refused
from csp.protocol.names import SYSTEM, did_you_mean
from csp.protocol.records import Message
from csp.storage.home import RoomHome


async def take_back(
    room: Room, home: RoomHome, tracker: ChangeTracker, by: str, wanted: Undo
) -> Undone:
    turn = history.at(room, wanted.seq)
    key = wanted.key and f"undo-{by}-{wanted.key}"
    folder = Path(moves.found_again(home, turn.changes.folder))
    root = await asyncio.to_thread(folder.resolve)  # a moved project may have left a link
    await tracker.end_those_that_are_over()
    async with tracker.lock:
        if key and (earlier := room.state.keys.get(SYSTEM, {}).get(key)):
            return Undone(seq=earlier, files=history.at(room, earlier).changes.files or [])
        paths = _chosen_paths(turn, wanted.paths)
        if turn.seat in room.state.reserved:
            raise Refused(f"{turn.seat} is a worker, and its goal manages its worktree.")
        if working := tracker.working_in(root):
            raise Refused(f"{working[0]} is working in that folder. Undo when its turn has ended.")
        changes = await tracker.store.run(_change_files, root, turn, paths)
        names = listed([file.path for file in changes.files or []])
        content = (
            f"{by} has undone #{turn.seq}, a change for {turn.seat}, in: {names}. "
            "Read those files again before you edit them."
        )
        told = Message(sender=SYSTEM, to=[turn.seat], content=content, changes=changes, key=key)
        return Undone(seq=room.emit(told).seq, files=changes.files or [])


def _chosen_paths(turn: SeatsChanges, named: list[str]) -> set[str]:
    """Return the files to undo. A shared file is among them only if the human has named it."""
    changes = turn.changes
    every = [file.path for file in changes.files or []]
    if not every:
        raise Refused(f"#{turn.seq} changed no file, so there is nothing to undo.")
    for path in named:
        if path not in every:
            hint = did_you_mean(path, every) or f" It changed: {listed(every)}."
            raise Refused(f"#{turn.seq} did not change {path}.{hint}")
    chosen = named or every
    shared = [] if named else list(changes.shared)
    if lost := [path for path in chosen if path in changes.not_kept]:
        cause = f"CSP has no earlier version of {listed(lost)}."
    elif shared:
        cause = f"{listed(shared)} may also have work by {' or '.join(changes.shared_with)}."
    else:
        return set(chosen)
    safe = [path for path in every if path not in {*changes.not_kept, *changes.shared}]
    example = shlex.join(["csp", "undo", str(turn.seq), *(safe or ["PATH"])])
    raise Refused(f"Nothing was undone. {cause} Name the files to undo: `{example}`")


def _change_files(store: Store, root: Path, turn: SeatsChanges, paths: set[str]) -> TurnChanges:
    if not root.is_dir():
        raise Refused(f"Nothing was undone. The folder {root} is gone.")
    kept = store.changes_in(turn.changes.tree)
    chosen = {path: change for path, change in kept.items() if as_shown(path) in paths}
    try:
        if not (edits := undo.plan(store, root, chosen)):
            raise Refused(f"The files are already as they were before #{turn.seq}.")
        described = keep_and_describe(store, root, edits)  # first, to keep what is replaced
        undo.apply(store, root, edits)
    except undo.Clash as clash:
        names = listed([as_shown(path) for path in clash.paths])
        raise Refused(f"Nothing was undone. It would harm later work in: {names}.") from None
    return described
