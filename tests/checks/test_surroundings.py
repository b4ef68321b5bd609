"""A check finds what it finds in the checkout: `.env` files, sibling folders, a tool's packages."""

import os
import re

import pytest

from csp.git import cleanup
from csp.protocol.errors import Refused
from tests.checks.test_isolation import TOTAL, assert_tests_the_branch, editable, shop

__all__ = ["shop"]

SECRET = "KEY=hush\n"


def assert_holds_no_secret(shop):
    assert "hush" not in shop.git("log", "--all", "--patch")
    assert not list(shop.worktrees.rglob(".env"))


def assert_a_check_loads_env_files(shop):
    """Git ignores one of them. The check also changes it, and leaves a file to be salvaged."""
    shop.commit_all({"api/main.py": "", "api/.gitignore": ".env\n"})
    (shop.root / ".env").write_text(f"TOP={shop.root}/api\n{SECRET}")
    (shop.root / "api/.env").write_text(SECRET)
    check = f"""set -e; . ./.env; test -n "$KEY"; KEY=; . {shop.root}/api/.env; test -n "$KEY"
        . ../.env; test -f "$TOP/../a.txt"; echo >> .env; touch output"""
    assert shop.create(check=check, folder=shop.root / "api").work().status == "done"
    assert_holds_no_secret(shop)
    assert (shop.root / "api/.env").read_text() == SECRET


def assert_a_check_finds_sibling_folders(shop):
    for name in ("common", "tools"):
        (shop.root.parent / name).mkdir()
        (shop.root.parent / name / "lib.sh").write_text(f"printf '{name} '\n")
    shop.commit("ci/test.sh", ". ../tools/lib.sh\n")
    goal = shop.create(check=". ../common/lib.sh && sh ci/test.sh").work()
    assert (goal.status, "\ncommon tools\n" in goal.result) == ("done", True)
    assert all(
        x.startswith("Removed") for x in cleanup.remove_worktrees(shop.git, shop.worktrees, [])
    )
    assert (shop.root.parent / "common/lib.sh").exists()


def test_a_check_loads_env_files(shop):
    assert_a_check_loads_env_files(shop)


def test_the_env_file_of_a_check_that_is_cancelled_is_not_saved(shop):
    (shop.root / ".env").write_text(SECRET)
    shop.create().work(until=lambda: shop.commands)
    assert list(shop.worktrees.rglob(".env"))
    assert shop.cancel().status == "cancelled"
    assert_holds_no_secret(shop)


def test_an_env_file_from_the_setup_stays(shop):
    (shop.root / ".env").write_text(SECRET)
    assert "\nmine\n" in shop.create(check="cat .env", setup="echo mine > .env").work().result


def test_a_check_finds_sibling_folders(shop):
    assert_a_check_finds_sibling_folders(shop)


def test_a_relative_path_that_no_link_can_serve_is_refused(shop):
    with pytest.raises(Refused, match=re.escape(f"../repo does not exist. Write {shop.root} in")):
        shop.create(check="cat ../repo/shared.txt")


def with_a_tool(tmp_path, name, environment):
    """Like the real ones, it has an environment for the checkout, and obeys VIRTUAL_ENV."""
    (program := tmp_path / "bin" / name).parent.mkdir()
    program.write_text(f"""#!/bin/sh
        case $1 in
        run) shift; PATH=$VIRTUAL_ENV/bin exec "$@";;
        config) echo true;;
        *) test -d .git && test -d {environment} && echo {environment};;
        esac""")
    program.chmod(0o755)
    return {"PATH": f"{program.parent}:{os.defpath}", "VIRTUAL_ENV": ""}


@pytest.mark.parametrize(
    ("tool", "mark"), [("poetry", "poetry.lock"), ("pipenv", "Pipfile"), ("pdm", "pdm.lock")]
)
def test_the_environment_that_a_tool_keeps_for_the_checkout_is_used(shop, tmp_path, tool, mark):
    shop.commit(mark, "")
    variables, check = (
        with_a_tool(tmp_path, tool, tmp_path / "env"),
        f'{tool} run python -c "{TOTAL}"',
    )
    with pytest.raises(Refused, match=f"would have no packages. Add --setup '{tool} install"):
        shop.create(check=check, variables=variables)
    editable(shop, tmp_path / "env")
    if tool == "pdm":
        (shop.root / ".pdm-python").write_text(f"{tmp_path}/env/bin/python")
    assert_tests_the_branch(shop, check, variables=variables)


def test_a_check_of_two_such_projects_is_refused(shop, tmp_path):
    shop.commit_all({"a/Pipfile": "", "b/Pipfile": ""})
    setup = "(cd a && pipenv install --dev) && (cd b && pipenv install --dev)"
    with pytest.raises(Refused, match=re.escape(setup)):
        shop.create(check="(cd a; pipenv run pytest) && (cd b; pipenv run pytest)")


def test_a_copy_that_hatch_would_keep_is_refused(shop):
    shop.commit("hatch.toml", "[envs.default]\ndev-mode = false\n")
    with pytest.raises(Refused, match="Add --setup 'hatch env prune'"):
        shop.create(check="hatch run pytest")
