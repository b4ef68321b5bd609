"""A setup gets the branch's tracked files and the user's untracked ones, even with no sandbox."""

import pytest

from csp.protocol.errors import Refused
from tests.checks.test_isolation import TOTAL, assert_tests_the_branch, editable, shop
from tests.support import python_project as project
from tests.support.python_project import activated

__all__ = ["shop"]

IN_A_VENV = f'.venv/bin/python -c "{TOTAL}"'


def assert_a_setup_copies_the_branch(shop, checkout):
    """It copies to where CSP looks for no Python package."""
    setup = f"rm -rf build; mkdir build; cp -r {checkout}/src/shop build/"
    (shop.root / "src/shop/notes.tmp").touch()
    assert_tests_the_branch(shop, f'cd build && python3 -c "{TOTAL}"', setup=setup)


def assert_a_setup_gets_the_users_own_files(shop):
    shop.commit_all({"config/base.ini": "base ", "data/README": ""})
    own = {".env": "env ", ".env.test": "test ", "config/my.local": "my ", "big/rows": "rows "}
    for name, text in (own | {"data/table": "table"}).items():
        (shop.root / name).parent.mkdir(exist_ok=True)
        (shop.root / name).write_text(text)
    setup = f"""set -e
        cp {shop.root}/.env* .; cp "{shop.root}"/config/*.local config; cp -r {shop.root}/data .
        ln -sfn {shop.root}/big big; cp {shop.root}/absent . || true
    """
    check = "cat .env .env.test config/* big/rows data/table"
    assert "\nenv test base my rows table\n" in shop.create(check=check, setup=setup).work().result


def test_a_setup_that_copies_from_the_checkout_gets_the_branch(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert_a_setup_copies_the_branch(shop, "~/repo")


@pytest.mark.quick
def test_a_setup_gets_the_users_own_files(shop):
    assert_a_setup_gets_the_users_own_files(shop)


def test_a_script_that_takes_code_from_the_checkout_is_refused(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (shop.root / ".env").touch()
    shop.commit("setup.sh", "# Run this in ~/repo\ncp ~/repo/.env .\n")
    shop.create(setup="sh setup.sh")
    shop.commit("setup.sh", "cp ~/repo/.env .\npip install $HOME/repo\n")
    with pytest.raises(
        Refused, match=r"setup.sh takes tracked files from your checkout. Make that path"
    ):
        shop.create(setup="sh setup.sh")


def test_requirements_that_name_the_checkout_are_refused(shop):
    shop.commit("requirements/dev.txt", f"-e {shop.root}\n")
    with pytest.raises(Refused, match=r"requirements/dev.txt contains the full path"):
        shop.create(setup="pip install -r requirements/dev.txt")


def assert_pauses_before_any_work(shop, told, **wanted):
    goal = shop.create(**wanted).work()
    assert (goal.status, shop.had("work")) == ("paused", [])
    assert told in "".join(moment.detail for moment in goal.timeline)


@pytest.mark.parametrize(
    "setup", ["ln -sfn {root}/.venv .venv", "cp -a {root}/.venv .", "ln -sfn {outside} .venv"]
)
def test_a_setup_that_brings_in_the_users_environment_pauses(shop, tmp_path, setup):
    editable(shop, shop.root / ".venv")
    setup = setup.format(root=shop.root, outside=editable(shop, tmp_path / "env"))
    assert_pauses_before_any_work(
        shop, "shop.pth points to your checkout", check=IN_A_VENV, setup=setup
    )


def test_the_goal_goes_on_once_that_setup_is_corrected(shop):
    shop.commit(".gitignore", ".venv\n__pycache__\n")
    site = project.make_environment(shop.root / ".venv")
    (site / "shop.pth").write_text(f"{shop.root}/src\n")
    shop.create(check=IN_A_VENV, setup=f"ln -sfn {shop.root}/.venv .venv").work()
    own = f"{shop.root}/.venv/bin/python -m venv --without-pip .venv"
    goal = shop.resume(setup=f'{own}; echo "$PWD/src" > {site.relative_to(shop.root)}/shop.pth')
    assert (goal.status, (site / "shop.pth").read_text()) == ("done", f"{shop.root}/src\n")


def test_an_environment_with_only_libraries_may_be_linked(shop):
    project.make_environment(shop.root / ".venv")
    setup = f"ln -sfn {shop.root}/.venv .venv"
    assert_tests_the_branch(shop, f"PYTHONPATH=src {IN_A_VENV}", setup=setup)


FIND_THE_CHECKOUT = 'main=$(dirname "$(git rev-parse --git-common-dir)")'


def test_a_setup_that_installs_the_checkout_as_editable_pauses(shop):
    site = project.make_environment(shop.root / ".venv").relative_to(shop.root)
    setup = f'{FIND_THE_CHECKOUT}; echo "$main/src" > {site}/shop.pth'
    wanted = {"check": IN_A_VENV, "setup": setup, "variables": activated(shop.root / ".venv")}
    assert_pauses_before_any_work(shop, "shop.pth points to your checkout", **wanted)


def test_a_setup_that_links_the_checkouts_code_pauses(shop):
    setup = f'{FIND_THE_CHECKOUT}; mkdir -p build/deep; ln -sfn "$main/src" build/deep/code'
    assert_pauses_before_any_work(shop, f"code leads to {shop.root}/src", setup=setup)


def test_a_setup_that_links_node_modules_with_a_workspace_pauses(shop):
    shop.commit_all({".gitignore": "node_modules\n", "packages/a/index.js": "old"})
    (shop.root / "node_modules/@acme").mkdir(parents=True)
    (shop.root / "node_modules/@acme/a").symlink_to("../../packages/a")
    setup = f"ln -sfn {shop.root}/node_modules node_modules"
    assert_pauses_before_any_work(shop, f"a leads to {shop.root}/packages/a", setup=setup)
