"""Keep a seat's replies on disk until the gateway has them, so that they outlive their sidecar.

Each turn has one file, named by its key. While the turn is open, the file says where to look
for its reply. Then it holds the reply, and once the gateway has that, it is deleted.
A file that a sidecar leaves behind is handed in by the seat's next one.
"""

import contextlib
import time
from pathlib import Path
from typing import Literal

import structlog

from csp.config.profile_schema import Profile
from csp.protocol.errors import CspError
from csp.protocol.model import Model
from csp.protocol.sidecar import EndTurn
from csp.protocol.text import within_bytes
from csp.seat.enrollment import Enrollment
from csp.sidecar import hook_server, profiles
from csp.sidecar.events import event_of_hook
from csp.sidecar.profiles import adapter as adapters
from csp.sidecar.turns import recovery
from csp.sidecar.turns.recovery import OpenTurn
from csp.storage import files
from csp.storage.stored_json import read_stored

_PROMPT_BYTES = 4096  # a prompt is recognised by its two ends

log = structlog.get_logger()


class _Bookmark(Model):
    """What it takes to find an open turn's reply."""

    profile: str
    prompt: str
    has_begun: bool
    scratch: str  # where its unheard hooks are
    transcript: str
    time: float  # when the turn before it ended
    position: float  # how far the transcript had come by then


class _Stored(Model):
    format: Literal["csp-reply"] = "csp-reply"
    version: Literal[1] = 1
    ending: EndTurn
    bookmark: _Bookmark | None = None  # None once the ending has its reply


class ReplyStore:
    def __init__(self, enrollment: Enrollment, run_id: str) -> None:
        self._enrollment = enrollment
        self._own_prefix = f"{run_id}-"
        self._open: dict[str, _Stored] = {}  # by key
        self._last_end: tuple[float, float] | None = None  # a bookmark's time and position

    def follow(self, turns: list[OpenTurn], profile: Profile, adapter: adapters.Adapter) -> None:
        """Bring the files up to date with the turns that are open now."""
        if not (profile.hooks or profile.adapter):  # it has only a screen, which ends with it
            return
        ended = self._open.keys() - {turn.ending.key for turn in turns}
        for key in ended:
            self.forget(key)
        if ended or self._last_end is None:
            self._last_end = time.time(), adapter.position()
        for turn in turns:
            known = self._open.get(turn.ending.key)
            earlier = known.bookmark if known else None
            since, position = (earlier.time, earlier.position) if earlier else self._last_end
            bookmark = _Bookmark(
                profile=profile.name,
                prompt=earlier.prompt if earlier else within_bytes(turn.prompt, _PROMPT_BYTES),
                has_begun=turn.has_begun,
                scratch=str(adapter.context.scratch),
                transcript=adapter.transcript,
                time=since,
                position=position,
            )
            if bookmark != earlier:
                self._open[turn.ending.key] = _Stored(ending=turn.ending, bookmark=bookmark)
                self._write(self._open[turn.ending.key])

    def keep(self, ending: EndTurn) -> None:
        """Store a reply in the place of its open turn."""
        if self._open.pop(ending.key, None):
            self._last_end = None
        self._write(_Stored(ending=ending))

    def forget(self, key: str) -> None:
        self._open.pop(key, None)
        with contextlib.suppress(OSError):  # then it is handed in again, which changes nothing
            (self._folder / f"{key}.json").unlink()

    def finished_unheard(self) -> list[EndTurn]:
        """Return the replies to this sidecar's open turns, for when its CLI has ended."""
        return list(filter(None, map(_reply_of, self._open.values())))

    def left_behind(self) -> list[EndTurn]:
        """Return what the seat's earlier sidecars did not hand in, oldest first. Blocks."""
        replies = []
        for path in sorted(self._folder.glob("*.json"), key=_age):
            if path.name.startswith(self._own_prefix):
                continue
            try:
                stored = read_stored(path, _Stored, "It is left as it is.")
            except (CspError, OSError) as error:
                log.error("cannot read a stored reply", cause=str(error))
                continue
            if stored and (reply := _reply_of(stored)):
                replies.append(reply.model_copy(update={"recovered": True}))
            else:
                self.forget(path.stem)
        return replies

    @property
    def _folder(self) -> Path:
        return self._enrollment.room.replies / self._enrollment.name

    def _write(self, stored: _Stored) -> None:
        """It must outlive a process. To wait for the disk too would stall the user's keys."""
        if not self._enrollment.has_token:  # until then, its name may be another seat's
            return
        path = self._folder / f"{stored.ending.key}.json"
        try:
            files.write_private(path, stored.model_dump_json(), is_synced=False)
        except (OSError, ValueError) as error:
            log.warning("cannot store a reply", cause=str(error))


def _reply_of(stored: _Stored) -> EndTurn | None:
    bookmark = stored.bookmark
    if bookmark is None:
        return stored.ending
    try:
        return _recover(OpenTurn(bookmark.prompt, bookmark.has_begun, stored.ending), bookmark)
    except Exception:  # the format is the CLI's own, and no change to it may keep a seat down
        log.exception("cannot recover a reply", transcript=bookmark.transcript)
        return None


def _recover(turn: OpenTurn, bookmark: _Bookmark) -> EndTurn | None:
    profile = profiles.load(bookmark.profile)
    payloads = hook_server.unheard(Path(bookmark.scratch), bookmark.time)
    unheard = filter(None, (event_of_hook(profile, payload) for payload in payloads))
    by_hook, whole = recovery.reply_in_hooks(turn, unheard), None
    if bookmark.transcript:
        events = adapters.adapter_class(profile).read_turns(bookmark.transcript, bookmark.position)
        try:
            whole = recovery.reply_in_transcript(turn, events)
        except Exception:
            if by_hook is None:
                raise
    if by_hook and whole and by_hook.reply.strip() in whole.reply:  # a hook has only the last words
        return by_hook.model_copy(update={"reply": whole.reply})
    return by_hook or whole


def _age(path: Path) -> tuple[int, int, str]:
    """Keys end in a count, which orders the files that were written in one tick of the clock."""
    with contextlib.suppress(FileNotFoundError):
        return path.stat().st_mtime_ns, len(path.name), path.name
    return 0, 0, ""
