"""The seat of a program that came through `/register`. The gateway is its sidecar."""

import asyncio
import os
import time

from csp.gateway.auth.tokens import TokenInfo
from csp.gateway.connections import Session
from csp.gateway.gateway import Gateway
from csp.gateway.room.messages import rate_limits, routing
from csp.gateway.room.prompts import prompt_text
from csp.gateway.rpc import dispatch
from csp.protocol import methods
from csp.protocol.methods import Method, P, R
from csp.protocol.names import EVERYONE
from csp.protocol.records import Message

PROFILE = "0.1-inbox"

_ONLINE_SECONDS = 60


class PollingSeat:
    def __init__(self, gateway: Gateway, token_info: TokenInfo) -> None:
        self.name = token_info.seat
        self.last_seen = 0.0  # never, since the gateway started
        self._gateway = gateway
        self._session = Session(token_info, notify=_ignore)
        self._polling = asyncio.Lock()
        self._taken: set[int] = set()

    @property
    def is_void(self) -> bool:
        return self._session.token_info.is_void

    @property
    def is_online(self) -> bool:
        return time.time() - self.last_seen < _ONLINE_SECONDS

    async def attach(self) -> None:
        await self._call(methods.ATTACH, sidecar=PROFILE, pid=os.getpid())
        await self.vacate()

    async def vacate(self) -> None:
        """Report the seat as offline, so that another program can take it over with its mail."""
        self.last_seen = 0
        await self._call(methods.REPORT, state="offline", detail="it has not polled its inbox")

    async def touch(self) -> None:
        was_vacant = not self.last_seen
        self.last_seen = time.time()
        if was_vacant:
            await self._call(methods.REPORT, state="idle", detail="it polls its inbox")

    def close(self) -> None:
        self._gateway.connections.close(self._session)

    async def empty(self) -> list[Message]:
        """Take all waiting messages, with any that an interrupted poll had taken."""
        state = self._gateway.room.state
        async with self._polling:
            while prompt := (
                await self._call(methods.CLAIM, roster=prompt_text.roster(state))
            ).prompt:
                self._taken.update(prompt.messages)
                await self._call(methods.PROGRESS, messages=prompt.messages, state="submitted")
            taken, self._taken = self._taken, set()
        return [state.message(seq) for seq in sorted(taken)]

    async def send(self, content: str, to: str) -> int:
        """Send a message. It answers what its recipient asked, or everything if it is to all."""
        state = self._gateway.room.state
        taken = sorted(state.seats[self.name].submitted)[-100:]
        answers = [seq for seq in taken if to in (EVERYONE, state.message(seq).sender)]
        return (await self._call(methods.SEND, content=content, to=[to], answers=answers)).seq

    async def reply(self, content: str, turn: int | None) -> int:
        """Say it as a CLI would, so that it takes a turn, and its commands are carried out."""
        room = self._gateway.room
        routing.check_content(content)  # a sidecar sees to these limits for a CLI
        rate_limits.check(room, room.state.seats[self.name], wakes=[])
        said = {"reply": content, "source": "hook", "key": os.urandom(12).hex()}
        before = room.state.seq
        await self._call(methods.END_TURN, messages=[turn] if turn else [], **said)
        return before + 1

    async def _call(self, method: Method[P, R], **params: object) -> R:
        return await dispatch.call(self._gateway, self._session, method, params)


async def _ignore(method: str, params: list[bytes]) -> None:
    """Drop a notification, since the program polls for its mail."""
