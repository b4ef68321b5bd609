"""The slash commands for what all seats remember."""

from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.lines import Block
from csp.protocol.memory import Forget, Remember
from csp.protocol.text import one_line
from csp.slash.desk import Command, Desk, said, table


async def _remember(desk: Desk, argument: str) -> list[Block]:
    if argument:
        return said(f"Kept as {(await desk.call(methods.REMEMBER, Remember(text=argument))).id}.")
    if not (facts := (await desk.call(methods.LIST_FACTS, methods.Nothing())).facts):
        return said("The memory is empty. /remember TEXT adds to it.")
    return table(((fact.id, fact.author, fact.text) for fact in facts), ("ID", "BY", "FACT"))


async def _forget(desk: Desk, argument: str) -> list[Block]:
    if not argument:
        raise CspError("Say which: /forget ID. /remember lists them.")
    await desk.call(methods.FORGET, Forget(id=argument))
    return []


async def _skills(desk: Desk, _: str) -> list[Block]:
    found = await desk.call(methods.LIST_SKILLS, methods.Nothing())
    rows = [(skill.name, one_line(skill.description)) for skill in found.skills]
    listed = table(rows) if rows else said("There are none. One is .csp/skills/NAME/SKILL.md.")
    return [*listed, *(block for problem in found.problems for block in said(problem))]


COMMANDS = {
    "remember": Command("[TEXT]", "keep a fact for all seats, or list those kept", _remember),
    "forget": Command("ID", "remove a fact", _forget),
    "skills": Command("", "list the skills that seats are offered", _skills),
}
