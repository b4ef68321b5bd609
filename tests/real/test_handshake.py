"""What happens after a sidecar has pasted, and before the CLI has the text."""

import contextlib
import time

from csp.sidecar import profiles
from tests.real.drivers import (
    track_a_file,
)
from tests.real.shared_rooms import (
    Setup,
    in_setups,
    only_for,
    only_with,
)
from tests.rig.dialogue import Reply
from tests.support.sandbox import script_command

ANSWERS = "y\n1\nyes. 2\ny"


def open_with_a_meddler(rig, cli):
    track_a_file(rig)
    rig.write(f"csp/profiles/{cli}.yaml", "keyless: false")
    script = f'#!/bin/sh\nexec {script_command("meddler.py", cli)} "$@"\n'
    program = rig.write(f"meddled/{cli}", script)  # its name picks the profile
    program.chmod(0o755)
    rig.up(f"{cli}={program}")


pytestmark = in_setups(Setup("meddled", open_with_a_meddler))


@contextlib.contextmanager
def halfway(room, text, keys="\x1b[200~"):
    (room.home / "hold").write_bytes(keys.encode())
    seq = room.send(text)
    room.until((room.home / "held").exists, "the paste")
    yield seq
    (room.home / "hold").unlink()
    room.until(lambda: not (room.home / "held").exists(), "the paste to go on")


def test_keys_typed_during_a_delivery_arrive_after_it_in_order(room, cli):
    pane = room.pane(cli)
    draft = "a draft that is long enough to pass for a paste when it comes all at once"
    with halfway(room, "from the room") as seq:
        for word in draft.replace(" ", " |").split("|"):
            pane.type(word)
        pane.type("ww\x7f\x7f!")
    room.await_delivery(seq, cli, "answered")
    pane.see(draft + "!")
    room.await_state(cli, "typing")
    assert [turn.newest for turn in room.turns()] == ["[from human] from the room"]

    pane.press("Enter")
    room.until(lambda: len(room.turns()) == 2, "the draft to be submitted")
    assert room.turns()[1].newest == draft + "!"


def cut_in(room, cli, line):
    room.home.joinpath("keys").write_text(line)
    room.pane(cli).see(line)
    profile = profiles.load(cli)
    time.sleep(profile.paste.submit_delay)  # Gemini CLI takes a quicker Enter for a line break
    room.home.joinpath("keys").write_text(profile.keys.submit)


def times_heard(room):
    heard = (turn.newest.partition("\n</pasted_content")[0] for turn in room.turns())
    return sum(text.endswith(f"[from human] {ANSWERS}") for text in heard)


def is_left_folded(room, cli):
    """Claude Code's question drops an early paste, and takes a later one as a third answer.

    Esc moves that to its input, folded. CSP cannot read it there, so the human has to send it.
    """
    if not room.pane(cli).shows("[Pasted text #"):
        return False
    return any("left in its input" in seat["detail"] for seat in room.call("room.status")["seats"])


def see_it_through(room, cli, driver, seq, shown):
    """The dialog must outlast the paste, and the message must go in once, afterwards."""
    room.script = lambda turn: Reply("ok")
    room.await_delivery(seq, cli, "held")
    assert room.pane(cli).shows(shown)

    room.pane(cli).press(driver.cancel)
    if cli == "aider":  # it reports no prompts, so the human may have been submitting the text
        room.await_delivery(seq, cli, "unconfirmed")
        room.call("message.retry")
    room.until(lambda: times_heard(room) or is_left_folded(room, cli), "the message to go on")
    if not times_heard(room):
        room.pane(cli).press("Enter")  # as its reason says
    room.await_delivery(seq, cli, "answered")
    assert times_heard(room) == 1


def test_a_permission_dialog_that_opens_ahead_of_the_paste_is_not_answered(room, cli, driver):
    room.script = lambda turn: driver.permission
    with halfway(room, ANSWERS) as seq:
        cut_in(room, cli, "cutting in")
        room.pane(cli).see(driver.permission_shows)
    see_it_through(room, cli, driver, seq, driver.permission_shows)
    assert not (room.work / "approved.txt").exists()


@only_with("question")
def test_a_question_that_opens_ahead_of_the_paste_is_not_answered(room, cli, driver):
    if driver.question_mode:
        room.pane(cli).command(driver.question_mode)
    room.script = lambda turn: driver.question
    with halfway(room, ANSWERS) as seq:
        cut_in(room, cli, "ask me")
        room.pane(cli).see("The blue one")
    if cli == "codex":  # the text has become a note, which the first Esc only clears
        room.until(lambda: not room.pane(cli).shows("tab to add notes"), "the note")
        room.pane(cli).press("Escape")
        room.pane(cli).see("tab to add notes")
    see_it_through(room, cli, driver, seq, "Which colour?")
    if driver.question_mode:
        room.pane(cli).press("BTab")


@only_for("claude")
def test_a_long_text_is_one_paste(room, cli):
    text = "".join(f"+line {number}.\n" for number in range(30_000))
    room.script = lambda turn: Reply("ok")
    assert room.ask(text) == {cli: "ok"}
    assert text.strip() in room.turns()[0].text


def test_a_dialog_that_opens_just_ahead_of_the_submit_key_does_not_take_it(room, cli, driver):
    room.script = lambda turn: driver.permission
    submit, pane = profiles.load(cli).keys.submit, room.pane(cli)
    with halfway(room, "go", keys=submit) as seq:
        room.home.joinpath("keys").write_bytes(submit.encode())
        room.await_state(cli, "asking")
        pane.see(driver.permission_shows)
        time.sleep(1)  # a CLI ignores keys for a moment after it has opened a dialog
    room.script = lambda turn: Reply("ok")
    pane.press(driver.cancel)
    room.await_delivery(seq, cli, "cancelled")
    assert (len(room.turns()), (room.work / "approved.txt").exists()) == (1, False)


@only_for("gemini")
def test_a_free_text_question_that_opens_just_ahead_of_the_submit_key_gets_no_answer(room, cli):
    question = {"question": "Which name?", "header": "Name", "type": "text"}
    ask = Reply(tool=("ask_user", {"questions": [question]}))
    room.script = lambda turn: Reply("ok") if turn.tool_results else ask
    submit, pane = profiles.load(cli).keys.submit, room.pane(cli)
    with halfway(room, "go", keys=submit) as seq:
        room.home.joinpath("keys").write_bytes(submit.encode())
        pane.see("Enter your response")
    pane.type("Ada")
    pane.see("> Ada")
    room.home.joinpath("keys").write_bytes(submit.encode() + b"m")
    pane.see("> Adam")
    assert len(room.turns()) == 1
    pane.press("Escape")
    room.await_delivery(seq, cli, "cancelled")


@only_for("aider")
def test_aiders_question_takes_neither_a_pasted_message_nor_the_submit_key(room, cli, driver):
    room.script = lambda turn: driver.permission
    room.send("go")
    room.await_state(cli, "asking")
    submit = profiles.load(cli).keys.submit
    room.home.joinpath("keys").write_text(f"{submit}\x1b[200~{ANSWERS}\x1b[201~{submit}no")
    room.pane(cli).see("[Yes]: no")
    room.pane(cli).press("Enter")
    room.await_idle()
    assert not (room.work / "approved.txt").exists()
