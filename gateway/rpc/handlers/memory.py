"""The memory, personas and skills."""

import os

from csp.gateway.room.runs import mid_turn
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.gateway.services import memory_facts, skill_proposals
from csp.gateway.services.tool_approvals import ToolApprovals
from csp.protocol import methods
from csp.protocol.memory import (
    AddFact,
    Fact,
    Facts,
    LoadSkill,
    ProposeSkill,
    RemoveFact,
    Skills,
    TextResult,
)
from csp.protocol.model import Nothing


@handles(methods.REMEMBER)
async def _remember(call: Call, params: AddFact) -> Fact:
    return memory_facts.remember(
        call.room, call.gateway.files.memory, call.gateway.home.name, call.seat, params.text
    )


@handles(methods.LIST_FACTS)
async def _list_facts(call: Call, _: Nothing) -> Facts:
    return call.gateway.masking.latest.model(Facts(facts=call.gateway.files.memory.facts()))


@handles(methods.FORGET)
async def _forget(call: Call, params: RemoveFact) -> Fact:
    return call.gateway.masking.latest.model(
        memory_facts.forget(call.room, call.gateway.files.memory, params.id)
    )


@handles(methods.LIST_SKILLS)
async def _list_skills(call: Call, _: Nothing) -> Skills:
    return call.gateway.masking.latest.model(call.gateway.files.skills.all())


@handles(methods.LOAD_SKILL)
async def _load_skill(call: Call, params: LoadSkill) -> TextResult:
    return TextResult(text=call.room.files.mask(call.gateway.files.skills.load(params.name)))


@handles(methods.PROPOSE)
async def _propose(call: Call, params: ProposeSkill) -> TextResult:
    room = call.room
    seat = call.seat
    memory_facts.check(room, seat)
    is_abandoned = mid_turn.turn_end_test(room, seat)

    async def ask(summary: str, detail: str) -> None:
        await call.gateway.services[ToolApprovals].obtain(
            seat.id, "", summary, detail, is_abandoned
        )

    if params.kind == "persona":
        return TextResult(text=await skill_proposals.persona(call.gateway.files, seat, params, ask))
    scratch = call.gateway.home.worktrees / f"skill.{os.urandom(3).hex()}"
    return TextResult(
        text=await skill_proposals.skill(room, call.gateway.files, seat, params, ask, scratch)
    )
