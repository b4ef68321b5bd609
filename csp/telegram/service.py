"""Set the room's bot up, and start, run or stop its process."""

import asyncio
import os
import time
from pathlib import Path

from csp.client import retries
from csp.launcher import background
from csp.protocol.errors import CspError
from csp.protocol.names import HUMAN
from csp.security import audit, vault
from csp.storage import files, locations
from csp.system import processes
from csp.telegram import api
from csp.telegram.api_types import User
from csp.telegram.store import BotState, BotStore

_START_SECONDS = 60


def set_up(store: BotStore, url: str, key: str, token: str, is_new: bool) -> None:
    """Check the token with Telegram, and turn the bot on. Another bot begins with nobody paired."""
    me = asyncio.run(_identify(url, key, token))
    if is_new:
        with audit.recording("secret", HUMAN, "keys set", key):
            vault.put(key, token)
    if (other := _room_that_has(me.id)) not in (None, store.room.name):
        raise CspError(_taken(me.username, other))
    before = store.read()
    if (before.api, before.key, before.bot, before.problem) != (url, key, me.id, ""):
        turn_off(store)
    with store.edit() as state:
        if state.bot != me.id:
            state.chats = {}
            state.offer = None
            state.offset = None
            state.begun = None
        state.turned_on = state.turned_on if before.is_on else time.time()
        state.is_on = True
        state.api = url
        state.key = key
        state.bot = me.id
        state.username = me.username


def start(store: BotStore) -> bool:
    """Have the room's supervisor run it, and wait until it listens. Return False without one."""
    with store.edit() as state:
        if is_absent := not is_running(store):
            state.problem = None
    if is_absent and not _ask_the_supervisor(store):
        return False
    deadline = time.monotonic() + _START_SECONDS
    while (problem := store.read().problem) is None:
        if time.monotonic() > deadline:
            raise CspError(f"The bot did not start in {_START_SECONDS} s. See {store.room.logs}.")
        time.sleep(0.05)
    if problem:
        raise CspError(problem)
    return True


def turn_off(store: BotStore) -> None:
    with store.edit() as state:
        state.is_on = False
        state.offer = None
        pids = [state.pid] if state.pid and is_running(store) else []
    processes.end_trees(pids)


def is_running(store: BotStore) -> bool:
    return files.is_locked(store.running_lock)


def serve(store: BotStore) -> None:
    """Run the bot, if it is on, until a signal ends it."""
    with store.edit() as state:  # so whoever sees the lock held also sees the right pid
        if is_running(store):
            raise CspError(
                f"The bot of room {store.room.name} is already running. See `csp telegram status`."
            )
        running = files.lock(store.running_lock)
        state.pid = os.getpid()
        state.problem = None
    with running:
        try:
            if state.is_on:
                _serve(store, state)
        except CspError as error:
            _record_problem(store, str(error))
            raise


def token_in(store: BotStore, key: str) -> str:
    token = vault.get(key)
    audit.write("secret", "telegram", "the bot's token", vault.known(key), store.room.name)
    return token


def _ask_the_supervisor(store: BotStore) -> bool:
    """Ask the room's supervisor to run the bot, and wait if it has only just started."""
    deadline = time.monotonic() + retries.RESTART_SECONDS
    while not background.start_bot(store.room):
        if not files.is_locked(store.room.keeper_lock) or time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _serve(store: BotStore, state: BotState) -> None:
    token = token_in(store, state.key)
    if state.bot is None or api.bot_of(token) != state.bot:
        raise CspError(f"{state.key} is no longer @{state.username}'s token. Run `csp telegram`.")
    if other := _room_that_has(state.bot):
        _record_problem(store, _taken(state.username, other))
    claim = _claim(state.bot)
    with files.lock(claim):
        _record_problem(store, None)
        was_anothers = claim.read_text() not in ("", store.room.name)
        claim.write_text(store.room.name)  # in place, since it is the lock
        asyncio.run(_run(store, state.api, token, time.time() if was_anothers else 0))


async def _run(store: BotStore, url: str, token: str, taken_over: float) -> None:
    from csp.telegram.bot import Bot  # the other commands start faster without it

    async with api.connect(url, token) as telegram:
        await Bot(telegram, store, taken_over).run()


async def _identify(url: str, key: str, token: str) -> User:
    if api.bot_of(token) is None:
        raise CspError(
            f"That is not a bot's token, which looks like 123456789:AAH…. "
            f"`csp keys set {key}` stores the one from @BotFather."
        )
    async with api.connect(url, token) as telegram:
        try:
            return User.model_validate(await telegram.call("getMe"))
        except api.Rejected as error:
            raise CspError(api.bad_token(key) if error.is_auth_failure else str(error)) from None


def _claim(bot: int) -> Path:
    """Return the file that the polling room locks, since each update goes to one reader."""
    return locations.state_folder() / "telegram" / f"{bot}.lock"


def _room_that_has(bot: int) -> str | None:
    return files.read_if_present(_claim(bot)) if files.is_locked(_claim(bot)) else None


def _taken(username: str, room: str | None) -> str:
    return (
        f"Room {room} uses @{username}, and a bot can serve one room at a time. Free it with "
        f"`csp telegram off --room {room}`, or make a second bot: `csp telegram --key OTHER_BOT`."
    )


def _record_problem(store: BotStore, problem: str | None) -> None:
    with store.edit() as state:
        state.problem = problem
