"""What a script sees and answers (`Turn`, `Reply`), and the default script."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_args

Cli = Literal[
    "claude",
    "codex",
    "gemini",
    "opencode",
    "kilo",
    "aider",
    "pi",
    "qwen",
    "copilot",
]
CLIS: tuple[Cli, ...] = get_args(Cli)


@dataclass(frozen=True)
class Turn:
    """One main model request."""

    cli: Cli
    text: str  # user text since the model last spoke, blocks joined by newlines
    tool_results: list[str]  # likewise since the model last spoke
    tools: list[str]  # names of the offered tools
    system: str  # system and developer prompts, and the blocks left out of `text`
    time: float  # time.time() on arrival

    @property
    def newest(self) -> str:
        """The text without the briefing and context before it, or aider's reminder after it."""
        text = self.text.split("New for you:\n")[-1]
        return text.partition("\n\nTo suggest changes to a file you MUST")[0].strip()


@dataclass(frozen=True)
class Reply:
    """The model's answer: text, then any tool calls."""

    text: str = ""
    seconds: float = 0.0  # how long the text takes to stream
    shell: str | None = None  # a command for the CLI's own shell tool
    tool: tuple[str, dict[str, Any]] | None = None  # (end of the name, arguments)
    status: int = 200  # anything else fails the request
    error: dict[str, str] | None = None  # what that error says, if not the usual
    retry_after: int | None = None
    is_cut: bool = False  # the stream ends before its last events
    reasoning: str = ""  # for Anthropic's wire and for chat completions
    input_tokens: int | None = None  # reported in place of the usual count, to fill the window
    limit_resets_in: int | None = None  # fails with a subscription's limit, for so many seconds


Script = Callable[[Turn], Reply]

LONG = (
    "# Title\n\nSome **bold**, `code`, 你好 🎉 and a [link](http://localhost/x).\n\n"
    "| a | b |\n|---|---|\n| 1 | 2 |\n\n```python\n"
    + "".join(f"def f{i}(x):\n\treturn x * {i}\n" for i in range(40))
    + "```\n\n"
    + "".join(f"word{i} " for i in range(60))  # repeats would trip Gemini's loop detector
    + "END-OF-LONG"
)
SLOW = "".join(f"slow{i}\n" for i in range(19)) + "END-OF-SLOW"
KEYWORDS = {
    "slow": Reply(SLOW, seconds=5.0),
    "long": Reply(LONG, seconds=0.3),
    "shell": Reply(shell="touch approved.txt"),
    "400": Reply(status=400),
    "429": Reply(status=429),
    "500": Reply(status=500),
}
_KEYWORD = re.compile(rf"DO:({'|'.join(KEYWORDS)})\b")
_counter = itertools.count(1)
_failed: list[str] = []


def lasting_a_minute(word: str) -> Reply:
    """Return a reply to interrupt. Its lines differ, since Gemini CLI stops a model that loops."""
    return Reply("".join(f"{word} {number}\n\n" for number in range(100)), seconds=60)


def default(turn: Turn) -> Reply:
    """Obey the last `DO:` keyword; else `done` after a tool result; else `ok <n>`."""
    # A CLI resends a failed message in front of the next one, which must not fail.
    stale = [len(old) for old in _failed if turn.text.startswith(old + "\n")]
    if words := _KEYWORD.findall(turn.text[max(stale, default=0) :]):
        reply = KEYWORDS[words[-1]]
        if reply.status != 200:
            _failed.append(turn.text)
        return reply
    return Reply("done" if turn.tool_results else f"ok {next(_counter)}")
