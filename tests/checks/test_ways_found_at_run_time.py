"""With no sandbox, a command may find the user's checkout by itself. That gives no false `done`."""

import os
import shutil
from pathlib import Path

import pytest

from csp.checks import layout, sandbox, sandbox_rules
from csp.protocol.errors import Refused
from tests.checks.test_isolation import TOTAL, assert_tests_the_branch, editable, shop
from tests.checks.test_setups import FIND_THE_CHECKOUT
from tests.support.python_project import BROKEN, MODULE
from tests.support.seatbelt import Seatbelt

__all__ = ["shop"]

WITHOUT_GIT = "main=$(sed 's/gitdir: //; s,/.git/.*,,' .git)"
NO_ENVIRONMENT = {"PATH": os.defpath, "VIRTUAL_ENV": ""}


def with_a_broken_branch(shop, **wanted):
    shop.script["work"] = lambda turn: turn.write(MODULE, f"{BROKEN}# {len(shop.turns)}\n")
    return shop.create(options={"attempts": "1"}, variables=NO_ENVIRONMENT, **wanted).work()


@pytest.mark.parametrize(
    "find", [FIND_THE_CHECKOUT, "main=$(git worktree list --porcelain | sed -n '1s/worktree //p')"]
)
def test_a_check_that_asks_git_for_the_checkout_gets_the_branch(shop, find):
    check = f'{find}; cd "$main/src" && git log -1 --format= && python3 -B -c "{TOTAL}"'
    assert_tests_the_branch(shop, check)


def test_a_check_that_asks_git_for_the_checkout_cannot_fix_the_branch_there(shop):
    goal = with_a_broken_branch(shop, check=f'{FIND_THE_CHECKOUT}; echo > "$main/{MODULE}"')
    assert (goal.status, f"and changed {MODULE}" in goal.reason) == ("paused", True)
    assert not shop.git("status", "--porcelain")


@pytest.mark.parametrize(
    "command",
    [
        'cd "$main/src" && python3 -c "import shop"',
        'PYTHONPATH="$main/src" python3 -c "import shop"',
        f'.venv/bin/python -I "$main/{MODULE}"',
    ],
)
def test_a_python_that_loads_the_checkout_fails_the_check(shop, command):
    editable(shop, shop.root / ".venv")
    goal = with_a_broken_branch(shop, check=f"{WITHOUT_GIT}; {command}")
    assert (goal.status, f"opened {shop.root / MODULE}" in goal.reason) == ("paused", True)


def test_bytecode_that_the_first_run_leaves_in_the_checkout_does_not_hide_the_source(shop):
    editable(shop, shop.root / ".venv")
    for cache in list(shop.root.glob("src/**/__pycache__")):
        shutil.rmtree(cache)
    command = 'cd "$main/src" && env -u PYTHONDONTWRITEBYTECODE python3 -c "import shop"'
    goal = with_a_broken_branch(shop, check=f"{WITHOUT_GIT}; {command}")
    assert list(shop.root.glob("src/shop/__pycache__/*.pyc"))
    assert (goal.status, f"opened {shop.root / MODULE}" in goal.reason) == ("paused", True)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize(("name", "load"), [("a.cjs", "require"), ("a.mjs", "import")])
def test_node_that_loads_a_module_from_the_checkout_pauses(shop, name, load):
    shop.commit(name, "")
    node = f"{shutil.which('node')} -e"
    assert shop.create(check=f"{node} \"{load}('./{name}')\"").work().status == "done"
    goal = with_a_broken_branch(shop, check=f"{WITHOUT_GIT}; {node} \"{load}('$main/{name}')\"")
    assert (goal.status, f"opened {shop.root / name}" in goal.reason) == ("paused", True)


def test_the_projects_own_sitecustomize_still_runs(shop):
    shop.commit("src/sitecustomize.py", "print('customized')\n")
    assert "\ncustomized\n" in shop.create(check="PYTHONPATH=src python3 -c 1").work().result


def test_a_setup_that_copies_the_checkouts_code_pauses(shop):
    setup = f'{FIND_THE_CHECKOUT}; mkdir -p build; cp -r "$main/src/shop" build/'
    goal = with_a_broken_branch(shop, setup=setup, check=f'cd build && python3 -c "{TOTAL}"')
    assert (goal.status, f"opened {shop.root / MODULE}" in goal.reason) == ("paused", True)


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ('cd "$(dirname "$0")/../repo/src"', "test.sh contains the path"),
        ("cd {root} && make", "test.sh contains the path"),
    ],
)
def test_a_sibling_that_leads_back_is_refused(shop, tmp_path, script, problem):
    (tmp_path / "common/lib").mkdir(parents=True)
    (tmp_path / "common/test.sh").write_text(script.format(root=shop.root))
    with pytest.raises(Refused, match=problem):
        shop.create(check="sh ../common/test.sh")


def test_a_link_in_a_sibling_that_leads_back_pauses(shop, tmp_path):
    (tmp_path / "common").mkdir()
    (tmp_path / "common/shop").symlink_to("../repo/src/shop")
    (tmp_path / "common/test.sh").write_text('grep TOTAL "$(dirname "$0")"/shop/__init__.py')
    goal = with_a_broken_branch(shop, check="sh ../common/test.sh")
    assert (goal.status, f"opened {shop.root / MODULE}" in goal.reason) == ("paused", True)


def test_sandbox_exec_keeps_the_code_that_the_branch_changes_from_a_setup(shop, tmp_path):
    (shop.root / ".env").touch()
    with_a_broken_branch(shop, check="false")
    worktree = shop.had("work")[0].folder
    (branch := shop.git.at(str(worktree)))("checkout", "--quiet", "--detach", "csp/g1-a")
    found = layout.survey(shop.git, shop.worktrees, NO_ENVIRONMENT, "make")
    wanted = sandbox_rules.for_a_command("sandbox-exec", found, worktree, True, tmp_path)
    profile = Seatbelt(sandbox.command_line("sandbox-exec", wanted, Path(branch.folder)))
    assert not profile.allows("file-read-data", path=shop.root / MODULE)
    for path in (shop.root, shop.root / ".env", worktree / MODULE):
        assert profile.allows("file-read-data", path=path)


def test_under_sandbox_exec_a_script_that_would_pass_on_a_hidden_checkout_is_refused(
    shop, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(sandbox, "available", lambda: "sandbox-exec")
    shop.commit("lint.sh", "! grep -r TODO ~/repo/src")
    with pytest.raises(Refused, match=r"lint\.sh contains the path"):
        shop.create(check="sh lint.sh")
