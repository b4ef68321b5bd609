"""Seats whose CLI has no hooks: it is followed by its title, its paste mode or its transcript."""

import pytest

from csp.protocol.sidecar import Claim, DeliveryProgress, EndTurn, Mail, StateReport
from csp.protocol.terminals import Order, OrderResult
from csp.sidecar import profiles
from csp.sidecar.events import Event
from csp.sidecar.machine.seat_machine import DriverRequest
from csp.sidecar.observation.cli_state import Tty
from csp.sidecar.observation.output_scanner import OutputScanner
from csp.sidecar.observation.screen_reply import Recording
from csp.sidecar.screen import View
from tests.support.seat import TEXT, Bench, box, screen

TITLES = {"idle": "◇ Ready", "working": "✦ Working"}


def hear(bench, means, text=""):
    bench.time += 0.01
    bench.effects += bench.seat.on_event(Event(means, text), bench.time)
    bench.step()


def draw(bench, output, *rows):
    bench.time += 0.01
    bench.view = screen(*rows) if rows else bench.view
    bench.effects += bench.seat.on_output(output.encode(), bench.time)
    bench.step()


def title(bench, state, *rows):
    draw(bench, f"\x1b]0;{TITLES[state]}\x07", *rows)


def replies(bench):
    return [(turn.reply, turn.messages, turn.private) for turn in bench.of(EndTurn)]


@pytest.fixture
def gemini():
    """At work on the room's message."""
    bench = Bench("gemini")
    draw(bench, "\x1b[?2004h")
    title(bench, "idle", " >")
    bench.mail()
    bench.offer()
    draw(bench, TEXT, f" > {TEXT}")
    bench.wait(0.2)
    title(bench, "working", " >")
    hear(bench, "prompt", TEXT)
    assert bench.trail == ["submitted"]
    return bench


@pytest.fixture
def aider():
    """At work on the room's message."""
    bench = Bench("aider")
    draw(bench, "\x1b[?2004h", ">")
    bench.mail()
    bench.offer()
    draw(bench, TEXT, f"> {TEXT}")
    hear(bench, "unsaid")
    draw(bench, "\x1b[?2004l", f"> {TEXT}", "")
    assert bench.trail == ["submitted"]
    return bench


def test_only_the_last_words_before_a_stop_are_the_reply(gemini):
    hear(gemini, "said", "I will look.")
    hear(gemini, "unsaid")
    hear(gemini, "said", "It is fine.")
    gemini.wait(5)
    assert replies(gemini) == []
    title(gemini, "idle")
    gemini.wait(1)
    assert replies(gemini) == [("It is fine.", [7], False)]


def test_a_dialog_that_the_cli_reports_as_work_is_queued_unless_it_is_only_quoted(gemini):
    lines = ("Usage limit reached for pro.", "● 1. Switch to flash", "  2. Stop")
    rows = [f"│ {line:30}│" for line in lines]
    title(gemini, "working", *rows, " >")
    gemini.wait(3)
    assert gemini.state == "busy"
    title(gemini, "working", *rows)
    gemini.wait(3)
    report = gemini.of(StateReport)[-1]
    assert (report.state, report.detail) == ("asking", "its usage limit is reached")
    assert (report.dialog.summary, report.dialog.options) == (lines[0], ["Switch to flash", "Stop"])


@pytest.mark.parametrize(("between", "is_taken"), [("Thinking", True), ("Keep trying", False)])
def test_an_answer_is_taken_if_the_dialog_closed_between_two_looks(gemini, between, is_taken):
    lines = ("Usage limit reached for pro.", "● 1. Keep trying", "  2. Stop")
    title(gemini, "working", *(f"│ {line:30}│" for line in lines))
    gemini.wait(3)
    key = gemini.of(StateReport)[-1].dialog.key
    order = Order(id="1", kind="answer", dialog=key, verdict="answer", text="Keep trying")
    gemini.seat.on_mail(Mail(version=0, urgent=None, orders=[order]))
    gemini.step()
    draw(gemini, between)
    gemini.wait(10)
    assert [not done.refusal for done in gemini.of(OrderResult)] == [is_taken]
    assert gemini.of(StateReport)[-1].dialog.key != key


