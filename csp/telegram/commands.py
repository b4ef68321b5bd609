"""The slash commands of the bot: those of every client, and its own."""

from collections.abc import Callable
from functools import partial

from csp import slash
from csp.launcher.slash_commands import local_commands
from csp.protocol.lines import OutputBlock
from csp.slash import CommandContext, Commands, SlashCommand, arguments, paragraph
from csp.telegram import quiet_hours, render
from csp.telegram.spans import Part
from csp.telegram.store import BotStore

# Telegram's menu sends a command at once, with no argument. So it has only those that look.
MENU = ("status", "approvals", "usage", "modes", "rules", "quiet", "help")

_GESTURES = {"a reply": "goes to that message's sender, or answers that question"}


def for_bot(store: BotStore, answer: Callable[[list[Part]], None]) -> Commands:
    own = {
        "show": SlashCommand(
            "[#]", "a message in full, by default the last", partial(_show, answer)
        ),
        "quiet": SlashCommand(
            "[22-7 [ZONE] | off]", "hours without a sound", partial(_quiet, store)
        ),
    }
    return slash.with_help({**slash.COMMANDS, **local_commands(store.room), **own}, _GESTURES)


async def _show(
    answer: Callable[[list[Part]], None], context: CommandContext, argument: str
) -> list[OutputBlock]:
    answer(render.message(await arguments.message(context, argument), is_whole=True))
    return []


async def _quiet(store: BotStore, context: CommandContext, argument: str) -> list[OutputBlock]:
    with store.edit() as state:
        state.quiet = quiet_hours.read(argument) if argument else state.quiet
    return paragraph(quiet_hours.in_words(state.quiet))
