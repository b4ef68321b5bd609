"""The memory's files: MEMORY.md, the daily log and the personas."""

import contextlib
from collections.abc import Iterable
from io import FileIO
from pathlib import Path

from csp.memory import entries, project_files
from csp.protocol.errors import CspError, Refused
from csp.protocol.memory import MAX_FACT_CHARS, Fact
from csp.storage import files, home, locations

_FACTS = "MEMORY.md"
_RECENT_DAYS = 7  # of those that have a log
_IGNORE_RULES = "# Written by CSP: the daily log stays out of `git status`.\n/[0-9]*.md\n/.*\n"


class MemoryStore:
    """The project's memory. It reads the files each time, so that an edit counts at once."""

    @property
    def root(self) -> Path:
        return home.project_root()

    @property
    def folder(self) -> Path:
        return home.memory_folder()

    @property
    def facts_file(self) -> Path:
        return project_files.in_any_case(self.folder / _FACTS)

    @property
    def log_folder(self) -> Path:
        return self.folder / "log"

    def facts(self) -> list[Fact]:
        return entries.read(project_files.read(self.facts_file, self.root), _FACTS)

    def remember(self, text: str, author: str, source: str) -> tuple[Fact, bool]:
        """Return the fact as it is kept, and whether it is new."""
        new = entries.fact(text, author, source, _FACTS)
        if not 0 < len(new.text) <= MAX_FACT_CHARS:
            raise Refused(
                f"A fact must have 1 to {MAX_FACT_CHARS:,} characters, not {len(new.text):,}."
            )
        with _lock():
            if known := next((fact for fact in self.facts() if fact.id == new.id), None):
                return known, False
            self._append(self.facts_file, new, "Memory")
        return new, True

    def forget(self, name: str) -> Fact:
        with _lock():
            found = next((fact for fact in self.facts() if fact.id == name.lower()), None)
            if found is None:
                raise Refused(f"No fact has the id {name!r}. `csp memory list` shows them.")
            text = entries.without(project_files.read(self.facts_file, self.root), found.id)
            project_files.write(self.facts_file, self.root, text)
        return found

    def recent_log(self) -> list[Fact]:
        texts = self.texts_of(self.log_files()[-_RECENT_DAYS:])
        return [one for day, text in texts.items() for one in entries.read(text, f"log/{day.name}")]

    def log_files(self) -> list[Path]:
        return sorted(self.log_folder.glob("[0-9]*.md"))

    def texts_of(self, paths: Iterable[Path]) -> dict[Path, str]:
        """Read these files, and leave out any that cannot be read."""
        root = self.root
        texts = {}
        for path in paths:
            with contextlib.suppress(CspError):
                texts[path] = project_files.read(path, root)
        return texts

    def log(self, name: str, text: str, author: str, source: str) -> None:
        """Add an entry to the log file `name`.md, unless it has one from this source already."""
        path = self.log_folder / f"{name}.md"
        with _lock():
            self.hide_log_from_git()
            known = entries.read(project_files.read(path, self.root), path.name)
            if all(entry.source != source for entry in known):
                self._append(path, entries.fact(text, author, source, path.name), name)

    def hide_log_from_git(self) -> None:
        """Give the log's folder an ignore file that ignores itself too. One that is there stays."""
        ignore_file = self.log_folder / ".gitignore"
        if not ignore_file.exists():
            project_files.write(ignore_file, self.root, _IGNORE_RULES)

    def persona_file(self, names: Iterable[str]) -> Path:
        """Return the first of these that has one, or else where the last would have it."""
        folder = self.folder / "personas"
        paths = [project_files.in_any_case(folder / f"{name}.md") for name in names]
        return next((path for path in paths if path.is_file()), paths[-1])

    def _append(self, path: Path, new: Fact, title: str) -> None:
        text = entries.with_fact(project_files.read(path, self.root), new, title)
        project_files.write(path, self.root, text)


def _lock() -> FileIO:
    """Lock the memory, since several rooms and the command can write to one project."""
    return files.lock(locations.state_folder() / "memory.lock")
