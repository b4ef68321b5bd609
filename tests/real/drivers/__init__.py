"""One driver for each CLI of the rig, in a module of its name."""

from importlib import import_module

from tests.real.drivers.driver import TASK as TASK
from tests.real.drivers.driver import Driver as Driver
from tests.real.drivers.driver import Lacks as Lacks
from tests.real.drivers.driver import add_settings as add_settings
from tests.rig.dialogue import CLIS, Reply

DRIVERS: dict[str, Driver] = {cli: import_module(f"{__name__}.{cli}").DRIVER for cli in CLIS}


def clis_with(ability):
    return [cli for cli, driver in DRIVERS.items() if getattr(driver, ability)]


def replying(rig, *replies):
    """Have the model give these replies, and be done after them."""
    remaining = iter(replies)
    rig.script = lambda turn: next(remaining, Reply("Done."))


def said(rig):
    return [message["content"] for message in rig.log()]


def hook_that_runs(command):
    """Return the settings of a user's hook, as Claude Code and Gemini CLI take them."""
    return [{"hooks": [{"type": "command", "command": command}]}]


def await_files(rig, *names):
    for name in names:
        rig.until((rig.work / name).exists, name)


def track_a_file(rig):
    (rig.work / "tracked.py").touch()
    rig.run("git", "add", "tracked.py")


def await_its_housekeeping(rig, cli):
    """Call this before `csp down`. A CLI cannot report a request during which it is stopped."""
    if not DRIVERS[cli].works_after_a_turn:
        return
    program = rig.program_of(cli)
    *_, worker = (p for p in [program, *program.children(True)] if p.name() == program.name())

    def is_at_rest():
        requests = rig.model.requests
        return worker.cpu_percent(interval=1) < 5 and requests == rig.model.requests

    rig.until(lambda: is_at_rest() and has_counted_all(rig, cli), "its housekeeping to end")


def has_counted_all(rig, cli):
    """Whether CSP's usage is the stub's. No CLI tells what the title of a conversation cost."""
    spent, billed = rig.call("usage.get")["seats"][cli], rig.model.billed(cli, titles=False)
    if DRIVERS[cli].reports_usage:
        return {name: spent[name] for name in billed} == billed and not spent["estimated"]
    characters = sum(len(turn.system) + len(turn.text) for turn in rig.turns(cli))
    return spent["estimated"] and spent["input_tokens"] > characters / 5
