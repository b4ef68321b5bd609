from importlib.metadata import EntryPoint, EntryPoints

import pytest

from csp.protocol.errors import CspError
from csp.system import entry_points

OFFERED = {"good": "collections:Counter", "gone": "no_such_module:X", "other": "decimal:Decimal"}


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    offered = EntryPoints(EntryPoint(name, value, "csp.x") for name, value in OFFERED.items())
    monkeypatch.setattr(entry_points, "_installed", lambda: offered)


def test_a_broken_entry_point_does_not_keep_another_from_loading():
    assert entry_points.load("csp.x", "good", dict).__name__ == "Counter"


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("god", "No package offers 'god' in csp.x. Installed: gone, good, other."),
        ("gone", "no_such_module:X of csp.x is broken"),
        ("other", "decimal:Decimal of csp.x is no dict class"),
    ],
)
def test_an_entry_point_that_cannot_be_used_is_named(name, error):
    with pytest.raises(CspError, match=error):
        entry_points.load("csp.x", name, dict)
