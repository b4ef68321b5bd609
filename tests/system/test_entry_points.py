from importlib.metadata import EntryPoint, EntryPoints

import pytest

from csp.protocol.errors import CspError
from csp.seat.backend import load_backend
from csp.sidecar import profiles
from csp.sidecar.profiles.adapter import adapter_class
from csp.system import entry_points

OFFERED = {"good": "collections:Counter", "gone": "no_such_module:X", "other": "decimal:Decimal"}


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    offered = EntryPoints(EntryPoint(name, value, "csp.x") for name, value in OFFERED.items())
    monkeypatch.setattr(entry_points.metadata, "entry_points", offered.select)


def test_a_broken_entry_point_does_not_keep_another_from_loading():
    assert entry_points.load("csp.x", "good", dict, {}).__name__ == "Counter"


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("god", "No package offers 'god' in csp.x. Installed: gone, good, other, own."),
        ("gone", "no_such_module:X of csp.x is broken"),
        ("other", "decimal:Decimal of csp.x is not a subclass of dict"),
    ],
)
def test_an_entry_point_that_cannot_be_used_is_named(name, error):
    with pytest.raises(CspError, match=error):
        entry_points.load("csp.x", name, dict, {"own": "builtins:dict"})


def test_a_package_cannot_replace_a_built_in_class():
    assert entry_points.load("csp.x", "good", dict, {"good": "builtins:dict"}) is dict


@pytest.mark.parametrize("name", ["aider", "claude", "codex", "gemini", "opencode"])
def test_a_seat_starts_although_the_installed_metadata_is_older_than_the_code(name):
    profile = profiles.load(name)
    assert type(load_backend(profile.backend_name)).__name__ == "SidecarBackend"
    assert adapter_class(profile).__name__.lower() == f"{name}adapter"
