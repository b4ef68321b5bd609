"""Which files a folder has. In a repository git says so, and elsewhere any `.gitignore` files."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pathspec import PathSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from csp.git.runner import Git
from csp.protocol.errors import Refused
from csp.storage.project import project_at

# An agent may have made the repository, and a fetch would run commands that its settings name.
_NO_FETCH = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}

_SECRET = re.compile(
    r"""(?:^|/)(?:
        (?:\.ssh|\.gnupg|\.aws|\.kube|\.docker|\.?secrets)/(?!.*\.(?:py|[jt]sx?|go|rs|md)\Z).*
      | \.env(?:[.-](?!(?:.*\.)?(?:example|sample|template|dist)\Z)[^/]*)?
      | [._]netrc | \.(?:envrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|dev\.vars)
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:_[^/.]*)?
      | \.?(?:secrets?|credentials?)(?:\.(?:json|ya?ml|toml|ini|txt|xml|properties))?
      | (?:client_secret|service[-_]account)[^/]*\.json | kubeconfig
      | [^/]*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfvars|tfstate(?:\.backup)?)
    )\Z""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def is_secret(path: str) -> bool:
    """Whether its name says that it holds keys."""
    return _SECRET.search(path) is not None


def files_under(root: Path) -> list[str]:
    """Return the regular files that are tracked or not ignored, sorted.

    No symlink is followed or listed. A submodule, or a repository inside, goes by its own rules.
    Raises Refused if git cannot read the repository, since then nobody knows what is ignored.
    """
    return sorted(_files(root.resolve()))


def ignored_in(folder: Path) -> set[str]:
    """Return the names in `folder` that git ignores. A folder's name ends with a slash."""
    if _is_in_a_checkout(folder):
        with contextlib.suppress(Refused):  # some versions fail inside an ignored folder
            return _ls_files(folder, "--others", "--ignored", "--directory")
    return set()


def _files(root: Path) -> Iterator[str]:
    if not _is_in_a_checkout(root):
        excluded = _IgnoreFile("", _read_patterns(root / ".git/info/exclude"))  # git may be missing
        return _by_ignore_files(root, "", [excluded])
    listed = _ls_files(root, "--cached", "--others")
    if not listed and Git(str(root)).ask("check-ignore", "--quiet", "--no-index", ".") is not None:
        return _by_ignore_files(root, "", [])  # the caller has named an ignored folder on purpose
    return _on_disk(root, {name.removesuffix("/") for name in listed})


def _is_in_a_checkout(folder: Path) -> bool:
    project = project_at(folder)
    return bool(project.git_folder and project.checkout and shutil.which("git"))


def _ls_files(folder: Path, *flags: str) -> set[str]:
    listed = Git(str(folder))("ls-files", "-z", "--exclude-standard", *flags, env=_NO_FETCH)
    return set(listed.split("\0")) - {""}


def _on_disk(root: Path, listed: set[str]) -> Iterator[str]:
    """Yield the listed files that exist. A tracked folder that has become a link is not entered."""
    parents = set()
    for name in listed:
        while (name := name.rpartition("/")[0]) and name not in parents:
            parents.add(name)
    folders = [""]
    while folders:
        folder = folders.pop()
        for entry in _entries(root / folder):
            name = folder + entry.name
            if entry.is_file(follow_symlinks=False) and name in listed:
                yield name
            elif entry.is_dir(follow_symlinks=False) and name in parents:
                folders.append(f"{name}/")
            elif name in listed and _is_a_repository(entry):
                yield from _of_inner_repository(root, name)


def _is_a_repository(entry: os.DirEntry[str]) -> bool:
    if not (entry.is_dir(follow_symlinks=False) and os.path.exists(f"{entry.path}/.git")):
        return False
    return _is_in_a_checkout(Path(entry.path))


def _of_inner_repository(root: Path, name: str) -> list[str]:
    """A worktree of the outer repository is left out: it would list every file a second time."""
    if project_at(root / name).git_folder != project_at(root).git_folder:
        with contextlib.suppress(Refused):  # one that git cannot read does not hide the rest
            return [f"{name}/{inner}" for inner in _files(root / name)]
    return []


class _IgnoreFile(NamedTuple):
    folder: str  # from the root, with a closing slash
    patterns: PathSpec[GitIgnoreSpecPattern]


def _by_ignore_files(root: Path, folder: str, outer: list[_IgnoreFile]) -> Iterator[str]:
    rules = [_IgnoreFile(folder, _read_patterns(root / folder / ".gitignore")), *outer]
    for entry in _entries(root / folder):
        name = folder + entry.name
        if entry.is_file(follow_symlinks=False) and not _is_ignored(name, rules):
            yield name
        elif entry.is_dir(follow_symlinks=False) and not _is_ignored(f"{name}/", rules):
            if _is_a_repository(entry):
                yield from _of_inner_repository(root, name)
            else:
                yield from _by_ignore_files(root, f"{name}/", rules)


def _is_ignored(name: str, rules: list[_IgnoreFile]) -> bool:
    """The nearest file that has a matching pattern decides."""
    verdicts = (file.patterns.check_file(name.removeprefix(file.folder)).include for file in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _read_patterns(file: Path) -> PathSpec[GitIgnoreSpecPattern]:
    patterns = []
    with contextlib.suppress(OSError):
        data = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
        for line in data.decode("utf-8-sig", "surrogateescape").splitlines():
            with contextlib.suppress(ValueError, re.error):  # git skips a broken pattern too
                patterns.append(GitIgnoreSpecPattern(line))
    return PathSpec(patterns)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return [entry for entry in os.scandir(folder) if entry.name != ".git"]
    except OSError:  # it is gone, or not ours to read
        return []
