"""Uninstall the Python packages that a branch no longer asks for, from a worktree's environments.

They are copies of the user's, so code that still imports such a package would pass the check, and
fail after the next fresh install. In doubt, a package stays.
"""

import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from csp.checks.layout import Layout, is_a_python_environment
from csp.checks.missing_packages import manifests
from csp.checks.missing_packages.requirements import records_of
from csp.checks.paths import is_in, read_text
from csp.checks.python import installs, sources
from csp.checks.python.sources import normalized
from csp.git.runner import Git

_MANIFESTS = (*(f":(glob)**/{name}" for name in manifests.OF_A_PYTHON_PROJECT), *manifests.LISTS)
# A branch may move its list to a file that CSP cannot read as one.
_MAY_NAME_PACKAGES = (*_MANIFESTS, "*.toml", "*.cfg", "*.ini", "*.in", "*.txt", "*.yml", "*.yaml")
_COMMENT = re.compile(r"(?m)(?:^|\s)#.*")
_OF_AN_ENVIRONMENT = frozenset({"pip", "setuptools", "wheel"})


def uninstall(layout: Layout, worktree: Path, base: str, commands: str) -> list[str]:
    """Return their names. `commands` are the check and the setup, which may name a package too."""
    git = Git(str(worktree))
    if not (unlisted := _unlisted_since(git, base)):
        return []
    files = (worktree / name for name in git.names("ls-files", "--", *_MAY_NAME_PACKAGES))
    texts = (_COMMENT.sub("", read_text(file)) for file in files if file.name != "pylock.toml")
    text = "\n".join([commands, *texts])
    own = {*sources.find(layout.git).projects}
    dropped = unlisted - own - _OF_AN_ENVIRONMENT - _names_in(text)
    removed = set()
    for copy in filter(is_a_python_environment, layout.copies_for(worktree).values()):
        for site in installs.site_folders(copy):
            unused = dropped - set(_needed_by_others(site, own, dropped, text))
            for name in unused if is_in(site, [copy]) else ():
                for record in records_of(name, [site]):
                    package = installs.Copy(name, site, [], installs.files_of(record), record)
                    installs.remove(package, copy, keeps_its_metadata=False)
                    removed.add(name)
    return sorted(removed)


def _unlisted_since(git: Git, base: str) -> set[str]:
    def names_at(commit: str, file: str) -> set[str]:
        text = git.ask("show", f"{commit}:{file}") or ""
        return {each.name for each in manifests.read(Path(file), text)}

    changed = git.names("diff", "--name-only", "--no-renames", base, "HEAD", "--", *_MANIFESTS)
    return {name for file in changed for name in names_at(base, file) - names_at("HEAD", file)}


def _needed_by_others(site: Path, own: set[str], dropped: set[str], text: str) -> Iterator[str]:
    """The project's own metadata is that of the checkout. An extra counts if any is asked for."""
    needs = {
        name: metadata.PathDistribution(record).requires or []
        for record in site.glob("*-info")
        if (name := normalized(record.stem.partition("-")[0])) not in own
    }
    lines = [line for each in needs.values() for line in each]
    with_extras = _names_in("\n".join([text, *lines]), followed_by=r"\s*\[")
    pending = list(needs.keys() - dropped)
    while pending:
        for line in needs.pop(name := pending.pop(), []):
            is_wanted = name in with_extras or not re.search(r"\bextra\s*==", line)
            if is_wanted and (requirement := manifests.for_python(line)):
                yield requirement.name
                pending.append(requirement.name)


def _names_in(text: str, followed_by: str = "") -> set[str]:
    return set(map(normalized, re.findall(rf"\b(\w(?:[\w.-]*\w)?){followed_by}", text)))
