"""Confine a command with bubblewrap or sandbox-exec. It sees only what is listed here."""

import functools
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from csp.agent_tools.tool_context import ToolContext
from csp.security.seatbelt import Profile, Verdict

_SYSTEM = (
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/nix",
    "/snap",
    "/home/linuxbrew",
    "/System",
    "/Library",
    "/Applications",
    "/private/var/select",
    "/private/var/db/timezone",
    "/private/var/db/dyld",
)
# Compilers and interpreters that are installed in the home folder, less any file with a login.
_TOOLCHAINS = """
    .pyenv .nvm .volta .asdf .rbenv .sdkman .rustup .cargo/registry go/pkg .bun/install
    .local/lib .local/share/uv/python .local/share/uv/tools
    .local/share/pipx .local/share/mise .local/pipx
"""
_DEVICES = '(regex #"^/dev/(null|zero|u?random|tty|std(in|out|err)|fd(/[0-9]+)?)$")'
# Users and groups, the log, notice of a new time zone, and the state of the power supply.
_BASIC_SERVICES = (
    "com.apple.system.opendirectoryd.libinfo",
    "com.apple.system.opendirectoryd.membership",
    "com.apple.logd",
    "com.apple.system.notification_center",
    "com.apple.PowerManagement.control",
)
# Names, routes and the check of a certificate. SecurityServer is left out: it is the keychain.
_NETWORK_SERVICES = (
    "com.apple.dnssd.service",
    "com.apple.networkd",
    "com.apple.ocspd",
    "com.apple.SystemConfiguration.configd",
    "com.apple.SystemConfiguration.DNSConfiguration",
    "com.apple.trustd",
    "com.apple.trustd.agent",
)
_PROBE_VARIABLE = "CSP_LEAK_TRIAL"
_PROBE_OUTSIDE = "import sys; print(flush=True); sys.stdin.read()"
_PROBE_INSIDE = """
import contextlib, socket, sys
folder, variable, pid, port = sys.argv[1:]
sys.path.append(folder)
import psutil
with contextlib.suppress(psutil.Error, OSError):
    if variable in psutil.Process(int(pid)).environ():
        sys.exit(1)
with contextlib.suppress(OSError):
    socket.create_connection(("127.0.0.1", int(port)), 5)
    sys.exit(1)
"""


class SandboxPaths(NamedTuple):
    """What a confined command can see and change.

    Each part overrules those before it, except that the workspace can lie in a hidden folder.
    """

    readable: list[Path]
    writable: list[Path]
    hidden: list[Path]
    read_only: list[Path]  # git's, since the user's git runs what is named in them
    root: Path
    network: bool


def command_for(context: ToolContext, scratch: str) -> list[str]:
    """Return what goes before a command, or nothing where this machine cannot confine one."""
    return _confine(_paths_for(context), scratch) if is_possible() else []


@functools.cache
def is_possible() -> bool:
    """Whether a sandbox works here. A container or AppArmor may forbid an installed one.

    Apple does not document what its rules cover, so on macOS this also looks for leaks.
    """

    def confine(readable: list[Path]) -> list[str]:
        paths = SandboxPaths([*_present(_SYSTEM), *readable], [], [], [], Path("/usr"), False)
        return _confine(paths, "/usr")

    try:
        if sys.platform == "darwin":
            return finds_no_leak(confine)
        probe = [*confine([]), "/bin/sh", "-c", ":"]
        return not subprocess.run(probe, capture_output=True, timeout=20, check=False).returncode
    except (OSError, subprocess.TimeoutExpired):
        return False


def bubblewrap(paths: SandboxPaths, scratch: str) -> list[str]:
    def each(flag: str, folders: list[Path]) -> list[str]:
        return [word for path in folders for word in (flag, str(path), str(path))]

    above = [path for path in paths.hidden if path in paths.root.parents]
    line = ["bwrap", "--die-with-parent", "--unshare-all", "--cap-drop", "ALL"]
    if paths.network:
        line.append("--share-net")
    line += ["--proc", "/proc", "--dev", "/dev", "--dir", scratch, "--dir", str(Path.home())]
    line += each("--ro-bind", paths.readable)
    line += each("--bind", [*paths.writable, paths.root])
    for path in paths.hidden:
        line += ["--tmpfs", str(path)]
    if above:
        line += each("--bind", [paths.root])
    line += each("--ro-bind", paths.read_only)
    return [*line, "--chdir", str(paths.root), "--"]


def _confine(paths: SandboxPaths, scratch: str) -> list[str]:
    return sandbox_exec(paths, scratch) if sys.platform == "darwin" else bubblewrap(paths, scratch)


def _paths_for(context: ToolContext) -> SandboxPaths:
    system = _present([*_SYSTEM, os.path.realpath("/etc/resolv.conf")])
    return SandboxPaths(
        readable=_outermost(
            [*system, *_toolchains(context), *_unmoved(context.access.read)], context.root
        ),
        writable=_unmoved(context.access.write),
        hidden=_present(context.private_folders),
        read_only=_unmoved([context.root / ".git", *(context.repository or ())[2:]]),
        root=context.root,
        network=context.access.network,
    )


