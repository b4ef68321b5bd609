"""The two profiles for sandbox-exec, held against a model of what its operations mean."""

import sys
from pathlib import Path

import pytest

from csp.agent_tools import sandbox as confinement
from csp.agent_tools.sandbox import SandboxPaths
from csp.checks import sandbox
from csp.checks.sandbox import PathRule
from tests.support.seatbelt import Seatbelt

HOME = Path("/Users/me")
STATE, SCRATCH = HOME / ".local/state/csp", Path("/private/tmp/scratch")
ROOT = STATE / 'worktrees/a ") (allow default'
TMUX = Path("/private/tmp/tmux-501")
DATABASE = 5432


def shell(network=False, writable=()):
    view = SandboxPaths(
        [Path("/usr"), HOME / ".local"], [*writable], [STATE], [ROOT / ".git"], ROOT, network
    )
    return Seatbelt(confinement.sandbox_exec(view, str(SCRATCH)))


def check():
    rules = [PathRule(STATE, "hidden"), PathRule(TMUX, "hidden"), PathRule(ROOT, "write")]
    rules += [PathRule(ROOT / ".git", "read"), PathRule(HOME / ".config/git", "read")]
    return Seatbelt(sandbox.command_line("sandbox-exec", rules, ROOT))


@pytest.fixture(params=["shell", "shell with network", "shell that may write at home", "check"])
def profile(request):
    if request.param == "check":
        return check()
    return shell("network" in request.param, writable=[HOME] * ("home" in request.param))


def test_other_processes_are_out_of_reach(profile):
    assert not profile.shows_environment("others")
    assert not profile.allows("signal", target="others")
    assert not profile.allows("mach-lookup", name="com.apple.sysmond")
    assert profile.shows_environment("same-sandbox")
    assert profile.allows("signal", target="same-sandbox")


def test_there_is_no_way_to_the_keychain_the_users_terminals_or_a_program_outside(profile):
    assert not profile.allows("mach-lookup", name="com.apple.SecurityServer")
    assert not profile.allows("network-outbound", path=TMUX / "default")
    for operation in ("file-read-data", "file-write-data", "file-ioctl"):
        assert not profile.allows(operation, path="/dev/ttys001")
    assert not any(map(profile.allows, ("job-creation", "lsopen", "appleevent-send")))


def test_csps_files_are_hidden_and_gits_cannot_be_changed(profile):
    assert not profile.allows("file-read-data", path=STATE / "rooms/shop/tokens/human")
    assert not profile.allows("file-write-create", path=STATE / "trusted/mark")
    assert not profile.allows("network-outbound", path=STATE / "running/x/hooks")
    assert not profile.allows("file-write-data", path=ROOT / ".git/config")
    for folder in (HOME / ".local", ROOT):
        assert not profile.allows("file-write-unlink", path=folder)
    assert profile.allows("file-read-data", path=ROOT / ".git/config")
    assert profile.allows("file-read-metadata", path=ROOT.parent)


def test_a_check_cannot_ask_for_the_age_of_a_file_of_the_checkout():
    rules = [PathRule(ROOT, "hidden"), PathRule(ROOT / ".git", "read")]
    profile = Seatbelt(sandbox.command_line("sandbox-exec", rules, SCRATCH))
    assert not profile.allows("file-read-metadata", path=ROOT / "main.c")
    for path in (ROOT, ROOT / ".git/config"):
        assert profile.allows("file-read-metadata", path=path)


def test_a_check_can_follow_a_link_in_a_hidden_folder():
    """The link to a sibling of the checkout lies beside the worktrees, whose folder is hidden."""
    profile = Seatbelt(sandbox.command_line("sandbox-exec", [PathRule(ROOT, "hidden")], SCRATCH))
    assert profile.allows("file-read-metadata", path=ROOT / "common", is_a_link=True)


def test_a_check_cannot_replace_a_folder_above_a_start_up_file():
    assert not check().allows("file-write-unlink", path=HOME / ".config")


def test_what_builds_and_tests_need_is_allowed(profile):
    for name in ("hw.ncpu", "hw.pagesize", "kern.osrelease", "kern.hostname", "kern.usrstack64"):
        assert profile.allows("sysctl-read", name=name)
    assert profile.allows("mach-lookup", name="com.apple.system.opendirectoryd.libinfo")
    assert all(map(profile.allows, ("process-fork", "process-exec", "ipc-posix-sem", "pseudo-tty")))
    for operation in ("file-read-data", "file-write-data", "file-ioctl"):
        assert profile.allows(operation, path="/dev/ptmx")
        assert profile.allows(operation, path="/dev/ttys009", extension="com.apple.sandbox.pty")
    for path in (ROOT / "a", SCRATCH / "a"):
        for operation in ("file-write-create", "file-write-unlink", "network-bind"):
            assert profile.allows(operation, path=path)
        assert profile.allows("network-outbound", path=path)
    assert profile.allows("file-write-data", path="/dev/stderr")


def test_with_the_network_tests_can_talk_to_a_server_that_they_start():
    for profile in (shell(network=True), check()):
        assert profile.allows("network-bind", local=("tcp", "localhost", 50123))
        assert profile.allows("network-outbound", remote=("tcp", "localhost", 50123))


def test_without_the_network_a_shell_reaches_no_host_and_none_of_the_users_servers():
    for remote in [
        ("tcp", "example.net", 443),
        ("tcp", "localhost", DATABASE),
        ("udp", "localhost", 53),
    ]:
        assert not shell().allows("network-outbound", remote=remote)
        assert shell(network=True).allows("network-outbound", remote=remote)
    assert not shell().allows("network-bind", local=("tcp", "localhost", 50123))
    for name in ("com.apple.trustd.agent", "com.apple.dnssd.service"):
        assert not shell().allows("mach-lookup", name=name)
        assert shell(network=True).allows("mach-lookup", name=name)
    assert shell(network=True).allows("network-outbound", path="/private/var/run/mDNSResponder")
    assert not shell().allows("file-read-data", path=HOME / ".ssh/id_ed25519")


def test_a_sandbox_that_starts_but_leaks_does_not_count_on_a_mac(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(confinement, "_confine", lambda view, scratch: ["env"])
    assert not confinement.is_possible.__wrapped__()
    assert not confinement.finds_no_leak(lambda readable: ["false"])
