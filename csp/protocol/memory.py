"""The params and results of `memory.*` and `skill.*`."""

from typing import Literal

from pydantic import Field

from csp.protocol.model import Input, Model, Short

MAX_FACT_CHARS = 1000
MAX_PERSONA_CHARS = 8000
MAX_SKILL_CHARS = 50_000


class Fact(Model):
    """One line of the memory that all seats share."""

    id: str = Field(description="Derived from the text, so an edit changes it.")
    text: str
    author: str = Field(default="", description="Empty if the fact was added by editing the file.")
    source: str = ""
    file: str

    @property
    def origin(self) -> str:
        return ", ".join(filter(None, [self.author, self.source]))


class Facts(Model):
    facts: list[Fact] = Field(description="Oldest first.")


class AddFact(Input):
    text: str


class RemoveFact(Input):
    id: Short


class Skill(Model):
    name: str
    description: str
    folder: str
    is_offered: bool = Field(default=True, description="Whether seats are told about the skill.")


class Skills(Model):
    skills: list[Skill]
    problems: list[str] = Field(description="Which skills could not be loaded, and why.")


class LoadSkill(Input):
    name: Short = Field(description="The skill's name, or NAME/FILE for a file in its folder.")


class ProposeSkill(Input):
    kind: Literal["persona", "skill"]
    text: str = Field(max_length=MAX_SKILL_CHARS, description="The whole file.")
    why: str = Field(min_length=1, max_length=2000, description="For a skill: what kept failing.")


class TextResult(Model):
    text: str