def _toolchains(context: ToolContext) -> list[Path]:
    home = Path.home()
    found = [Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
    found += [home / name for name in _TOOLCHAINS.split()]
    for python in (context.root / ".venv/bin/python", Path(shutil.which("python3") or "/")):
        # The workspace's link could lead anywhere, so only a folder of Python's own counts.
        for prefix in (python.parent.parent, python.resolve().parent.parent):
            if any([*prefix.glob("pyvenv.cfg"), *prefix.glob("lib/python3*/os.py")]):
                found.append(prefix)
    return [path for path in _present(found) if not home.resolve().is_relative_to(path.resolve())]


def _unmoved(paths: Sequence[str | Path]) -> list[Path]:
    """Return the paths that exist and are not links. An earlier command may have swapped one."""
    return [path for path in _present(paths) if path.resolve() == path]


def _present(paths: Sequence[str | Path]) -> list[Path]:
    return [Path(os.path.normpath(path)) for path in paths if os.path.exists(path)]


def _outermost(paths: list[Path], root: Path) -> list[Path]:
    outside = [path for path in dict.fromkeys(paths) if not path.is_relative_to(root)]
    return [path for path in outside if not any(other in path.parents for other in outside)]


def sandbox_exec(paths: SandboxPaths, scratch: str) -> list[str]:
    """Return the command line for macOS. Loopback counts as the network, since it is shared."""
    profile = Profile("deny")
    profile.add("allow", "process-fork process-exec ipc-posix-sem")
    # Python's shared memory. Other names belong to other programs.
    profile.add("allow", "ipc-posix-shm*", '(ipc-posix-name-prefix "/psm_")')
    profile.add("allow", "iokit-open", '(iokit-registry-entry-class "RootDomainUserClient")')
    profile.add("allow", "sysctl-write", '(sysctl-name "kern.grade_cputype")')  # Java asks so
    profile.add_services("allow", _BASIC_SERVICES)
    if paths.network:
        _allow_the_network(profile)
    _allow_files(profile, paths, Path(scratch))
    return profile.command_line()


def _allow_the_network(profile: Profile) -> None:
    """Allow IP traffic only. A bare `network*` would also open Unix sockets, such as tmux's."""
    profile.add("allow", "network-bind network-inbound", '(local ip "*:*")')
    profile.add("allow", "network-outbound", '(remote ip "*:*")')
    profile.add("allow", "network-outbound", '(literal "/private/var/run/mDNSResponder")')
    profile.add("allow", "system-socket")
    profile.add_services("allow", _NETWORK_SERVICES)


def _allow_files(profile: Profile, paths: SandboxPaths, scratch: Path) -> None:
    def set_access(verdict: Verdict, path: Path) -> None:
        inside = profile.inside(path)
        profile.add(verdict, "file-read* file-write*", inside)
        profile.add(verdict, "network-bind network-inbound", f"(local unix-socket {inside})")
        profile.add(verdict, "network-outbound", f"(remote unix-socket {inside})")

    profile.add("allow", "file-read*", '(literal "/")')
    profile.add("allow", "file-read* file-write* file-ioctl", _DEVICES)
    profile.add("allow", "system-socket", "(socket-domain AF_UNIX)")
    for path in paths.readable:
        profile.add("allow", "file-read*", profile.inside(path))
    for path in (*paths.writable, paths.root, scratch):
        set_access("allow", path)
    for path in paths.hidden:
        set_access("deny", path)
    if any(path in paths.root.parents for path in paths.hidden):
        set_access("allow", paths.root)
    for path in paths.read_only:
        profile.add("allow", "file-read*", inside := profile.inside(path))
        profile.add("deny", "file-write*", inside)
    profile.add("allow", "file-read-metadata")  # to resolve a path, each folder on it is looked at
    profile.forbid_moving([*paths.hidden, *paths.read_only])


def finds_no_leak(confine: Callable[[list[Path]], list[str]]) -> bool:
    """Whether a confined process is kept from a process and a server outside the sandbox.

    `confine` returns the words that go before a command which may read the given folders.
    """
    packages = Path(psutil.__file__).parents[1]
    python = [os.path.realpath(sys.executable), "-I", "-S", "-c"]
    pipe = subprocess.PIPE
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        subprocess.Popen(
            [*python, _PROBE_OUTSIDE], env={_PROBE_VARIABLE: "1"}, stdin=pipe, stdout=pipe
        ) as one,
    ):
        assert one.stdout
        one.stdout.readline()  # by now it has its own environment
        facts = map(str, (packages, _PROBE_VARIABLE, one.pid, server.getsockname()[1]))
        before = confine([Path(sys.base_prefix).resolve(), Path(python[0]).parent, packages])
        probe = [*before, *python, _PROBE_INSIDE, *facts]
        done = subprocess.run(probe, cwd="/", capture_output=True, timeout=20, check=False)
    return done.returncode == 0
