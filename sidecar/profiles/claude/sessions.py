"""Which of Claude Code's sessions are no part of the seat's conversation.

The human can start more of them from its list of agents. They all run the seat's hooks, so one's
answer could otherwise pass for the reply to the room's message.
"""

import re
from collections.abc import Callable
from typing import Any

_FROM_THE_ROOM = re.compile(r"^\[from ", re.MULTILINE)


class SessionTracker:
    def __init__(self, is_running: Callable[[str], bool]) -> None:
        self.others: set[str] = set()
        self._is_running = is_running
        self._prompted: set[str] = set()
        self._of_the_room = ""  # the one that got its last prompt
        self._owes_a_reply = False

    def note_hook(self, payload: dict[str, Any]) -> None:
        if payload.get("agent_id"):
            return
        session, event = str(payload.get("session_id")), payload.get("hook_event_name")
        if event == "UserPromptSubmit":
            self._note_prompt(session, str(payload.get("prompt")))
        elif event == "Stop" and session not in self.others:
            self._owes_a_reply = False

    def _note_prompt(self, session: str, text: str) -> None:
        self._prompted.add(session)
        if _FROM_THE_ROOM.search(text):
            self._of_the_room, self._owes_a_reply = session, True
            self.others = self._prompted - {session}
        elif session == self._of_the_room:
            return
        elif not self._is_running(self._of_the_room):  # this one has replaced it, as after /clear
            self.others.discard(session)
        elif self._owes_a_reply:
            self.others.add(session)
