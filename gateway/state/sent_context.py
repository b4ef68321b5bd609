"""What a seat's program has been told besides messages, so that it is not told twice."""

from dataclasses import dataclass, field

from csp.protocol.context import ContextPart, SectionName

# Each is given anew when it changes. The words name it when that makes the old one void.
KEPT_CURRENT: dict[SectionName, str] = {
    "folders": "The list of agents' folders that this room gave you before is void.",
    "persona_file": "The persona file that this room gave you before is void.",
    "instructions": "The instructions that this room gave you before are void.",
    "skills": "The list of skills that this room gave you before is void.",
}


@dataclass
class SentContext:
    texts: dict[SectionName, str] = field(default_factory=dict)
    memories: set[str] = field(default_factory=set)  # as their lines

    def note(self, parts: list[ContextPart]) -> None:
        if any(part.section == "briefing" for part in parts):  # a conversation begins
            self.texts.clear()
            self.memories.clear()
        for part in parts:
            if part.section in KEPT_CURRENT:
                self.texts[part.section] = part.text
            elif part.section == "memory":
                self.memories.update(part.text.split("\n"))
