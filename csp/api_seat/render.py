"""How a conversation looks in the pane. No I/O."""

from collections.abc import Iterator

from pydantic_ai.messages import (
    ModelMessage,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from rich.console import Group, RenderableType
from rich.text import Text

from csp.chat.markdown import ChatMarkdown
from csp.chat.timeline_render import Barred
from csp.protocol.approvals import RequestApproval
from csp.protocol.text import count, one_line, plain, shorten, spelled_out

_MAX_CHARS = 30_000
_PROMPT_LINES = 12
_RESULT_LINES = 6
_DIFF_LINES = 60
_DIFF_STYLES = {"+": "added", "-": "removed", "@": "code"}
_IN_THE_DIFF = ("content", "old", "new")
_GAP = Text(" ")


def message(shown: ModelMessage) -> RenderableType:
    return Group(*_parts(shown))


def question(request: RequestApproval) -> RenderableType:
    """Draw what is up for approval, with nothing left out."""
    return Barred(spelled_out(request.detail).split("\n"))


def _parts(shown: ModelMessage) -> Iterator[RenderableType]:
    for part in shown.parts:
        match part:
            case UserPromptPart(content=str(text)):
                yield from (_GAP, _prompt(text))
            case ThinkingPart(content=text) if text.strip():
                yield from (_GAP, Text(_sanitized(text).strip(), "notice.aside"))
            case TextPart(content=text) if text.strip():
                yield from (_GAP, ChatMarkdown(_sanitized(text)))
            case ToolCallPart():
                yield from (_GAP, _call(part))
            case ToolReturnPart(metadata={"diff": str(diff)}):
                yield _indented(diff.split("\n", 2)[-1], _DIFF_LINES, None)
            case ToolReturnPart():
                style = "notice" if part.outcome == "success" else "error"
                yield _indented(str(part.content), _RESULT_LINES, style)


def _prompt(text: str) -> Text:
    """Draw the end of a prompt, where its new messages are."""
    lines = _sanitized(text).split("\n")
    if len(lines) > _PROMPT_LINES:
        lines = [f"… {count(len(lines) - _PROMPT_LINES, 'line')} above", *lines[-_PROMPT_LINES:]]
    return Text.assemble(("› ", "you"), ("\n".join(lines), "bold"))


def _call(call: ToolCallPart) -> Text:
    try:
        arguments = call.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):  # they are still being written
        arguments = {}
    is_a_change = call.tool_name in ("write", "edit")
    values = (str(v) for k, v in arguments.items() if not (is_a_change and k in _IN_THE_DIFF))
    name = one_line(call.tool_name, 80)
    return Text.assemble(("● ", "code"), (name, "bold"), " ", one_line(" ".join(values), 300))


def _indented(text: str, most: int, style: str | None) -> Text:
    lines = _sanitized(text).split("\n")
    rows = [Text(f"  {s[:300]}", style or _DIFF_STYLES.get(s[:1], "notice")) for s in lines[:most]]
    if len(lines) > most:
        rows.append(Text(f"  … {count(len(lines) - most, 'more line')}", "notice"))
    return Text("\n").join(rows)


def _sanitized(text: str) -> str:
    return plain(shorten(text, _MAX_CHARS))
