"""The memory, personas and skills."""

import os

from csp.gateway import midturn, proposals, remembering
from csp.gateway.handlers.table import Call, handles
from csp.protocol import methods as m
from csp.protocol.memory import Fact, Facts, Forget, LoadSkill, Propose, Remember, Skills, Words


@handles(m.REMEMBER)
async def _remember(call: Call, params: Remember) -> Fact:
    return remembering.remember(call.room, call.hub.name, call.seat, params.text)


@handles(m.LIST_FACTS)
async def _list_facts(call: Call, _: m.Nothing) -> Facts:
    return call.hub.masking.latest.model(Facts(facts=call.room.shelf.facts()))


@handles(m.FORGET)
async def _forget(call: Call, params: Forget) -> Fact:
    return call.hub.masking.latest.model(remembering.forget(call.room, params.id))


@handles(m.LIST_SKILLS)
async def _list_skills(call: Call, _: m.Nothing) -> Skills:
    return call.hub.masking.latest.model(call.room.skills.all())


@handles(m.LOAD_SKILL)
async def _load_skill(call: Call, params: LoadSkill) -> Words:
    return Words(text=call.room.mask(call.room.skills.load(params.name)))


@handles(m.PROPOSE)
async def _propose(call: Call, params: Propose) -> Words:
    room, seat = call.room, call.seat
    remembering.check(room, seat)
    is_abandoned = midturn.ending_of_turn(room, seat)

    async def ask(summary: str, detail: str) -> None:
        await call.hub.consent.obtain(seat.id, "", summary, detail, is_abandoned)

    if params.kind == "persona":
        return Words(text=await proposals.persona(room, seat, params, ask))
    scratch = call.hub.home.worktrees / f"skill.{os.urandom(3).hex()}"
    return Words(text=await proposals.skill(room, seat, params, ask, scratch))
