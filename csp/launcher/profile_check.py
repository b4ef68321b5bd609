"""`csp profiles check`: try a profile against its real CLI, in a temporary room.

These are the abilities of CSP's own test suite that are harmless on a real account. No message asks
for a tool, and no check depends on what the model says. A check fails if the profile promises an
ability that does not work. Each leaves the seat as the next one needs it, so the first failure
ends them all.
"""

import os
import re
import signal
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from csp.config.profile_schema import Profile
from csp.launcher import pane_supervisor
from csp.launcher.profile_check_harness import Harness
from csp.protocol.deliveries import GONE_WRONG, WAITING
from csp.protocol.text import count, one_line
from csp.protocol.usage import UNKNOWN_MODEL
from csp.sidecar.observation.cli_state import KEY_SECONDS
from csp.sidecar.profiles.adapter import adapter_class
from csp.sidecar.profiles.setup import files_of

SIZE = (200, 32)  # leaves the seat 100 columns, whatever terminal the check is run from
Level = Literal["ok", "note", "FAULT"]
Result = tuple[Level, str]

_MODEL_SECONDS = 120.0
_DRAFT = "draft"
_WORD = "marmalade"
_WORDS_COMPARED = 5  # at the end of a reply, since its start may have left the screen


class Finding(NamedTuple):
    ability: str
    level: Level
    text: str


class _TestMessages(NamedTuple):
    short: str
    long: str
    slow: str


_TO_AN_AGENT = _TestMessages(
    short=f"This is a test. Use no tool, and reply with the word {_WORD}.",
    long="This is a test of a long message. Use no tool, and reply with one word.\n"
    + "\n".join(f"This is line {number}, which is only here to fill it." for number in range(60)),
    slow="This is a test. Use no tool, and count from 1 to 1000, one number a line.",
)
_TO_A_SHELL = _TestMessages(short=f"echo {_WORD}", long="echo " + "long " * 100, slow="sleep 30")


class _CheckFailed(Exception):
    pass


def messages_for(profile: Profile) -> _TestMessages:
    return _TO_A_SHELL if profile.literal else _TO_AN_AGENT


def try_each(harness: Harness) -> Iterator[Finding]:
    for ability, step in _steps(harness).items():
        try:
            yield Finding(ability, *step(harness))
        except _CheckFailed as error:
            yield Finding(ability, "FAULT", str(error))
            return


def _steps(harness: Harness) -> dict[str, Callable[[Harness], Result]]:
    steps = {
        "ready": _ready,
        "draft": _draft,
        "receipt": _receipt,
        "reply": _reply,
        "long text": _long_text,
        "usage": _usage,
        "interrupt": _interrupt,
        "state": _state,
        "resume": _resume,
        "dialogs": _dialogs,
        "set-up": _setup,
    }
    skipped = [] if harness.has_a_screen else ["draft", "state", "dialogs"]
    if harness.profile.literal:
        skipped.append("usage")
    if not harness.profile.setup:
        skipped.append("set-up")
    return {ability: step for ability, step in steps.items() if ability not in skipped}


def _ready(harness: Harness) -> Result:
    def has_settled() -> bool:
        seat = harness.seat()
        return seat.state in ("idle", "asking") or (
            seat.state == "offline" and _has_exited(harness)
        )

    harness.wait_for(has_settled, harness.timeouts.start + harness.timeouts.quiet + KEY_SECONDS)
    if (seat := harness.seat()).state == "asking":
        raise _CheckFailed(
            f"It asks: {seat.detail} Start it here by itself, answer, and check again."
        )
    if seat.state != "idle":
        raise _CheckFailed(f"{_describe_state(harness)} See `screen.box` and `screen.prompt`.")
    if harness.profile.reports_state and not seat.self_reported:
        return "note", f"It was expected to report its state, and did not: {seat.evidence[-1]}."
    return "ok", f"Idle: {'; '.join(seat.evidence)}."


