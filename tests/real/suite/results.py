"""The suite's cells, and the file that holds the outcome of each."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.real.drivers import DRIVERS, Lacks
from tests.real.suite.behaviours import BEHAVIOURS
from tests.real.suite.conditions import CONDITIONS, ROWS, Together

FILE = Path(__file__).with_name("results.yaml")
COMMAND = "python -m tests.real.suite"
RECORDER = "tests.real.suite.recorder"  # the plugin with which that runs pytest
# An outcome is one of these. The last two go on with a colon and the driver's reason.
WORKS, FAILS, IN_PART, LACKS = "works", "fails", "in part", "lacks"


class Cell(NamedTuple):
    cli: str
    condition: str
    behaviour: str

    @property
    def lack(self) -> str | None:
        """Return the outcome if there is nothing to run."""
        needs = CONDITIONS[self.condition]().needs, BEHAVIOURS[self.behaviour].needs
        found = (need(DRIVERS[self.cli]) for need in needs)
        return next((f"{LACKS}: {it.reason}" for it in found if isinstance(it, Lacks)), None)


CELLS = list(itertools.starmap(Cell, itertools.product(DRIVERS, CONDITIONS, BEHAVIOURS)))


class Case(NamedTuple):
    """One test. It checks a behaviour under a row of conditions, and decides a cell for each."""

    cli: str
    conditions: tuple[str, ...]
    behaviour: str

    @property
    def id(self) -> str:
        return f"{self.cli}-{'+'.join(self.conditions)}-{self.behaviour}".replace(" ", "_")

    @property
    def cells(self) -> list[Cell]:
        return [Cell(self.cli, condition, self.behaviour) for condition in self.conditions]

    @property
    def start(self) -> str:
        """Name the start of a CLI that this case shares with others."""
        has_its_own = Together(self.conditions).has_its_own_start
        return f"{self.cli}-{self.conditions[0]}" if has_its_own else self.cli


def _cases() -> Iterator[Case]:
    """Yield each `edits` right after its `diff`, so that both check one edit."""
    behaviours = [name for name in BEHAVIOURS if name != "edits"]
    behaviours.insert(behaviours.index("diff") + 1, "edits")
    for cli, row, behaviour in itertools.product(DRIVERS, ROWS, behaviours):
        if possible := tuple(name for name in row if not Cell(cli, name, behaviour).lack):
            yield Case(cli, possible, behaviour)


CASES = list(_cases())


def was_run(outcome: str) -> bool:
    return not outcome.startswith(LACKS)


def load() -> dict[Cell, str]:
    return {
        Cell(cli, condition, behaviour): outcome
        for cli, conditions in yaml.safe_load(FILE.read_text()).items()
        for condition, outcomes in conditions.items()
        for outcome, behaviours in outcomes.items()
        for behaviour in behaviours
    }


def save(outcomes: dict[Cell, str]) -> None:
    """A cell that has never been run is left out."""
    tree: dict = {}
    for cell in CELLS:
        if outcome := cell.lack or outcomes.get(cell):
            row = tree.setdefault(cell.cli, {}).setdefault(cell.condition, {})
            row.setdefault(outcome, []).append(cell.behaviour)
    text = yaml.safe_dump(tree, sort_keys=False, default_flow_style=None, width=1000)
    FILE.write_text(f"# `{COMMAND}` writes this file.\n{text}")
