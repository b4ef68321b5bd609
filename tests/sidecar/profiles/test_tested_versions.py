"""The version that `csp doctor` calls tested is the version that the rig installs."""

import pytest

from csp.sidecar import profiles
from tests.rig import install

PINS = install.PINS | dict([install.AIDER.split("==")])


def pin_of(profile):
    """Find the pin by the package in the install command, or by that package's native build."""
    wanted = profile.install.split()[-1]
    (pin,) = [PINS[name] for name in PINS if name in (wanted, f"{wanted}-linux-{install.ARCH}")]
    return pin


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "aider", "pi"])
def test_the_tested_version_is_the_pin_of_the_rig(name):
    profile = profiles.load(name)
    assert profile.tested_version == pin_of(profile)
