"""A room with no sockets, and stand-ins for its sidecars."""

import itertools

from csp.config.csp_toml import Config
from csp.gateway.extensions import FOLDS, choose_policy
from csp.gateway.room.messages import deliveries, holds, replies, routing
from csp.gateway.room.room import Room
from csp.gateway.room.runs import reconciler, run_control, run_views
from csp.gateway.room.seats import roster
from csp.gateway.services.user_files import UserFiles
from csp.gateway.state.room_state import RoomState
from csp.protocol.access import CreateToken
from csp.protocol.messages import Send
from csp.protocol.records import RECORD
from csp.protocol.runs import StartRun
from csp.protocol.seats import AddSeat
from csp.protocol.sidecar import Attach, Claim, DeliveryProgress, EndTurn, StateReport
from csp.security.masks import Mask


class PureRoom:
    """Like the gateway, it follows up every command. `records` is its journal."""

    def __init__(self, *agents, hops=8, context_chars=16_000, settings=None, **budgets):
        self.time, self.records = 0.0, []
        limits = {"hop_limit": hops, "context_chars": context_chars, "rate_limit": 10**6}
        self.settings = Config.model_validate(limits | {"budget": budgets} | (settings or {}))
        self._open(RoomState(self._recall, FOLDS))
        self._keys = map(str, itertools.count())
        self._rosters, self._turns = {}, {}
        self.do(roster.add_guest, CreateToken(role="owner"))
        for name in agents:
            self.add(name)

    def _recall(self, seq):
        return self.records[seq - 1]

    def _open(self, state):
        self.state = state
        self.room = Room(
            state,
            self.settings,
            lambda: self.time,
            lambda: self.time,
            UserFiles(Mask({}).text),
            choose_policy,
        )

    def do(self, command, *arguments):
        result = command(self.room, *arguments)
        reconciler.advance(self.room)
        holds.update(self.room)
        self.records += self.room.take_records()
        self.room.evict_cached(len(self.records))
        return result

    def wait(self, seconds):
        end = self.time + seconds
        while self.room.next_event <= end:
            self.time = max(self.room.next_event, self.time + 0.001)
            self.do(reconciler.advance)
        self.time = end

    def restart(self, lost=0):
        """Replay the journal, less the last records, which the disk never got."""
        self.records = self.records[: len(self.records) - lost]
        state, present = RoomState(self._recall, FOLDS), dict(self.room.presence)
        for record in self.records:
            state.apply(RECORD.validate_json(record.model_dump_json()))
        self._open(state)
        self.do(reconciler.advance)
        for seat in state.programs():
            if seat.exit_status is None:
                self.attach(seat.id)
                self.report(seat.id, present[seat.id].state if seat.id in present else "idle")

    def seat(self, name):
        return self.state.seats[name]

    def add(self, name, **traits):
        seat = self.do(roster.add, AddSeat(name=name, profile="any", **traits))
        self.attach(seat.id)
        return seat.id

    def attach(self, name, sidecar="first"):
        self.do(roster.attach, self.seat(name), Attach(sidecar=sidecar, pid=1))
        self.report(name, "idle")

    def report(self, name, state, detail="", **more):
        self.do(roster.report, self.seat(name), StateReport(state=state, detail=detail, **more))

    def mail(self, name):
        return deliveries.mail(self.room, self.seat(name))

    def send(self, content, sender="human", **params):
        sent = self.do(routing.send, self.seat(sender), Send(content=content, **params))
        entry = self.state.transcript.get(sent.seq)
        return entry and entry.message

    def claim(self, name):
        """The seat counts as briefed on whoever was present at its first claim."""
        present = ["human", *(seat.id for seat in self.state.agents())]
        claim = Claim(roster=self._rosters.get(name, present))
        prompt = self.do(deliveries.claim, self.seat(name), claim).prompt
        if prompt:
            self._rosters[name], self._turns[name] = prompt.roster, prompt.messages
        return prompt

    def progress(self, name, state, reason=""):
        report = DeliveryProgress(messages=self._turns[name], state=state, reason=reason)
        self.do(deliveries.progress, self.seat(name), report)

    def reply(self, name, text, **params):
        messages = [] if params.get("private") else self._turns.get(name, [])
        fields = {"key": next(self._keys), "source": "hook", "messages": messages} | params
        self.do(replies.end_turn, self.seat(name), EndTurn(reply=text, **fields))

    def turn(self, name, reply):
        """Deliver what waits, answer it, and return the prompt's text."""
        prompt = self.claim(name)
        self.progress(name, "submitted")
        self.reply(name, reply)
        return prompt.text

    def start(self, mode, topic="the topic", by="human", source=None, attended=False, **options):
        wanted = StartRun(mode=mode, topic=topic, source=source, attended=attended, options=options)
        return self.do(run_control.start, self.seat(by), wanted)

    def play(self, answer):
        """Let each seat that is woken give `answer(seat, prompt)`. Return the prompts."""
        heard = []
        while awake := self.awake():
            text = self.claim(awake[0]).text
            heard.append((awake[0], text))
            self.progress(awake[0], "submitted")
            self.reply(awake[0], answer(awake[0], text))
        return heard

    @property
    def run(self):
        return run_views.run(self.room, None)

    @property
    def holders(self):
        return [holder.seat for holder in run_views.mode(self.room).holders]

    def notices(self):
        return [record.text for record in self.records if record.kind == "notice"]

    def awake(self):
        """Return the seats that would be given a prompt now."""
        return [s.id for s in self.state.programs() if deliveries.mail(self.room, s).version]

    def mark(self, message, name):
        return self.state.delivery_status(message.seq, self.seat(name))[:2]

    def log(self):
        return [
            (m.sender, m.content)
            for m in map(self.state.message, self.state.transcript.latest(None))
        ]
