"""A goal is refused at once if git is too old for it."""

import os
import shutil

import pytest

from csp.cli.main import main
from csp.launcher import installed
from csp.storage import files
from tests.support.hub import open_gateway
from tests.support.repositories import make_repository


@pytest.fixture
def claim_version(tmp_path, monkeypatch):
    def claim(version):
        script = (
            f'case "$*" in *" version") echo git version {version};; *) exec {real} "$@";; esac'
        )
        files.write_private(tmp_path / "old" / "git", f"#!/bin/sh\n{script}\n", 0o700)

    real = shutil.which("git")
    monkeypatch.chdir(make_repository(tmp_path / "shop", {"a.py": ""}))
    monkeypatch.setenv("PATH", str(tmp_path / "old"), prepend=os.pathsep)
    return claim


@pytest.mark.parametrize("version", ["2.32.7", "2.9.5", "1.99.0"])
async def test_the_gateway_refuses_a_goal(claim_version, version):
    claim_version(version)
    async with open_gateway() as gateway:
        await gateway.add("ann")
        refusal = await gateway.refusal("goal.create", text="x")
        assert f"git 2.33 or later, and this is git version {version}" in refusal


def test_the_command_opens_no_room_and_doctor_says_why(claim_version, monkeypatch, capsys):
    monkeypatch.setattr(installed, "agents", list)  # no real CLI is asked for its version
    claim_version("2.30.2")
    assert main(["goal", "create", "x"]) == 1
    assert "Goals need git 2.33" in capsys.readouterr().err
    main(["doctor"])
    assert "Goals need git 2.33" in capsys.readouterr().out

    claim_version("2.33.0 (Apple Git-1)")
    main(["doctor"])
    assert "Goals need" not in capsys.readouterr().out
