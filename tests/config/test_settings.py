import re
from pathlib import Path

import pytest

from csp.cli.main import main
from csp.config import csp_toml
from csp.launcher import plan
from csp.protocol.errors import CspError
from csp.storage.home import RoomHome

SETTINGS = 'hop_limit = 3\n[seats.zoe]\ncommand = "cat café"\n'


def write_user_file(data):
    csp_toml.user_file().parent.mkdir(exist_ok=True)
    csp_toml.user_file().write_bytes(data if isinstance(data, bytes) else data.encode())


@pytest.mark.parametrize(
    "data",
    [
        SETTINGS.encode("utf-8-sig"),
        SETTINGS.encode("utf-16"),
        SETTINGS.replace("\n", "\r\n"),
        SETTINGS.replace("hop_limit", "Hop_Limit").replace("seats.zoe", "Seats.Zoe"),
    ],
    ids=["BOM", "UTF-16", "CRLF", "letter case"],
)
def test_a_file_loads_the_same_however_it_was_saved(data):
    write_user_file(data)
    settings = csp_toml.load()
    assert (settings.hop_limit, settings.seats["zoe"].command) == (3, "cat café")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("hop_limt = 3", "hop_limt: unknown key. Did you mean hop_limit?"),
        ("[timeouts]\nquiet = 0", "timeouts.quiet: Input should be greater than 0"),
        ("[timeouts]\nport = 1", "It belongs in another table"),
        ('hotkey = "ctrl+m"', "hotkey: write"),
        ("\nport = ", "line 2"),
        (b"\n# caf\xe9", "line 2 is not UTF-8"),
        (b"#" * 300_000, "too large"),
        ("mouse = true\nport =\u00a01", "Line 2 has a no-break space"),
        ('[seats.a]\ncommand = "cat\u00a0-n"', "seats.a.command: it has a no-break space"),
        ("```toml\nport = 1\n```", "Line 1 is a code fence"),
        ("notify = “bell”", "Use straight quotes"),
        ("mouse = True", "Write true or false, in lower case"),
        ("notify = bell", "Put text in quotes"),
        ("[seats.zoë]", "A key has only a to z"),
        ("port = 1\nPort = 2", "port is set twice"),
    ],
    ids=range(15),
)
def test_a_mistake_is_named_with_its_file(data, cause):
    write_user_file(data + b"\n" if isinstance(data, bytes) else data + "\n")
    with pytest.raises(CspError, match=r"csp\.toml.*" + re.escape(cause)):
        csp_toml.load()


def test_a_projects_file_counts_only_while_it_is_as_it_was_trusted():
    write_user_file("hop_limit = 2\n[timeouts]\nquiet = 7\n[seats.mine]\n")
    csp_toml.project_file().write_text(SETTINGS + "[timeouts]\npaste = 1\n")
    assert (csp_toml.load().hop_limit, bool(csp_toml.untrusted_warning())) == (2, True)
    csp_toml.trust(csp_toml.project_file())
    settings = csp_toml.load()
    assert (settings.hop_limit, settings.timeouts.quiet, settings.timeouts.paste) == (3, 7, 1)
    assert (list(settings.seats), csp_toml.untrusted_warning()) == (["zoe"], None)
    csp_toml.project_file().write_text(SETTINGS)
    assert csp_toml.load().hop_limit == 2


def test_keys_in_a_list_of_tables_have_any_case_and_a_servers_variables_keep_theirs():
    write_user_file(
        '[[Routing.Rules]]\nSeat = "zoe"\n[Servers.a]\ncommand = "a"\nEnv = {Path = "b"}\n'
    )
    settings = csp_toml.load()
    assert (settings.routing.rules[0].seat, settings.servers["a"].env) == ("zoe", {"Path": "b"})


def test_the_file_that_init_writes_leaves_the_users_settings_in_force():
    write_user_file("[routing]\nconfirm = true\n[chat]\nvi = true\n")
    before = csp_toml.load().model_dump()
    assert main(["init"]) == 0
    assert csp_toml.load().model_dump() == before


def test_init_writes_every_setting_at_its_default_and_overwrites_nothing(capsys):
    assert main(["init"]) == 0
    assert csp_toml.untrusted_warning() is None
    assert main(["init"]) == 1
    assert "already exists" in capsys.readouterr().err

    write_user_file(re.sub(r"(?m)^#(?=\w)", "", csp_toml.project_file().read_text()))
    settings = csp_toml.load()
    assert settings.model_dump() == csp_toml.Config().model_dump()
    assert settings.model_fields_set == csp_toml.Config.model_fields.keys() - {"seats"}
    assert settings.timeouts.model_fields_set == csp_toml.Timeouts.model_fields.keys()


def test_a_projects_subfolders_worktrees_and_links_share_its_room(tmp_path, monkeypatch):
    main_tree = Path.cwd()
    linked = tmp_path / "feature"
    (main_tree / ".git" / "worktrees" / "feature").mkdir(parents=True)
    (main_tree / ".git" / "worktrees" / "feature" / "commondir").write_text("../..\n")
    (linked / "src").mkdir(parents=True)
    (linked / ".git").write_text(f"gitdir: {main_tree}/.git/worktrees/feature\n")
    (tmp_path / "alias").symlink_to(main_tree)
    assert RoomHome.create().name == "project"
    for folder in (linked / "src", tmp_path / "alias"):
        monkeypatch.chdir(folder)
        assert RoomHome.find().name == "project"
    with pytest.raises(CspError, match="cannot name a room"):
        RoomHome.find("../elsewhere")


@pytest.mark.parametrize(
    ("word", "name", "profile", "command"),
    [
        ("Claude", "claude", "claude", ["claude"]),
        ("r=codex -m 'a b'", "r", "codex", ["codex", "-m", "a b"]),
        ("r=KEY=1 claude", "r", "claude", ["env", "KEY=1", "claude"]),
        ("sh=bash --norc", "sh", "shell", ["bash", "--norc"]),
        ("sh=A=1 bash", "sh", "shell", ["env", "A=1", "bash"]),
        ("bot=bash bot.sh", "bot", "generic", ["bash", "bot.sh"]),
        ("cat", "cat", "generic", ["cat"]),
    ],
)
def test_a_seats_profile_follows_its_program(monkeypatch, word, name, profile, command):
    monkeypatch.setattr("shutil.which", lambda program, path=None: program)
    seat = plan.for_seat(word, csp_toml.Config())
    assert (seat.name, seat.profile.name, seat.command) == (name, profile, command)
