"""The tools that change a file. The human is shown the very diff, and nothing else is written."""

from pathlib import Path

from pydantic import Field

from csp.agent_tools.read_tools import text_of
from csp.agent_tools.tool_context import ToolContext, ToolOutput
from csp.git.listing import is_secret
from csp.protocol.errors import Refused
from csp.protocol.model import Input
from csp.protocol.text import diff_of
from csp.storage import files

_BOM = "\ufeff"
_OF_THE_SEATS = {".csp", ".agents"}  # every seat is told what is in these: no rule answers for them


class Write(Input):
    """Create or replace a file."""

    path: str
    content: str


class Edit(Input):
    """Replace exact text, which must occur once unless `all` is set."""

    path: str
    old: str = Field(min_length=1)
    new: str
    all: bool = False


async def write(context: ToolContext, params: Write) -> ToolOutput:
    real = context.locate(params.path)
    if real.exists():  # the answer would tell whether a guess at its contents is right
        real = await context.to_read(params.path)
    before = _text_if_any(real)
    after = _with_endings_of(before or "", params.content)
    if before and before.startswith(_BOM):
        after = _BOM + after.removeprefix(_BOM)
    return await _replace(context, "write", real, before, after)


async def edit(context: ToolContext, params: Edit) -> ToolOutput:
    before = text_of(
        real := await context.to_read(params.path)
    )  # a miss would tell of its contents
    old, new = _with_endings_of(before, params.old), _with_endings_of(before, params.new)
    if old not in before:  # its endings may be mixed
        old = params.old
        new = params.new
    if not (times := before.count(old)):
        raise Refused("That text is not in the file. Read it, and copy the text exactly.")
    if times > 1 and not params.all:
        raise Refused(f"That text occurs {times} times. Give more of it, or set `all`.")
    return await _replace(context, "edit", real, before, before.replace(old, new))


async def _replace(
    context: ToolContext, tool: str, real: Path, before: str | None, after: str
) -> ToolOutput:
    name = context.name(real)
    if before == after:
        return ToolOutput(f"{name} is like that already.")
    diff = diff_of(name, before or "", after) or f"{name}: no line of text changes"
    is_sensitive = is_secret(name) or _OF_THE_SEATS.intersection(Path(name.casefold()).parts)
    is_routine = context.is_granted(real, context.access.write) and not is_sensitive
    await context.ask(tool if is_routine else "", f"{tool} {name}", diff)
    if context.locate(str(real)) != real or _text_if_any(real) != before:
        raise Refused(f"{name} was changed meanwhile, so nothing was written. Read it again.")
    files.write_shared(real, after)
    return ToolOutput(f"{name} is written.", diff=diff, edits=(str(real),))


def _text_if_any(real: Path) -> str | None:
    return text_of(real) if real.exists() else None


def _with_endings_of(file: str, text: str) -> str:
    is_crlf = file.count("\r\n") * 2 > file.count("\n")
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if is_crlf else text
