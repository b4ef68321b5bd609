"""A scratch user with a tmux server of its own, and no agent CLI on its PATH."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import psutil

from csp.client import http_sync
from csp.launcher.tmux import CHAT, Session
from csp.protocol.errors import CspError
from csp.storage import files
from csp.storage.home import RoomHome
from tests.support import forked_command
from tests.support.terminal import Terminal

PATIENCE = float(os.environ.get("CSP_TEST_PATIENCE", "75"))  # seconds that any one wait may take
NO_KEYCHAIN = "keyring.backends.fail.Keyring"  # what a machine without one has
_TOOLS = ("tmux", "sh", "bash", "cat", "env", "sleep", "stty", "seq", "touch")
_READ_AT_PYTHONS_START = re.compile("PYTHON(?!_KEYRING_)|LANG|LC_|TZ|LD_|SSL_")


def until(condition, what="the condition"):
    """Return the first true value of `condition`. `what` may be a function, for late detail."""
    deadline, pause = time.monotonic() + PATIENCE, 0.03
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited in vain for {what() if callable(what) else what}")
        time.sleep(pause := min(pause * 1.25, 0.25))  # each look takes from what is waited for
    return value


def script_command(name, *arguments):
    """Return the command line of a program in this folder."""
    return shlex.join([sys.executable, str(Path(__file__).with_name(name)), *map(str, arguments)])


class Running(NamedTuple):
    """A process as it was seen, which may be gone by the time it is asked about."""

    pid: int
    name: str
    cmdline: list[str]
    kill: Callable[[], None]


class Sandbox:
    """A chat is a third of a room's start. One that is not kept is closed until it is wanted."""

    forks_commands = False  # `csp()` and `gateway()` then save their imports. See tests/conftest.py

    def __init__(self, keeps_the_chat=True, has_a_supervisor=True):
        self.has_a_supervisor = has_a_supervisor
        self.keeps_the_chat, self._lacks_the_chat = keeps_the_chat, False
        # Not under TMPDIR, which may be too long for a socket's path.
        self.root = Path(tempfile.mkdtemp(prefix="csp", dir="/tmp")).resolve()
        for name in ("home", "work", "run", "tmp", "bin"):
            (self.root / name).mkdir(mode=0o700)
        self.home, self.work, self.bin = self.root / "home", self.root / "work", self.root / "bin"
        for tool in _TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.install("csp", shlex.join([sys.executable, "-P", "-m", "csp"]))
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "SHELL": shutil.which("bash"),
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "TERM": "xterm-256color",
            "TMPDIR": str(self.root / "tmp"),
            "TMUX_TMPDIR": str(self.root / "run"),
            "XDG_RUNTIME_DIR": str(self.root / "run"),
            "CSP_HOME": str(self.root / "csp"),
            "PYTHON_KEYRING_BACKEND": NO_KEYCHAIN,
        }
        self._first_setup = self._setup_of_python(self.env)
        self.other_homes = []  # that a test gives to some of its programs
        self._children = []
        self._forks = []
        self._terminals = []
        self.configure("")

    def install(self, name, command):
        (self.bin / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (self.bin / name).chmod(0o755)

    def configure(self, toml):
        """Write the user's settings. Any free port is used, never one of the machine's rooms."""
        self.write("csp/csp.toml", "port = 0\n" + toml)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, *command, status=0, stdin="", env=None, cwd=None):
        done = subprocess.run(
            command,
            env=self.env | (env or {}),
            cwd=cwd or self.work,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=3 * PATIENCE,
            check=False,
        )
        return self._checked(done, status)

    def _checked(self, done, status):
        assert status in (None, done.returncode), f"{done}\n{self.describe()}"
        assert not re.search("Traceback|[a-z]Warning:", done.stderr), done.stderr
        return done

    def start(self, *command, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True} | options
        self._children.append(subprocess.Popen(command, env=self.env, cwd=self.work, **options))
        return self._children[-1]

    def terminal(self, *command, size=(30, 100)):
        """Start a command on a PTY of its own."""
        terminal = Terminal(size)
        self._terminals.append(terminal)
        terminal.process = self.start(*command, **terminal.popen_options())
        return terminal

    def csp(self, *words, status=0, stdin="", env=None, cwd=None):
        words = list(map(str, words))
        env = self.env | (env or {})
        if not self._can_fork(env):
            return self.run("csp", *words, status=status, stdin=stdin, env=env, cwd=cwd)
        done = forked_command.run(words, env, cwd or self.work, stdin, 3 * PATIENCE)
        return self._checked(done, status)

    def _can_fork(self, env):
        return self.forks_commands and self._setup_of_python(env) == self._first_setup

    def _setup_of_python(self, env):
        """Return what a fork would ignore: the `csp` on PATH, and what Python reads first."""
        program = shutil.which("csp", path=env["PATH"])
        variables = {name: env[name] for name in env if _READ_AT_PYTHONS_START.match(name)}
        return program and Path(program).read_bytes(), variables

    def tmux(self, *words):
        return self.run("tmux", *words).stdout

    def up(self, *seats, size=(200, 50), wait=True, **options):
        env = {"COLUMNS": str(size[0]), "LINES": str(size[1])} | options.pop("env", {})
        done = self._up(*seats, env=env, **options)
        if not self.keeps_the_chat:
            session = Session.find(self.room)
            self.tmux("respawn-pane", "-k", "-t", session.pane(CHAT).id, "cat", "-")
            self._lacks_the_chat = True
        if wait:
            self.await_idle()
        return done

    def _up(self, *seats, **options):
        if self.has_a_supervisor:
            return self.csp("up", "--detach", *seats, **options)
        if not self.room.is_open():
            self.gateway()
        with files.lock(self.room.keeper_lock):  # so `csp up` starts no supervisor, and no gateway
            return self.csp("up", "--detach", *seats, **options)

    def gateway(self):
        if self._can_fork(self.env):
            process = forked_command.start(["gateway"], self.env, self.work)
            self._forks.append(process)
        else:
            process = self.start("csp", "gateway")
        assert "listening" in process.stdout.readline()
        return process

    @property
    def room(self):
        with mock.patch.dict(os.environ, self.env, clear=True), contextlib.chdir(self.work):
            return RoomHome.find()

    def call(self, method, **params):
        """Ask the gateway directly. A process for each poll would starve what is waited for."""
        return http_sync.call(self.room, method, params)

    def status(self):
        return json.loads(self.csp("status", "--json").stdout)

    def seat(self, name):
        return next((seat for seat in self.call("room.status")["seats"] if seat["id"] == name), {})

    def program_of(self, name):
        """Return the process that a seat wraps. The sidecar's other children are tmux commands."""
        children = psutil.Process(self.seat(name)["pid"]).children()
        leaders = []
        for child in children:
            with contextlib.suppress(ProcessLookupError):
                if os.getsid(child.pid) == child.pid:
                    leaders.append(child)
        (program,) = leaders
        return program

    def log(self):
        """Return every message. An open room is asked directly, since tests poll this."""
        with contextlib.suppress(CspError, OSError):
            if self.room.is_open() and not (page := self.call("message.list"))["more"]:
                return page["messages"]
        return [json.loads(line) for line in self.csp("log", "--json").stdout.splitlines()]

    def message(self, seq):
        return self.call("message.get", seq=seq)["message"]

    def send(self, text, to=None):
        flags = ["--to", to] if to else []
        return json.loads(self.csp("send", "--json", *flags, "-", stdin=text).stdout)["seq"]

    def ask(self, text, to=None):
        """Return the replies by sender."""
        flags = ["--wait", "--timeout", PATIENCE, "--json", *(["--to", to] if to else [])]
        replies = json.loads(self.csp("send", *flags, "-", stdin=text).stdout)["replies"]
        return {reply["from"]: reply["content"] for reply in replies}

    def until(self, condition, what="the condition"):
        return until(condition, lambda: f"{what}\n{self.describe()}")

    def await_state(self, name, state):
        self.until(lambda: self.seat(name).get("state") == state, f"{name} to be {state}")

    def await_idle(self):
        def is_idle():
            seats = self.call("room.status")["seats"]
            return all((seat["state"], seat["waiting"]) == ("idle", 0) for seat in seats)

        self.until(is_idle, "every seat to be idle")

    def await_delivery(self, seq, name, state, reason=""):
        def has_come():
            message = self.message(seq)
            return message["deliveries"][name] == state and reason in message["reasons"].get(
                name, ""
            )

        self.until(has_come, f"#{seq} to be {state} for {name} ({reason})")

    def pane(self, name):
        """Return a seat's pane, or the chat's."""
        if name == "chat" and self._lacks_the_chat:
            self._up()
            self._lacks_the_chat = False
        if name == "chat":
            return Pane(self, self.until(lambda: self.call("room.status")["chat_pane"], "the chat"))
        return Pane(self, self.until(lambda: self.seat(name).get("pane"), f"{name}'s pane"))

    def describe(self):
        """Return every screen and log, for a failure's message."""
        parts = []
        panes = self.run("tmux", "list-panes", "-a", "-F", "#{pane_id}", status=None).stdout
        for pane in panes.split():
            screen = self.run("tmux", "capture-pane", "-p", "-t", pane, status=None).stdout
            parts.append(f"--- {pane}\n" + "\n".join(filter(None, screen.splitlines())))
        for path in sorted(self.root.glob("csp/rooms/*/**/*")):
            if path.suffix in (".log", ".jsonl"):
                parts.append(f"--- {path.name}\n{path.read_text()[-2500:]}")
        return "\n".join(parts)

    def processes(self):
        """Return all that run as this sandbox's user, whoever their parent has become."""
        homes = [str(home) for home in (self.home, *self.other_homes)]
        found = [Running(p.pid, "csp", ["gateway"], p.kill) for p in self._forks if p.is_alive()]
        for process in psutil.process_iter():  # a fork shows the variables of the fork server
            with contextlib.suppress(psutil.Error):
                if process.environ().get("HOME") in homes:
                    name, cmdline = process.name(), process.cmdline()
                    found.append(Running(process.pid, name, cmdline, process.kill))
        return found

    def close(self):
        def end_all():
            for process in (left := self.processes()):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            return not left

        until(end_all, "the sandbox's processes to end")
        for child in self._children:
            with child:  # closes its pipes, and waits for it
                pass
        for fork in self._forks:
            fork.stdout.close()
        for terminal in self._terminals:
            terminal.close()
        shutil.rmtree(self.root, ignore_errors=True)


