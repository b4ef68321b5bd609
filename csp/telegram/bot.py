"""Poll Telegram, let in whoever has the code, and hand on what paired users send."""

import asyncio
import contextlib
import signal
import time
from datetime import UTC, datetime

from csp.protocol.errors import Unreachable
from csp.security import audit
from csp.storage.logs import log
from csp.system.backoff import backoff
from csp.telegram import api, pastes, render
from csp.telegram.api_types import Update, User
from csp.telegram.inbox import ChatInbox
from csp.telegram.outbox import ChatOutbox
from csp.telegram.room_client import RoomClient
from csp.telegram.store import BotStore, PairedChat, Unpaired

_POLL_SECONDS = 50
_KINDS = ("message", "edited_message", "callback_query")
# Telegram keeps an update for a day. After a week without any it numbers them again, perhaps lower.
_OFFSET_SECONDS = 2 * 86_400
_LAST_MESSAGE_SECONDS = 1.5
_CONFLICT = 409
_PASTE_SECONDS = 3  # after a message that may have been cut, for its next part
_PASTE_POLL_SECONDS = 0.5


class _Stopped(Exception):
    """Raised to cancel the task group."""


class Bot:
    """The running bot: one poll loop, and an inbox and an outbox for each paired user."""

    def __init__(self, telegram: api.BotApi, store: BotStore, taken_over: float) -> None:
        self._api = telegram
        self._store = store
        self._taken_over = taken_over
        self._client = RoomClient(store.room, self._wake)
        self._tasks = asyncio.TaskGroup()
        self._chats: dict[int, tuple[ChatInbox, ChatOutbox]] = {}
        self._has_reported_conflict = False
        self._newest = (0, 0.0)  # an update's id, and when it was first seen

    async def run(self) -> None:
        """Return at a signal. The message that is on its way is noted first, or it would repeat."""
        stop = asyncio.Event()
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        try:
            async with self._tasks:
                self._tasks.create_task(self._client.run())
                self._tasks.create_task(self._poll())
                for user in self._store.read().chats:
                    self._chat(user)
                if self._taken_over:
                    self._tell_all(f"This chat now follows room {self._store.room.name}.")
                await stop.wait()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_LAST_MESSAGE_SECONDS):
                        for _, outbox in list(self._chats.values()):
                            await outbox.sending.acquire()
                raise _Stopped
        except* _Stopped:
            pass

    async def _poll(self) -> None:
        pauses = backoff(0.5, 30)
        conflict_pauses = backoff(2, 60)
        while True:
            state = self._store.read()
            is_recent = time.time() - state.offset_stored < _OFFSET_SECONDS
            try:
                updates = await self._api.call(
                    "getUpdates",
                    offset=state.offset if is_recent else None,
                    timeout=_POLL_SECONDS if state.problem == "" else 1,  # soon known to be well
                    allowed_updates=_KINDS,
                )
            except api.Unavailable as error:
                self._record_problem(str(error))
                await asyncio.sleep(error.retry_after or next(pauses))
            except api.Rejected as error:
                self._record_problem(self._explain(error))
                await asyncio.sleep(next(conflict_pauses))
            else:
                self._record_problem("")
                pauses = backoff(0.5, 30)
                await self._take_all(list(map(Update.read, updates)))

    async def _take_all(self, updates: list[Update]) -> None:
        """Handle a batch. A paste's parts are confirmed together, so that a crash loses none."""
        if self._awaits_more_of_a_paste(updates):
            await asyncio.sleep(_PASTE_POLL_SECONDS)
            return
        waiting = pastes.joined(updates)
        taken = 0
        while waiting:
            update, last_id = waiting.pop(0)
            await self._take_safely(update)
            taken = max(taken, last_id)
            if not waiting or waiting[0].update.update_id > taken:
                with self._store.edit() as state:
                    state.offset = taken + 1
                    state.offset_stored = time.time()

    def _awaits_more_of_a_paste(self, updates: list[Update]) -> bool:
        paired = self._store.read().chats
        if not pastes.may_go_on(updates, paired):
            return False
        newest = max(u.update_id for u in updates if u.sender and u.sender.id in paired)
        if newest != self._newest[0]:
            self._newest = newest, time.monotonic()
        return time.monotonic() - self._newest[1] < _PASTE_SECONDS

    def _explain(self, error: api.Rejected) -> str:
        if error.is_auth_failure:
            return api.bad_token(self._store.read().key)
        if error.status != _CONFLICT:
            return str(error)
        problem = (
            f"Another program is reading this bot's messages, so room {self._store.room.name} "
            "misses "
            f"some. Stop it, or give this room a bot of its own. {error}"
        )
        if not self._has_reported_conflict:
            self._has_reported_conflict = True
            self._tell_all(f"⚠ {problem}")
        return problem

    async def _take_safely(self, update: Update) -> None:
        """Handle an update and report any failure, or it would block all later ones for ever."""
        try:
            await self._take(update)
        except Unpaired:
            pass
        except Exception:
            log.exception("cannot take an update")
            if update.sender and (chat := self._chats.get(update.sender.id)):
                chat[1].answer(render.note(f"⚠ That failed. See {self._store.room.logs}."))

    async def _take(self, update: Update) -> None:
        if (user := update.sender) is None:
            return
        text = update.message.text if update.message else ""
        if self._pair(user, text):
            await self._greet(user)
        elif user.id in self._store.read().chats:
            with self._store.edit_chat(user.id) as chat:
                chat.has_blocked = False
            await self._chat(user.id).take(update, self._taken_over)

    def _pair(self, user: User, text: str) -> bool:
        who = f"telegram:{user.id}"
        room = self._store.room.name
        with contextlib.ExitStack() as until_stored, self._store.edit() as state:
            verdict = state.offer.judge(user.id, text, time.time()) if state.offer else "ignored"
            if verdict == "right":
                until_stored.enter_context(
                    audit.recording("allowed", who, "telegram pair", user.label, room)
                )
                now = datetime.now(UTC).isoformat(timespec="seconds")
                state.chats.setdefault(
                    user.id, PairedChat(name=user.label, username=user.username, paired=now)
                )
                state.offer = None
            elif verdict == "wrong" and user.id not in state.chats:
                audit.write("refused", who, "telegram pair", f"a wrong code: {user.label}", room)
        return verdict == "right"

    async def _greet(self, user: User) -> None:
        with contextlib.suppress(Unreachable):  # then its outbox finds where to begin
            head = await self._client.head()
            with self._store.edit_chat(user.id) as chat:
                chat.seq = head if chat.seq is None else chat.seq
        self._tell_all(f"⚠ {user.label} is now paired with this room too.", skipping=user.id)
        await self._chat(user.id).welcome()

    def _chat(self, user: int) -> ChatInbox:
        if user not in self._chats:
            outbox = ChatOutbox(self._api, self._client, self._store, user)
            self._chats[user] = (
                ChatInbox(self._api, self._client, self._store, outbox, user),
                outbox,
            )
            self._tasks.create_task(outbox.run()).add_done_callback(lambda _: self._chats.pop(user))
        return self._chats[user][0]

    def _tell_all(self, text: str, skipping: int | None = None) -> None:
        for user, (_, outbox) in self._chats.items():
            if user != skipping:
                outbox.answer(render.note(text))

    def _wake(self) -> None:
        for _, outbox in self._chats.values():
            outbox.wake()

    def _record_problem(self, problem: str) -> None:
        with self._store.edit() as state:
            if problem != state.problem:
                log.info("polling", problem=problem)
            state.problem = problem
