"""Find the links to the project, and the copies of it, in a Python `site-packages` folder."""

import contextlib
import json
import os
import shutil
from collections.abc import Collection, Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from csp.checks.paths import is_in, read_text
from csp.checks.python.sources import Package, Sources, is_a_package, normalized
from csp.storage import files

# What setuptools, hatch, poetry, flit, pdm, maturin and meson write for an editable install.
_LINK_FILES = ("*.pth", "*.egg-link", "_*editable*.py", "_[!_]*.py")
_RECORDS = (".dist-info", ".egg-info", ".egg")


class Origin(NamedTuple):
    path: Path | None = None  # a folder or an archive. None stands for an index or a server
    is_a_folder: bool = False
    is_editable: bool = False


class Copy(NamedTuple):
    """Code of the project that Python would import from somewhere other than its source."""

    name: str
    site: Path
    packages: list[Package]  # those of the project that it stands in for
    files: list[Path]  # all that was installed for it. A folder stands for all that is in it
    record: Path | None = None  # its `.dist-info`, if it is one of the project's distributions
    origin: Origin = Origin()

    @property
    def needs_a_build(self) -> bool:
        """Whether the project's source, as it is, could not take its place."""
        is_compiled = any(path.suffix == ".so" or any(path.rglob("*.so")) for path in self.files)
        return is_compiled or not self.packages


def site_folders(environment: Path) -> list[Path]:
    return sorted(environment.glob("lib/*/site-packages"))


def link_files(site: Path) -> list[Path]:
    """Return the files that may put another folder on Python's path."""
    return sorted({path for pattern in _LINK_FILES for path in site.glob(pattern)})


def copies_in(site: Path, sources: Sources, checkouts: Collection[Path]) -> Iterator[Copy]:
    """Yield what has the name of one of the project's distributions or packages, from any origin.

    A link or an editable install that leads into one of the checkouts is no copy.
    """
    packages = [
        package
        for package in sources.packages
        if _is_installed(package, site, sources)
        and not _is_a_link(site / package.name, site, checkouts)
    ]
    for record in sorted(path for path in site.glob("*") if path.suffix in _RECORDS):
        name = record.stem.partition("-")[0]
        origin = origin_of(record)
        project = sources.projects.get(normalized(name))
        is_from_a_checkout = origin.is_a_folder and is_in(origin.path, checkouts)
        if (is_from_a_checkout and origin.is_editable) or not (project or is_from_a_checkout):
            continue
        paths = files_of(record)
        if origin.is_editable or record.suffix == ".egg":  # its packages are not in `site` itself
            own = [package for package in sources.packages if package.project == project]
        else:
            own = [p for p in packages if any(f.is_relative_to(site / p.name) for f in paths)]
            if not own and not origin.path and _only_links(paths, site, checkouts):
                continue
        packages = [package for package in packages if package not in own]
        yield Copy(name, site, own, [*paths, *(site / p.name for p in own)], record, origin)
    for package in packages:
        yield Copy(str(package.name), site, [package], [site / package.name])


def remove(copy: Copy, environment: Path, keeps_its_metadata: bool) -> None:
    """Delete its files, but none outside the environment. Its metadata includes its programs."""
    record = copy.record if copy.record and copy.record.suffix != ".egg" else None
    for path in [*copy.files, *filter(None, [copy.record])]:
        is_metadata = not path.is_relative_to(copy.site) or (record and path.is_relative_to(record))
        if (keeps_its_metadata and is_metadata) or not is_in(path.parent, [environment]):
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        for folder in path.parents:  # an empty one could still be imported
            if copy.site not in folder.parents or any(folder.glob("*")):
                break
            shutil.rmtree(folder, ignore_errors=True)


def make_editable(copy: Copy, worktree: Path) -> None:
    """Put the worktree's source in the place of a copy that has been removed."""
    folders = sorted({f"{worktree / package.import_root}\n" for package in copy.packages})
    link = copy.site / f"__editable__.{normalized(copy.name).replace('/', '_')}.pth"
    files.write_shared(link, "".join(folders))
    if copy.record and copy.record.is_dir():
        project = worktree / copy.packages[0].project if copy.packages else worktree
        origin = {"url": project.as_uri(), "dir_info": {"editable": True}}
        files.write_shared(copy.record / "direct_url.json", json.dumps(origin))


def _is_installed(package: Package, site: Path, sources: Sources) -> bool:
    installed = site / package.name
    if not os.path.exists(installed) or any(
        is_a_package(site / parent) for parent in package.name.parents[:-1]
    ):
        return False
    if installed.is_file():
        return True
    # A folder of settings, such as `alembic/`, may have no more than its name from a library.
    only_shares_the_name = (
        not read_text(sources.root / package.path / "__init__.py").strip()
        and len(list(installed.glob("*.py"))) > 1
        and not any(
            (site / module).exists()
            for module in sources.modules_of(package)
            if module.name != "__init__.py"
        )
    )
    return is_a_package(installed) and not only_shares_the_name


def origin_of(record: Path) -> Origin:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        recorded = json.loads((record / "direct_url.json").read_bytes())
        if (url := urlsplit(recorded["url"])).scheme == "file":
            is_editable = bool(recorded.get("dir_info", {}).get("editable"))
            return Origin(Path(unquote(url.path)), "dir_info" in recorded, is_editable)
    return Origin()


def files_of(record: Path) -> list[Path]:
    if record.suffix == ".egg":
        return [record]
    listed = metadata.PathDistribution(record).files or []
    return [Path(os.path.normpath(record.parent / name)) for name in listed]


def _only_links(paths: list[Path], site: Path, checkouts: Collection[Path]) -> bool:
    """Older tools do not record that an install is editable, but it has no code of its own."""
    code = {path for path in paths if path.suffix in (".py", ".so") and path.exists()}
    return all(_is_a_link(path, site, checkouts) for path in code.difference(link_files(site)))


def _is_a_link(path: Path, site: Path, checkouts: Collection[Path]) -> bool:
    return is_in(path, checkouts) and not is_in(path, [site])
