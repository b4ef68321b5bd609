"""Look through what a setup has left in a worktree, for environments and ways into a checkout."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from csp.checks import setup_inputs
from csp.checks.layout import Layout, is_a_python_environment
from csp.checks.paths import is_in, script_text
from csp.checks.python import installs
from csp.git.runner import Git


@dataclass
class SetupOutput:
    """The `site-packages` folders and the links that a setup has left."""

    sites: list[Path] = field(default_factory=list)
    links: list[Path] = field(default_factory=list)


def scan(layout: Layout, worktree: Path) -> SetupOutput:
    """Return what is untracked there, or in an environment or `node_modules` that it links to."""
    untracked = Git(str(worktree)).untracked()
    waiting = [*(worktree / name for name in untracked), *layout.copies_for(worktree).values()]
    output = SetupOutput()
    seen = set()
    while waiting:
        path = waiting.pop()
        real = Path(os.path.realpath(path))
        if os.path.islink(path):
            output.links.append(path)
            if not (is_a_python_environment(real) or "node_modules" in real.parts):
                continue
        if real in seen:
            continue
        seen.add(real)
        if is_a_python_environment(real):
            output.sites += (sites := installs.site_folders(path))
            waiting += _environments_of_programs(path)
            output.links += [link for site in sites for link in site.glob("*") if link.is_symlink()]
            continue
        with contextlib.suppress(OSError), os.scandir(path) as entries:
            waiting += [Path(e.path) for e in entries if e.is_symlink() or e.is_dir()]
    return output


def open_routes(layout: Layout, worktree: Path, output: SetupOutput) -> Iterator[str]:
    """Yield each problem with its fix. They matter only where the checkout's path shows itself."""
    for file in (file for site in output.sites for file in installs.link_files(site)):
        text = script_text(file)
        if layout.is_named_in(text) and _leads_to_its_code(text, layout, worktree):
            yield (
                f"{file} points to your checkout. Make the setup create its own environment, and "
                "install the project there with `pip install -e .`"
            )
    targets = {link: Path(os.path.realpath(link)) for link in output.links}
    outward = {
        link: target
        for link, target in targets.items()
        if any(map(target.is_relative_to, layout.checkouts)) and worktree not in target.parents
    }
    comparisons = setup_inputs.of_all(layout, worktree) if outward else []
    for link, target in outward.items():
        is_a_package = "node_modules" in link.parts or link.parent in output.sites
        if any(
            each.is_tracked(target) and (is_a_package or not each.is_the_users(target))
            for each in comparisons
            if target.is_relative_to(each.checkout)
        ):
            yield f"{link} leads to {target}. Make the setup install or link the worktree's files"


def remove_links_to_packages(layout: Layout, worktree: Path, output: SetupOutput) -> None:
    """Clear the way for a corrected setup, which would else install into the user's own folders."""
    for link in output.links:
        is_its_own = is_in(link.parent, [worktree]) and not is_in(link, [worktree])
        if is_its_own and (is_a_python_environment(link) or is_in(link, layout.checkouts)):
            link.unlink(missing_ok=True)


def _leads_to_its_code(text: str, layout: Layout, worktree: Path) -> bool:
    # A strict editable install leads to links in `build`, which is untracked.
    is_strict = "/build/__editable__." in text and layout.redirect_to(worktree).text(text) != text
    return is_strict or setup_inputs.redirect_for_a_setup(layout, worktree, text) != text


def _environments_of_programs(environment: Path) -> set[Path]:
    """The programs of an environment that was copied still start the Python of the original."""
    lines = (re.match(r"#!(/\S+)/bin/", script_text(p)) for p in environment.glob("bin/*"))
    return set(filter(is_a_python_environment, {Path(line[1]) for line in lines if line}))
