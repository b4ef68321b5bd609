"""All that a room needs from files. It is given an object that does this, and opens none itself."""

from collections.abc import Mapping
from typing import Protocol

from csp.modes.format.loader import LoadedMode
from csp.protocol.memory import Fact, Skill


class Readers(Protocol):
    """Each call reads again, so an edit counts at once. What cannot be read is left out."""

    def mask(self, text: str) -> str:
        """Hide the user's keys in a text that was read from a file."""

    def load_mode(self, name: str, source: str | None) -> dict[str, LoadedMode]:
        """Return a mode and those that it calls, or refuse. A `source` is the mode's own text."""

    def reload_mode(self, name: str, sources: Mapping[str, str]) -> dict[str, LoadedMode]:
        """Do the same from the texts that a run has stored."""

    def orchestrator_rules(self) -> str:
        """Return what an orchestrator is told, with the modes that it can start."""

    def instructions(self) -> str: ...

    def persona_setting(self, seat: str) -> str: ...

    def persona_file(self, seat: str) -> str: ...

    def facts(self) -> list[Fact]: ...

    def recent_log(self) -> list[Fact]: ...

    def offered_skills(self) -> list[Skill]: ...

    def skill(self, name: str) -> str:
        """Return the skill's text, or why it cannot be read."""

    def problems(self, seat: str) -> list[str]:
        """Say what is left out of the seat's prompts, and why."""

    def main_checkout(self) -> str: ...

    def is_in_main_checkout(self, folder: str) -> bool: ...
