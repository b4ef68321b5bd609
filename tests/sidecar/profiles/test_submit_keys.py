"""The submit keys that are bound for one launch."""

import json
from pathlib import Path

import pytest

from csp.config.timeouts import Timeouts
from csp.protocol.sidecar import EndTurn, StateReport
from csp.sidecar import profiles
from csp.sidecar.observation.cli_state import Observations
from csp.sidecar.profiles import adapter, command_line
from csp.sidecar.profiles.aider import adapter as aider
from csp.sidecar.profiles.gemini import adapter as gemini
from csp.sidecar.profiles.opencode.adapter import bind_submit_key
from tests.support.seat import PASTE, RULE, TEXT, Bench, box, screen

FOLDED = "[Pasted Content 2000 chars]"


def context(folder, **variables):
    return adapter.LaunchContext(
        [], "", None, folder, environment={"HOME": str(folder), **variables}
    )


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "aider"])
def test_no_agent_cli_is_sent_a_bare_enter(name):
    assert profiles.load(name).keys.submit != "\r"


def test_options_in_the_seats_command_are_added_to_and_replace_nothing(tmp_path):
    cli = gemini.GeminiAdapter(
        context(tmp_path, NODE_OPTIONS="--no-warnings", GEMINI_TELEMETRY_ENABLED="0")
    )
    command = ["env", "NODE_OPTIONS=--no-warnings", "A=b", "gemini"]
    assert command_line.for_launch(profiles.load("gemini"), cli, command)[:3] == [
        "env",
        "A=b",
        "gemini",
    ]
    assert cli.environment["NODE_OPTIONS"].startswith("--no-warnings --import=")


def test_opencode_gets_a_binding_unless_that_would_replace_the_users_own(tmp_path):
    path = Path(bind_submit_key(context(tmp_path), "opencode")["OPENCODE_TUI_CONFIG"])
    assert list(json.loads(path.read_text())["keybinds"]) == ["prompt_submit"]
    assert not bind_submit_key(context(tmp_path, OPENCODE_TUI_CONFIG="mine.json"), "opencode")
    (own := tmp_path / ".config/opencode").mkdir(parents=True)
    (own / "tui.jsonc").write_text('{"keybinds": {"prompt_submit": "ctrl+s"}} // mine')
    assert not bind_submit_key(context(tmp_path), "opencode")


@pytest.mark.parametrize(
    ("given", "variables", "key"),
    [
        ([], {}, " \r"),
        (["--no-watch-files", "--weak-model=a"], {"AIDER_COPY_PASTE": "false"}, " \r"),
        (["--watch"], {}, ""),
        (["--copy-paste"], {}, ""),
        ([], {"AIDER_WATCH_FILES": "true"}, ""),
    ],
)
def test_aider_gets_enter_only_without_the_module_and_a_watcher(tmp_path, given, variables, key):
    cli = aider.AiderAdapter(context(tmp_path, **variables))
    cli.arguments(given)
    assert (cli.other_submit_key, "has not loaded" in cli.route.description) == (key, True)
    Path(cli.environment["PYTHONPATH"], "bound").touch()
    assert (cli.other_submit_key, "has not loaded" in cli.route.description) == ("", False)


def test_an_adapters_other_key_takes_the_place_of_the_profiles():
    bench = Bench()
    bench.seat.observed.other_submit_key = " \r"
    bench.show(box())
    bench.show(report="idle")
    bench.mail()
    bench.offer()
    bench.show(box(TEXT))
    assert bench.typed == PASTE + b" \r"


def test_a_cli_that_ignores_its_submit_key_gets_no_other_and_the_seat_says_so():
    bench = Bench()
    bench.show(box())
    bench.show(report="idle")
    bench.mail()
    bench.offer()
    bench.show(box(TEXT))
    bench.wait(600)
    assert bench.typed == PASTE + b"\t\t\t"
    assert "it ignores the submit key" in bench.of(StateReport)[-1].detail


@pytest.fixture
def overtaken():
    return overtake(box(TEXT))


def overtake(pasted):
    """The CLI begins a turn of its own as the key is pressed, and its dialog ignores that."""
    bench = Bench()
    bench.show(box())
    bench.show(report="idle")
    bench.mail()
    bench.offer()
    bench.show(pasted)
    bench.show(report="working")
    bench.show(screen("Would you like to run it?"), "blocked")
    bench.wait(60)
    assert (bench.typed, bench.trail) == (PASTE + b"\t", ["submitted"])
    return bench


def test_a_text_that_is_still_in_the_box_after_another_turn_is_submitted_then(overtaken):
    overtaken.show(box(TEXT), "done")
    overtaken.wait(1)
    assert (overtaken.typed, overtaken.of(EndTurn)) == (PASTE + b"\t\t", [])
    overtaken.show(box(), "working")
    overtaken.hook("UserPromptSubmit", TEXT)
    overtaken.hook("Stop", "the answer")
    assert [(end.reply, end.messages) for end in overtaken.of(EndTurn)] == [("the answer", [7])]


@pytest.mark.parametrize(
    ("pasted", "afterwards"),
    [
        (box(TEXT), screen("history", RULE, f"› {TEXT}", "", RULE, "footer", y=3)),
        (box(FOLDED), box(FOLDED)),
    ],
)
def test_a_text_that_gained_a_line_break_or_was_folded_is_submitted_after_another_turn(
    pasted, afterwards
):
    bench = overtake(pasted)
    bench.show(afterwards, "done")
    bench.wait(1)
    assert (bench.typed, bench.of(EndTurn)) == (PASTE + b"\t\t", [])


def test_a_folded_paste_of_the_humans_is_not_taken_for_it(overtaken):
    overtaken.press(b"\x1b[200~their own\x1b[201~")
    overtaken.show(box(FOLDED), "done")
    overtaken.wait(600)
    assert (overtaken.typed.count(b"\t"), "failed" in overtaken.trail) == (1, False)


@pytest.mark.parametrize(("keys", "presses"), [(b"", 3), (b"n", 1)])
def test_a_text_left_in_the_box_fails_if_the_cli_ignores_it_or_the_human_has_typed(
    overtaken, keys, presses
):
    if keys:
        overtaken.press(keys)
    overtaken.show(box(TEXT), "done")
    overtaken.wait(600)
    assert (overtaken.typed.count(b"\t"), overtaken.trail[-1]) == (presses, "failed")


def test_a_prompt_that_the_cli_puts_back_when_the_human_interrupts_is_cancelled(overtaken):
    overtaken.press(b"\x1b")
    overtaken.show(box(TEXT), "idle")
    overtaken.wait(600)
    assert (overtaken.typed.count(b"\t"), overtaken.trail) == (1, ["submitted", "cancelled"])


def test_a_text_is_not_submitted_again_before_the_screen_is_read_again(overtaken):
    overtaken.show(box(TEXT), "done")
    overtaken.time += 1
    overtaken.step(is_current=False)
    assert overtaken.typed == PASTE + b"\t"
    overtaken.step()
    assert overtaken.typed == PASTE + b"\t\t"


def test_a_profile_without_the_adapter_that_binds_its_submit_key_gets_enter():
    profile = profiles.load("gemini").model_copy(update={"adapter": None})
    assert Observations(profile, Timeouts(), started=0).submit_key == b"\r"