def _draft(harness: Harness) -> Result:
    harness.press(*_DRAFT)
    harness.wait_for(lambda: harness.seat().state == "typing", harness.timeouts.paste)
    # Any key holds messages for a moment. Only what is seen after that counts.
    seconds = KEY_SECONDS + harness.timeouts.quiet
    if harness.wait_for(lambda: harness.seat().state != "typing", seconds):
        raise _CheckFailed(
            f"The draft was not detected. {_describe_state(harness)} See `screen.box`."
        )
    evidence = harness.seat().evidence[-1]

    seq = _first_message(harness)
    harness.wait_for(lambda: harness.state_of(seq) != "queued", harness.timeouts.paste)
    if harness.state_of(seq) not in WAITING or not _shows(harness, _DRAFT):
        raise _CheckFailed("The draft was not left alone while a message came. See `screen.box`.")

    def has_moved_on() -> bool:
        return harness.state_of(seq) not in WAITING or harness.seat().state != "typing"

    harness.press(*["BSpace"] * len(_DRAFT))
    if not harness.wait_for(has_moved_on, harness.timeouts.paste):
        raise _CheckFailed(
            f"The draft was erased. {_describe_state(harness)} See `screen.box.placeholder`."
        )
    return "ok", f"A message waited until the draft was erased: {evidence}."


def _receipt(harness: Harness) -> Result:
    _await_delivery(harness, _first_message(harness), "See `keys.submit` and `paste.submit_delay`.")
    route = harness.seat().delivery
    return "ok", f"The message was delivered {route}." if route else "The message was delivered."


def _reply(harness: Harness) -> Result:
    seq = _first_message(harness)
    _await_answer(harness, seq)
    profile = harness.profile
    advice = "See `hooks` and the adapter."
    if not (replies := harness.thread(seq).replies):
        if profile.promises_exact_replies:
            raise _CheckFailed(f"The turn ended with no reply. {advice}")
        return "note", "The turn ended with no reply."
    reply = replies[-1]
    quoted = f'"{one_line(reply.content, 60)}"'
    if reply.source == "screen":
        if profile.promises_exact_replies:
            raise _CheckFailed(f"The reply is not exact, but from its screen: {quoted} {advice}")
        return "ok", f"Read from its screen: {quoted}"
    if harness.has_a_screen and not harness.wait_for(
        lambda: _shows_the_end_of(harness, reply.content), harness.timeouts.paste
    ):
        raise _CheckFailed(f"The reply is not what its screen shows: {quoted} {advice}")
    return "ok", f"Exact, from its {reply.source}: {quoted}"


def _long_text(harness: Harness) -> Result:
    text = messages_for(harness.profile).long
    seq = harness.send(text)
    _await_delivery(harness, seq, "See `screen.box.collapsed` and `screen.box.margin`.")
    _await_answer(harness, seq)
    return "ok", f"{len(text):,} characters were submitted and answered."


def _usage(harness: Harness) -> Result:
    def is_reported() -> bool:
        """CSP's own estimates name no model."""
        usage = harness.usage()
        names_a_model = any(model != UNKNOWN_MODEL for model in usage.models)
        return usage.total.tokens > 0 and (names_a_model or not usage.total.estimated)

    is_promised = adapter_class(harness.profile).reads_usage
    if is_promised and not harness.wait_for(is_reported, harness.timeouts.receipt):
        raise _CheckFailed("Its adapter has `reads_usage`, but reported no tokens.")
    total = harness.usage().total
    if total.estimated or not total.tokens:
        return "note", "It reports no exact usage, so the token counts are estimates."
    return "ok", f"It reported {count(total.tokens, 'token')}."


def _interrupt(harness: Harness) -> Result:
    if harness.has_a_screen and not harness.profile.keys.interrupt:
        return "note", "There is no `keys.interrupt`, so an urgent message waits for the turn."
    messages = messages_for(harness.profile)
    advice = "See `keys.interrupt` and `keys.erase_line`."
    slow = harness.send(messages.slow)
    harness.wait_for(lambda: harness.state_of(slow) not in WAITING, _MODEL_SECONDS)
    harness.wait_for(lambda: harness.state_of(slow) != "submitted", KEY_SECONDS)  # let it get going
    was_working = harness.state_of(slow) == "submitted"

    urgent = harness.send(messages.short, urgent=True)
    seconds = harness.timeouts.receipt + harness.timeouts.quiet
    if not harness.wait_for(lambda: harness.state_of(slow) != "submitted", seconds):
        raise _CheckFailed(f"An urgent message did not stop the turn in {seconds:g} s. {advice}")
    _await_delivery(harness, urgent, advice)
    _await_answer(harness, urgent)
    if harness.state_of(slow) == "cancelled":
        return "ok", "An urgent message stopped a turn, and was delivered."
    if was_working:
        return "note", "An urgent message was delivered. CSP did not see the earlier turn stop."
    return "note", "Not tested, because its turn ended too soon."


