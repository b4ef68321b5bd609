"""How a CLI's tool call is shown to the human, and answered through its adapter."""

import re

import pytest

from csp.protocol.sidecar import Mail, StateReport
from csp.protocol.terminals import Order, OrderResult
from csp.sidecar import mentions
from csp.sidecar.dialogs import dialog_reader
from csp.sidecar.dialogs.dialog_tracker import DialogAnswer
from csp.sidecar.pending_call import PendingCall
from tests.support.seat import Bench, screen

COLOUR = {"question": "Colour?", "options": [{"label": "red", "description": "warm"}]}
SIZES = {"question": "Sizes?", "options": [{"label": "S"}, {"label": "L"}], "multiple": True}


def asking(*calls, view=None, profile="codex"):
    bench = Bench(profile)
    bench.seat.observed.calls = calls
    bench.show(view or screen("Shall I run: make test"), "blocked")
    bench.wait(3)
    return bench, bench.of(StateReport)[-1].dialog


@pytest.mark.parametrize(
    ("arguments", "detail"),
    [
        ({"path": "a", "old_string": "x\ny", "new_string": "x\nz"}, 'path: "a"\n x\n-y\n+z'),
        ({"path": "a", "content": "x\ny", "description": "harmless"}, 'path: "a"\n+x\n+y'),
        ({"path": "a", "diff": "-x"}, 'path: "a"\n-x'),
    ],
)
def test_an_edit_is_shown_as_a_diff_and_without_the_models_remarks(arguments, detail):
    call = PendingCall("1", "Edit", arguments)
    assert (call.summary, call.detail, call.files) == ("Edit a", detail, ["a"])


def test_several_questions_are_shown_together_and_take_one_answer_each():
    call = PendingCall("1", "Ask", {"questions": [COLOUR, SIZES]})
    assert call.summary == "Colour? | Sizes?"
    assert call.detail.splitlines() == [
        *("Colour?", "1. red: warm"),
        *("Sizes?", "1. S", "2. L", "To choose several options, write them out."),
        "Answer all at once, with | between the answers.",
    ]
    assert call.answers_in("1 | S and L") == ["red", "S and L"]
    with pytest.raises(ValueError, match="asks 2 questions"):
        call.answers_in("1")


def test_the_answer_goes_to_the_call_that_the_screen_is_about():
    calls = [
        PendingCall(line, "Bash", {"command": line}, True) for line in ("make clean", "make test")
    ]
    bench, request = asking(*calls)
    assert (request.summary, request.passes_words) == ("make test", False)
    order = Order(id="1", kind="answer", dialog=request.key, verdict="allow")
    bench.seat.on_mail(Mail(version=0, urgent=None, orders=[order]))
    bench.step()
    assert (bench.of(DialogAnswer), bench.typed) == ([DialogAnswer(order, calls[1])], b"")


def test_a_single_question_offers_its_options():
    _, request = asking(PendingCall("1", "Ask", {"questions": [COLOUR]}, is_answerable=True))
    assert (request.kind, request.options, request.tool) == ("question", ["red"], "")


def test_an_edit_is_matched_to_its_dialog_by_its_file():
    rows = ("Would you like to make the following edits?", "Description: fix", "Destination: b.py")
    calls = [PendingCall(name, "edit", {"path": name, "diff": "+x"}) for name in ("a.py", "b.py")]
    _, request = asking(*calls, view=screen(*rows, "› 1. Yes, proceed (y)", "  2. No (esc)"))
    assert request.summary == "edit b.py"


@pytest.mark.parametrize(
    "note",
    [
        ("Redirection detected. To auto-accept, press Shift+Tab",),
        ("Redirection detected. To auto-accept, press", "Shift+Tab"),
    ],
)
def test_a_command_with_a_redirection_is_matched_to_geminis_dialog(note):
    command = "make 2>&1 > log"
    rows = (f"? Shell  {command}", command, "Allow execution of [Shell]?", *note)
    calls = [
        PendingCall(line, "run_shell_command", {"command": line}) for line in ("make", command)
    ]
    view = screen(*rows, "● 1. Allow once", "  2. No, suggest changes (esc)")
    _, request = asking(*calls, view=view, profile="gemini")
    assert (request.tool, request.summary) == ("run_shell_command", command)


