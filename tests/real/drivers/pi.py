from tests.real.drivers.driver import WHICH_COLOUR, Driver, Lacks, Limit
from tests.rig.dialogue import Reply
from tests.rig.homes.pi import FOLDER


def _edit(path):
    change = {"oldText": "two", "newText": "three"}
    return (Reply(tool=("edit", {"path": path, "edits": [change]})),)


DRIVER = Driver(
    edit=_edit,
    question=Reply(tool=("question", WHICH_COLOUR)),
    limit=Limit("limit", "answered"),
    conversations=f"{FOLDER}/sessions/*/*.jsonl",
    move_home=lambda home: {"PI_CODING_AGENT_DIR": home / FOLDER},
    instruct=lambda home, text: (home / FOLDER / "AGENTS.md").write_text(text),
    turn_hooks_off=Lacks("pi has no setting that turns off an extension on its command line."),
    may_be_sent_back=True,
    new_conversation="/new",
    pickers={"/model": "Model Name", "/login": "Sign in with an account"},
    permission_shows="→ Yes",
    shell_mode_shows="!",
    exit_command="/quit",
)
