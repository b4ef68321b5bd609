"""`csp install`, and the setup of `bin/csp`. `bin/check-install --all` runs real installers."""

import os
import shutil
import subprocess
import sys

import pytest

from csp import extras
from csp.cli.main import main
from csp.protocol.errors import CspError
from tests.install.sources import PROJECT, ROOT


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
def test_it_asks_for_the_extras_packages_and_never_for_csp(uv, extra):
    *_, wanted = " ".join(extras.install_command(extra)).partition(f"--python {sys.executable} ")
    packages, _, pins = wanted.partition(" --constraint ")
    assert len(packages.split()) == len(PROJECT["optional-dependencies"][extra])
    assert "csp" not in packages
    assert pins == str(ROOT / "requirements" / "dev.txt")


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
def test_it_takes_an_installer_that_is_there(monkeypatch, has_uv, has_pip, is_virtual, chosen):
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


def test_no_installer_runs_in_the_users_project(uv, tmp_path):
    """There it would obey a stranger's uv.toml, or run their pip.py."""
    assert main(["install", "agent"]) == 1
    assert (tmp_path / "folder").read_text() == "/\n"

    clone = tmp_path / "a clone"
    for name in ("bin", "requirements"):
        shutil.copytree(ROOT / name, clone / name)
    shutil.copy(ROOT / "pyproject.toml", clone)
    done = subprocess.run([clone / "bin" / "csp"], capture_output=True, text=True, check=False)
    assert "Could not set up" in done.stderr
    assert (tmp_path / "folder").read_text() == f"{clone.resolve()}\n"
