"""Tell the user what a branch asks for that the check did not have, and how to install it."""

import os
import shlex
from pathlib import Path

from csp.checks import node_packages, setup_output
from csp.checks.layout import Layout, is_a_python_environment
from csp.checks.missing_packages import manifests, requirements
from csp.checks.missing_packages.requirements import NAMES_PACKAGES, Unmet, records_of
from csp.checks.paths import is_in
from csp.checks.python import installs, managed_environments, search_path, sources
from csp.checks.python.stale_code import CheckCommand
from csp.git.runner import Git
from csp.protocol.goals import GoalInput
from csp.protocol.text import one_line


def for_a_commit(
    brief: GoalInput, layout: Layout, planned: CheckCommand, commit: str, place: Path
) -> tuple[str, str]:
    """Return what the check in the worktree `place` lacked, with the fix, or else nothing."""
    check = planned.text
    active = planned.environment.get("VIRTUAL_ENV", "")
    copies = {source.resolve(): copy for source, copy in layout.copies_for(place).items()}
    sites = search_path.site_folders(layout, check)
    environment = requirements.Environment(
        layout=layout,
        worktree=place,
        setup=brief.setup,
        check=check,
        own_sites=setup_output.scan(layout, place).sites,
        shared_sites=[site for site in sites if not is_in(site, layout.dependencies)],
        active=copies.get(Path(active).resolve()) if active else None,
    )
    git = Git(brief.checkout.root)
    missing = list(requirements.find_unmet(git, brief.checkout.head, commit, environment))
    if not missing:
        return "", ""
    cause = " ".join(map(_describe, missing))
    needed = [_setup_for(x, layout, planned.folder, check, active) for x in missing]
    if not all(needed) or all(command in brief.setup for command in needed):
        return f"{cause} Install what is missing, or give a --setup that installs it", ""
    # With a setup, a worktree no longer gets copies of these.
    modules = [path.parent for path in layout.dependencies if path.name == "node_modules"]
    needed += (_setup_for_node(path, layout, planned.folder) for path in modules)
    last = (each for each in needed if not any(x.endswith(f"&& {each}") for x in needed))
    setup = " && ".join(dict.fromkeys(filter(None, [brief.setup, *last])))
    return f"{cause} Run `csp goal resume {brief.id} --setup {_quoted(setup)}`", setup


def _quoted(command: str) -> str:
    is_plain = "'" in command and set(command).isdisjoint('"$`\\!')
    return f'"{command}"' if is_plain else shlex.quote(command)


def _describe(unmet: Unmet) -> str:
    packages = one_line(", ".join(unmet.requirements), 200)
    if unmet.are_dropped:
        return (
            f"The branch takes {packages} out of {unmet.manifest} and still imports it. "
            "Only a new install shows whether that works."
        )
    if not unmet.requirements:
        where = f" in {unmet.manifest.parent}" if unmet.manifest.parent.name else ""
        return f"The branch may change the scripts or plugins{where}. Only an install updates them."
    return (
        f"The branch changes the project's dependencies in {unmet.manifest}, and the check lacks "
        f"{packages}. The check does not get the packages that a worker installs."
    )


def _setup_for(unmet: Unmet, layout: Layout, start: Path, check: str, active: str) -> str:
    """Return a command for the folder `start`, or nothing. `active` is VIRTUAL_ENV."""
    folder = layout.root / unmet.manifest.parent
    if manifests.is_for_node(unmet.manifest):
        # After `npm update --package-lock-only`, npm takes the old packages for the new ones.
        return _setup_for_node(folder, layout, start, unmet.manifest.name in manifests.NODE_LOCKS)
    tool = managed_environments.tool_of(folder)
    if tool and unmet.manifest.name in ("pyproject.toml", "Pipfile", *manifests.PYTHON_LOCKS):
        command = f"{tool} lock && {managed_environments.INSTALL[tool]}"
        return managed_environments.in_folder(command, folder, start)
    environments = list(filter(is_a_python_environment, layout.dependencies))
    named = [path for path in environments if f"{path.name}/bin/" in check]
    in_use = [path for path in environments if active and path.resolve() == Path(active).resolve()]
    if not (environment := next(iter(named or in_use or environments), None)):
        return ""
    is_inside = environment.is_relative_to(layout.root)
    python = shlex.quote(_relative(environment / "bin/python", start)) if is_inside else "python"
    has_pip = any(site.joinpath("pip").is_dir() for site in installs.site_folders(environment))
    installer = f"{python} -m {NAMES_PACKAGES}" if has_pip else f"uv {NAMES_PACKAGES}-p {python} "
    return installer + shlex.join(_arguments(unmet, layout, start, environment))


def _setup_for_node(folder: Path, layout: Layout, start: Path, clean: bool = False) -> str:
    """A package of a workspace is installed from the folder that has the lock file."""
    around = [path for path in (folder, *folder.parents) if path.is_relative_to(layout.root)]
    top = next((path for path in around if node_packages.has_a_lock_file(path)), folder)
    return managed_environments.in_folder(node_packages.install_command(top, clean), top, start)


def _arguments(unmet: Unmet, layout: Layout, start: Path, environment: Path) -> list[str]:
    """With a setup, CSP leaves it to that to install the project, if the user has installed it."""
    folders = sources.find(layout.git).projects
    sites = installs.site_folders(environment)
    installed = [path for name, path in folders.items() if records_of(name, sites)]
    wanted = [*installed, None if unmet.requirements else unmet.manifest.parent]
    ways = sorted({_relative(layout.root / folder, start) for folder in wanted if folder})
    projects = [word for way in ways for word in ("-e", way)]
    if "requirements" in str(unmet.manifest) and unmet.manifest.suffix in (".txt", ".in"):
        return [*projects, "-r", _relative(layout.root / unmet.manifest, start)]
    return [*projects, *unmet.requirements]  # they may be in an extra or a group


def _relative(path: Path, start: Path) -> str:
    way = os.path.relpath(path, start)
    return way if way.startswith(".") else f"./{way}"
