"""Follow the turns of a Kilo conversation, including the turns that Kilo begins by itself.

Kilo writes a prompt of its own when a background subagent ends, and when a wakeup is due. Such a
prompt joins a turn that is under way. Otherwise it begins a turn.
"""

from collections.abc import Iterator
from typing import Any

from csp.sidecar.events import Event, join_reply_parts
from csp.sidecar.profiles.opencode.turns import OpencodeTurnReader, background_subagent_of

_SCHEDULING_TOOLS = ("schedule_wakeup", "cron_create")
_CLOSING_TOOLS = ("plan_exit", "suggest")  # a model calls them after its answer


def own_prompt_in(part: dict[str, Any]) -> str:
    """Return the words that tell which work a prompt of Kilo's own is about, or nothing."""
    metadata = part.get("metadata") or {}
    if part.get("type") != "text" or not metadata.get("background"):
        return ""
    if wakeup := metadata.get("wakeupID"):
        return _scheduled_prompt(wakeup)
    return str(part.get("text", "")).partition("\n")[0]  # the rest could name another subagent


def _scheduled_prompt(wakeup: str) -> str:
    return f"[scheduled {wakeup}]"


class KiloTurnReader(OpencodeTurnReader):
    def __init__(self) -> None:
        super().__init__()
        self._own_prompts: dict[str, str] = {}  # by message, until the first answer to it
        self._subagents: set[str] = set()  # in the background, until they have reported
        self._subagent_calls: set[str] = set()
        self._scheduled: set[str] = set()  # since the last reply

    def stop(self) -> Iterator[Event]:
        """Name the work that goes on, so that its later answer goes to whoever began the work."""
        has_a_reply = self._prompt and self._has_answered and not self._is_adding
        if has_a_reply and (self._subagents or self._scheduled):
            reply = join_reply_parts(self._parts.values())
            yield reply._replace(
                means="reply",
                source="transcript",
                subagents=tuple(self._subagents),
                scheduled=tuple(self._scheduled),
            )
            self._scheduled.clear()
        yield from super().stop()

    def drop_subagent(self, session: str) -> None:
        self._subagents.discard(session)

    def _note_subagent(self, call: str, session: str) -> None:
        """A call's part can be sent again, even after its subagent has reported."""
        if call not in self._subagent_calls:
            self._subagent_calls.add(call)
            self._subagents.add(session)

    def _begin_prompt(self, message: str) -> Iterator[Event]:
        if prompt := self._own_prompts.pop(message, ""):
            self._subagents = {name for name in self._subagents if name not in prompt}
            if not self._prompt:
                self._prompts[message] = prompt
        yield from super()._begin_prompt(message)

    def _of_part(self, part: dict[str, Any]) -> Iterator[Event]:
        metadata = (part.get("state") or {}).get("metadata") or {}
        if prompt := own_prompt_in(part):
            self._own_prompts[part.get("messageID", "")] = prompt
        elif subagent := background_subagent_of(part):
            self._note_subagent(part.get("callID", ""), subagent)
        elif part.get("tool") in _SCHEDULING_TOOLS and metadata.get("id"):
            self._scheduled.add(_scheduled_prompt(metadata["id"]))
        if part.get("tool") not in _CLOSING_TOOLS:
            yield from super()._of_part(part)
