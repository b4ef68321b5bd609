"""The context that a seat's program has been sent, so that none is sent twice."""

from dataclasses import dataclass, field

from csp.protocol.context import ContextPart, SectionName

# These sections are sent again when they change, after a note that the old text is void.
VOID_NOTES: dict[SectionName, str] = {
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
            if part.section in VOID_NOTES:
                self.texts[part.section] = part.text
            elif part.section == "memory":
                self.memories.update(part.text.split("\n"))
