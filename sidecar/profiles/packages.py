"""Find the profiles that installed packages offer, without running any of their code.

In the group `csp.profiles`, the entry point `NAME = "package"` offers that package's NAME.yaml.
"""

import functools
import importlib.util
import sys
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from csp.protocol.errors import CspError

GROUP = "csp.profiles"


class PackagedProfile(NamedTuple):
    name: str
    module: str  # the Python package that contains the file
    distribution: str  # as pip names it

    def path(self) -> Path:
        top, *inner = self.module.split(".")
        spec = importlib.util.find_spec(top) if top.isidentifier() else None
        for folder in (spec and spec.submodule_search_locations) or []:
            if (path := Path(folder, *inner, f"{self.name}.yaml")).is_file():
                return path
        raise CspError(
            f"The package {self.distribution} offers the profile {self.name}, but "
            f"{self.name}.yaml is not found in {self.module}. Reinstall or uninstall the package."
        )


def offered() -> dict[str, PackagedProfile]:
    return _offered_on(tuple(sys.path))


@functools.cache  # the search reads the metadata of every installed package
def _offered_on(_search_path: tuple[str, ...]) -> dict[str, PackagedProfile]:
    found = {}
    for entry in metadata.entry_points(group=GROUP):
        distribution = entry.dist.name if entry.dist else entry.value
        found[entry.name.lower()] = PackagedProfile(entry.name, entry.value, distribution)
    return found
