"""Run the commands on pages of the manual, and write their real output into the pages.

`python -m tools.docs.examples [PAGE...]` runs it, after `bin/test --all` has installed the CLIs.
Each page gets a new user, who starts in `~/shop`: a git repository with the sample project.
`~/csp` is the clone of CSP. `pages.py` describes the comments that steer a run.
"""

import contextlib
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass

import yaml

from tests.docs.manual import PAGES, ROOT
from tests.rig.dialogue import Reply, Turn, default
from tests.rig.netns import isolate
from tests.rig.rig import Rig
from tests.rig.stub_model import StubModel
from tests.support.sandbox import Sandbox
from tools.docs import pages

# For a reader with no agent CLI. The rig has all of /usr/bin.
_TOOLS = ("git", "cp", "rm", "mkdir", "dirname", "grep", "sed", "bwrap", "chmod", "curl", "jq")
_SAMPLE = "cp -r ~/csp/examples/shop/. . && git init -q && git add . && git commit -qm Begin"
_GIT = "[user]\nname = You\nemail = you@example.invalid\n[init]\ndefaultBranch = main\n"
# `csp send --wait` prints this only if the agent happens to be slow.
_SHORT_WAIT = re.compile(r"^csp: (Waiting for \S+ to start|\S+: held \(busy\b).*\n", re.MULTILINE)
# Each command gets a new shell, which takes over the variables and the folder of the last one.
_SHELL = """\
. ~/.shell; set -ao pipefail
trap '{ export -p; printf "cd %q\\n" "$PWD"; } > ~/.shell' EXIT
exec 2>&1
"""


@dataclass
class Rule:
    """What the model answers. The first rule that fits is used."""

    say: str
    when: str = ""  # a part of the newest prompt
    cli: str = ""
    knows: str = ""  # a part of the whole request, which has the earlier turns too
    run: str | None = None  # a shell command that the agent runs before it answers

    def fits(self, turn: Turn, prompt: str, request: str) -> bool:
        return self.cli in ("", turn.cli) and self.when in prompt and self.knows in request


class Model:
    def __init__(self, rules: str, server: StubModel):
        self._server = server
        self._rules = [Rule(**rule) for rule in yaml.safe_load(rules)]
        self._prompts: dict[str, str] = {}

    def __call__(self, turn: Turn) -> Reply:
        if not turn.tool_results:
            self._prompts[turn.cli] = turn.newest
        prompt = self._prompts.get(turn.cli, "")
        request = self._server.last_request
        rule = next((rule for rule in self._rules if rule.fits(turn, prompt, request)), None)
        if rule is None:
            return default(turn)
        return Reply(shell=rule.run) if rule.run and not turn.tool_results else Reply(rule.say)


class Reader:
    """A user who follows one page."""

    def __init__(self, sandbox: Sandbox):
        self.sandbox = sandbox
        for name in _TOOLS:
            if not (sandbox.bin / name).exists():
                (sandbox.bin / name).symlink_to(shutil.which(name))
        sandbox.install("python3", shlex.quote(sys.executable))
        (sandbox.home / "csp").symlink_to(ROOT)
        sandbox.work = sandbox.work.rename(sandbox.home / "shop")
        del sandbox.env["CSP_HOME"]
        sandbox.env |= {"COLUMNS": "100", "LINES": "50"}
        sandbox.write("home/.config/csp/csp.toml", 'port = 0\nsearch.model = ""\n')
        sandbox.write("home/.gitconfig", _GIT)
        sandbox.write("home/.curlrc", "fail-with-body\nsilent\n")
        sandbox.write("home/.shell", "cd ~/shop")
        if isinstance(sandbox, Rig):
            sandbox.furnish(sandbox.home)
            sandbox.env.setdefault("OLLAMA_BASE_URL", sandbox.model.url)
        self.run(_SAMPLE)

    def follow(self, page: str) -> list[tuple[pages.Output, str]]:
        """Return each output that the page shows, with its place."""
        outputs = []
        for step in pages.steps_of(page):
            if step.kind == "run":
                output = self.run(step.text, step.fails)
                outputs += [(step.output, output)] if step.output else []
            elif step.kind == "until":
                self.sandbox.until(lambda step=step: self.succeeds(step.text), step.text)
            elif step.kind == "replies":
                self.sandbox.script = Model(step.text, self.sandbox.model)
            elif step.kind == "file":
                self.run(f'mkdir -p "$(dirname {step.text})"')
                self.run(f"printf %s {shlex.quote(step.content)} >> {step.text}")
        return outputs

    def succeeds(self, command: str) -> bool:
        return self._in_shell(command).returncode == 0

    def _in_shell(self, command: str) -> subprocess.CompletedProcess[str]:
        return self.sandbox.run("bash", "-ec", _SHELL + command, status=None, cwd=self.sandbox.home)

    def run(self, command: str, fails: bool = False) -> str:
        done = self._in_shell(command)
        if (done.returncode != 0) != fails or "Traceback" in done.stdout:
            problem = f"`{command}` ended with {done.returncode}:\n{done.stdout}"
            raise AssertionError(f"{self.sandbox.describe()}\n{problem}")
        if re.match(r"csp (up|add)\b(?!.*--(dry-run|room))", command) and not fails:
            self.sandbox.await_idle()  # as a reader would, who sees the agents start
        output = _SHORT_WAIT.sub("", done.stdout).replace(str(self.sandbox.home), "/home/you")
        lines = output.replace(str(ROOT), "/home/you/csp").strip("\n").splitlines()
        return "".join(f"{line.rstrip()}\n" for line in lines)


def refreshed(page: str) -> str:
    """Follow a page, and return it with the real output."""
    sandbox = Rig(saves_cpu=True) if pages.needs_the_rig(page) else Sandbox()
    with contextlib.closing(sandbox):
        outputs = Reader(sandbox).follow(page)
    for place, output in reversed(outputs):  # from the end, so that the other places stay valid
        page = place.written_into(page, output)
    return page


if __name__ == "__main__":
    isolate()
    for name in sys.argv[1:] or filter(lambda name: pages.runs_commands(PAGES[name]), PAGES):
        print(name, flush=True)
        (ROOT / name).write_text(refreshed(PAGES[name]))
