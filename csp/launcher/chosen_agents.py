"""Store which agents the user has chosen for a plain `csp up`, in every project."""

from pathlib import Path
from typing import Literal

from csp.protocol.model import Model
from csp.storage import files, locations
from csp.storage.stored_json import read_stored


class _ChosenAgents(Model):
    format: Literal["csp-agents"] = "csp-agents"
    version: Literal[1] = 1
    agents: list[str]  # the names of their profiles


def path() -> Path:
    return locations.state_folder() / "agents.json"


def read() -> list[str]:
    stored = read_stored(path(), _ChosenAgents, "`csp up --choose` replaces this file.")
    return stored.agents if stored else []


def write(agents: list[str]) -> None:
    files.write_private(path(), _ChosenAgents(agents=agents).model_dump_json() + "\n")