def test_the_humans_next_prompt_closes_the_rooms_turn_and_is_answered_in_private(gemini):
    hear(gemini, "said", "For the room.")
    hear(gemini, "prompt", "and between us?")
    hear(gemini, "said", "For you.")
    title(gemini, "idle")
    gemini.wait(1)
    assert replies(gemini) == [("For the room.", [7], False), ("For you.", [], True)]


@pytest.mark.parametrize(("means", "state"), [("failure", "failed"), ("cancel", "cancelled")])
def test_a_turn_that_its_events_end_has_no_reply(gemini, means, state):
    for _ in range(2):
        hear(gemini, means, "no quota")
    assert (gemini.trail, replies(gemini)) == (["submitted", state], [])


@pytest.mark.parametrize(
    ("prompts", "trail", "answers"),
    [
        (["A command has ended."], ["submitted", "failed"], []),
        (["A command has ended.", TEXT], ["submitted"], [("Done.", [7], False)]),
    ],
)
def test_a_turn_of_its_own_is_no_answer_to_a_text_that_it_dropped(prompts, trail, answers):
    bench = Bench("gemini")
    draw(bench, "\x1b[?2004h")
    title(bench, "idle", " >")
    bench.mail()
    bench.offer()
    draw(bench, TEXT, f" > {TEXT}")
    bench.wait(0.2)
    title(bench, "working", " >")
    for prompt in prompts:
        hear(bench, "prompt", prompt)
    hear(bench, "said", "Done.")
    title(bench, "idle", " >")
    bench.wait(10)
    assert (bench.trail, replies(bench)) == (trail, answers)


def test_once_its_events_are_lost_the_screen_decides():
    bench = Bench("gemini")
    hear(bench, "blocked", "run it?")
    assert bench.state == "asking"
    hear(bench, "lost")
    draw(bench, "…", "(esc to cancel)", " >")
    bench.wait(29)
    assert bench.state == "starting"
    bench.wait(2)
    draw(bench, "…")
    assert bench.state == "busy"


def test_a_pane_that_is_too_small_takes_no_message():
    bench = Bench("gemini")
    title(bench, "idle", " >")
    bench.view = View((" >",), (" >",), width=20, x=3)
    bench.mail()
    assert (bench.state, bench.of(Claim)) == ("unknown", [])


def test_a_new_conversation_has_lost_what_prompts_told_the_old_one():
    bench = Bench("gemini", is_briefed=False)
    title(bench, "idle", " >")
    bench.mail()
    bench.offer()
    hear(bench, "prompt", TEXT)
    assert bench.of(StateReport)[-1].roster == ["human", "bob"]
    at_launch = Bench("gemini")
    for each in (bench, at_launch):
        each.press(b"/clear\r")
        assert each.of(DriverRequest) == [DriverRequest.FOLLOW_NEW_CONVERSATION]
    assert [each.of(StateReport)[-1].roster for each in (bench, at_launch)] == [None, None]


def test_a_command_that_only_the_screen_shows_also_begins_a_conversation():
    bench = Bench("gemini")
    draw(bench, "\x1b[?2004h")
    title(bench, "idle", " >")
    bench.press(b"\r")
    assert bench.of(DriverRequest) == []
    bench.press(b"\x1b[A")  # recalls the command from the history
    draw(bench, "/clear", " > /clear")
    bench.press(b"\r")
    assert bench.of(DriverRequest) == [DriverRequest.FOLLOW_NEW_CONVERSATION]


def test_a_line_that_was_typed_ahead_gets_the_next_reply(aider):
    aider.press(b"and mine?\r")
    hear(aider, "said", "For the room.")
    hear(aider, "unsaid")
    hear(aider, "said", "For you.")
    draw(aider, "\x1b[?2004h", ">")
    aider.wait(2)
    assert replies(aider) == [("For the room.", [7], False), ("For you.", [], True)]