def _state(harness: Harness) -> Result:
    harness.wait_for(lambda: harness.seat().state == "idle", harness.timeouts.paste)
    seat = harness.seat()
    source = "".join(seat.evidence[:1])
    if not seat.self_reported:
        return "note", "It does not report its state, so CSP reads its screen."
    if not harness.profile.reports_state:
        return "note", f"{source}. With `reports_state: true`, its first message waits for that."
    return "ok", f"It reports it: {source}."


def _resume(harness: Harness) -> Result:
    pid = harness.seat().pid
    if not (harness.can_resume and pid):
        return "note", "There is no `resume`, so a restart begins a new conversation."
    conversation = harness.conversation_id()
    if harness.profile.resume and not conversation:
        raise _CheckFailed("It has `resume`, but no hook or adapter gave the conversation's ID.")
    os.kill(pid, signal.SIGTERM)
    if not harness.wait_for(lambda: _has_exited(harness), harness.timeouts.start):
        raise _CheckFailed("It did not exit on SIGTERM.")
    harness.press("r")
    if not harness.wait_for(lambda: not _has_exited(harness), harness.timeouts.start):
        raise _CheckFailed("It did not start again. See `resume`.")
    _ready(harness)
    if harness.wait_for(lambda: _shows(harness, _WORD), harness.timeouts.paste):
        return "ok", "After a restart, its screen shows the earlier conversation."
    if harness.profile.resume:  # some CLIs tell their conversation's ID only with a prompt
        seq = harness.send(messages_for(harness.profile).short)
        _await_delivery(harness, seq, "See `resume`.")
        _await_answer(harness, seq)
        if harness.conversation_id() != conversation:
            raise _CheckFailed("After a restart, it began a new conversation. See `resume`.")
    return "note", "It restarted, but its screen does not show the earlier conversation."


def _dialogs(harness: Harness) -> Result:
    screen = harness.profile.screen
    known = count(len(screen.dialogs), "wording")
    if screen.box:
        return "note", f"Not tried. Any screen without its input box holds messages; {known} named."
    return "note", f"Not tried. Without `screen.box`, only {known} hold messages."


def _setup(harness: Harness) -> Result:
    setup = harness.profile.setup
    if setup and not all(file.is_in_place for file in files_of(setup)):
        return "note", f"`csp setup {harness.profile.name}` would add {setup.purpose}."
    return "ok", "Its files are in place."


def _first_message(harness: Harness) -> int:
    """Send the short message, unless an earlier check has sent it."""
    if harness.first_message is None:
        harness.first_message = harness.send(messages_for(harness.profile).short)
    return harness.first_message


def _await_delivery(harness: Harness, seq: int, advice: str) -> None:
    longest_handshake = harness.timeouts.paste + harness.timeouts.receipt + harness.timeouts.quiet
    if not harness.wait_for(lambda: harness.state_of(seq) not in WAITING, 2 * longest_handshake):
        raise _CheckFailed(f"The message was not delivered. {_describe_state(harness)} {advice}")
    _fail_if_gone_wrong(harness, seq, advice)


def _await_answer(harness: Harness, seq: int) -> None:
    harness.wait_for(
        lambda: harness.state_of(seq) != "submitted" or harness.seat().state == "asking",
        _MODEL_SECONDS,
    )
    _fail_if_gone_wrong(harness, seq)
    if harness.state_of(seq) != "answered":
        raise _CheckFailed(f"The turn did not end. {_describe_state(harness)} See `screen.busy`.")


def _fail_if_gone_wrong(harness: Harness, seq: int, advice: str = "") -> None:
    if (state := harness.state_of(seq)) in GONE_WRONG:
        reason = harness.thread(seq).message.reasons.get(harness.name, "")
        raise _CheckFailed(f"The message is {state}: {reason}. {advice}")


def _has_exited(harness: Harness) -> bool:
    return _shows(harness, pane_supervisor.EXITED)


def _shows(harness: Harness, text: str) -> bool:
    return any(text in row for row in harness.view().rows)


def _shows_the_end_of(harness: Harness, reply: str) -> bool:
    """Compare only words, because a CLI wraps its replies and draws their Markdown."""
    shown = "".join(re.findall(r"[^\W_]+", "".join(harness.view().rows)))
    visible = re.sub(r"\]\([^)]*\)|```\w*", " ", reply)  # less a link's address, and a language
    return all(word in shown for word in re.findall(r"[^\W_]+", visible)[-_WORDS_COMPARED:])


def _describe_state(harness: Harness) -> str:
    seat = harness.seat()
    return f"It is {seat.state}: {'; '.join(seat.evidence) or seat.detail}."
