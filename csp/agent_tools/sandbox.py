"""Confine a command with bubblewrap or sandbox-exec. It sees only what is listed here."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from csp.agent_tools import leak_probe, macos
from csp.agent_tools.sandbox_paths import SandboxPaths
from csp.agent_tools.tool_context import ToolContext

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/snap"),
    *("/home/linuxbrew", "/System", "/Library", "/Applications", "/private/var/select"),
    *("/private/var/db/timezone", "/private/var/db/dyld"),
)
# Compilers and interpreters that are installed in the home folder, less any file with a login.
_TOOLCHAINS = """
    .pyenv .nvm .volta .asdf .rbenv .sdkman .rustup .cargo/registry go/pkg .bun/install
    .local/lib .local/share/uv/python .local/share/uv/tools
    .local/share/pipx .local/share/mise .local/pipx
"""


def command_for(site: ToolContext, scratch: str) -> list[str]:
    """Return what goes before a command, or nothing where this machine cannot confine one."""
    return _confine(_view_of(site), scratch) if is_possible() else []


@functools.cache
def is_possible() -> bool:
    """Being installed is not enough: a container or AppArmor may forbid it.

    Apple does not document what its rules cover, so there the trial also looks for leaks.
    """

    def confine(readable: list[Path]) -> list[str]:
        view = SandboxPaths([*_present(_SYSTEM), *readable], [], [], [], Path("/usr"), False)
        return _confine(view, "/usr")

    try:
        if sys.platform == "darwin":
            return leak_probe.finds_no_leak(confine)
        trial = [*confine([]), "/bin/sh", "-c", ":"]
        return not subprocess.run(trial, capture_output=True, timeout=20, check=False).returncode
    except (OSError, subprocess.TimeoutExpired):
        return False


def bubblewrap(view: SandboxPaths, scratch: str) -> list[str]:
    def each(flag: str, paths: list[Path]) -> list[str]:
        return [word for path in paths for word in (flag, str(path), str(path))]

    above = [path for path in view.hidden if path in view.root.parents]
    return [
        *("bwrap", "--die-with-parent", "--unshare-all", "--cap-drop", "ALL"),
        *(["--share-net"] if view.network else []),
        *("--proc", "/proc", "--dev", "/dev", "--dir", scratch, "--dir", str(Path.home())),
        *each("--ro-bind", view.readable),
        *each("--bind", [*view.writable, view.root]),
        *(word for path in view.hidden for word in ("--tmpfs", str(path))),
        *each("--bind", [view.root] if above else []),
        *each("--ro-bind", view.read_only),
        *("--chdir", str(view.root), "--"),
    ]


def _confine(view: SandboxPaths, scratch: str) -> list[str]:
    if sys.platform == "darwin":
        return macos.sandbox_exec(view, scratch)
    return bubblewrap(view, scratch)


def _view_of(site: ToolContext) -> SandboxPaths:
    system = _present([*_SYSTEM, os.path.realpath("/etc/resolv.conf")])
    return SandboxPaths(
        readable=_outermost([*system, *_toolchains(site), *_unmoved(site.access.read)], site.root),
        writable=_unmoved(site.access.write),
        hidden=_present(site.private_folders),
        read_only=_unmoved([site.root / ".git", *(site.repository or ())[2:]]),
        root=site.root,
        network=site.access.network,
    )


def _toolchains(site: ToolContext) -> list[Path]:
    home = Path.home()
    found = [Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
    found += [home / name for name in _TOOLCHAINS.split()]
    for python in (site.root / ".venv/bin/python", Path(shutil.which("python3") or "/")):
        # The workspace's link could lead anywhere, so only a folder of Python's own counts.
        prefixes = (python.parent.parent, python.resolve().parent.parent)
        found += [
            p for p in prefixes if any([*p.glob("pyvenv.cfg"), *p.glob("lib/python3*/os.py")])
        ]
    return [path for path in _present(found) if not home.resolve().is_relative_to(path.resolve())]


def _unmoved(paths: Sequence[str | Path]) -> list[Path]:
    """An earlier command may have put a link in the place of one."""
    return [path for path in _present(paths) if path.resolve() == path]


def _present(paths: Sequence[str | Path]) -> list[Path]:
    return [Path(os.path.normpath(path)) for path in paths if os.path.exists(path)]


def _outermost(paths: list[Path], root: Path) -> list[Path]:
    outside = [path for path in dict.fromkeys(paths) if not path.is_relative_to(root)]
    return [path for path in outside if not any(other in path.parents for other in outside)]
