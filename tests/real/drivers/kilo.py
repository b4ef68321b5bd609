from tests.real.drivers import opencode
from tests.real.drivers.driver import Lacks, add_settings
from tests.rig.dialogue import Reply

_NO_HOOKS = Lacks("Kilo has no hooks. It has plugins, which cannot refuse the end of a turn.")


def _ask_before_edits(home):
    asking = {"bash": {"touch *": "ask"}, "edit": "ask"}
    add_settings(home / ".config/kilo/kilo.json", permission=asking)


DRIVER = opencode.DRIVER._replace(
    conversations=".local/share/kilo/kilo.db*",
    instruct=lambda home, text: (home / ".config/kilo/AGENTS.md").write_text(text),
    turn_hooks_off=_NO_HOOKS,
    may_be_sent_back=_NO_HOOKS,
    ask_before_edits=_ask_before_edits,
    cancel="C-c",  # Esc asks for a reason to reject
    schedule=(Reply(tool=("schedule_wakeup", {"prompt": "Check the build.", "delay": "10s"})),),
)
