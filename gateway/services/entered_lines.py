"""Keep a command that is sent again with its key from acting again, also after a restart.

Before a command first acts, a digest of it is synced to a file. What it answers is kept only in
memory, since that may be a seat's screen or a search's hits.
"""

import asyncio
import contextlib
import hashlib
import json
import weakref
from collections.abc import Awaitable, Callable
from functools import cached_property
from pathlib import Path
from typing import Literal

from csp.protocol.errors import Code, Refused
from csp.protocol.lines import Line, LineResult
from csp.slash.command import paragraph
from csp.storage import files

Stage = Literal["begun", "done", "refused"]
Action = Callable[[], Awaitable[object]]
Acting = Callable[[Action], Awaitable[object]]  # each call that changes something goes through it

_HEADER = {"format": "csp-entered", "version": 1}
_ANSWERS_KEPT = 200
_NOT_AGAIN = {
    "begun": "This command was interrupted, so it may or may not have run. It was not run again. "
    "Check, and enter it again if needed.",
    "done": "This command has already run, so it was not run again.",
}


class EnteredLines:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._answers: dict[str, LineResult] = {}
        self._locks = weakref.WeakValueDictionary[str, asyncio.Lock]()

    async def once(
        self, seat: str, line: Line, enter: Callable[[Acting], Awaitable[LineResult]]
    ) -> LineResult:
        """Enter a line at most once. One that only reads, or is refused at once, can run again."""
        if not line.key:
            return await enter(lambda action: action())
        digest = _digest(seat, line)
        async with self._locks.setdefault(digest, asyncio.Lock()):
            if words := _NOT_AGAIN.get(self._stages.get(digest, "")):
                refusal = LineResult(address=line.address, output=paragraph(words))
                return self._answers.get(digest, refusal)
            entered = await enter(lambda action: self._act(digest, action))
            if self._stages.get(digest) == "begun":
                self._note(digest, "done")
                self._answers[digest] = entered
                if len(self._answers) > _ANSWERS_KEPT:
                    del self._answers[next(iter(self._answers))]
            return entered

    async def _act(self, digest: str, action: Action) -> object:
        if self._stages.get(digest) == "begun":
            return await action()
        await asyncio.to_thread(files.append_private, self._file, self._entry(digest, "begun"))
        self._stages[digest] = "begun"
        try:
            return await action()
        except Refused as error:
            if error.code != Code.INTERNAL_ERROR:
                self._note(digest, "refused")
            raise

    def _note(self, digest: str, stage: Stage) -> None:
        """If this is lost, the command counts as cut off, and is still not run again."""
        self._stages[digest] = stage
        with contextlib.suppress(OSError):
            files.append_unsynced(self._file, self._entry(digest, stage))

    def _entry(self, digest: str, stage: Stage) -> bytes:
        """Encode an entry. Its line break comes first, so a torn one does not spoil the next."""
        header = "" if self._file.exists() else json.dumps(_HEADER)
        return f"{header}\n{json.dumps({'digest': digest, 'stage': stage})}".encode()

    @cached_property
    def _stages(self) -> dict[str, str]:
        stages = {}
        for text in (files.read_if_present(self._file) or "").split("\n"):
            with contextlib.suppress(ValueError, KeyError, TypeError):
                entry = json.loads(text)
                stages[entry["digest"]] = entry["stage"]
        return stages


def _digest(seat: str, line: Line) -> str:
    """Identify a line. The same words differ if they refer to another approval, turn or run."""
    identity = json.dumps([seat, line.key, line.text.strip(), line.in_view.model_dump()])
    return hashlib.sha256(identity.encode()).hexdigest()[:32]
