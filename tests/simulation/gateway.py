"""The real room, driven as `csp.gateway.hub` drives it. A crash can lose what is not synced."""

from csp.config.timeouts import Timeouts
from csp.gateway.room.messages import deliveries, replies, routing
from csp.gateway.room.seats import roster
from csp.protocol.errors import Refused
from csp.protocol.messages import Send
from csp.protocol.seats import AddSeat
from csp.protocol.sidecar import Attach, Claim, DeliveryProgress, EndTurn, Exit, StateReport
from tests.simulation.clock import Life
from tests.simulation.network import Connection
from tests.support.room import PureRoom

GRACE = Timeouts().heartbeat


class UnattendedRoom(PureRoom):
    """Its sidecars attach and report for themselves."""

    def attach(self, name, sidecar=None):
        pass

    def report(self, name, state, detail=""):
        pass


class Gateway:
    def __init__(self, network, agents, crash_after=None):
        """`crash_after` is the seq of the last record to reach the disk before a crash."""
        self._network, self._clock, self._crash_after = network, network.clock, crash_after
        self.room = UnattendedRoom(*agents)
        self.command_ends = set()  # the seqs at which a cut would split no command
        self._start()

    def connect(self, on_close):
        connection = Connection(self._network, on_close, self._close)
        if self._life.is_over:
            connection.gateway.is_open = False
            connection.cut()
        else:
            self._connections.append(connection)
        return connection

    def call(self, connection, caller, params, on_answer, on_mail=None):
        """`on_answer` gets the result, or the refusal."""

        def handle():
            try:
                result = self._handle(connection, self.room.seat(caller), params, on_mail)
            except Refused as refusal:
                result = refusal
            self._once_synced(lambda: connection.to_client(lambda: on_answer(result)))

        connection.to_gateway(handle)

    def do(self, command, *arguments):
        self.room.time = self._clock.now
        result = self.room.do(command, *arguments)
        self.command_ends.add(len(self.room.records))
        self._write()
        self._send_mail()
        return result

    def _handle(self, connection, seat, params, on_mail):
        match params:
            case Send():
                return self.do(routing.send, seat, params)
            case AddSeat():
                return self._take_over(self.room.seat(params.name), params)
            case Attach():
                self.do(roster.attach, seat, params)
                self._sidecars[seat.id] = Feed(connection, on_mail)
                return self._send_mail()
        if seat.id not in self._sidecars or self._sidecars[seat.id].connection is not connection:
            raise Refused("Only its sidecar can call that.")
        match params:
            case StateReport():
                return self.do(roster.report, seat, params)
            case Claim():
                return self.do(deliveries.claim, seat, params).prompt
            case DeliveryProgress():
                return self.do(deliveries.progress, seat, params)
            case EndTurn():
                return self.do(replies.end_turn, seat, params)
            case Exit():
                return self.do(roster.record_exit, seat, params)
        raise NotImplementedError(params)

    def _take_over(self, seat, params):
        if self.room.room.presence[seat.id].state != "offline":
            raise Refused("The simulation has no use for a second seat.")
        self.do(roster.add, params)
        self._expect(seat.id)

    def _send_mail(self):
        for name, feed in self._sidecars.items():
            if (mail := deliveries.mail(self.room.room, self.room.seat(name))) != feed.told:
                feed.told = mail
                self._once_synced(lambda feed=feed, mail=mail: feed.tell(mail))

    def _close(self, connection):
        for name, feed in list(self._sidecars.items()):
            if feed.connection is connection:
                del self._sidecars[name]
                self.do(roster.detach, self.room.seat(name))
                self._expect(name)

    def _expect(self, name):
        def give_up():
            if self._expected[name] is give_up:
                self.do(roster.give_up_on, self.room.seat(name))

        self._expected[name] = give_up
        self._life.after(GRACE, give_up)

    def _once_synced(self, action):
        self._awaiting_sync.append((len(self.room.records), action))
        self._release()

    def _release(self):
        while self._awaiting_sync and self._awaiting_sync[0][0] <= self._synced:
            self._awaiting_sync.pop(0)[1]()

    def _write(self):
        """Group commit: what comes during one sync waits for the next."""
        if not self._is_writing and (last := len(self.room.records)) > self._synced:
            self._is_writing = True
            self._life.after(self._network.delay(), lambda: self._finish_write(last))

    def _finish_write(self, last):
        if self._crash_after is not None and self._crash_after <= last:
            self._crash(kept=self._crash_after)
        elif self._network.strikes("gateway_crashes"):
            self._crash(kept=self._network.chance.randint(self._synced, last))
        else:
            self._synced, self._is_writing = last, False
            self._release()
            self._write()

    def _crash(self, kept):
        self._life.is_over, self._crash_after = True, None
        self._network.tally["restarts"] += 1
        self._network.tally["split_commands"] += (
            kept > self._synced and kept not in self.command_ends
        )
        self.command_ends = {seq for seq in self.command_ends if seq <= kept}
        for connection in self._connections:
            connection.gateway.is_open = False
            connection.cut()
        self._clock.after(self._network.chance.uniform(0.3, 2), lambda: self._restart(kept))

    def _restart(self, kept):
        self.room.time = self._clock.now
        self.room.restart(lost=len(self.room.records) - kept)
        self._start()

    def _start(self):
        self._life = Life(self._clock)
        self._synced, self._is_writing, self._awaiting_sync = len(self.room.records), False, []
        self._connections, self._sidecars, self._expected = [], {}, {}
        for seat in self.room.state.programs():
            self._expect(seat.id)


class Feed:
    """The stream of mail to one sidecar."""

    def __init__(self, connection, on_mail):
        self.connection, self._on_mail, self.told = connection, on_mail, None

    def tell(self, mail):
        self.connection.to_client(lambda: self._on_mail(mail))
