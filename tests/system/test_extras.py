"""`csp install`, and the setup of `bin/csp`. `bin/check-install --all` runs real installers."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from csp.cli.main import main
from csp.protocol.errors import CspError
from csp.system import extras
from tools.install.sources import PROJECT, ROOT


@pytest.fixture
def uv(tmp_path, monkeypatch):
    """A stand-in that notes its folder, and fails."""
    path = tmp_path / "tools" / "uv"
    path.parent.mkdir()
    path.write_text(f'#!/bin/sh\npwd -P >"{tmp_path}/folder"\nexit 1\n')
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{path.parent}{os.pathsep}{os.environ['PATH']}")
    return path


@pytest.mark.parametrize("extra", PROJECT["optional-dependencies"])
def test_install_asks_for_the_extras_packages_and_never_for_csp(uv, extra):
    command = extras.install_command(extra)
    *packages, flag, pins = command[command.index(sys.executable) + 1 :]
    declared = PROJECT["optional-dependencies"][extra]
    assert set(map(Requirement, packages)) == set(map(Requirement, declared))  # with their machines
    assert (flag, pins) == ("--constraint", str(ROOT / "requirements" / "dev.txt"))


def test_an_intel_mac_is_told_which_python_has_search_by_meaning(uv, monkeypatch):
    monkeypatch.setattr(extras.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(extras, "sys", SimpleNamespace(platform="darwin", version_info=(3, 14, 0)))
    with pytest.raises(CspError, match=r"CSP_PYTHON=3\.13"):
        extras.install_command("search")


@pytest.mark.parametrize(
    ("has_uv", "has_pip", "is_virtual", "chosen"),
    [
        (True, False, True, "uv"),
        (True, True, True, "uv"),
        (False, True, True, "pip"),
        (True, True, False, "pip"),
        (True, False, False, "uv"),
    ],
)
def test_install_uses_an_installer_that_is_there(monkeypatch, has_uv, has_pip, is_virtual, chosen):
    monkeypatch.setattr(extras.shutil, "which", lambda name: has_uv and name)
    monkeypatch.setattr(extras.util, "find_spec", lambda _: has_pip)
    monkeypatch.setattr(sys, "base_prefix", "/elsewhere" if is_virtual else sys.prefix)
    start = {"uv": ["uv", "pip", "install"], "pip": [sys.executable, "-P", "-m"]}
    assert extras.install_command("agent")[:3] == start[chosen]


def test_without_an_installer_it_says_how_to_get_one(monkeypatch):
    monkeypatch.setattr(extras.shutil, "which", lambda _: None)
    monkeypatch.setattr(extras.util, "find_spec", lambda _: None)
    with pytest.raises(CspError, match="-m ensurepip"):
        extras.install_command("agent")


@pytest.fixture
def clone(tmp_path):
    for name in ("bin", "requirements"):
        shutil.copytree(ROOT / name, tmp_path / "a clone" / name)
    shutil.copy(ROOT / "pyproject.toml", tmp_path / "a clone")
    return tmp_path / "a clone"


def complaint_of(clone):
    return subprocess.run([clone / "bin/csp"], capture_output=True, text=True, check=False).stderr


def test_another_choice_of_python_drops_the_environment_and_a_wrong_one_does_not(
    uv, clone, monkeypatch
):
    (old := clone / ".venv" / "old").mkdir(parents=True)
    monkeypatch.setenv("CSP_PYTHON", "3.2")
    assert "CSP_PYTHON is 3.2, which is not an installed Python" in complaint_of(clone)
    assert old.exists()
    monkeypatch.setenv("CSP_PYTHON", sys.executable)
    assert "Setting up" in complaint_of(clone)
    assert not old.exists()


def test_no_installer_runs_in_the_users_project(uv, clone, tmp_path):
    """There it would obey a stranger's uv.toml, or run their pip.py."""
    assert main(["install", "agent"]) == 1
    assert (tmp_path / "folder").read_text() == "/\n"

    assert "Could not set up" in complaint_of(clone)
    assert (tmp_path / "folder").read_text() == f"{clone.resolve()}\n"
