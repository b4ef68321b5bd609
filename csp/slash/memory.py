"""The slash commands for the memory, the skills and the search."""

from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.lines import OutputBlock
from csp.protocol.memory import AddFact, RemoveFact
from csp.protocol.model import Nothing
from csp.protocol.search import KINDS, SearchQuery
from csp.protocol.text import one_line
from csp.slash.command import CommandContext, SlashCommand, fixed, paragraph, table

_HITS = 5
_TOKENS = 600  # about a pane full


async def _remember(context: CommandContext, argument: str) -> list[OutputBlock]:
    if argument:
        fact = await context.call(methods.REMEMBER, AddFact(text=argument))
        return paragraph(f"Saved as {fact.id}.")
    if not (facts := (await context.call(methods.LIST_FACTS, Nothing())).facts):
        return paragraph("The memory is empty. /remember TEXT adds a fact.")
    return table(((fact.id, fact.author, fact.text) for fact in facts), ("ID", "BY", "FACT"))


async def _forget(context: CommandContext, argument: str) -> list[OutputBlock]:
    if not argument:
        raise CspError("Usage: /forget ID. /remember lists the facts.")
    await context.call(methods.FORGET, RemoveFact(id=argument))
    return []


async def _skills(context: CommandContext, _: str) -> list[OutputBlock]:
    found = await context.call(methods.LIST_SKILLS, Nothing())
    rows = [(skill.name, one_line(skill.description)) for skill in found.skills]
    empty = "There are no skills. To add one, create .csp/skills/NAME/SKILL.md."
    listed = table(rows) if rows else paragraph(empty)
    return listed + paragraph(*found.problems)


async def _search(context: CommandContext, argument: str) -> list[OutputBlock]:
    first, _, rest = argument.partition(" ")
    kinds = [kind for kind in KINDS if first.lower() == f"--{kind}"]
    query = rest if kinds else argument
    if not query.strip():
        raise CspError("Say what to search for: /search WORDS, or /search --code WORDS.")
    found = await context.call(
        methods.SEARCH, SearchQuery(query=query, kinds=kinds, limit=_HITS, tokens=_TOKENS)
    )
    shown = fixed("\n\n".join(hit.in_words for hit in found.hits))
    return (shown if found.hits else paragraph("Nothing matches.")) + paragraph(*found.notes)


COMMANDS = {
    "remember": SlashCommand("[TEXT]", "save a fact for all seats, or list the facts", _remember),
    "forget": SlashCommand("ID", "remove a fact", _forget),
    "skills": SlashCommand("", "list the agents' skills", _skills),
    "search": SlashCommand("WORDS", "search the history, memory, tools and code", _search),
}
