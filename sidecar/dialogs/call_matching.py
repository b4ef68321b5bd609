"""Which open call is a dialog about? Its keys approve what it shows, so a guess will not do."""

from collections.abc import Sequence
from pathlib import PurePath

from csp.config.profile_schema import Answers
from csp.sidecar.pending_call import PendingCall


def call_behind(
    recipe: Answers, rows: list[str], calls: Sequence[PendingCall]
) -> PendingCall | None:
    text = "\n".join(rows)
    calls = [call for call in calls if recipe.tool in (None, call.tool)]
    if call := _fitting(recipe, text, calls):
        return call
    # A small pane shows too little to be sure of. It is still better than to approve unseen.
    is_hidden = recipe.cut and recipe.cut.search(text)
    return calls[0]._replace(is_whole=False) if is_hidden and len(calls) == 1 else None


def _fitting(recipe: Answers, text: str, calls: Sequence[PendingCall]) -> PendingCall | None:
    """Return the call that fits it exactly, provided that no other could."""
    if found := recipe.command and recipe.command.search(text):
        shown = next(filter(None, found.groups()), "")
        pieces = recipe.cut.split(shown, 1) if recipe.cut else [shown]
        fitting = [call for call in calls if _is_its_command(pieces, call.command)]
    elif paths := recipe.file and [found[1] for found in recipe.file.finditer(text)]:
        pieces = _names(paths)
        fitting = [call for call in calls if set(pieces) <= set(_names(call.files))]
    elif recipe.tool:
        return next(iter(calls), None)
    else:
        return None
    # A command can imitate a dialog's heading, and so have only its own last lines looked at.
    possible = [c for c in calls if all(_squeezed(p) in _squeezed(c.detail) for p in pieces)]
    return fitting[0] if len(fitting) == 1 and possible in ([], fitting) else None


def _is_its_command(pieces: list[str], command: str) -> bool:
    """Rows may be wrapped anywhere. Within a row, every space counts."""
    rows = [row for piece in pieces for row in piece.split("\n") if row]
    if not (rows and all(row in command for row in rows)):
        return False
    whole, start, end = _squeezed(command), _squeezed(pieces[0]), _squeezed(pieces[-1])
    return whole == start if len(pieces) == 1 else whole.startswith(start) and whole.endswith(end)


def _names(paths: list[str]) -> list[str]:
    return [_squeezed(PurePath(path).name) for path in paths]  # a long one is wrapped


def _squeezed(text: str) -> str:
    return "".join(text.split())
