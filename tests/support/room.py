"""A room with no sockets, and stand-ins for its sidecars."""

import itertools

from csp.gateway import deliveries, replies, roster, routing
from csp.gateway.room import Limits, Room
from csp.gateway.state import State
from csp.protocol import methods


class PureRoom:
    """Like the gateway, it explains holds after every command. `records` is its journal."""

    def __init__(self, *agents, hops=8, context_chars=16_000):
        self.room = Room(State(), Limits(hops, context_chars), clock=lambda: 0.0)
        self.state, self.records = self.room.state, []
        self._keys = map(str, itertools.count())
        self._rosters, self._turns = {}, {}
        self.do(roster.add_guest, methods.CreateToken(role="owner"))
        for name in agents:
            self.add(name)

    def do(self, command, *arguments):
        result = command(self.room, *arguments)
        deliveries.explain_holds(self.room)
        self.records += self.room.take_records()
        return result

    def seat(self, name):
        return self.state.seats[name]

    def add(self, name, literal=False):
        seat = self.do(roster.add, methods.AddSeat(name=name, profile="any", literal=literal))
        self.attach(seat.id)
        return seat.id

    def attach(self, name, sidecar="first"):
        self.do(roster.attach, self.seat(name), methods.Attach(sidecar=sidecar, pid=1))
        self.report(name, "idle")

    def report(self, name, state, detail=""):
        self.do(roster.report, self.seat(name), methods.Report(state=state, detail=detail))

    def send(self, content, sender="human", **params):
        return self.do(routing.send, self.seat(sender), methods.Send(content=content, **params))

    def claim(self, name):
        """The seat counts as briefed on whoever was present at its first claim."""
        present = ["human", *(seat.id for seat in self.state.programs() if not seat.literal)]
        prompt = self.do(deliveries.claim, self.seat(name), self._rosters.get(name, present))
        if prompt:
            self._rosters[name], self._turns[name] = prompt.roster, prompt.messages
        return prompt

    def progress(self, name, state, reason=""):
        report = methods.Progress(messages=self._turns[name], state=state, reason=reason)
        self.do(deliveries.progress, self.seat(name), report)

    def reply(self, name, text, **params):
        messages = [] if params.get("private") else self._turns.get(name, [])
        fields = {"key": next(self._keys), "source": "hook", "messages": messages} | params
        self.do(replies.end_turn, self.seat(name), methods.EndTurn(reply=text, **fields))

    def turn(self, name, reply):
        """Deliver what waits, answer it, and return the prompt's text."""
        prompt = self.claim(name)
        self.progress(name, "submitted")
        self.reply(name, reply)
        return prompt.text

    def awake(self):
        """Return the seats that would be given a prompt now."""
        return [s.id for s in self.state.programs() if deliveries.mail(self.room, s).version]

    def mark(self, message, name):
        return tuple(self.state.mark(message.seq, self.seat(name)))

    def log(self):
        return [(e.message.sender, e.message.content) for e in self.state.transcript.latest(None)]
