"""Find the user's skills and the project's, load one, and register a new one."""

import os
from pathlib import Path

from csp import home
from csp.memory import pages, skill_format
from csp.memory.skill_format import FILE_NAME
from csp.protocol.errors import CspError, Refused
from csp.protocol.memory import MAX_SKILL_CHARS, Skill, Skills
from csp.protocol.names import did_you_mean
from csp.protocol.text import shorten

IN_A_PROJECT = Path(".csp", "skills")
_OF_ANY_TOOL = Path(".agents", "skills")
_MOST_FILES_NAMED = 40


class SkillFolders:
    """Reads the files anew each time. Of two with one name, the project's counts."""

    def __init__(self) -> None:
        self.root = home.project_root()
        self._users = [Path.home() / _OF_ANY_TOOL, home.config_folder() / "skills"]
        self._projects = [self.root / _OF_ANY_TOOL, self.root / IN_A_PROJECT]

    def all(self) -> Skills:
        found: dict[str, Skill] = {}
        problems = []
        for place in [*self._users, *self._projects]:
            for folder in sorted(place.glob("[!.]*/")):
                try:
                    name, description = skill_format.heading_of(self._read(folder), folder.name)
                    found[name] = Skill(name=name, description=description, folder=str(folder))
                except (CspError, OSError, RuntimeError) as error:
                    problems.append(f"The skill in {folder} is left out: {error}".rstrip(".") + ".")
        return Skills(skills=[found[name] for name in sorted(found)], problems=problems)

    def load(self, wanted: str) -> str:
        """Return a skill, or with NAME/FILE one of its files."""
        name, _, file = wanted.strip().partition("/")
        known = {skill.name: Path(skill.folder) for skill in self.all().skills}
        if (folder := known.get(name.lower())) is None:
            listed = f"Known: {', '.join(known)}." if known else "There are none."
            raise Refused(f"There is no skill {name!r}.{did_you_mean(name, known)} {listed}")
        text = shorten(self._read(folder, file or FILE_NAME), MAX_SKILL_CHARS)
        if file or not (others := _other_files(folder)):
            return text
        return f"{text}\n\nIts folder is {folder}. Load as {name}/FILE: {', '.join(others)}"

    def file_for(self, name: str) -> Path:
        return pages.in_any_case(self.root / IN_A_PROJECT / name / FILE_NAME)

    def _read(self, folder: Path, file: str = FILE_NAME) -> str:
        """The user's own may well be a link to elsewhere."""
        if folder.parent not in self._users:
            pages.check_is_inside(folder, self.root)
        pages.check_is_inside(folder / file, folder)
        if not (path := pages.in_any_case(folder / file)).is_file():
            raise Refused(f"{path} is no file.")
        return pages.read(path, folder)


def _other_files(folder: Path) -> list[str]:
    names: list[str] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        shown = (n for n in sorted(files) if n[0] != "." and n.lower() != FILE_NAME.lower())
        names += [str(Path(parent, name).relative_to(folder)) for name in shown]
        if len(names) >= _MOST_FILES_NAMED:
            break
    return names[:_MOST_FILES_NAMED]
