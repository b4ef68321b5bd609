"""Find the user's skills and the project's, load one, and register a new one."""

import itertools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from csp.memory import project_files, skill_format
from csp.memory.skill_format import FILE_NAME, Heading
from csp.protocol.errors import CspError, Refused
from csp.protocol.memory import MAX_SKILL_CHARS, Skill, Skills
from csp.protocol.names import did_you_mean, first_free
from csp.protocol.text import shorten
from csp.storage import home, locations

IN_A_PROJECT = Path(".csp", "skills")
_OF_ANY_TOOL = Path(".agents", "skills")
_MOST_FILES_NAMED = 40
_MOST_FOLDERS_SEARCHED = 2000


class _Found(NamedTuple):
    folder: Path
    heading: Heading


class SkillFolders:
    """Finds skills, reading the files each time. Of two with one name, the project's counts."""

    def __init__(self) -> None:
        self._users = [Path.home() / _OF_ANY_TOOL, locations.config_folder() / "skills"]

    @property
    def root(self) -> Path:
        return home.project_root()

    @property
    def _projects(self) -> list[Path]:
        root = self.root
        return [root / _OF_ANY_TOOL, root / IN_A_PROJECT]

    def all(self) -> Skills:
        found, problems = self._find()
        skills = [
            Skill(
                name=name,
                description=heading.description,
                folder=str(folder),
                is_offered=heading.is_offered,
            )
            for name, (folder, heading) in sorted(found.items())
        ]
        return Skills(skills=skills, problems=problems)

    def load(self, wanted: str) -> str:
        """Return a skill, or with NAME/FILE one of its files."""
        name, _, file = wanted.strip().partition("/")
        folder = self._folder_of(name)
        text = shorten(self._read(folder, file or FILE_NAME), MAX_SKILL_CHARS)
        if file or not (others := _other_files(folder)):
            return text
        return f"{text}\n\nIts folder is {folder}. Load as {name}/FILE: {', '.join(others)}"

    def file_for(self, name: str) -> Path:
        return project_files.in_any_case(self.root / IN_A_PROJECT / name / FILE_NAME)

    def _folder_of(self, name: str) -> Path:
        """Find a skill by its name. Skills also refer to each other by title, or by folder."""
        found, _ = self._find()
        wanted = skill_format.name_for(name)
        if wanted in found:
            return found[wanted].folder
        for folder, heading in found.values():
            if wanted and wanted in map(skill_format.name_for, (heading.title, folder.name)):
                return folder
        listed = f"Known: {', '.join(sorted(found))}." if found else "There are none."
        raise Refused(f"There is no skill {name!r}.{did_you_mean(name, found)} {listed}")

    def _find(self) -> tuple[dict[str, _Found], list[str]]:
        """Return the skills by name, and a sentence on each folder that is left out."""
        found: dict[str, _Found] = {}
        problems = []
        for place in [*self._users, *self._projects]:
            here: dict[str, _Found] = {}
            for folder in self._skill_folders(place):
                try:
                    heading = skill_format.heading_of(self._read(folder), folder.name)
                    here[_free_name(heading, folder, here)] = _Found(folder, heading)
                except (CspError, OSError, RuntimeError) as error:
                    problems.append(f"The skill in {folder} is left out: {error}".rstrip(".") + ".")
            found |= here
        return found, problems

    def _skill_folders(self, place: Path) -> Iterator[Path]:
        """Yield each skill, also those in a collection, and each folder that has none."""
        for folder in sorted(place.glob("[!.]*/")):
            may_be_searched = self._is_the_users(folder) or not folder.is_symlink()
            yield from (may_be_searched and _with_a_skill_file(folder)) or [folder]

    def _is_the_users(self, folder: Path) -> bool:
        return any(map(folder.is_relative_to, self._users))

    def _read(self, folder: Path, file: str = FILE_NAME) -> str:
        """Read a skill's file. Only the user's own skills may be links to anywhere."""
        path = project_files.in_any_case(folder / file)
        if not self._is_the_users(folder):
            project_files.check_is_inside(folder, self.root)
            bounds = self.root if file == FILE_NAME else folder
        else:
            bounds = path.resolve().parent if file == FILE_NAME else folder
        project_files.check_is_inside(path, bounds)
        if not path.is_file():
            raise Refused(f"{path} is not a file.")
        return project_files.read(path, bounds)


def _with_a_skill_file(top: Path) -> list[Path]:
    """Return this folder if it is a skill, or else the skills below it."""
    found = []
    for parent, folders, files in itertools.islice(os.walk(top), _MOST_FOLDERS_SEARCHED):
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n != "node_modules")
        if FILE_NAME.lower() in map(str.lower, files):
            found.append(Path(parent))
            folders.clear()
    return found


def _free_name(heading: Heading, folder: Path, taken: Mapping[str, _Found]) -> str:
    """Return a unique name, since skills that were copied from one template often keep its name."""
    if heading.name not in taken:
        return heading.name
    return first_free(skill_format.name_for(folder.name) or heading.name, taken)


def _other_files(folder: Path) -> list[str]:
    names: list[str] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        shown = (n for n in sorted(files) if n[0] != "." and n.lower() != FILE_NAME.lower())
        names += [str(Path(parent, name).relative_to(folder)) for name in shown]
        if len(names) >= _MOST_FILES_NAMED:
            break
    return names[:_MOST_FILES_NAMED]
