"""Whose each background subagent or scheduled prompt is: the room's, or the human's in private."""

from collections.abc import Collection


class Subagents:
    def __init__(self) -> None:
        self._is_private: dict[str, bool] = {}  # by id
        self._scheduled: dict[str, bool] = {}  # the same, by the prompt that it will give itself

    def note_schedule(self, prompts: Collection[str], private: bool) -> None:
        self._scheduled = dict.fromkeys(map(str.strip, prompts), private) | self._scheduled

    def is_scheduled(self, prompt: str) -> bool:
        return prompt.strip() in self._scheduled

    def note_reply(self, running: Collection[str], private: bool, follow_up: bool) -> bool:
        """Return whether more of this answer will follow. A new subagent belongs to this turn."""
        new = [name for name in running if name not in self._is_private]
        self._is_private |= dict.fromkeys(new, private)
        rooms = [name for name in running if not self._is_private[name]]
        return not private and bool(rooms if follow_up else new)

    def is_private(self, report: str) -> bool | None:
        """Tell by the prompt in which the CLI reports to itself. None if that names no subagent."""
        if self.is_scheduled(report):
            return self._scheduled[report.strip()]
        owners = [private for name, private in self._is_private.items() if name in report]
        return any(owners) if owners else None
