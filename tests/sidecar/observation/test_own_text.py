"""The words of a message are never taken for a sign of the program that shows them."""

import textwrap

import pytest

from csp.protocol.sidecar import Claim, StateReport
from tests.support.seat import RULE, Bench, screen

DIALOG_WORDS = ["Why must I press enter twice?", "It asks: Overwrite? [y/N]", "the password:"]


def with_context(words, filler=""):
    context = f"[from csp] For context: ↵ {filler}[from human to a] {words}"
    return f"{context} ↵ [from csp] New for you: ↵ [from human] hi"


def rows_of(line):
    return textwrap.wrap(line, 80, drop_whitespace=False)[-10:]


def pasted_into(profile, view, text, report=None):
    bench = Bench(profile)
    bench.show(view, report)
    bench.mail()
    bench.wait(1)
    bench.offer(text)
    return bench


@pytest.mark.parametrize("words", DIALOG_WORDS)
@pytest.mark.parametrize("filler", ["", "and so on " * 200], ids=["short", "scrolled"])
def test_a_message_with_a_dialogs_words_in_its_context_is_submitted(words, filler):
    text = with_context(words, filler)
    bench = pasted_into("generic", screen(">"), text)
    bench.show(screen(*rows_of(f"> {text}")))
    bench.wait(1)
    assert bench.typed.endswith(b"\r")


@pytest.mark.parametrize("words", DIALOG_WORDS)
@pytest.mark.parametrize("filler", ["", "and so on " * 200], ids=["short", "scrolled"])
def test_the_echo_of_a_message_is_no_question_while_the_program_works(words, filler):
    text = f"[from human] {filler}{words}"
    bench = pasted_into("generic", screen(">"), text)
    bench.show(screen(*rows_of(f"> {text}")))
    bench.wait(1)
    bench.show(screen(*rows_of(f"> {text}"), ""))
    bench.wait(1)
    assert bench.trail == ["submitted"]
    assert "asking" not in [report.state for report in bench.of(StateReport)]


@pytest.mark.parametrize("shows_the_echo", [True, False])
def test_a_question_that_the_message_quoted_is_still_a_question(shows_the_echo):
    question = "Overwrite all of the files? [y/N]"
    text = f"[from human] It will ask: {question}"
    bench = pasted_into("generic", screen(">"), text)
    bench.show(screen(f"> {text}"))
    bench.wait(1)
    bench.show(screen(f"> {text}", question) if shows_the_echo else screen(question))
    bench.mail(version=2)
    bench.wait(600)
    assert (bench.state, len(bench.of(Claim))) == ("asking", 1)


@pytest.mark.parametrize("question", ["Delete all? [Y/n]", "Password:"])
def test_a_message_that_landed_in_a_question_is_held_with_a_way_out(question):
    text = with_context("one that takes several rows " * 5)
    bench = pasted_into("generic", screen(">"), text)
    bench.show(screen(">", *rows_of(f"{question} {text}")))
    bench.wait(600)
    assert not bench.typed.endswith(b"\r")
    assert (
        bench.of(StateReport)[-1].detail == "a message was left in its input: clear it, and retry"
    )

    bench.press(b"\x15n\r")
    bench.show(screen(">", question, ">"))
    bench.wait(5)
    assert bench.trail == ["unconfirmed"]


def test_a_message_that_names_another_mode_of_the_cli_is_submitted():
    text = "[from human] Why does it say Showing detailed transcript"
    bench = pasted_into("claude", screen(RULE, "❯", RULE, y=1), text, "idle")
    bench.show(screen(RULE, f"❯ {text}", RULE, y=1))
    assert bench.typed.endswith(b"\x1b[13;9u")


def test_a_message_that_quotes_a_retry_is_no_retry():
    text = "[from human] What does · Retrying in 5s mean?"
    bench = pasted_into("claude", screen(RULE, "❯", RULE, y=1), text, "idle")
    bench.show(screen(RULE, f"❯ {text}", RULE, y=1))
    bench.show(screen(f"❯ {text}", RULE, "❯", RULE, y=2), "working")
    assert (bench.state, bench.of(StateReport)[-1].detail) == ("busy", "")
    bench.show(screen(f"❯ {text}", "Overloaded · Retrying in 5s", RULE, "❯", RULE, y=3))
    assert bench.of(StateReport)[-1].stall == "retrying"
