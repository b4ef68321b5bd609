"""Notices and links on each kind of desktop, with scripts in the place of its programs."""

import base64
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from csp.cli.main import main
from csp.config import csp_toml
from csp.launcher import plan, remote_plan
from csp.system import desktop
from tests.support.sandbox import until

LINK = "http://127.0.0.1:8765/#a-secret"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A machine with no desktop, and a function that adds a program and returns its record."""
    folder, cat = tmp_path / "bin", shutil.which("cat")
    folder.mkdir()
    for tool in ("sleep", "rm"):
        (folder / tool).symlink_to(shutil.which(tool))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SSH_CONNECTION"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(desktop, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(desktop, "_WINDOWS_POWERSHELL", str(tmp_path / "no Windows"))
    monkeypatch.setattr(desktop, "_SNAP_PROGRAMS", tmp_path / "no snaps")

    def install(name, status=0):
        record = tmp_path / f"{name}.record"
        script = f'{{ echo "$@"; {cat}; }} >{record}; echo no service >&2; exit {status}'
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return record

    return install


def test_under_wsl_a_notice_goes_to_windows_as_data(install):
    install("notify-send", status=1)
    record, text = install("powershell.exe"), "'; calc $(x) <b>é"
    assert desktop.notify("CSP", text) is None
    flags, given = record.read_text().splitlines()
    script = base64.b64decode(flags.split()[-1]).decode("utf-16-le")
    assert ("Toast" in script, "calc" in script) == (True, False)
    assert (json.loads(given), given.isascii()) == ({"title": "CSP", "text": text}, True)


def test_a_notice_that_cannot_be_shown_has_a_cause(install, capsys, tmp_path):
    assert "no notify-send" in desktop.notify("CSP", "hello")
    (tmp_path / "csp").mkdir()
    (tmp_path / "csp/csp.toml").write_text('notify = "desktop"\n')
    main(["doctor"])
    assert "cannot work" in capsys.readouterr().out
    install("notify-send", status=1)
    assert desktop.notify("CSP", "hello") == "notify-send failed (no service)."


def test_under_wsl_a_link_goes_to_windows_and_is_on_no_command_line(install, tmp_path, monkeypatch):
    assert not desktop.has_a_browser()
    record = install("powershell.exe")
    assert desktop.has_a_browser()
    assert desktop.open_secret_link(LINK, tmp_path)
    flags, given = record.read_text().splitlines()
    assert "secret" not in base64.b64decode(flags.split()[-1]).decode("utf-16-le")
    assert json.loads(given) == {"link": LINK}
    monkeypatch.setenv("SSH_CONNECTION", "from afar")
    assert not desktop.has_a_browser()


def test_a_snap_gets_a_page_outside_hidden_folders_for_a_short_time(install, tmp_path, monkeypatch):
    def browse(address):
        pages.append(page := Path(address.removeprefix("file://")))
        is_hidden = page.relative_to(tmp_path).parts[0].startswith((".", "snap"))
        return not is_hidden and LINK in page.read_text() and page.stat().st_mode & 0o077 == 0

    pages = []
    (tmp_path / "snap").mkdir()
    (tmp_path / "bin/sleep").unlink()
    (tmp_path / "bin/sleep").write_text(f"#!/bin/sh\nuntil [ -e {tmp_path}/later ]; do :; done\n")
    (tmp_path / "bin/sleep").chmod(0o755)
    monkeypatch.setattr(desktop.webbrowser, "open", browse)
    try:
        assert desktop.open_secret_link(LINK, tmp_path / ".local/state")
    finally:
        (tmp_path / "later").touch()
    until(lambda: not pages[0].exists(), "the page to be deleted")


@pytest.mark.parametrize("status", [0, 36])
def test_doctor_names_a_macs_keychain_that_is_locked_over_ssh(install, monkeypatch, capsys, status):
    install("security", status)
    monkeypatch.setattr(desktop, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setenv("SSH_CONNECTION", "from afar")
    main(["doctor"])
    assert ("unlock-keychain" in capsys.readouterr().out) == bool(status)


@pytest.mark.parametrize("status", [0, 36])
def test_a_seat_on_a_mac_with_a_locked_keychain_comes_with_the_fix(install, monkeypatch, status):
    def ask_the_mac(_, answer, spec, step):
        return answer.model_validate_json(remote_plan.plan_here(spec).model_dump_json())

    for program in ("ssh", "a-cli"):
        install(program)
    install("security", status)
    monkeypatch.setattr(desktop, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setenv("SSH_CONNECTION", "from afar")
    monkeypatch.setattr(remote_plan.tmux, "version", lambda: "tmux 3.6")
    monkeypatch.setattr(remote_plan.Ssh, "ask", ask_the_mac)
    hints = plan.hints(remote_plan.plan_on("mini", "ann=a-cli", "", csp_toml.load()))
    assert ("keychain of mini is locked" in "".join(hints)) == bool(status)
