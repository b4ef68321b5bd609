"""Make a damaged journal whole. Each record keeps its seq, since later ones refer to it."""

from collections.abc import Iterator, Sequence

from pydantic import ValidationError

from csp.gateway.journal import migration
from csp.gateway.state.approval_state import ApprovalState
from csp.gateway.state.room_state import Fold, RoomState
from csp.protocol.names import HUMAN
from csp.protocol.records import Claimed, Delivery, Message, Notice, Record, RuleRemoved, SeatJoined

LOST = "A record was lost here to damage in the journal."
_LONGEST_GAP = 1_000_000
_LONGEST_LAST_GAP = 100
_LOOK_AHEAD = 100
_EPOCH = "1970-01-01T00:00:00.000Z"


def rebuild(lines: Sequence[bytes], folds: Sequence[type[Fold]] = ()) -> list[Record]:
    """Return what can be kept, with a notice in the place of each record that cannot."""
    records = list(_without_gaps([record for line in lines if (record := _parse(line))]))
    while broken := _first_broken_record(records, RoomState(folds=folds)):
        index, missing = broken
        hole = next((i for i in reversed(range(index)) if is_lost(records[i])), None)
        if isinstance(missing, str) and hole is not None:  # without its seat, all it said would go
            records[hole] = _joined(missing, records[hole])
        else:
            records[index] = _reduced(records[index])
    return [*records, *_revocations(records)]


def is_lost(record: Record) -> bool:
    return isinstance(record, Notice) and record.cause == "lost_record"


def _parse(line: bytes) -> Record | None:
    try:
        return migration.parse(line.strip(b"\0"))  # a crash can leave a run of zeros
    except ValidationError:
        return None


def _without_gaps(records: list[Record]) -> Iterator[Record]:
    seq = 0
    timestamp = _EPOCH
    for after, record in enumerate(records, start=1):
        is_next = record.seq == seq + 1
        if is_next or _is_a_gap(seq, record.seq, records[after : after + _LOOK_AHEAD]):
            yield from (_lost(n, timestamp) for n in range(seq + 1, record.seq))
            yield record
            seq = record.seq
            timestamp = record.timestamp


def _is_a_gap(start: int, end: int, following: list[Record]) -> bool:
    """Whether records are missing here. Otherwise the seq `end` is itself the damage."""
    if not following:
        return start < end < start + _LONGEST_LAST_GAP
    onward = sum(record.seq > end for record in following)
    jumped_over = sum(start < record.seq < end for record in following)
    return start < end < start + _LONGEST_GAP and onward > jumped_over


def _first_broken_record(records: list[Record], state: RoomState) -> tuple[int, object] | None:
    """Return the first record that refers to something lost, and what that is."""
    for index, record in enumerate(records):
        if isinstance(record, Claimed | Delivery):
            known = [seq for seq in record.messages if seq in state.transcript]
            if not known:
                records[index] = _lost(record.seq, record.timestamp)
            else:
                records[index] = _with_only(known, record, state)
        try:
            state.apply(records[index])
        except KeyError as error:
            return index, error.args[0]
    return None


def _with_only(messages: list[int], record: Claimed | Delivery, state: RoomState) -> Record:
    if isinstance(record, Claimed):
        parts = [p for p in record.preamble if p.quotes is None or p.quotes in state.transcript]
        return record.model_copy(update={"messages": messages, "preamble": parts})
    reply = record.reply if record.reply in state.transcript else None
    return record.model_copy(update={"messages": messages, "reply": reply})


def _revocations(records: list[Record]) -> list[Record]:
    """Revoke each rule that allows and is older than a loss, which may have been its revocation."""
    queue = ApprovalState()
    unsure = set()
    for record in records:
        queue.apply(record)
        if is_lost(record):
            unsure |= {rule.id for rule in queue.rules.values() if rule.verdict == "allow"}
    return [
        RuleRemoved(seq=records[-1].seq + number, timestamp=records[-1].timestamp, id=name)
        for number, name in enumerate(sorted(unsure & queue.rules.keys()), 1)
    ]


def _joined(name: str, hole: Record) -> SeatJoined:
    place = {"seq": hole.seq, "timestamp": hole.timestamp, "seat": name}
    fields = {"role": "owner"} if name == HUMAN else {"role": "agent", "profile": "generic"}
    return SeatJoined.model_validate(place | fields)


def _reduced(record: Record) -> Record:
    """Keep a message without its references to what is lost. Any other record is lost too."""
    if isinstance(record, Message) and not record.is_internal:
        bare = record.model_copy(update={"turn": None, "reveals": None, "wakes": [], "answers": []})
        return bare if bare != record else _lost(record.seq, record.timestamp)
    return _lost(record.seq, record.timestamp)


def _lost(seq: int, timestamp: str) -> Notice:
    return Notice(seq=seq, timestamp=timestamp, text=LOST, cause="lost_record")
