"""What is particular to aider: the module that binds its submit key, its modes and its flags."""

import json

import pytest

from csp.sidecar.profiles.adapter import LaunchContext
from csp.sidecar.profiles.aider.adapter import bind_submit_key, is_submit_key_bound
from tests.real.customised import customised
from tests.real.drivers import await_files
from tests.real.shared_rooms import only_for
from tests.rig import install

REPORT = "import json, os; print(json.dumps([os.getenv('PYTHONPATH'), os.getenv('MINE')]))"


WATCHER_FIRES_LATE = """
import aider.main, contextlib, json
from aider.io import InputOutput
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

class Watcher:
    def start(self): pass
    def stop(self):
        with contextlib.suppress(Exception):
            terminal.interrupt_input()

with create_pipe_input() as keys, contextlib.redirect_stdout(None):
    terminal = InputOutput(input=keys, output=DummyOutput(), file_watcher=Watcher())
    keys.send_text("hello\\x1b[24;2~")
    line = terminal.get_input(".", [], [], None)
print(json.dumps([line, terminal.placeholder]))
"""


def run(rig, *words, **own):
    context = LaunchContext([], "", None, rig.root, environment=own)
    python = str(install.folder() / "aider/bin/python")
    done = rig.run(python, *words, env=bind_submit_key(context))
    assert not done.stderr
    return json.loads(done.stdout), is_submit_key_bound(context)


def test_aiders_commands_do_not_inherit_the_key_module(rig):
    assert run(rig, "-c", f"import aider.main; {REPORT}") == ([None, None], True)


def test_a_text_that_was_sent_does_not_come_back_as_a_draft(rig):
    assert run(rig, "-c", WATCHER_FIRES_LATE) == (["hello", None], True)


def test_the_users_own_path_and_sitecustomize_stand(rig):
    own = str(rig.write("own/sitecustomize.py", "import os; os.environ['MINE'] = 'ran'").parent)
    assert run(rig, "-c", f"import aider.main; {REPORT}", PYTHONPATH=own) == ([own, "ran"], True)


@pytest.mark.parametrize("words", [("-c", REPORT), ("-E", "-c", f"import aider.main; {REPORT}")])
def test_a_launcher_passes_the_key_module_on_and_a_python_that_ignores_it_is_known(rig, words):
    (path, _), is_bound = run(rig, *words)
    assert (path, is_bound) == (str(rig.root / "python"), False)


@pytest.mark.slow_start
@pytest.mark.parametrize(("watcher", "is_taken"), [("", True), ("--watch-files", False)])
def test_without_the_key_module_a_message_is_submitted_unless_aider_has_a_watcher(
    rig, watcher, is_taken
):
    programs = install.folder() / "aider/bin"
    code = (programs / "aider").read_text().partition("\n")[2]
    (script := rig.write("own/aider", f"#!{programs / 'python'} -E\n{code}")).chmod(0o755)
    rig.up(f"aider={script} {watcher}")
    seq = rig.send("hello")
    if is_taken:
        rig.await_delivery(seq, "aider", "answered")
    else:
        rig.until(lambda: "ignores the submit key" in rig.seat("aider")["detail"], "its reason")
    assert len(rig.turns()) == is_taken
    assert "has not loaded the module" in rig.csp("explain", "aider").stdout


@pytest.mark.slow_start
@only_for("aider")
@customised
def test_with_it_a_message_is_submitted_although_aider_has_a_watcher(room):
    room.ask("hello")
    assert len(room.turns()) == 1
    assert "has not loaded the module" not in room.csp("explain", "aider").stdout


@pytest.mark.slow_start
def test_aiders_multiline_mode_holds_a_message_and_says_why(rig):
    rig.up("aider=aider --multiline", wait=False)
    seq = rig.send("hello")
    rig.await_delivery(seq, "aider", "held", "off with /multiline-mode")
    rig.pane("aider").type("/multiline-mode\x1b\r")
    rig.await_delivery(seq, "aider", "answered")


@pytest.mark.slow_start
@only_for("aider")
@customised
def test_aiders_own_log_and_notifications(room):
    room.ask("for my log")
    assert room.log()[-1]["source"] == "transcript"
    assert "[from human] for my log" in (room.work / "mine").read_text()
    await_files(room, "rang")
