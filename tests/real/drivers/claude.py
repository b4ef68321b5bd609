import json
import re

from tests.real.drivers.driver import TASK, WHICH_COLOUR, Driver, Limit, add_settings
from tests.rig.dialogue import Reply
from tests.rig.homes.common import KEY


def _read(path):
    """It changes only a file that it has read."""
    return Reply(tool=("Read", {"file_path": path}))


def _edit(path):
    change = {"file_path": path, "old_string": "two", "new_string": "three"}
    return _read(path), Reply(tool=("Edit", change))


def _ask_before_edits(home):
    path = home / ".claude/settings.json"
    asked = json.loads(path.read_text())["permissions"]["ask"]
    add_settings(path, permissions={"ask": [*asked, "Edit(**/*.txt)"]})


def _move_home(home):
    (home / ".claude.json").rename(home / ".claude/.claude.json")
    return {"CLAUDE_CONFIG_DIR": home / ".claude"}


def _turn_hooks_off(home):
    add_settings(home / ".claude/settings.json", disableAllHooks=True)
    return "disableAllHooks"


def _plan():
    def write(turn):
        path = re.search(r"/\S+/plans/\S+\.md", turn.system)[0]
        return Reply(tool=("Write", {"file_path": path, "content": "1. Count on.\n2. Stop."}))

    steps = iter(
        [
            lambda _: Reply(tool=("ToolSearch", {"query": "select:EnterPlanMode,ExitPlanMode"})),
            lambda _: Reply(tool=("EnterPlanMode", {})),
            write,
            lambda _: Reply(tool=("ExitPlanMode", {})),
            lambda turn: Reply(
                "Carried out." if "approved" in turn.tool_results[0] else "Refused."
            ),
        ]
    )

    def script(turn):
        step = next(steps)
        return step(turn)

    return script


def _use_a_key(rig):
    (rig.home / ".claude/.credentials.json").unlink()
    rig.env["ANTHROPIC_API_KEY"] = KEY
    add_settings(rig.home / ".claude.json", hasSeenAutoDefaultNudge=True)
    add_settings(rig.home / ".claude/settings.json", permissions={"defaultMode": "default"})


DRIVER = Driver(
    edit=_edit,
    question=Reply(
        tool=("AskUserQuestion", {"questions": [WHICH_COLOUR | {"multiSelect": False}]})
    ),
    limit=Limit("usage limit", "failed", stop="\x1b"),
    conversations=".claude/projects",
    move_home=_move_home,
    instruct=lambda home, text: (home / ".claude/CLAUDE.md").write_text(text),
    turn_hooks_off=_turn_hooks_off,
    may_be_sent_back=True,
    ask_before_edits=_ask_before_edits,
    counts_an_interrupted_request=True,
    delegate=lambda name, inherits: Reply(tool=("Agent", {"description": "Help", "prompt": TASK})),
    pickers={"/model": "Select model", "/login": "login method", "/status": "esc to close"},
    overwrite=(
        _read("tracked.py"),
        Reply(tool=("Write", {"file_path": "tracked.py", "content": "one\nthree\n"})),
    ),
    plan=_plan,
    rewind=(
        ("Escape Escape", "❯ (current)"),
        ("Up Enter", "1. Restore conversation"),
        ("Enter", "my own status line"),
    ),
    schedule=(
        Reply(tool=("ToolSearch", {"query": "select:CronCreate"})),
        Reply(tool=("CronCreate", {"cron": "* * * * *", "prompt": "Look", "recurring": False})),
    ),
    waits_at_a_limit=True,
    use_a_key=_use_a_key,
)
