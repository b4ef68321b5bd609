"""Word an agent's permission requests and questions for the human, and read the answers. No I/O."""

import json
import math
from typing import Any

from acp import schema

from csp.acp_seat import transcript
from csp.acp_seat.transcript import ToolCall
from csp.protocol.approvals import MAX_DETAIL_CHARS, ApprovalRequest
from csp.protocol.text import one_line, shorten, spelled_out
from csp.seat.turn_loop import Decision

Answer = str | int | float | bool | list[str]

_BOOLEANS = {"Yes": True, "No": False}
_MAX_SUMMARY_CHARS = 1000
_MAX_CHARS = MAX_DETAIL_CHARS - 100  # the mark of a cut fits too


def for_permission(call: ToolCall, options: list[schema.PermissionOption]) -> ApprovalRequest:
    """Return the dialog. With several ways to go on, it is a question about which to take."""
    summary = _summary_of(call)
    detail = _detail_of(call, summary)
    ways = _ways_to_allow(options)
    if [way.kind for way in ways] != ["allow_once"]:
        return _question(summary, detail, [one_line(way.name) for way in ways], takes_text=False)
    # A rule for "other" would cover every MCP tool at once.
    return _permission(summary, detail, call.kind if call.kind and call.kind != "other" else "")


def chosen_option(options: list[schema.PermissionOption], decision: Decision) -> str | None:
    """Return the option's id. A denial never picks an option that would deny for ever."""
    if decision.verdict == "deny":
        fitting = [option for option in options if option.kind == "reject_once"]
    elif decision.verdict == "allow":
        fitting = _ways_to_allow(options)
    else:
        fitting = [way for way in _ways_to_allow(options) if one_line(way.name) == decision.text]
    return fitting[0].option_id if fitting else None


def for_confirmation(message: str) -> ApprovalRequest:
    return _permission(message, message, tool="")


def for_field(message: str, name: str, field: Any, is_required: bool = True) -> ApprovalRequest:
    """Return the question for one field of a form."""
    if isinstance(field, schema.ElicitationOtherPropertySchema):
        detail = f"{message}\nCSP cannot fill in {name}, which has the type {field.type}."
        return _question(f"{message} ({name})", detail, [], takes_text=False)
    title = field.title or name
    lines = [message, title, field.description]
    if not is_required:
        lines.append("This question is optional. Deny it to skip it.")
    options = list(_choices_of(field))
    takes_several = isinstance(field, schema.ElicitationMultiSelectPropertySchema)
    if takes_several:
        lines.append("To choose several options, write them out with commas between them.")
    detail = "\n".join(filter(None, lines))
    return _question(f"{message} ({title})", detail, options, takes_several or not options)


def value_of(field: Any, text: str) -> Answer:
    """Return the answer as the field's type. Raise ValueError if the answer does not fit."""
    choices = _choices_of(field)
    match field:
        case schema.ElicitationIntegerPropertySchema():
            return int(text)
        case schema.ElicitationNumberPropertySchema():
            if not math.isfinite(float(text)):  # JSON has no such numbers
                raise ValueError(text)
            return float(text)
        case schema.ElicitationMultiSelectPropertySchema():
            picked = [text] if text in choices else [word.strip() for word in text.split(",")]
            if not set(picked) <= choices.keys():
                raise ValueError(text)
            return [str(choices[word]) for word in picked]
    return choices.get(text, text)


def _choices_of(field: Any) -> dict[str, str | bool]:
    """Map the words of each option to its value."""
    if isinstance(field, schema.ElicitationBooleanPropertySchema):
        return dict(_BOOLEANS)
    holder = getattr(field, "items", field)
    titled = getattr(holder, "one_of", None) or getattr(holder, "any_of", None) or []
    untitled = getattr(holder, "enum", None) or []
    values = {option.title: option.const for option in titled} | {word: word for word in untitled}
    return {one_line(words): value for words, value in values.items()}


def _ways_to_allow(options: list[schema.PermissionOption]) -> list[schema.PermissionOption]:
    """An option that allows for ever is offered only if there is no other, and then by its name."""
    once = [option for option in options if option.kind == "allow_once"]
    return once or [option for option in options if option.kind == "allow_always"]


def _permission(summary: str, detail: str, tool: str) -> ApprovalRequest:
    shown = _sendable(detail)
    return ApprovalRequest(
        kind="permission",
        summary=_sendable(summary[:_MAX_SUMMARY_CHARS]),
        detail=shown,
        tool=tool if len(shown) <= _MAX_CHARS else "",  # no rule covers what was cut
        verdicts=["allow", "deny"],
    )


def _question(summary: str, detail: str, options: list[str], takes_text: bool) -> ApprovalRequest:
    numbered = (f"{number}. {option}" for number, option in enumerate(options, 1))
    return ApprovalRequest(
        kind="question",
        summary=_sendable(summary[:_MAX_SUMMARY_CHARS]),
        detail=_sendable("\n".join([detail, *numbered])),
        options=options,
        verdicts=["answer", "deny"] if options or takes_text else ["deny"],
        passes_words=takes_text,
    )


def _sendable(text: str) -> str:
    """Return text that can reach the gateway: of a limited size, and without half an emoji."""
    return shorten(spelled_out(text), _MAX_CHARS)


def _summary_of(call: ToolCall) -> str:
    """Return the command if the call has one, since a title can be the model's own words."""
    title = call.title or call.name or "a tool call"
    command = transcript.command_in(call)
    if not command:
        return title
    # Any other tool can have an argument with that name. Then the title says which tool it is.
    return command if call.kind in ("execute", None) else f"{command} ({title})"


def _detail_of(call: ToolCall, summary: str) -> str:
    """Return all that the agent has told about the call, so that a rule covers nothing else."""
    diffs = transcript.diffs_of(call)
    arguments = call.raw_input if isinstance(call.raw_input, dict) else {"input": call.raw_input}
    facts = [
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in arguments.items()
        if value not in (None, summary) and not (diffs and call.kind == "edit")
    ]
    if call.kind == "edit" and not (diffs or facts):
        facts.append("The agent has not said what it would change.")
    if call.title and call.title not in summary:
        facts.append(f"title: {call.title}")
    detail = "\n".join(filter(None, [summary, transcript.text_in(call), *facts, *diffs]))
    places = [f"path: {place.path}" for place in call.locations or [] if place.path not in detail]
    return "\n".join([detail, *places])