class Pane:
    def __init__(self, sandbox, pane_id):
        self.sandbox, self.id = sandbox, pane_id

    def screen(self, *flags):
        return self.sandbox.tmux("capture-pane", "-p", *flags, "-t", self.id)

    def shows(self, text):
        """Wrapping does not count."""
        return "".join(text.split()) in "".join(self.screen().split())

    def see(self, text):
        self.sandbox.until(lambda: self.shows(text), f"{text!r} in pane {self.id}")

    def press(self, *keys):
        self.sandbox.tmux("send-keys", "-t", self.id, *keys)

    def type(self, text):
        self.press("-H", *(f"{byte:02x}" for byte in text.encode()))

    def command(self, line):
        """Type and enter a CLI's own command, which it must have drawn before it takes Enter."""

        def is_drawn():
            seats = self.sandbox.call("room.status")["seats"]
            return any(seat["pane"] == self.id and "draft" in seat["detail"] for seat in seats)

        self.type(line)
        self.sandbox.until(is_drawn, f"{line} to be typed")
        self.press("Enter")

    def paste(self, text):
        self.sandbox.run("tmux", "load-buffer", "-", stdin=text)
        self.sandbox.tmux("paste-buffer", "-p", "-d", "-t", self.id)

    def enter(self, text):
        self.paste(text)
        self.press("Enter")
