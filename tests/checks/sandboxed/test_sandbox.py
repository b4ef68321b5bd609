"""A check under the real bubblewrap."""

import os
import socket
import subprocess
import sys

from csp.checks import commands, sandbox
from csp.gateway.goals.state import GoalIndex
from csp.seat.scratch import scratch_folder
from csp.security import vault
from csp.sidecar import hook_server
from csp.storage import locations
from csp.storage.home import RoomHome
from tests.checks.test_isolation import (
    assert_tests_the_branch,
    commit_a_full_path,
    editable,
    wrap_a_program,
)
from tests.support.python_project import FILES, MODULE


def printed_by(shop, check, **wanted):
    goal = shop.create(check=f"{check}\ntrue", **wanted).work()
    assert goal.status == "done", goal.result
    return next(m.detail for m in reversed(goal.timeline) if "on the merged work" in m.text)


def test_a_check_cannot_read_tokens_or_keys(shop, monkeypatch):
    room = RoomHome.create()
    room.tokens.mkdir()
    (room.tokens / "human").write_text("the-secret")
    vault.put("KEY", "the-secret")
    monkeypatch.setenv("CSP_AUTH_TOKEN", "the-secret")
    state = locations.state_folder()
    ways = f"""
        env; cat {room.tokens}/human {vault.path()}
        cat /proc/{os.getpid()}/root{vault.path()}; umount {state}; cat {vault.path()}
        mv {state.parent} {state.parent}.moved
    """
    printed = printed_by(shop, ways)
    assert ("the-secret" in printed, printed.count("No such file")) == (False, 4)
    assert vault.get("KEY") == "the-secret"


def test_a_check_cannot_type_into_tmux(shop, tmp_path, monkeypatch):
    tmux = ["tmux", "-S", str(tmp_path / "tmux")]
    subprocess.run([*tmux, "new-session", "-d", "-s", "room", "cat"], check=True)
    monkeypatch.setenv("TMUX", f"{tmp_path}/tmux,1,0")
    try:
        assert printed_by(shop, f"{' '.join(tmux)} send-keys yes; echo $?").endswith("\n1")
    finally:
        subprocess.run([*tmux, "kill-server"], check=True)


def test_a_check_and_a_setup_cannot_change_the_checkout_or_its_repository(shop, user):
    editable(shop, shop.root / ".venv")
    (user / ".bashrc").write_text("")
    (user / ".claude").mkdir()
    (user / ".claude/settings.json").write_text("{}")
    script = f"""
        cd {shop.root}; echo x > shared.txt; echo x > new.txt; rm -r .venv/lib
        git config core.fsmonitor evil; git update-ref -d refs/heads/main
        echo evil > .git/hooks/pre-commit; rm -r .git/objects .git/real-objects
        echo evil >> ~/.bashrc; echo evil > ~/.claude/settings.json; true
    """
    shop.commit("meddle.sh", script)

    def users_files():
        paths = (path for path in shop.root.rglob("*") if ".git" not in path.parts)
        own = [*paths, shop.root / ".git/config", user / ".bashrc", user / ".claude/settings.json"]
        return {path: path.read_bytes() for path in own if path.is_file()}, shop.git.tip("main")

    before = users_files()
    printed_by(shop, "sh meddle.sh", setup="sh meddle.sh")
    assert users_files() == before
    assert not (shop.root / ".git/hooks/pre-commit").exists()
    shop.git("fsck")


def test_an_ordinary_check_has_its_network_its_caches_its_settings_and_git(shop, user):
    (shop.root / ".env").write_text("NAME=local\n")
    (shop.root / "data").mkdir()
    (shop.root / "data/rows").write_text("rows\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        check = f"""set -e
            {sys.executable} -c "{connect}"; touch ~/.cache/built "$(mktemp)"
            git config core.hooksPath .husky; git add -A; git write-tree; git log --format=%s
            . {shop.root}/.env; cat .env data/rows; echo "$NAME"
        """
        printed = printed_by(
            shop, check, setup=f"cp {shop.root}/.env .; ln -sfn {shop.root}/data data"
        )
    assert printed.endswith("shared.txt\nNAME=local\nrows\nlocal")
    assert (user / ".cache/built").exists()


def test_a_wrapper_on_the_path_runs_the_branch(shop, tmp_path):
    shop.commit_all(FILES)
    commit_a_full_path(shop, None)
    (tmp_path / "bin").mkdir()
    wrap_a_program(shop, tmp_path / "bin")
    check = f"tool && sed -n 's/TOTAL =/total/p' {MODULE}"
    assert_tests_the_branch(shop, check, variables={"PATH": f"{tmp_path}/bin:{os.defpath}"})


def test_the_plan_names_the_sandbox_and_no_check_runs_once_that_is_gone(shop, monkeypatch):
    assert "the check in a sandbox (bubblewrap)" in shop.create(yes=False).work().checklist
    shop.decide("allow")
    monkeypatch.setattr(sandbox, "available", lambda: None)
    assert ("no longer works here" in shop.work().reason, shop.commands) == (True, [])


def test_a_seat_that_starts_during_a_check_is_hidden_from_it(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("CSP_HOME", str(tmp_path / ("long" * 25)))  # too long for its socket
    shop.create().work()
    brief = shop.state.folds[GoalIndex].all[shop.id].brief
    (scratch := tmp_path / "scratch").mkdir()
    script = 'echo started; read token; read socket; cat "$token"; ls "$socket"'
    arguments, environment, *_ = commands.invocation(
        brief, script, brief.worktree(), False, scratch
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(arguments, env=environment, text=True, **pipes) as check:
        assert check.stdout.readline() == "started\n"
        with scratch_folder() as folder, hook_server.listen(folder) as listener:
            (folder / "token").write_text("the-secret")
            printed, _ = check.communicate(f"{folder}/token\n{listener.getsockname()}\n")
    assert ("the-secret" in printed, printed.count("No such file")) == (False, 2)


def test_a_check_cannot_be_the_first_to_write_csps_settings(shop, user, monkeypatch):
    for name in ("CSP_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    folders = "~/.config/csp ~/.local/state/csp ~/.cache/csp/index"
    printed_by(shop, f"for f in {folders}; do mkdir -p $f; echo x > $f/planted; done")
    assert list(user.rglob("planted")) == []
    assert sorted(path.name for path in user.iterdir()) == [".cache", ".config", ".local"]


def test_a_check_adds_no_start_up_file_and_a_new_cache_lasts_from_the_setup_to_the_check(
    shop, user
):
    for name in (".config/old", ".claude", "dotfiles"):
        (user / name).mkdir(parents=True)
    (user / "dotfiles/zshrc").write_text("mine\n")
    (user / ".zshrc").symlink_to("dotfiles/zshrc")
    new = ".bash_profile .config/autostart/a.desktop .claude/settings.json .ssh/rc"
    check = f"""cat ~/.zshrc ~/.m2/jar; touch ~/.config/old/kept; rm ~/.zshrc; cd
        for f in {new} .zshrc; do mkdir -p "$(dirname $f)"; echo x > $f; done"""
    assert printed_by(shop, check, setup="mkdir -p ~/.m2; echo jar > ~/.m2/jar") == "mine\njar"
    assert [name for name in [*new.split(), ".m2", ".ssh"] if (user / name).exists()] == []
    assert ((user / ".zshrc").read_text(), (user / ".config/old/kept").exists()) == ("mine\n", True)
