"""How a seat is named so that it runs over ACP."""

import sys

import pytest

from csp.config.csp_toml import Config
from csp.launcher import plan
from csp.protocol.errors import CspError
from csp.storage import files, locations


@pytest.fixture
def kimi(tmp_path, monkeypatch):
    for name in ("kimi", "agy_acp_server.par", "cline", "cursor-agent", "other"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize(
    ("word", "backend", "command"),
    [
        ("k=acp:kimi acp", "acp", ["kimi", "acp"]),
        ("k= ACP: kimi 'a b'", "acp", ["kimi", "a b"]),
        ("k=acp:A=1 kimi", "acp", ["env", "A=1", "kimi"]),
        ("kimi", "acp", ["kimi", "acp"]),
        ("kimi=kimi", "sidecar", ["kimi"]),
    ],
)
def test_a_prefix_or_a_known_name_chooses_acp(kimi, word, backend, command):
    seat = plan.for_seat(word, Config())
    assert (seat.profile.backend_name, seat.command) == (backend, command)


def test_the_prefix_also_works_in_a_list_of_words(kimi):
    config = Config.model_validate({"presets": {"k": {"command": ["acp:kimi", "a b"]}}})
    seat = plan.for_seat("k", config)
    assert (seat.profile.backend_name, seat.command) == ("acp", ["kimi", "a b"])


@pytest.mark.parametrize(
    ("line", "profile", "is_risky"),
    [
        ("kimi --auto acp", "kimi", True),
        ("kimi acp", "kimi", False),
        ("cline --acp --auto-approve=true", "cline", True),
        ("cline --acp --auto-approve false", "cline", False),
        ("A=1 cursor-agent --force acp", "cursor", True),
        ("other --acp --yolo", "acp", True),
        ("other --acp --auto", "acp", False),
    ],
)
def test_a_command_gets_the_risky_flags_of_its_program(kimi, line, profile, is_risky):
    seat = plan.for_seat(f"k=acp:{line}", Config())
    assert (seat.profile.name, bool(seat.profile.risks_in(seat.command))) == (profile, is_risky)


@pytest.mark.parametrize(("platform", "flags"), [("linux", ["--uid="]), ("darwin", [])])
def test_a_profile_can_have_flags_for_linux_alone(kimi, monkeypatch, platform, flags):
    monkeypatch.setattr(sys, "platform", platform)
    assert plan.for_seat("antigravity", Config()).command[1:] == flags


@pytest.mark.parametrize(
    ("text", "backend", "command"),
    [
        ("screen: {prompt: '>$'}", "sidecar", ["kimi"]),
        ("unset: [DEBUG]", "acp", ["kimi", "acp"]),
    ],
)
def test_a_users_profile_for_the_screen_wins_over_acp(kimi, text, backend, command):
    files.write_private(locations.config_folder() / "profiles" / "kimi.yaml", text)
    seat = plan.for_seat("kimi", Config())
    assert (seat.profile.backend_name, seat.command) == (backend, command)


def test_a_plain_up_does_not_start_acp_agents(kimi):
    assert plan.installed_agents() == []


def test_the_advice_for_a_missing_agent_keeps_acp(kimi):
    with pytest.raises(CspError, match="'goose=acp:/path/to/program acp'"):
        plan.for_seat("goose", Config())
