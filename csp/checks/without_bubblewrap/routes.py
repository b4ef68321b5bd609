"""Find the ways by which a check could reach the user's checkout in place of the branch.

CSP redirects variables, the command's text and the copied dependencies. Bubblewrap closes every
other route, since it shows the branch at the checkout's own path. Without it, this module looks for
them.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from csp.checks import siblings, toolchains
from csp.checks.layout import Layout
from csp.checks.paths import is_in, links_into, script_text
from csp.checks.python import search_path
from csp.checks.without_bubblewrap import scripts
from csp.git.runner import Git

_LINK = "120000"  # its mode in git
_NOT_CODE = (":!*.md", ":!*.rst", ":!*.txt", ":!*.log", ":!*.ipynb")
_CODE = (_NOT_CODE, ("*requirements*.txt", "*constraints*.txt", "*CMakeLists.txt"))


def open_routes(git: Git, layout: Layout, check: str, environment: Mapping[str, str]) -> list[str]:
    """Return each problem with its fix."""
    programs, sites = (
        search_path.programs_of(check, environment),
        search_path.site_folders(layout, check, environment),
    )
    problems = [
        f"{link} leads into it. Install the project in a virtual environment, and activate that"
        for link in search_path.shared_links(layout, sites)
    ]
    problems += [
        f"{program} leads into it. Take that off PATH for the goal"
        for program in _linked_programs(layout, programs, environment)
    ]
    problems += [
        f"{name} names it by its full path. Make that path relative"
        for name in _files_with_full_paths(git, layout)
    ]
    return problems


def routes_with_no_sandbox(layout: Layout, check: str, setup: str, folder: Path) -> Iterator[str]:
    """Yield each problem with its fix. Under sandbox-exec, a check that took one would fail."""
    command, git = f"{setup}\n{check}", Git(str(layout.root))
    beside = siblings.named_by(layout, command, folder)
    others = [*search_path.programs_of(check, layout.variables), *beside]
    yield from scripts.outside(layout, command, folder, others)
    yield from scripts.in_a_tree(layout, layout.root, check, folder)
    yield from toolchains.open_routes(git, check, layout.variables)


def _linked_programs(
    layout: Layout, programs: list[Path], environment: Mapping[str, str]
) -> Iterator[Path]:
    """Yield what `npm link`, `ln -s` or a wrapper script has put on PATH."""
    redirected = [*layout.checkouts, *layout.dependencies]
    for program in programs:
        if not is_in(program.parent, redirected) and layout.is_named_in(script_text(program)):
            yield program
    for folder in map(Path, os.get_exec_path(environment)):
        if folder.is_absolute() and not is_in(folder, redirected):
            yield from links_into(folder, layout.checkouts)


def _files_with_full_paths(git: Git, layout: Layout) -> Iterator[str]:
    """Yield the tracked files and links that spell out the checkout's path."""
    patterns = [word for folder in layout.checkouts for word in ("-e", str(folder))]
    searches = (git.ask("grep", "-z", "-IF", *patterns, "--", *names) for names in _CODE)
    matches = "\n".join(filter(None, searches))
    for name, _, line in (match.partition("\0") for match in matches.split("\n")):
        if layout.is_named_in(line):
            yield name
    for entry in git.names("ls-files", "--stage"):
        name = entry.partition("\t")[2]
        path = layout.root / name
        if entry.startswith(_LINK) and path.is_symlink() and layout.is_named_in(os.readlink(path)):
            yield name
