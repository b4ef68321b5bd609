"""The files that a CLI needs installed once, for what it cannot be told at launch."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from csp.config.profile_schema import SetupFiles
from csp.storage import files


@dataclass(frozen=True)
class SetupFile:
    home: Path
    name: Path
    text: str

    @property
    def path(self) -> Path:
        return self.home / self.name

    @property
    def is_in_place(self) -> bool:
        return files.read_if_present(self.path) == self.text

    def write(self) -> None:
        files.write_private(self.path, self.text, mode=0o644)

    def remove(self) -> None:
        self.path.unlink()
        with contextlib.suppress(OSError):  # the first folder that holds anything else stays
            for folder in self.name.parents[:-1]:
                (self.home / folder).rmdir()


def files_of(setup: SetupFiles, environment: Mapping[str, str] = os.environ) -> list[SetupFile]:
    moved = environment.get(setup.home_variable or "")
    home = Path(moved or environment.get("HOME") or Path.home())
    return [SetupFile(home, name, text) for name, text in setup.files.items()]
