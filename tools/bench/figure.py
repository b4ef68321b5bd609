"""What a benchmark finds, and whether that is good enough."""

import operator
from dataclasses import dataclass
from typing import Literal, NamedTuple

_RELATIONS = {"at most": operator.le, "at least": operator.ge, "under": operator.lt}


class Target(NamedTuple):
    relation: Literal["at most", "at least", "under"]
    bound: float


class Baseline(NamedTuple):
    name: str
    value: float


@dataclass(frozen=True)
class Figure:
    work: str
    value: float
    unit: str
    baseline: Baseline | None = None
    target: Target | None = None  # for the ratio; without a baseline, for the value itself

    @property
    def ratio(self):
        return self.value / self.baseline.value

    @property
    def is_missed(self):
        if self.target is None:
            return False
        judged = self.ratio if self.baseline else self.value
        return not _RELATIONS[self.target.relation](judged, self.target.bound)
