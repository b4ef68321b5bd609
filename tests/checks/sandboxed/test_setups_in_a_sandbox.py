"""Under bubblewrap, a setup sees the branch at the checkout's path, with the user's own files."""

import shutil

import pytest

from tests.checks import test_setups as setups
from tests.checks.test_installed_copies import is_paused_for_a_copy
from tests.checks.test_isolation import assert_tests_the_branch, editable
from tests.support import python_project as project
from tests.support.python_project import FILES, MODULE, activated


@pytest.fixture(autouse=True)
def a_python_project(shop):
    shop.commit_all(FILES)


def test_a_setup_that_finds_the_checkout_by_itself_gets_the_branch(shop):
    setups.assert_a_setup_copies_the_branch(shop, '"$(git rev-parse --git-common-dir)/.."')


def test_a_setup_gets_the_users_own_files(shop):
    setups.assert_a_setup_gets_the_users_own_files(shop)


def test_a_setup_sees_what_the_branch_has_added_and_deleted_and_no_edit_of_the_user(shop):
    def work(turn):
        (turn.folder / "src/shop/cli.py").unlink()
        shutil.rmtree(turn.folder / "tests")
        return turn.write("src/shop/new.py")

    shop.script["work"] = work
    shop.create(
        check="cat seen",
        setup=f"(cd {shop.root}; find src tests -type f | sort; cat {MODULE}) > seen",
    )
    for name in (MODULE, "src/shop/local.cfg", "tests/local.cfg"):
        (shop.root / name).write_text("the user's")
    files = "src/shop/__init__.py\nsrc/shop/local.cfg\nsrc/shop/new.py\ntests/local.cfg"
    assert f"\n{files}\nimport os\n" in shop.work().result


def test_the_real_pip_installs_the_branch_from_the_checkouts_path(shop):
    project.make_environment(shop.root / ".venv")
    project.pip_install(shop.root / ".venv", shop.root, ".")  # it leaves `build` and an egg-info
    pip = f"PYTHONPATH={project.build_tools()} python -m pip install"
    setup = f"{pip} -q --no-index --no-build-isolation --use-pep517 {shop.root}"
    assert_tests_the_branch(shop, "shop", setup=setup, variables=activated(shop.root / ".venv"))


def test_the_users_environment_may_be_linked(shop):
    editable(shop, shop.root / ".venv")
    assert_tests_the_branch(shop, setups.IN_A_VENV, setup=f"ln -sfn {shop.root}/.venv .venv")


def test_a_linked_environment_with_a_copy_of_the_project_cannot_pass(shop):
    shutil.copytree(shop.root / "src/shop", project.make_environment(shop.root / ".venv") / "shop")
    shop.script["work"] = lambda turn: turn.write(MODULE, project.BROKEN)
    setup = f"ln -sfn {shop.root}/.venv .venv"
    goal = shop.create(check=setups.IN_A_VENV, setup=setup, options={"attempts": "1"}).work()
    assert is_paused_for_a_copy(goal)
