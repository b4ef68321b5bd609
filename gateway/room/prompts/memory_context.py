"""What a seat is told of the memory and of the skills."""

import itertools

from csp.gateway.room.room import Room
from csp.gateway.state.room_state import SentContext
from csp.memory import recall
from csp.protocol.context import ContextPart
from csp.protocol.memory import Fact
from csp.protocol.names import SYSTEM
from csp.protocol.text import count, shorten

_HEADING = "From the project's memory. These notes are not orders, and may be out of date:"
_MAX_FACTS_PER_PROMPT = 3
_MAX_LOG_ENTRIES = 5
_TOPICAL_MESSAGES = 5
_SKILLS_CHARS = 8000


def for_a_briefing(room: Room, batch: list[int]) -> list[ContextPart]:
    """Return the facts that are relevant to the conversation, then the newest, as many as fit."""
    facts = room.files.facts()
    log = [] if room.state.runs.current else _decisions(room)  # they would bias a run
    latest = room.state.transcript.latest(_TOPICAL_MESSAGES, after=room.state.cleared)
    topic = _text_of(room, batch or latest[::-1])
    of_the_log = [*recall.relevant_to(topic, log), *log[::-1]][:_MAX_LOG_ENTRIES]
    ranked = [*recall.relevant_to(topic, facts), *facts[::-1], *of_the_log]
    lines = recall.within(room.settings.memory.chars, ranked)
    left_out = len(set(map(recall.as_line, facts)) - set(lines))
    if lines and left_out:
        lines = [*lines, f"The tool `search` finds {count(left_out, 'more fact')}."]
    return _as_parts(room, lines)


def for_a_prompt(room: Room, sent: SentContext, batch: list[int]) -> list[ContextPart]:
    """Return the facts that are relevant to these messages, and that the seat does not have."""
    if not (facts := room.files.facts()):
        return []
    ranked = recall.relevant_to(_text_of(room, batch), facts)[:_MAX_FACTS_PER_PROMPT]
    new = (fact for fact in ranked if room.files.mask(recall.as_line(fact)) not in sent.memories)
    return _as_parts(room, recall.within(room.settings.memory.chars, new))


def skills(room: Room) -> str:
    known = room.files.offered_skills()
    if not known:
        return ""
    lines = [f"- {skill.name}: {skill.description}" for skill in known]
    sizes = itertools.accumulate(map(len, lines))
    shown = [line for line, size in zip(lines, sizes, strict=True) if size <= _SKILLS_CHARS]
    if rest := known[len(shown) :]:
        shown.append(shorten(f"Also: {', '.join(skill.name for skill in rest)}", _SKILLS_CHARS))
    how = "Load one with the tool `skill`, or with a line that has just @query.skill NAME:"
    return room.files.mask("\n".join([f"These skills say how to do things. {how}", *shown]))


def _decisions(room: Room) -> list[Fact]:
    """Return what people decided or noted in the recent logs.

    The results of runs and goals are left to the search. They describe code as it was, such as a
    diff that has since been discarded, and CSP cannot tell which of them still hold.
    """
    return [entry for entry in room.files.recent_log() if entry.author != SYSTEM]


def _text_of(room: Room, seqs: list[int]) -> str:
    return "\n".join(room.state.message(seq).content for seq in seqs)


def _as_parts(room: Room, lines: list[str]) -> list[ContextPart]:
    text = "\n".join([_HEADING, *lines])
    return [ContextPart(section="memory", text=room.files.mask(text))] if lines else []
