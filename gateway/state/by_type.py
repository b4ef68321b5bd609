"""A collection that holds one object of each class."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class ByType:
    """Lets a feature keep an object of its own class in the core, which does not know it."""

    _objects: dict[type, Any] = field(default_factory=dict)

    def add(self, *objects: object) -> None:
        self._objects |= {type(each): each for each in objects}

    def __getitem__(self, kind: type[T]) -> T:
        """Return the object of this class. If none was added, make one without arguments."""
        if kind not in self._objects:
            self.add(kind())
        found: T = self._objects[kind]
        return found
