"""Tell the user what a branch asks for that the check did not have, and how to install it."""

import shlex
from pathlib import Path

from csp.checks import setup_output
from csp.checks.layout import Layout
from csp.checks.missing_packages import install_commands, requirements
from csp.checks.paths import is_in
from csp.checks.python import search_path
from csp.checks.python.import_order import Check
from csp.git.runner import Git
from csp.protocol.goals import GoalInput
from csp.protocol.text import one_line


def for_a_commit(
    brief: GoalInput, found: Layout, planned: Check, commit: str, place: Path
) -> tuple[str, str]:
    """Return advice on what the check lacked in the worktree `place`, and any setup for it."""
    check = planned.text
    active = planned.environment.get("VIRTUAL_ENV", "")
    copies = {source.resolve(): copy for source, copy in found.copies_for(place).items()}
    sites = search_path.site_folders(found, check, planned.environment)
    environment = requirements.Environment(
        *(found, place, brief.setup, check),
        own_sites=setup_output.scan(found, place).sites,
        shared_sites=[site for site in sites if not is_in(site, found.dependencies)],
        active=copies.get(Path(active).resolve()) if active else None,
    )
    git = Git(brief.checkout.root)
    if not (lacks := list(requirements.lacks(git, brief.checkout.head, commit, environment))):
        return "", ""
    cause = " ".join(map(_in_words, lacks))
    needed = [install_commands.setup_for(x, found, planned.folder, check, active) for x in lacks]
    if not all(needed) or all(command in brief.setup for command in needed):
        return f"{cause} Install that, or give a --setup that does", ""
    # With a setup, a worktree no longer gets copies of these.
    modules = [path.parent for path in found.dependencies if path.name == "node_modules"]
    needed += (install_commands.setup_for_node(path, found, planned.folder) for path in modules)
    last = (each for each in needed if not any(x.endswith(f"&& {each}") for x in needed))
    setup = " && ".join(dict.fromkeys(filter(None, [brief.setup, *last])))
    return f"{cause} Run `csp goal resume {brief.id} --setup {_quoted(setup)}`", setup


def _quoted(command: str) -> str:
    is_plain = "'" in command and set(command).isdisjoint('"$`\\!')
    return f'"{command}"' if is_plain else shlex.quote(command)


def _in_words(lack: requirements.Lack) -> str:
    if lack.are_dropped:
        return (
            f"The branch takes {one_line(', '.join(lack.requirements), 200)} out of "
            f"{lack.manifest} and still imports it, so only a new install shows whether it works."
        )
    if not lack.requirements:
        where = f" in {lack.manifest.parent}" if lack.manifest.parent.name else ""
        return (
            f"The branch may change the scripts or plugins{where}, which only an install updates."
        )
    return (
        f"The branch changes the project's dependencies in {lack.manifest}, and the check lacks "
        f"{one_line(', '.join(lack.requirements), 200)}: "
        "what a worker installs is not carried over."
    )
