"""For each CLI, one room whose user has changed many settings. Each test checks one of them."""

import json
import shlex

from tests.real.drivers import DRIVERS, add_settings, hook_that_runs, track_a_file
from tests.real.shared_rooms import Setup, in_setups

CLAUDE_MODEL = "claude-sonnet-5-5"
BLOCKS_A_PROMPT = {
    "UserPromptSubmit": hook_that_runs("if grep -q blocked; then echo No. >&2; exit 2; fi")
}
_SENDS_BACK_ONCE = (
    """grep -q '"stop_hook_active": *true' || { echo 'Run the tests.' >&2; exit 2; }"""
)
_TRIGGER = """\
[timeouts]
start = 70

[triggers.lint]
turn_end = "all"
after_edits = true
run = "touch fired"
budget.turns = 1
"""


def _open_claude(rig):
    hooks = BLOCKS_A_PROMPT | {"Stop": hook_that_runs("touch file-hook-ran")}
    add_settings(rig.home / ".claude/settings.json", hooks=hooks)
    flags = ["--settings", json.dumps({"hooks": {"Stop": hook_that_runs("touch flag-hook-ran")}})]
    flags += ["--append-system-prompt", "Speak like a pirate.", "--model", CLAUDE_MODEL]
    rig.up(f"claude=claude {shlex.join(flags)}", env={"CLAUDECODE": "1"})


def _open_codex(rig):
    track_a_file(rig)
    rig.configure(_TRIGGER)
    rig.up("codex")


def _adding(text):
    output = json.dumps({"hookSpecificOutput": {"additionalContext": text}})
    return hook_that_runs(shlex.join(["echo", output]))


def _open_gemini(rig):
    """Its hook sends it back only while the project has the file `strict`."""
    path = rig.home / ".gemini/settings.json"
    hooks = {
        "SessionStart": _adding("It is Monday."),
        "BeforeAgent": _adding("It is noon."),
        "AfterAgent": hook_that_runs(f"[ -e strict ] || exit 0; sleep 3; {_SENDS_BACK_ONCE}"),
    }
    general = json.loads(path.read_text())["general"] | {"vimMode": True}
    add_settings(path, hooks=hooks, general=general, model={"name": "gemini-2.5-flash"})
    rig.write("home/system.md", "Be brief.")
    rig.write("home/.gemini/GEMINI.md", "Be kind.")
    rig.up(f"gemini=GEMINI_SYSTEM_MD={rig.home}/system.md gemini")


def _open_aider(rig):
    notifications = "--notifications --notifications-command 'touch rang'"
    rig.up(f"aider=aider --watch-files --llm-history-file mine {notifications}")


_OPENERS = {
    "claude": _open_claude,
    "codex": _open_codex,
    "gemini": _open_gemini,
    "aider": _open_aider,
}
CUSTOMISED = Setup("customised", lambda rig, cli: _OPENERS[cli](rig))
customised = in_setups(CUSTOMISED)


def _open_with_a_key(rig, cli):
    DRIVERS[cli].use_a_key(rig)
    add_settings(rig.home / ".claude.json", editorMode="vim")
    rig.up(cli)


# Claude Code's vim mode is not in its customised room, because it changes the keys of a rewind.
WITH_A_KEY = Setup("with a key and vim", _open_with_a_key)
