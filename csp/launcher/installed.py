"""Find the agents that are installed on this machine, and ask them for their versions."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from typing import IO, Literal, NamedTuple

from csp.config.profile_schema import Profile
from csp.protocol.text import lines_of, one_line, plain
from csp.sidecar import profiles
from csp.sidecar.profiles.command_line import installed_path

Route = Literal["call", "keyboard", "acp"]
_ROUTES_IN_WORDS = {"call": "without keys", "keyboard": "by keyboard", "acp": "over ACP"}
_VERSION = re.compile(r"(?<![\w.])v?(\d+(?:\.\d+)+(?:[-+]\w+(?:\.\w+)*)?)")
_ERROR = re.compile(r"(?i)(?:\S+: )?\S*error\b.*:")
_MOST_BYTES = 8192  # of a program's output


class Agent(NamedTuple):
    profile: Profile
    path: str

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def route(self) -> Route:
        if self.profile.backend_name == profiles.ACP:
            return "acp"
        return "call" if self.profile.delivers_without_keys else "keyboard"

    @property
    def route_in_words(self) -> str:
        return _ROUTES_IN_WORDS[self.route]


class Version(NamedTuple):
    number: str | None = None
    problem: str | None = None  # how the program failed, as in "exited with status 1"


class _Question(NamedTuple):
    process: subprocess.Popen[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]


def agents() -> list[Agent]:
    """Return each agent CLI and each ACP agent whose program is on PATH."""
    found = []
    for profile in profiles.every():
        paths = (installed_path(profile, program) for program in _agent_programs(profile))
        if path := next(filter(None, paths), None):
            found.append(Agent(profile, path))
    return found


def _agent_programs(profile: Profile) -> list[str]:
    if profile.backend_name == profiles.ACP:
        return profile.command[:1] or profile.programs
    return profile.programs if profile.kind == "agent" else []


def versions(of: list[Agent], seconds: float) -> list[Version]:
    """Ask all agents at once. A program that is still running after `seconds` is killed."""
    deadline = time.monotonic() + seconds
    with contextlib.ExitStack() as cleanup:
        asked = [_ask(agent, cleanup) for agent in of]
        return [
            _await_answer(question, deadline, seconds)
            if isinstance(question, _Question)
            else question
            for question in asked
        ]


def _ask(agent: Agent, cleanup: contextlib.ExitStack) -> _Question | Version:
    """Start the program. Return the result at once if there is no answer to wait for."""
    profile = agent.profile
    if not profile.version_arguments:
        return Version()
    # Files and not pipes, which an updater that the CLI starts would keep open.
    stdout = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    stderr = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    try:
        process = subprocess.Popen(
            [agent.path, *profile.version_arguments],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            env={name: value for name, value in os.environ.items() if name not in profile.unset},
            start_new_session=True,  # so it cannot use the user's terminal
        )
    except OSError as error:
        return Version(problem=f"cannot be started: {error.strerror}")
    cleanup.callback(_kill_if_running, process)
    return _Question(process, stdout, stderr)


def _await_answer(question: _Question, deadline: float, seconds: float) -> Version:
    try:
        status = question.process.wait(max(deadline - time.monotonic(), 0))
    except subprocess.TimeoutExpired:
        return Version(problem=f"timed out after {seconds:g} s")
    stdout = _text_in(question.stdout)
    stderr = _text_in(question.stderr)
    if status:
        ending = f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
        cause = _cause_in(stderr or stdout)
        return Version(problem=f"{ending}: {cause}" if cause else ending)
    if found := _VERSION.search(stdout) or _VERSION.search(stderr):
        return Version(found[1])
    return Version(problem="printed no version")


def _cause_in(output: str) -> str:
    """Return the line that names the error, which a stack trace or a usage text can hide."""
    lines = lines_of(output)
    return one_line(next(filter(_ERROR.match, lines), lines[0]))


def _text_in(file: IO[bytes]) -> str:
    return plain(os.pread(file.fileno(), _MOST_BYTES, 0).decode(errors="replace")).strip()


def _kill_if_running(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