def test_an_empty_response_fails_the_turn_with_the_error_on_screen(aider):
    hear(aider, "said")
    draw(aider, "\x1b[?2004h", "litellm.AuthenticationError:", "bad key", "", ">")
    aider.wait(2)
    last = aider.of(DeliveryProgress)[-1]
    assert (last.state, last.reason) == ("failed", "litellm.AuthenticationError: bad key")


def test_half_an_answer_is_not_posted_after_the_interrupt_key(aider):
    aider.press(b"\x03")
    hear(aider, "said", "Half an")
    draw(aider, "\x1b[?2004h", ">")
    aider.wait(2)
    assert (aider.trail, replies(aider)) == (["submitted", "cancelled"], [])


def test_a_program_that_ends_in_a_turn_has_its_screen_read_and_its_orders_closed(aider, gemini):
    aider.seat.on_mail(Mail(version=0, urgent=None, orders=[Order(id="1", kind="peek")]))
    assert isinstance(aider.seat.on_exit(), Recording)
    assert aider.seat.last_outcomes() == [OrderResult(order="1", screen="[The program has ended.]")]
    assert gemini.seat.on_exit() is None  # its screen is no source of replies


def test_a_shell_that_takes_no_paste_is_not_sent_two_lines():
    bench = Bench("shell")
    draw(bench, "$ ", "$")
    bench.wait(1)
    bench.mail()
    bench.offer("cd /\nls")
    assert (bench.trail, bench.typed) == (["failed"], b"")


def test_a_dialog_of_any_part_blocks_the_whole_until_it_is_cleared():
    scanner = OutputScanner(profiles.load("codex"))

    def after(report):
        scanner.feed(f"\x1b]7501;{report}\x07".encode(), 0)
        return scanner.status and scanner.status.state

    assert after("state=working") == "working"
    assert after("state=blocked:id=child") == "blocked"
    assert after("state=working:id=child") == "working"
    assert after("progress=50") == "working"
    assert after("state=clear") is None


def test_a_profile_can_turn_its_reports_off():
    scanner = OutputScanner(profiles.load("codex").model_copy(update={"reads_reports": False}))
    assert scanner.feed(b"\x1b]7501;?\x07\x1b]7501;state=working\x07", 0) == 0
    assert scanner.status is None


def test_a_program_with_no_signs_is_searched_once_a_pause_and_given_up_on_after_a_silence():
    bench = Bench("generic")
    bench.step()
    assert bench.state == "starting"
    bench.wait(5)
    bench.mail()
    bench.offer()
    draw(bench, TEXT, TEXT)
    bench.wait(0.2)
    draw(bench, "\r\n", TEXT, "")
    bench.wait(bench.seat.observed.timeouts.quiet + 1)
    bench.step()
    assert len(bench.of(Recording)) == 1
    assert bench.seat.on_screen_reply("", bench.time) == []
    bench.wait(bench.seat.observed.timeouts.silence)
    assert len(bench.of(Recording)) == 2
    (turn,) = bench.seat.on_screen_reply("", bench.time)
    assert (turn.reply, turn.messages) == ("", [7])


def test_a_shell_is_busy_for_as_long_as_its_command_runs_however_quiet():
    bench = Bench("shell")
    draw(bench, "$ ", "$")
    bench.press(b"sleep 99\r")
    bench.seat.observed.note_tty(Tty(runs_command=True))
    draw(bench, "sleep 99\r\n", "$ sleep 99", "")
    bench.wait(90)
    assert (bench.state, bench.of(Recording)) == ("busy", [])


def test_a_paste_that_never_shows_fails_at_the_third_try():
    bench = Bench()
    bench.show(box(), "idle")
    for version in (1, 2, 3):
        bench.mail(version)
        bench.offer()
        bench.wait(120)
    assert bench.trail == ["queued", "queued", "failed"]
    assert b"\r" not in bench.typed
