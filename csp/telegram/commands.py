"""The slash commands of the bot: those of every client, and its own."""

from collections.abc import Callable
from functools import partial

from csp.launcher.slash_commands import local_commands
from csp.protocol.lines import OutputBlock
from csp.slash.command import CommandContext, Commands, SlashCommand, message_named, paragraph
from csp.slash.help import with_help
from csp.slash.lines import COMMANDS
from csp.telegram import render
from csp.telegram.spans import Part
from csp.telegram.store import BotStore

# Telegram's menu sends a command at once, with no argument. So its commands only read.
MENU = ("status", "approvals", "usage", "modes", "rules", "quiet", "help")

_GESTURES = {"Reply": "write to that message's sender, or answer that question"}


def for_bot(store: BotStore, answer: Callable[[list[Part]], None]) -> Commands:
    own = {
        "show": SlashCommand("[#]", "show a whole message", partial(_show, answer)),
        "quiet": SlashCommand(
            "[22-7 [ZONE] | off]", "show or set quiet hours", partial(_quiet, store)
        ),
    }
    return with_help({**COMMANDS, **local_commands(store.room), **own}, _GESTURES)


async def _show(
    answer: Callable[[list[Part]], None], context: CommandContext, argument: str
) -> list[OutputBlock]:
    answer(render.message(await message_named(context, argument), is_whole=True))
    return []


async def _quiet(store: BotStore, context: CommandContext, argument: str) -> list[OutputBlock]:
    return paragraph(store.set_quiet_hours(argument))
