"""Keep the copies of the project's own packages in `node_modules` the same as the branch.

For a `file:` dependency, yarn and pnpm install a copy, and so does npm with `install-links`. A link
cannot take its place, since Node would then look for the package's dependencies somewhere else.
"""

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from csp.checks.layout import Layout
from csp.checks.paths import content_of, is_in, read_text
from csp.git.runner import Git

# The lock file of each package manager, with its commands to install, and to install afresh.
_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm install --no-frozen-lockfile", "rm -rf node_modules && pnpm install"),
    "yarn.lock": ("yarn install", "rm -rf node_modules && yarn install"),
    "bun.lock": ("bun install", "bun install --force"),
}
_NPM = ("npm install", "rm -rf node_modules && npm install")
_LOCAL_PATH = re.compile(r"""["']([^"'\s]+)["']\s*:\s*["'](?:file:|(?=\.\.?/|/))([^"']+)["']""")
_CODE = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx", ".json", ".css", ".node", ".wasm")
_PACKAGE_NAME = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*")


class InstalledPackage(NamedTuple):
    installed: Path
    source: Path  # the folder or the archive that it was made from, within the repository


def install_command(folder: Path, clean: bool = False) -> str:
    """Return the command of the package manager that this folder's lock file belongs to."""
    commands = next((both for lock, both in _MANAGERS.items() if (folder / lock).exists()), _NPM)
    return commands[clean]


def has_a_lock_file(folder: Path) -> bool:
    return any((folder / name).exists() for name in (*_MANAGERS, "package-lock.json"))


def at_any_depth(modules: Path) -> Iterator[tuple[str, Path]]:
    """Yield each package in this `node_modules`, or in one below it, with its name."""
    for name, path in _packages(modules):
        yield name, path
        yield from at_any_depth(path / "node_modules")


def version_of(package: Path) -> str:
    return str(manifest_of(package).get("version", ""))


def before_the_goal(layout: Layout) -> Iterator[str]:
    """Yield a problem for each copy that the source alone cannot bring up to date."""
    is_copied = any(path.name == "node_modules" for path in layout.dependencies)
    for copy in _copies_in(layout.root, layout) if is_copied else []:
        if _built_files(copy, layout.root):
            yield _problem(copy, layout.root, "was built from")


def bring_up_to_date(layout: Layout, worktree: Path) -> list[str]:
    """Give each copy the branch's files. Return a problem for each that this cannot fix."""
    problems = []
    for copy in _copies_in(worktree, layout):
        source = worktree / copy.source
        users = layout.root / copy.source
        if source.is_file():
            if not layout.has_a_setup and content_of(source) != content_of(users):
                problems.append(_problem(copy, worktree, "was unpacked from an older"))
            continue
        tracked = _tracked(worktree, copy.source)
        present = _files_of(copy.installed)
        if not _built_files(copy, worktree):
            _replace_files(copy.installed, present, source, tracked)
        elif not layout.has_a_setup or any(
            content_of(copy.installed / name) != content_of(source / name)
            for name in present & tracked - {"package.json"}  # an installer may rewrite that
        ):
            problems.append(_problem(copy, worktree, "was built from an older"))
    return problems


def _problem(copy: InstalledPackage, root: Path, how: str) -> str:
    folder = next(p.parent for p in reversed(copy.installed.parents) if p.name == "node_modules")
    return (
        f"{copy.installed.relative_to(root)} {how} {copy.source}. Give a --setup that builds the "
        f"package and installs it again, such as '{install_command(folder, clean=True)}'."
    )


def _copies_in(root: Path, layout: Layout) -> list[InstalledPackage]:
    """Return the project's own packages that are installed in a checkout or a worktree."""
    listed = Git(str(root)).names("ls-files", "--", "package.json", "*/package.json")
    folders = [Path(name).parent for name in listed if "node_modules" not in Path(name).parts]
    by_alias = dict(_local_dependencies(root, folders, layout))
    by_name = {manifest_of(root / folder).get("name"): folder for folder in folders}
    by_name |= {manifest_of(root / source).get("name"): source for source in by_alias.values()}
    copies = []
    for modules in (root / folder / "node_modules" for folder in folders):
        if not is_in(modules, [root]):  # the setup has linked to someone else's
            continue
        for store in modules.glob(".pnpm/*file+*/node_modules"):
            for name, path in _packages(store):
                if source := by_name.get(name) or by_alias.get(name):
                    copies.append(InstalledPackage(path, source))
        if by_alias:
            copies += _copies_below(modules, root, by_alias, may_be_published=False)
    return [copy for copy in copies if is_in(copy.installed, [root])]


def _copies_below(
    modules: Path, root: Path, by_alias: dict[str, Path], may_be_published: bool
) -> Iterator[InstalledPackage]:
    """A library may depend on a published release of the same package. That one stays."""
    for name, path in _packages(modules):
        source = by_alias.get(name)
        if source and may_be_published:
            versions = {version_of(folder) for folder in (path, root / source)}
            source = source if len(versions) == 1 else None
        if source:
            yield InstalledPackage(path, source)
        yield from _copies_below(path / "node_modules", root, by_alias, not source)


