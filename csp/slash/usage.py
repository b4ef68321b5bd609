"""The slash commands that show what is spent, and limit it."""

from csp.protocol import methods, usage
from csp.protocol.context import GetContext
from csp.protocol.errors import CspError
from csp.protocol.lines import OutputBlock
from csp.protocol.model import Nothing
from csp.protocol.usage import GetUsage, SetBudget
from csp.slash import arguments
from csp.slash.command import CommandContext, SlashCommand, paragraph, table


async def _usage(context: CommandContext, argument: str) -> list[OutputBlock]:
    words, flags = arguments.split(argument, valued=("by",))
    group = flags.get("by", "seat").lower()
    if words or group not in usage.GROUPS:
        raise CspError(f"Write it as: /usage, or /usage --by {' | '.join(usage.GROUPS)}")
    used = await context.call(methods.GET_USAGE, GetUsage(turns=group == "turn"))
    sums = [*getattr(used, f"{group}s").items(), ("total", used.total)]
    rows = ((name, spent.tokens_in_words, spent.cost_in_words) for name, spent in sums)
    return table(rows, (group.upper(), "TOKENS", "COST"))


async def _budget(context: CommandContext, argument: str) -> list[OutputBlock]:
    words, flags = arguments.split(argument, valued=usage.UNITS, switches=("run", "reset"))
    if words:
        raise CspError("Write it as: /budget --tokens 2M. Also --cost, --minutes, --run, --reset.")
    units = [unit for unit in usage.UNITS if unit in flags]
    if units or "reset" in flags:
        scope: usage.Scope = "run" if "run" in flags else "room"
        change = SetBudget(
            scope=scope, limits={unit: flags[unit] for unit in units}, reset="reset" in flags
        )
        await context.call(methods.SET_BUDGET, change)
    return paragraph((await context.call(methods.STATUS, Nothing())).usage.in_words)


async def _context(context: CommandContext, argument: str) -> list[OutputBlock]:
    seat, _, message = argument.partition(" ")
    if not seat:
        raise CspError("Say whose: /context NAME")
    wanted = GetContext(seat=seat, message=arguments.seq(message.strip()))
    report = await context.call(methods.GET_CONTEXT, wanted)
    heading, *rows = report.sizes()
    return [block for problem in report.problems for block in paragraph(problem)] + table(
        rows, heading
    )


COMMANDS = {
    "usage": SlashCommand("", "tokens and cost; also --by model", _usage),
    "budget": SlashCommand("[--tokens N]", "limit them; also --cost, --minutes, --run", _budget),
    "context": SlashCommand("NAME [#]", "the size of what CSP adds to a prompt", _context),
}
