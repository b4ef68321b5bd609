"""Find modes: the project's once trusted, the user's, those of packages, and the built-in ones."""

import functools
from collections.abc import Iterator, Mapping
from importlib import metadata, resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from csp.config import csp_toml
from csp.modes.format import loader
from csp.modes.format.loader import LoadedMode, ModeSource
from csp.modes.format.schema import Step
from csp.modes.goals.steps.base import is_for_goals
from csp.parsing.run_controls import MODE_SUFFIXES, is_a_path
from csp.protocol.errors import CspError, Refused
from csp.protocol.names import did_you_mean
from csp.protocol.runs import ModeSummary
from csp.storage import files, home, locations

_BUILT_IN = resources.files("csp.modes") / "builtin"
_ORCHESTRATOR_PROMPT = "orchestrator.md"


class Catalog:
    """Finds and loads modes. It reads the files each time, so an edit counts from the next run."""

    def load(self, name: str, text: str | None = None, origin: str = "") -> dict[str, LoadedMode]:
        """Return a mode and those that it calls. With `text`, that is the mode."""
        source = self._find(name) if text is None else ModeSource(name, text, origin or name)
        return loader.load(source, self._find, step_kinds())

    def open(self, word: str) -> LoadedMode:
        """Return the mode of that name, or in that file. To name a file is to trust it."""
        if not is_a_path(word):
            return self.load(word.lower())[word.lower()]
        path = Path(word).expanduser()
        if not path.exists() or path.is_dir():
            raise Refused(f"There is no file {word}. `csp modes list` lists the modes.")
        return self.load(name_of(path), files.read_settings(path), word)[name_of(path)]

    def reload(self, name: str, texts: Mapping[str, str]) -> dict[str, LoadedMode]:
        """Load a mode from the texts that its run has stored in the journal."""
        sources = {known: ModeSource(known, text, known) for known, text in texts.items()}
        return loader.load(sources[name], sources.__getitem__, step_kinds())

    def names(self) -> list[str]:
        return sorted(_places())

    def summaries(self) -> list[ModeSummary]:
        return [self._summary(name, place) for name, (place, _) in sorted(_places().items())]

    def orchestrator_prompt(self) -> str:
        own = locations.config_folder() / _ORCHESTRATOR_PROMPT
        return _read(own if own.is_file() else _BUILT_IN / _ORCHESTRATOR_PROMPT).strip()

    def _find(self, name: str) -> ModeSource:
        places = _places()
        if name not in places:
            hint = did_you_mean(name, places)
            if name in map(name_of, project_files()):
                cause = f"This project's mode {name} is new or changed."
                raise Refused(f"{cause} Read it, then run `csp trust`.")
            raise Refused(f"There is no mode {name!r}.{hint} Known: {', '.join(sorted(places))}.")
        file = places[name][1]
        return ModeSource(name, _read(file), str(file))

    def _summary(self, name: str, place: str) -> ModeSummary:
        try:
            mode = self.load(name)[name].mode
        except CspError as error:
            return ModeSummary(name=name, origin=place, description=str(error), options=[])
        hints = {key: option.hint for key, option in (mode.params | mode.roles).items()}
        hints.pop("agents", None)
        return ModeSummary(
            name=name,
            origin=place,
            description=mode.description,
            options=list(hints),
            hints=hints,
            is_for_goals=is_for_goals(mode),
        )


def name_of(file: Traversable) -> str:
    return Path(file.name).stem.lower()


def project_files() -> list[Path]:
    return [Path(str(file)) for file in _files_in(home.project_root() / ".csp" / "modes")]


def untrusted_files() -> list[Path]:
    return [file for file in project_files() if not csp_toml.is_trusted(file)]


@functools.cache
def step_kinds() -> dict[str, type[Step]]:
    from csp.modes import builtin  # slow to load, and a room that only chats needs no step

    added = {kind.kind: kind for _, kind in _plugins("csp.steps")}
    return builtin.STEP_KINDS | {key: added[key] for key in added if key not in builtin.STEP_KINDS}


def _places() -> dict[str, tuple[str, Traversable]]:
    """Map each mode's name to its origin and file. Of two with one name, the later one wins."""
    packages = [(f"package {name}", resources.files(each)) for name, each in _plugins("csp.modes")]
    folders = [("built in", _BUILT_IN), *packages, ("yours", locations.config_folder() / "modes")]
    found = [(place, file) for place, folder in folders for file in _files_in(folder)]
    found += [("project", file) for file in project_files() if csp_toml.is_trusted(file)]
    return {name_of(file): (place, file) for place, file in found}


def _plugins(group: str) -> Iterator[tuple[str, Any]]:
    for entry in metadata.entry_points(group=group):
        try:
            yield entry.name, entry.load()
        except Exception as error:
            raise Refused(f"The {group} entry point {entry.value} is broken: {error!r}") from None


def _files_in(folder: Traversable) -> list[Traversable]:
    entries = sorted(folder.iterdir(), key=lambda file: file.name) if folder.is_dir() else []
    visible = (file for file in entries if file.is_file() and not file.name.startswith("."))
    return [file for file in visible if file.name.lower().endswith(MODE_SUFFIXES)]


def _read(file: Traversable) -> str:
    with resources.as_file(file) as path:
        return files.read_settings(path)
