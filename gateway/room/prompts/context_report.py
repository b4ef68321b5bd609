"""Show what CSP adds to a seat's prompt: the next, or one that it was given."""

from collections import defaultdict

from csp.gateway.room.messages import deliveries
from csp.gateway.room.prompts import briefings, prompt_text
from csp.gateway.room.room import Room
from csp.gateway.room.usage import prices
from csp.gateway.state.room_state import Seat
from csp.protocol.context import ContextReport, ContextSection, GetContext, SectionName
from csp.protocol.errors import Refused
from csp.protocol.records import Claimed, Delivery
from csp.protocol.usage import UsageTotals, tokens_in


def view(room: Room, wanted: GetContext) -> ContextReport:
    seat = room.seat(wanted.seat)
    if not seat.wakeable:
        raise Refused(f"{seat.id} runs no program, so it is given no prompts.")
    if wanted.message is None:
        claim = deliveries.next_claim(room, seat, room.presence[seat.id].report.roster)
    else:
        claim = _claim_of(room, seat, wanted.message)
    typed = prompt_text.blocks(room.state, seat, claim.preamble, claim.messages)
    standing = [(p.section, p.text) for p in briefings.standing(room, seat, claim.seq or None)]
    model = room.state.usage.models.get(seat.id)
    sizes = {} if wanted.message else room.presence[seat.id].report.carries
    carried = [_section(name, "", size, True, model) for name, size in sizes.items()]
    return ContextReport(
        seat=seat.id,
        model=model,
        sections=[*_sections(standing, True, model), *carried, *_sections(typed, False, model)],
        prompt="\n".join(text for _, text in typed),
        problems=[] if wanted.message else room.files.problems(seat.id),
    )


def _claim_of(room: Room, seat: Seat, seq: int) -> Claimed:
    """Return the claim with which the message went in, or else the last that was made."""
    found = None
    later = range(seq + 1, room.state.seq + 1) if room.state.delivery_status(seq, seat) else ()
    for record in map(room.record, later):
        match record:
            case Claimed(seat=seat.id) if seq in record.messages:
                found = record
            case Delivery(seat=seat.id, state="submitted" | "answered") if seq in record.messages:
                break
    if found is None:
        raise Refused(f"#{seq} has not been in any prompt to {seat.id}.")
    return found


def _sections(
    blocks: list[tuple[SectionName, str]], is_standing: bool, model: str | None
) -> list[ContextSection]:
    texts: dict[SectionName, list[str]] = defaultdict(list)
    for name, text in blocks:
        texts[name].append(text)
    joined = {name: "\n".join(parts) for name, parts in texts.items()}
    return [
        _section(name, text, len(text.encode(errors="replace")), is_standing, model)
        for name, text in joined.items()
    ]


def _section(
    name: SectionName, text: str, size: int, is_standing: bool, model: str | None
) -> ContextSection:
    tokens = tokens_in(size)
    cost = prices.cost_of(model or "", UsageTotals(input_tokens=tokens))
    return ContextSection(
        name=name, text=text, is_standing=is_standing, bytes=size, tokens=tokens, cost_usd=cost
    )
