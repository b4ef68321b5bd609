"""`csp telegram`: follow and control the room from Telegram."""

import argparse
import getpass
import json
import signal
import sys
import time

import segno

from csp.cli.support import times
from csp.cli.support.output import print_rows
from csp.client.retries import RoomClosed
from csp.protocol.errors import CspError, WrongUsage
from csp.protocol.names import HUMAN, key_name
from csp.security import audit, vault
from csp.storage import logs
from csp.storage.home import RoomHome
from csp.telegram import api, pairing, service
from csp.telegram.store import BotStore

EPILOG = """
The first run asks for a bot's token, and pairs your account. From then on the bot runs whenever
the room is open. A paired account can do everything that you can do in the chat pane.

examples:
  csp telegram  # set it up, or turn it on again
  csp telegram pair  # a code for one more account
  csp telegram status  # who is paired, and what is wrong
  csp telegram unpair @ann
  csp telegram quiet 22:00-07:00  # also: quiet 22-7 Europe/Berlin, quiet off
  csp telegram off
"""
_BOTFATHER = """You need your own bot. Creating one takes a minute:
  1. In Telegram, open https://t.me/BotFather and send /newbot.
  2. Give it a name and a username. It answers with a token, such as 123456789:AAH…"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", default="on", metavar="ACTION", help=", ".join(_PUBLIC))
    add("words", nargs="*", help=argparse.SUPPRESS)
    add("--key", metavar="NAME", help="the key with the token (default: TELEGRAM_BOT_TOKEN)")
    add("--api", metavar="URL", help="the address of your own Bot API server")
    add("--json", action="store_true", help="print the status, or the code, as JSON")


def run(arguments: argparse.Namespace) -> None:
    if any(map(api.bot_of, [arguments.action, *arguments.words, arguments.key or ""])):
        raise CspError(
            "A token on the command line shows in `ps` and stays in your shell's history. "
            "Run `csp telegram` with no arguments. It asks for the token."
        )
    if (action := _ACTIONS.get(arguments.action)) is None:
        raise WrongUsage(
            f"The action must be one of: {', '.join(_PUBLIC)}. `csp telegram --help` has examples."
        )
    if arguments.words and action not in (_unpair, _quiet):
        raise WrongUsage(f"`csp telegram {arguments.action}` takes no arguments.")
    if (arguments.key or arguments.api) and action is not _on:
        raise WrongUsage("--key and --api work only with `csp telegram on` or `csp telegram pair`.")
    store = BotStore(RoomHome.find(arguments.room))
    if store.room.project() is None:
        raise RoomClosed(store.room)
    action(store, arguments)


def _on(store: BotStore, arguments: argparse.Namespace) -> None:
    if not store.room.is_open():
        raise RoomClosed(store.room)
    state = store.read()
    url = api.check_url(arguments.api or state.api)
    key = key_name(arguments.key or state.key)
    is_stored = vault.has(key)
    token = service.token_in(store, key) if is_stored else _ask_for_a_token(key)
    service.set_up(store, url, key, token, is_new=not is_stored)
    is_kept = service.start(store)
    if arguments.action == "pair" or not store.read().chats:
        _offer_a_code(store, arguments.json, waits=is_kept and sys.stdout.isatty())
    elif is_kept:
        _status(store, arguments)
    if not is_kept:
        print("This room has no tmux session, so the bot runs here, until Ctrl-C.", file=sys.stderr)
        sys.stdout.flush()
        logs.log_to_file(store.room, "telegram")
        service.serve(store)


def _ask_for_a_token(key: str) -> str:
    if not sys.stdin.isatty():
        raise CspError(
            f"{_BOTFATHER}\n  3. Store the token with `csp keys set {key}`, and run this again."
        )
    print(f"{_BOTFATHER}\n  3. Paste the token here. It is not shown, and is stored as {key}.")
    try:
        return getpass.getpass("Token: ").strip()
    except EOFError:
        return ""


def _offer_a_code(store: BotStore, as_json: bool, waits: bool) -> None:
    code, offer = pairing.offer(time.time())
    with store.edit() as state:
        state.offer = offer
    link = f"https://t.me/{state.username}?start={code}"
    if as_json:
        print(json.dumps({"bot": state.username, "code": code, "url": link}))
        return
    if sys.stdout.isatty():
        segno.make(link, error="l", micro=False).terminal(compact=True, border=2)
    print(f"Open {link} and press Start, or send {code} to @{state.username}.")
    print(
        f"The code works once, for {pairing.MINUTES} minutes. "
        "That account can then act as you here."
    )
    if waits:
        _await_pairing(store, offer, set(state.chats))


def _await_pairing(store: BotStore, offer: pairing.PairingCode, earlier: set[int]) -> None:
    print("Waiting. The code stays valid if you press Ctrl-C.", flush=True)
    while (state := store.read()).offer and state.offer.digest == offer.digest:
        if not state.offer.is_open(time.time()):
            raise CspError(
                "The code has expired, or too many wrong ones were tried. "
                "`csp telegram pair` gives a new one."
            )
        time.sleep(0.2)
    new = [f"Paired with {chat.name}." for user, chat in state.chats.items() if user not in earlier]
    print("\n".join(new) or "The code is no longer valid, and no new account was paired.")


def _status(store: BotStore, arguments: argparse.Namespace) -> None:
    state = store.read()
    is_running = service.is_running(store)
    problem = (state.problem or "") if state.is_on and store.room.is_open() else ""
    if arguments.json:
        facts = {
            "bot": state.username or None,
            "on": state.is_on,
            "listening": is_running and state.problem == "",
            "problem": problem,
            "quiet": state.quiet and state.quiet.model_dump(mode="json"),
            "paired": [{"id": user, "name": chat.name} for user, chat in state.chats.items()],
        }
        print(json.dumps(facts))
        return
    if state.bot is None:
        print(f"Room {store.room.name} has no bot. `csp telegram` sets one up.")
        return
    if not state.is_on:
        doing = "is off. `csp telegram` turns it on."
    elif problem:
        doing = f"is not listening. {problem}"
    elif is_running:
        doing = f"serves room {store.room.name}."
    else:
        doing = "is not running. Start it with `csp up` or `csp telegram`."
    print(f"@{state.username} {doing}\n{state.describe_quiet_hours()}")
    rows = []
    for user, chat in state.chats.items():
        name = f"{chat.name}, who has blocked the bot" if chat.has_blocked else chat.name
        rows.append((str(user), name, times.local(chat.paired)))
    print_rows(("ID", "ACCOUNT", "PAIRED"), rows, "Nobody is paired.")


def _unpair(store: BotStore, arguments: argparse.Namespace) -> None:
    wanted = " ".join(arguments.words).lower()
    with store.edit() as state:
        found = [
            user
            for user, chat in state.chats.items()
            if wanted in (str(user), "all") or chat.username.lower() == wanted.lstrip("@") != ""
        ]
        if not found:
            unknown = f"{wanted} is not paired. " if wanted else ""
            raise CspError(
                f"{unknown}Name an id or a @username from `csp telegram status`, or all."
            )
        gone = [state.chats.pop(user) for user in found]
    for user, chat in zip(found, gone, strict=True):
        audit.write("allowed", HUMAN, "telegram unpair", f"{user}: {chat.name}", store.room.name)
        print(f"Unpaired {chat.name}.")


def _quiet(store: BotStore, arguments: argparse.Namespace) -> None:
    print(store.set_quiet_hours(" ".join(arguments.words)))


def _off(store: BotStore, arguments: argparse.Namespace) -> None:
    service.turn_off(store)
    print(f"The bot of room {store.room.name} is off. `csp telegram` turns it on again.")


def _serve(store: BotStore, arguments: argparse.Namespace) -> None:
    """Run the bot. The room's supervisor calls this, and again after any status but 0."""
    logs.log_to_file(store.room, "telegram")
    service.serve(store)
    if store.read().is_on:
        sys.exit(128 + signal.SIGTERM)


_PUBLIC = {
    "on": _on,
    "pair": _on,
    "status": _status,
    "unpair": _unpair,
    "quiet": _quiet,
    "off": _off,
}
_ACTIONS = _PUBLIC | {"serve": _serve}
