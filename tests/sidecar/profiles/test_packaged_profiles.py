"""Profiles that installed packages offer as entry points."""

import pytest

from csp.launcher import plan
from csp.protocol.errors import CspError
from csp.sidecar import profiles
from csp.storage import files, locations


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(name, text):
        site = tmp_path / "site"
        files.write_private(site / "mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
        entry_points = f"[csp.profiles]\n{name} = my_profiles\n"
        files.write_private(site / "mine-1.dist-info/entry_points.txt", entry_points)
        files.write_private(site / "my_profiles/__init__.py", "raise SystemExit('imported')")
        if text is not None:
            files.write_private(site / f"my_profiles/{name}.yaml", text)
        monkeypatch.syspath_prepend(site)

    return install


def test_it_starts_from_generic_and_a_users_file_changes_single_keys(install):
    install("mycli", "kind: agent\nkeys: {interrupt: x, submit: y}")
    files.write_private(locations.config_folder() / "profiles/mycli.yaml", "keys: {submit: z}")
    profile = profiles.for_command(["/opt/mycli"])
    assert (profile.name, profile.keys.interrupt, profile.keys.submit) == ("mycli", "x", "z")
    assert profile.screen.prompt == profiles.load("generic").screen.prompt
    assert profile in plan.agent_profiles()


def test_it_can_extend_a_built_in_profile_but_is_not_tested_with_that_ones_version(install):
    install("fork", "extends: codex")
    profile = profiles.load("fork")
    assert (profile.adapter, profile.programs, profile.tested_version) == ("codex", ["fork"], None)


def test_it_cannot_replace_a_built_in_profile(install):
    install("codex", "kind: program")
    assert profiles.load("codex").kind == "agent"


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (None, "The package mine offers the profile mycli, but mycli.yaml is not found"),
        ("kind: [", "my_profiles/mycli.yaml: line"),
        ("kinnd: agent", "my_profiles/mycli.yaml: .*kinnd"),
        ("extends: nothing", "There is no profile 'nothing'"),
    ],
)
def test_a_broken_one_stops_only_its_own_seat(install, text, error):
    install("mycli", text)
    with pytest.raises(CspError, match=error):
        profiles.load("mycli")
    assert profiles.for_command(["cat"]).name == "generic"
    assert "codex" in [profile.name for profile in plan.agent_profiles()]
