"""The slash command that searches."""

from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.lines import OutputBlock
from csp.protocol.search import KINDS, SearchQuery
from csp.slash.command import CommandContext, SlashCommand, fixed, said

_HITS, _TOKENS = 5, 600  # about a pane full


async def _search(desk: CommandContext, argument: str) -> list[OutputBlock]:
    first, _, rest = argument.partition(" ")
    kinds = [kind for kind in KINDS if first.lower() == f"--{kind}"]
    if not (query := rest if kinds else argument).strip():
        raise CspError("Say what to search for: /search WORDS, or /search --code WORDS.")
    found = await desk.call(
        methods.SEARCH, SearchQuery(query=query, kinds=kinds, limit=_HITS, tokens=_TOKENS)
    )
    shown = fixed("\n\n".join(hit.in_words for hit in found.hits))
    notes = (block for note in found.notes for block in said(note))
    return [*(shown if found.hits else said("Nothing matches.")), *notes]


COMMANDS = {"search": SlashCommand("WORDS", "search the history, memory, tools and code", _search)}