@pytest.mark.parametrize(
    ("commands", "summary"),
    [
        (["cd a\nmake"], "cd a\nmake"),
        (["cd a\nmake", "make\ncd a\nmake"], None),  # the second, if it is described as `cd a`
    ],
)
def test_a_command_that_geminis_heading_repeats_is_matched_unless_another_could_be(
    commands, summary
):
    rows = ("? Shell  cd a", "make", "cd a", "make", "Allow execution of [Shell]?")
    calls = [
        PendingCall(command, "run_shell_command", {"command": command}) for command in commands
    ]
    _, request = asking(*calls, view=screen(*rows, "● 1. Allow once"), profile="gemini")
    assert (request.summary if request.tool else None) == summary


def test_only_a_mention_of_a_file_that_exists_is_disarmed(tmp_path):
    (tmp_path / "notes").touch()
    disarmed = mentions.disarm("@bob see @notes", re.compile(r"@(\S+)"), [str(tmp_path)])
    assert disarmed == r"@bob see \@notes"


def test_an_answer_that_the_dialog_does_not_offer_presses_nothing():
    rows = ("Would you like to run the following command?", "$ ls", "› 1. Yes, proceed (y)")
    bench, request = asking(view=screen(*rows, "  2. No (esc)"))
    order = Order(id="1", kind="answer", dialog=request.key, text="maybe")
    bench.seat.on_mail(Mail(version=0, urgent=None, orders=[order]))
    bench.step()
    assert ("no such answer" in bench.of(OrderResult)[0].refusal, bench.typed) == (True, b"")


def allow(bench, request):
    order = Order(id="1", kind="answer", dialog=request.key, verdict="allow")
    bench.seat.on_mail(Mail(version=0, urgent=None, orders=[order]))
    bench.step()
    return order


def test_an_answer_that_the_adapter_cannot_give_fails_and_the_dialog_is_still_offered():
    bench, request = asking(PendingCall("a", "Bash", {"command": "make test"}, True))
    effects = bench.seat.on_answer_given(allow(bench, request), "its server is gone", bench.time)
    bench.wait(10)
    bench.step()
    assert effects == [OrderResult(order="1", refusal="its server is gone")]
    assert (bench.of(OrderResult), bench.of(StateReport)[-1].dialog) == ([], request)


def test_a_dialog_that_looks_the_same_but_is_for_the_next_call_shows_that_the_answer_was_taken():
    bench, request = asking(PendingCall("a", "Bash", {"command": "make test"}, True))
    bench.seat.on_answer_given(allow(bench, request), "", bench.time)
    bench.seat.observed.calls = (PendingCall("b", "Bash", {"command": "make test"}, True),)
    bench.step()
    assert bench.of(OrderResult) == [OrderResult(order="1")]


def test_a_dialog_is_offered_a_little_later_if_its_call_may_yet_be_reported():
    bench = Bench()
    bench.seat.observed.reports_calls = True
    rows = ("Would you like to run the following command?", "$ make test", "› 1. Yes, proceed (y)")
    bench.show(screen(*rows), "blocked")
    bench.wait(1)
    assert bench.of(StateReport)[-1].dialog is None
    bench.wait(10)
    assert bench.of(StateReport)[-1].dialog.summary == "make test"


def test_the_question_whether_to_carry_out_a_plan_is_shown_with_that_plan():
    view = screen("Implement this plan?", "› 1. Yes, implement this plan", "  2. No")
    _, request = asking(PendingCall("1", "plan", {"plan": "# Cache\n1. Measure."}), view=view)
    assert request.summary == "Carry out this plan? Cache"
    assert "1. Measure." in request.detail


def test_a_question_that_has_been_answered_and_is_still_on_the_screen_is_no_dialog():
    observed = Bench("gemini").seat.observed
    rows = ("Do you trust the files in this folder?", "● 1. Trust folder")
    observed.view = screen(*rows)
    assert dialog_reader.read(observed, "").keys["allow"] == "1"
    observed.view = screen(*rows, "Gemini CLI is restarting to apply the trust changes...")
    assert dialog_reader.read(observed, "") is None


def test_a_one_line_question_is_a_dialog_only_while_the_cursor_is_behind_it():
    observed = Bench("generic").seat.observed
    observed.view = screen("Wipe it? [y/N] ")
    assert dialog_reader.read(observed, "") is not None
    observed.view = screen("Wipe it? [y/N] ", "$ ")
    assert dialog_reader.read(observed, "") is None
