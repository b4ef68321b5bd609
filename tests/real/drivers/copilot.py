from tests.real.drivers.driver import OPTIONS, TASK, WHICH_COLOUR, Driver, Limit, add_settings
from tests.rig.dialogue import Reply

_COLOUR = {
    "type": "string",
    "enum": [option["label"] for option in OPTIONS],
    "description": OPTIONS[-1]["description"],  # a choice cannot have its own description
}
_FORM = {"properties": {"colour": _COLOUR}}


def _edit(path):
    return (Reply(tool=("edit", {"path": path, "old_str": "two", "new_str": "three"})),)


def _turn_hooks_off(home):
    add_settings(home / ".copilot/settings.json", disableAllHooks=True)
    return "disableAllHooks"


def _delegate(name, inherits):
    task = {"description": "Help", "prompt": TASK, "agent_type": "general-purpose", "name": name}
    return Reply(tool=("task", task))


DRIVER = Driver(
    edit=_edit,
    question=Reply(
        tool=("ask_user", {"message": WHICH_COLOUR["question"], "requestedSchema": _FORM})
    ),
    limit=Limit("limit", "failed"),
    conversations=".copilot/session-state",
    move_home=lambda home: {"COPILOT_HOME": home / ".copilot"},
    instruct=lambda home, text: (home / ".copilot/copilot-instructions.md").write_text(text),
    turn_hooks_off=_turn_hooks_off,
    may_be_sent_back=True,
    delegate=_delegate,
    interrupt="\x03",  # Esc twice counts only if it handles both keys within half a second
    compacts_in_the_background=True,
    pickers={"/model": "Search models", "/resume": "enter open"},
    shell_mode_shows="exit shell mode",
    queue="C-q",  # Enter would steer the turn
)
