"""Run a step of `hosting` on another machine, with the user's own ssh and its settings."""

import contextlib
import math
import re
import shlex
import shutil
import subprocess
from typing import TypeVar

from pydantic import ValidationError

from csp.protocol.errors import CspError, Unreachable
from csp.protocol.model import Model
from csp.protocol.text import one_line
from csp.remote.ssh_protocol import SSH_FAILED

M = TypeVar("M", bound=Model)

_NOT_FOUND = 127
_BAD_USAGE = 2


def last_output(stderr: bytes) -> str:
    line = stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return one_line(line.removeprefix("csp: "), 500)


class Ssh:
    """Runs the steps of `hosting` on one host."""

    def __init__(self, host: str, heartbeat: float) -> None:
        if not re.fullmatch(r"[\w\[][\w.@:%/\[\]-]*", host):
            raise CspError(
                f"{host!r} is not a valid ssh host. Write box, me@box or ssh://me@box:2222"
            )
        if not shutil.which("ssh"):
            raise CspError("A seat on another machine needs ssh, which is not on PATH.")
        self.host = host
        self._options = {
            "ControlPath": "none",  # a shared connection would keep its own tunnels and timeouts
            "RemoteCommand": "none",
            "EscapeChar": "none",
            "ConnectTimeout": max(10, math.ceil(heartbeat)),
            "ServerAliveInterval": math.ceil(heartbeat / 2),
            "ServerAliveCountMax": 2,
        }

    def command(self, flags: list[str], *step: str) -> list[str]:
        """Return the ssh command for a step. It uses a login shell, to get the user's PATH."""
        there = shlex.join(["csp", "join", "--over-ssh", *step])
        options = [f"-o{name}={value}" for name, value in self._options.items()]
        return ["ssh", *options, *flags, "--", self.host, f'exec "$SHELL" -lc {shlex.quote(there)}']

    def ask(self, answer: type[M], request: Model, *step: str) -> M:
        """Run a step, and return its answer. Raises Unreachable if ssh itself failed."""
        done = subprocess.run(
            self.command(["-T", "-oClearAllForwardings=yes"], *step),
            input=request.model_dump_json().encode(),
            capture_output=True,
            check=False,
        )
        if done.returncode == 0:
            # A login may print lines of its own.
            for line in reversed(done.stdout.decode(errors="replace").splitlines()):
                with contextlib.suppress(ValidationError):
                    return answer.model_validate_json(line[line.find("{") :])
        cause = last_output(done.stderr) or f"status {done.returncode}"
        if done.returncode == SSH_FAILED:
            raise Unreachable(f"ssh cannot log in to {self.host}: {cause}")
        if done.returncode == _NOT_FOUND:
            raise CspError(f"On {self.host}, csp is not on a login shell's PATH. Install it there.")
        if done.returncode in (0, _BAD_USAGE):
            raise CspError(f"The csp on {self.host} has a different version. Update both machines.")
        raise CspError(f"On {self.host}: {cause}")
