"""The slash commands for what all seats remember."""

from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.lines import OutputBlock
from csp.protocol.memory import AddFact, RemoveFact
from csp.protocol.model import Nothing
from csp.protocol.text import one_line
from csp.slash.command import CommandContext, SlashCommand, said, table


async def _remember(desk: CommandContext, argument: str) -> list[OutputBlock]:
    if argument:
        return said(f"Kept as {(await desk.call(methods.REMEMBER, AddFact(text=argument))).id}.")
    if not (facts := (await desk.call(methods.LIST_FACTS, Nothing())).facts):
        return said("The memory is empty. /remember TEXT adds to it.")
    return table(((fact.id, fact.author, fact.text) for fact in facts), ("ID", "BY", "FACT"))


async def _forget(desk: CommandContext, argument: str) -> list[OutputBlock]:
    if not argument:
        raise CspError("Say which: /forget ID. /remember lists them.")
    await desk.call(methods.FORGET, RemoveFact(id=argument))
    return []


async def _skills(desk: CommandContext, _: str) -> list[OutputBlock]:
    found = await desk.call(methods.LIST_SKILLS, Nothing())
    rows = [(skill.name, one_line(skill.description)) for skill in found.skills]
    listed = table(rows) if rows else said("There are none. One is .csp/skills/NAME/SKILL.md.")
    return [*listed, *(block for problem in found.problems for block in said(problem))]


COMMANDS = {
    "remember": SlashCommand("[TEXT]", "keep a fact for all seats, or list those kept", _remember),
    "forget": SlashCommand("ID", "remove a fact", _forget),
    "skills": SlashCommand("", "list the skills that seats are offered", _skills),
}