def _local_dependencies(
    root: Path, folders: list[Path], layout: Layout
) -> Iterator[tuple[str, Path]]:
    """Yield the name and the source of each. Overrides and resolutions count too."""
    for folder in folders:
        manifest = manifest_of(root / folder)
        tables = (v for k, v in manifest.items() if re.search("ependencies|overrides|resolut", k))
        for key, written in _LOCAL_PATH.findall(json.dumps(list(tables), ensure_ascii=False)):
            path = Path(os.path.normpath(layout.root / folder / written))
            if not path.is_relative_to(layout.root):
                continue
            source = path.relative_to(layout.root)
            wanted = source if source.suffix in (".tgz", ".gz", ".tar") else source / "package.json"
            gits = (Git(str(side)) for side in (root, layout.root))
            if any(git.names("ls-files", "--", f":(literal){wanted}") for git in gits):
                name = re.search(r"(@[^/]+/)?[^/]+$", key)  # of `a/b` or `**/b`, it is `b`
                yield (name[0] if name else key), source


def _packages(modules: Path) -> Iterator[tuple[str, Path]]:
    """Yield those that are real folders, each with its name."""
    for path in [*modules.glob("[!.@]*"), *modules.glob("@*/*")]:
        if path.is_dir() and not path.is_symlink():
            yield str(path.relative_to(modules)), path


def _built_files(copy: InstalledPackage, root: Path) -> list[str]:
    """Return the code in the copy that git ignores at its source, such as `dist/index.js`."""
    if (root / copy.source).is_file():
        return []
    git = Git(str(root))
    unknown = _files_of(copy.installed) - _tracked(root, copy.source)
    code = [str(copy.source / n) for n in sorted(unknown) if n.endswith(_CODE) and "lock" not in n]
    batches = (code[start : start + 500] for start in range(0, len(code), 500))
    return [found for names in batches if (found := git.ask("check-ignore", "--", *names))]


def _replace_files(installed: Path, present: set[str], source: Path, tracked: set[str]) -> None:
    """Write each changed file as a new one, since pnpm's are hard links into its store."""
    patterns = manifest_of(source).get("files")
    # Yarn 1 copies the whole folder. The others take what would be published.
    takes_all = not isinstance(patterns, list) or any(
        (folder / ".yarn-integrity").exists() for folder in installed.parents
    )
    spec = GitIgnoreSpec.from_lines([] if takes_all else _published(manifest_of(source)))
    wanted = {name for name in tracked if takes_all or name in present or spec.match_file(name)}
    for name in present:
        if name not in wanted or content_of(installed / name) != content_of(source / name):
            (installed / name).unlink()
    for name in wanted:
        target = installed / name
        if (source / name).is_file() and is_in(target.parent, [installed]) and not target.is_file():
            shutil.rmtree(target, ignore_errors=True)  # a folder that has become a file
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            shutil.copy2(source / name, target)


def _published(manifest: dict[str, Any]) -> list[str]:
    patterns = [*manifest["files"], "package.json", manifest.get("main", "index.js")]
    return [str(pattern).removeprefix("./") for pattern in patterns]


def _tracked(root: Path, folder: Path) -> set[str]:
    names = Git(str(root)).names("ls-files", "--", f":(literal){folder}")
    return {str(Path(name).relative_to(folder)) for name in names}


def _files_of(package: Path) -> set[str]:
    found: set[str] = set()
    for folder, inner, names in os.walk(package):
        inner[:] = [name for name in inner if name != "node_modules"]
        found.update(os.path.relpath(f"{folder}/{name}", package) for name in names)
    return found


def manifest_of(folder: Path) -> dict[str, Any]:
    with contextlib.suppress(ValueError, TypeError):
        return dict(json.loads(read_text(folder / "package.json")))
    return {}


def link_workspace_packages(layout: Layout, worktree: Path) -> None:
    """Link the packages that a branch adds to an npm, Yarn or Bun workspace, as an install would.

    Only CSP's own copies are changed. pnpm links a package only where it is a dependency.
    """
    for modules in layout.copies_for(worktree).values():
        is_linked_at_the_top = not modules.with_name("pnpm-lock.yaml").exists()
        if modules.name == "node_modules" and modules.is_dir() and is_linked_at_the_top:
            for name, folder in _workspace_packages(modules.parent):
                link = modules / name
                is_inside = is_in(link.parent, [worktree]) and is_in(folder, [worktree])
                if is_inside and not link.exists():
                    link.unlink(missing_ok=True)  # its package has moved
                    link.parent.mkdir(exist_ok=True)
                    link.symlink_to(os.path.relpath(folder, link.parent))


def _workspace_packages(top: Path) -> Iterator[tuple[str, Path]]:
    table = manifest_of(top).get("workspaces")
    written = table.get("packages") if isinstance(table, dict) else table
    folders: set[Path] = set()
    for pattern in map(str, written if isinstance(written, list) else ()):
        try:
            found = {path.parent for path in top.glob(f"{pattern.lstrip('!')}/package.json")}
        except (ValueError, NotImplementedError):  # not a relative pattern that Python knows
            continue
        folders = folders - found if pattern.startswith("!") else folders | found
    for folder in sorted(folders):
        name = str(manifest_of(folder).get("name", folder.name))
        if "node_modules" not in folder.relative_to(top).parts and _PACKAGE_NAME.fullmatch(name):
            yield name, folder
