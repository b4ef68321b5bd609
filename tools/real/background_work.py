"""For each CLI, work that waits while it is idle, and opens a permission dialog when let go."""

import json
import math
import os
import queue
import re
import threading
import time

from tests.real.drivers import TASK, add_settings
from tests.rig.dialogue import Reply

ASK = Reply(shell="touch approved.txt")
DELEGATE = "delegate"  # a message that ends so starts the next piece of work
WOKEN = "woken-up"
COMMANDS_AT_ONCE = 20
GEMINIS_PATIENCE = 6  # seconds of idleness after which no dialog will come


class Work:
    """`script` is the model. `release` lets one piece of work go on, once `is_waiting`."""

    def __init__(self, rig):
        self.rig = rig

    def begin(self):
        """Have a piece of work wait, unless one does."""
        if not self.is_waiting():
            self.rig.call("message.send", content=DELEGATE)
            self.rig.until(self.is_waiting, "the background work")
            self.rig.await_idle()

    def repeat_if_missed(self):
        """Let work go again if no dialog came of the last, and return whether it did."""
        return False

    def close(self):
        pass


class ClaudesHook(Work):
    """A Stop hook of the user's runs on in the background, and then wakes Claude Code."""

    def __init__(self, rig):
        super().__init__(rig)
        os.mkfifo(rig.work / "go")
        command = f"mkdir waits || exit 0; read _ <go; rmdir waits; echo {WOKEN} >&2; exit 2"
        stop = [{"hooks": [{"type": "command", "command": command, "asyncRewake": True}]}]
        path = rig.home / ".claude/settings.json"
        add_settings(path, hooks=json.loads(path.read_text())["hooks"] | {"Stop": stop})
        self.times_woken = 0

    def is_waiting(self):
        return (self.rig.work / "waits").exists()

    def release(self):
        (self.rig.work / "go").write_text("\n")

    def script(self, turn):
        before, self.times_woken = self.times_woken, self.rig.model.last_request.count(WOKEN)
        return ASK if self.times_woken > before else Reply("ok")


class GeminisCommand(Work):
    """A command in the background ends, and Gemini CLI is set to take a turn on that."""

    def __init__(self, rig):
        super().__init__(rig)
        rig.write("work/wait", "#!/bin/sh\nmkfifo go-$$; read _ <go-$$").chmod(0o755)
        rule = 'toolName = "run_shell_command"\ncommandPrefix = "./wait"\ndecision = "allow"'
        rig.write("home/.gemini/policies/wait.toml", f"[[rule]]\n{rule}\npriority = 100\n")
        tools = {"shell": {"backgroundCompletionBehavior": "inject"}}
        path = rig.home / ".gemini/settings.json"
        add_settings(path, tools=tools, experimental={"modelSteering": True})
        self.to_start = 0
        self.heard = set()  # it repeats a cancelled prompt with the next
        self.due = math.inf

    def is_waiting(self):
        return any(self.rig.work.glob("go-*"))

    def release(self):
        pipe = next(self.rig.work.glob("go-*"))
        pipe.write_text("\n")
        pipe.unlink()
        self.due = time.monotonic() + GEMINIS_PATIENCE

    def repeat_if_missed(self):
        """Now and then it opens no dialog for a command that has ended."""
        if self.rig.seat("gemini")["state"] != "idle":
            self.due = time.monotonic() + GEMINIS_PATIENCE
        if time.monotonic() <= self.due:
            return False
        self.begin()
        self.release()
        return True

    def script(self, turn):
        if ended := set(re.findall(r"background-\d+\.log", turn.text)) - self.heard:
            self.heard |= ended
            return ASK
        # It can run its own turn and a message's at once, and hangs if both call a tool.
        if turn.newest.endswith(f"] {DELEGATE}"):
            self.to_start = COMMANDS_AT_ONCE
        if self.to_start:
            self.to_start -= 1
            command = f"./wait {self.to_start}"  # it takes calls that are the same for a loop
            arguments = {"command": command, "is_background": True, "delay_ms": 10}
            return Reply(tool=("run_shell_command", arguments))
        return Reply("ok")


class AidersWatcher(Work):
    """With `watch-files`, a comment that ends in `AI!` makes aider take a turn."""

    def __init__(self, rig):
        super().__init__(rig)
        add_settings(rig.home / ".aider.conf.yml", **{"watch-files": True})
        self.releases, self.due = 0, math.inf

    def is_waiting(self):
        return True

    def release(self):
        self.releases, self.due = self.releases + 1, time.monotonic() + 1.5
        self.rig.write("work/watched.py", f"# {WOKEN} {self.releases} AI!\n")

    def repeat_if_missed(self):
        """It does not watch during a turn."""
        if is_missed := time.monotonic() > self.due:
            self.release()
        return is_missed

    def script(self, turn):
        if WOKEN not in turn.newest:
            return Reply("ok")
        self.due = math.inf
        return Reply(f"```bash\n{ASK.shell}\n```\n")


class Subagent(Work):
    """A subagent outlives the turn that began it. The model keeps it waiting."""

    def __init__(self, rig):
        super().__init__(rig)
        self.started, self.waiting = 0, queue.SimpleQueue()

    def is_waiting(self):
        return not self.waiting.empty()

    def release(self):
        self.waiting.get().set()

    def close(self):
        while self.is_waiting():
            self.release()

    def wait_and_ask(self):
        self.waiting.put(released := threading.Event())
        released.wait()
        return ASK


class CodexsSubagent(Subagent):
    """A denial ends it, so each message starts another."""

    def script(self, turn):
        if turn.newest.endswith(TASK):
            return self.wait_and_ask()
        if turn.newest.endswith(DELEGATE) and not turn.tool_results:
            self.started += 1
            arguments = {
                "message": TASK,
                "task_name": f"helper{self.started}",
                "fork_turns": "none",
            }
            return Reply(tool=("spawn_agent", arguments))
        return Reply("ok")


class OpencodesSubagent(Subagent):
    """It asks again after each denial."""

    def __init__(self, rig):
        super().__init__(rig)
        rig.env["OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS"] = "true"

    def script(self, turn):
        if "task" not in turn.tools:
            return self.wait_and_ask()
        if self.started:
            return Reply("ok")
        self.started += 1
        arguments = {"description": "Help", "prompt": TASK, "subagent_type": "general"}
        return Reply(tool=("task", arguments | {"background": True}))


BACKGROUND_WORK = {
    "claude": ClaudesHook,
    "codex": CodexsSubagent,
    "gemini": GeminisCommand,
    "opencode": OpencodesSubagent,
    "kilo": OpencodesSubagent,
    "aider": AidersWatcher,
}
