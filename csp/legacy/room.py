"""What 0.1's routes do, in terms of the method table."""

import contextlib
import re
import time

from csp.gateway.auth.tokens import TokenInfo
from csp.gateway.connections import Session
from csp.gateway.gateway import Gateway
from csp.gateway.rpc import dispatch
from csp.legacy import inbox, wire
from csp.legacy.inbox import PollingSeat
from csp.legacy.wire import Json
from csp.protocol import methods
from csp.protocol.errors import Code, Refused
from csp.protocol.limits import MAX_PAGE
from csp.protocol.methods import Method, P, R
from csp.protocol.names import EVERYONE, HUMAN, seat_id
from csp.protocol.runs import FREEFORM

_WORKING = re.compile(r"(?:(?i:@working)|WORKING)(?:[ :].*)?")
_ORCHESTRATORS_COMMAND = re.compile(
    r"@mode\.set \w+.*|@mode\.status|@(?:send\.[\w-]+|all)\s.+|@query\.log.*|NOOP", re.DOTALL
)
_DEFAULT_ROUNDS = 3
_DEFAULT_TOPIC = "what has been said so far"


class NotFound(Exception):
    pass


class LegacyRoom:
    """The room as 0.1's routes see it."""

    def __init__(self, gateway: Gateway, token_info: TokenInfo) -> None:
        self._gateway = gateway
        self._state = gateway.room.state
        self._owner = Session(token_info)
        self._inboxes: dict[str, PollingSeat] = {}
        self._human_has_read: int | None = None  # None until a program asks to be the human

    async def reopen_inboxes(self) -> None:
        for seat in self._state.programs():
            if seat.profile == inbox.PROFILE:
                with contextlib.suppress(Refused):  # by a full disk, which the gateway outlasts
                    await self._open_inbox(self._gateway.tokens.of(seat.id))

    async def register(self, wanted: object) -> str:
        if isinstance(wanted, str) and wanted.lower() == HUMAN:
            self._human_has_read = self._human_has_read or self._state.seq
            return HUMAN
        name = _checked_name(wanted)
        if (earlier := self._inbox(name)) and not earlier.is_online:
            await earlier.vacate()  # it has been restarted, so it gets its old seat
        others = [seat.id for seat in self._state.programs() if seat.profile != inbox.PROFILE]
        role = "orchestrator" if name.startswith("orchestrator") else "agent"
        made = await self._call(
            methods.ADD_SEAT, name=name, profile=inbox.PROFILE, role=role, avoid=others
        )
        await (await self._open_inbox(made.token)).touch()
        return made.seat

    async def unregister(self, name: str) -> None:
        if name == HUMAN and self._human_has_read:
            self._human_has_read = None
        elif self._inbox(name):
            await self._call(methods.REMOVE_SEAT, seat=name)
            self._inboxes.pop(name).close()
        else:
            raise NotFound("Not found")

    def agents(self) -> list[Json]:
        now = time.time()
        seen = {HUMAN: (now, True)} if self._human_has_read else {}
        for seat in self._gateway.status().seats:
            polls = self._inbox(seat.id)
            is_there = seat.state != "offline"
            last = now if is_there else wire.milliseconds(seat.since) / 1000
            seen[seat.id] = (polls.last_seen, polls.is_online) if polls else (last, is_there)
        return [
            {"id": name, "name": name, "lastSeen": round(last * 1000), "online": is_online}
            for name, (last, is_online) in seen.items()
        ]

    async def say(self, sender: str, content: str, to: str) -> Json:
        if sender == HUMAN:
            return self._stored((await self._call(methods.SEND, content=content, to=[to])).seq)
        if (seat := self._inbox(sender)) is None:
            cause = "This token speaks only as Human, or as an agent that came through /register."
            error = Refused(cause, Code.FORBIDDEN)
            self._gateway.note_refusal(self._owner.token_info, methods.SEND.name, error)
            raise error
        await seat.touch()
        turn = next((h.turn for h in self._gateway.status().mode.holders if h.seat == sender), None)
        if _WORKING.fullmatch(content.strip()):
            if turn:
                await seat.reply("@working", turn)
            return {"working": True, "updated": turn is not None}
        is_orchestrator = self._state.seats[sender].role == "orchestrator"
        if is_orchestrator and not (turn or _ORCHESTRATORS_COMMAND.fullmatch(content.strip())):
            raise Refused("Invalid orchestrator command")
        is_a_reply = turn or is_orchestrator
        return self._stored(
            await (seat.reply(content, turn) if is_a_reply else seat.send(content, to))
        )

    async def poll(self, name: str) -> list[Json]:
        if name == HUMAN:
            return await self._poll_as_the_human()
        if (seat := self._inbox(name)) is None:
            raise NotFound("Agent not found")
        await seat.touch()
        return [old for message in await seat.empty() for old in wire.of_message(message, name)]

    async def last_records(self) -> list[Json]:
        page = await self._call(methods.LIST_MESSAGES, limit=MAX_PAGE)
        return [old for message in page.messages for old in wire.of_message(message)]

    async def orchestration(self) -> Json:
        await self._gateway.hub.synced()
        mode = self._gateway.status().mode
        run = self._state.runs.current
        order = run.started.setup.cast["agents"] if run else []
        holder = next(iter(mode.holders), None)
        clock = holder and self._gateway.room.live and self._gateway.room.live.clocks[holder.turn]
        since = self._state.message(holder.turn).timestamp if holder else None
        return {
            "mode": mode.name,
            "topic": run.started.setup.topic if run else None,
            "round": max(mode.round - 1, 0),
            "maxRounds": mode.rounds or _DEFAULT_ROUNDS,
            "turnOrder": order,
            "currentTurnIndex": order.index(holder.seat) if holder and holder.seat in order else 0,
            "lastTurnChange": wire.milliseconds(since or self._gateway.room.timestamp()),
            "warningIssued": bool(clock and clock.has_warned),
        }

    async def set_mode(self, name: object, topic: object, agents: object, rounds: object) -> None:
        listed = (await self._call(methods.LIST_MODES)).modes
        if (mode := next((mode for mode in listed if mode.name == name), None)) is None:
            raise Refused("Invalid mode")
        if not isinstance(agents or [], list):
            raise Refused("agents must be a list of ids")
        options = (
            {"agents": ",".join(map(str, agents))} if isinstance(agents, list) and agents else {}
        )
        options |= (
            {"rounds": str(rounds)} if rounds is not None and "rounds" in mode.options else {}
        )
        wanted = {"mode": mode.name, "topic": topic or _DEFAULT_TOPIC, "options": options}
        await self._call(methods.START_RUN, replaces=True, **wanted)

    async def next_turn(self) -> Json:
        if (mode := self._gateway.status().mode).name == FREEFORM:
            raise Refused("Not in structured mode")
        await self._call(methods.NEXT_TURN, seat=mode.holders[0].seat if mode.holders else None)
        if (mode := self._gateway.status().mode).name == FREEFORM:
            return {"complete": True}
        holder = mode.holders[0].seat if mode.holders else None
        return {"success": True, "currentTurn": holder, "round": max(mode.round - 1, 0)}

    async def _poll_as_the_human(self) -> list[Json]:
        after = self._human_has_read = self._human_has_read or self._state.seq
        page = await self._call(methods.LIST_MESSAGES, after=after, oldest=True, limit=MAX_PAGE)
        self._human_has_read = page.messages[-1].seq if page.more else page.head
        theirs = (m for m in page.messages if m.sender != HUMAN and m.source != "import")
        return [
            old
            for message in theirs
            for old in wire.of_message(message)
            if wire.seat(old["to"]) in (HUMAN, EVERYONE)
        ]

    async def _open_inbox(self, token: str) -> PollingSeat:
        if (token_info := self._gateway.tokens.find(token)) is None:
            raise NotFound("Agent not found")  # it was removed in the same moment
        if earlier := self._inboxes.get(token_info.seat):
            earlier.close()
        opened = self._inboxes[token_info.seat] = PollingSeat(self._gateway, token_info)
        await opened.attach()
        return opened

    def _inbox(self, name: str) -> PollingSeat | None:
        found = self._inboxes.get(name)
        return None if found is None or found.is_void else found

    def _stored(self, seq: int) -> Json:
        is_said = seq in self._state.transcript  # a NOOP or a sealed answer is not
        timestamp = (
            self._state.message(seq).timestamp if is_said else self._gateway.room.timestamp()
        )
        return {"messageId": wire.message_id(timestamp, seq)}

    async def _call(self, method: Method[P, R], **params: object) -> R:
        return await dispatch.call(self._gateway, self._owner, method, params)


def _checked_name(wanted: object) -> str:
    try:
        return seat_id(wire.seat(wanted) if isinstance(wanted, str) else "")
    except Refused:
        raise Refused("Invalid agent name") from None
