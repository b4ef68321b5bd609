"""The version that `csp doctor` calls tested is the version that the rig installs."""

from csp.launcher import plan
from csp.sidecar import profiles
from tests.rig import install

PINS = install.PINS | dict([install.AIDER.split("==")])


def pin_of(profile):
    """Find the pin by the package in the install command, or by that package's native build."""
    wanted = profile.install.split()[-1]
    (pin,) = [PINS[name] for name in PINS if name in (wanted, f"{wanted}-linux-{install.ARCH}")]
    return pin


def built_in_agents():
    return [p for p in plan.agent_profiles() if p.name not in profiles.from_packages()]


def test_the_tested_version_is_the_pin_of_the_rig():
    tested = {profile.name: profile.tested_version for profile in built_in_agents()}
    assert tested == {profile.name: pin_of(profile) for profile in built_in_agents()}


def test_each_promises_exact_replies_so_that_its_check_fails_without_them():
    assert [p.name for p in built_in_agents() if not p.promises_exact_replies] == []
