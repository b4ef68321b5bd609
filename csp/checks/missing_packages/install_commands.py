"""Word the setup that would install what a check's environment lacks."""

import os
import shlex
from pathlib import Path

from csp.checks import node_packages
from csp.checks.layout import Layout, is_a_python_environment
from csp.checks.missing_packages import manifests
from csp.checks.missing_packages.installed_versions import records_of
from csp.checks.missing_packages.requirements import NAMES_PACKAGES, Lack
from csp.checks.python import installs, managed_environments, sources
from csp.git.runner import Git


def setup_for(lack: Lack, layout: Layout, start: Path, check: str, active: str) -> str:
    """Return a command for the folder `start`, or nothing. `active` is VIRTUAL_ENV."""
    folder = layout.root / lack.manifest.parent
    if manifests.is_for_node(lack.manifest):
        # After `npm update --package-lock-only`, npm takes the old packages for the new ones.
        return setup_for_node(folder, layout, start, lack.manifest.name in manifests.NODE_LOCKS)
    tool = managed_environments.tool_of(folder)
    if tool and lack.manifest.name in ("pyproject.toml", "Pipfile", *manifests.PYTHON_LOCKS):
        command = f"{tool} lock && {managed_environments.INSTALL[tool]}"
        return managed_environments.in_folder(command, folder, start)
    environments = _environments(layout)
    named = (path for path in environments if f"{path.name}/bin/" in check)
    is_active = (
        path for path in environments if active and path.resolve() == Path(active).resolve()
    )
    if not (environment := next(named, next(is_active, next(iter(environments), None)))):
        return ""
    is_inside = environment.is_relative_to(layout.root)
    python = shlex.quote(_way(environment / "bin/python", start)) if is_inside else "python"
    has_pip = any(site.joinpath("pip").is_dir() for site in installs.site_folders(environment))
    installer = f"{python} -m {NAMES_PACKAGES}" if has_pip else f"uv {NAMES_PACKAGES}-p {python} "
    return installer + shlex.join(_arguments(lack, layout, start, environment))


def setup_for_node(folder: Path, layout: Layout, start: Path, afresh: bool = False) -> str:
    """A package of a workspace is installed from the folder that has the lock file."""
    around = [path for path in (folder, *folder.parents) if path.is_relative_to(layout.root)]
    top = next((path for path in around if node_packages.has_a_lock_file(path)), folder)
    return managed_environments.in_folder(node_packages.install_command(top, afresh), top, start)


def _arguments(lack: Lack, layout: Layout, start: Path, environment: Path) -> list[str]:
    """With a setup, CSP leaves it to that to install the project, if the user has installed it."""
    folders = sources.find(Git(str(layout.root))).projects
    sites = installs.site_folders(environment)
    installed = [path for name, path in folders.items() if records_of(name, sites)]
    wanted = [*installed, None if lack.requirements else lack.manifest.parent]
    ways = sorted({_way(layout.root / folder, start) for folder in wanted if folder})
    projects = [word for way in ways for word in ("-e", way)]
    if "requirements" in str(lack.manifest) and lack.manifest.suffix in (".txt", ".in"):
        return [*projects, "-r", _way(layout.root / lack.manifest, start)]
    return [*projects, *lack.requirements]  # they may be in an extra or a group


def _way(path: Path, start: Path) -> str:
    way = os.path.relpath(path, start)
    return way if way.startswith(".") else f"./{way}"


def _environments(layout: Layout) -> list[Path]:
    return list(filter(is_a_python_environment, layout.dependencies))
