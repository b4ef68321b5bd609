"""The check tests the branch, by whatever route its environment leads to the user's checkout."""

import os
import sys
from pathlib import Path

import pytest

from csp.checks import sandbox
from csp.checks.paths import Redirect
from csp.protocol.errors import Refused
from tests.support import python_project as project
from tests.support.python_project import BROKEN, FILES, MODULE, RIGHT, activated
from tests.support.shop import Shop

TOTAL = "import shop; print('total', shop.TOTAL)"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """With no sandbox, CSP's own redirection is all that keeps the check on the branch."""
    monkeypatch.setattr(sandbox, "available", lambda: None)
    shop = Shop(tmp_path, settings={"goals": {"sandbox": sys.platform == "linux"}})
    shop.commit_all(FILES)
    return shop


def editable(shop, environment):
    (project.make_environment(environment) / "shop.pth").write_text(f"{shop.root}/src\n")
    return environment


def assert_tests_the_branch(shop, check, **wanted):
    """The worker breaks an import, and then writes the right change."""
    versions = iter([BROKEN, RIGHT])
    shop.script["work"] = lambda turn: turn.write(MODULE, next(versions))
    before = shop.git("status", "--porcelain", "--ignored")
    goal = shop.create(check=check, **wanted).work()
    assert "No module named 'oss'" in shop.had("work")[-1].prompt
    assert (goal.status, "\ntotal 2\n" in goal.result) == ("done", True)
    assert shop.git("status", "--porcelain", "--ignored") == before


@pytest.mark.parametrize("flags", [[], ["--config-settings", "editable_mode=strict"]])
def test_a_real_editable_install_leads_to_the_branch(shop, flags):
    project.make_environment(shop.root / ".venv")
    project.pip_install(shop.root / ".venv", shop.root, *flags, "-e", ".")
    assert_tests_the_branch(shop, "shop", variables=activated(shop.root / ".venv"))


def test_an_editable_installs_scripts_are_those_that_the_branch_declares(shop):
    project.make_environment(shop.root / ".venv")
    project.pip_install(shop.root / ".venv", shop.root, "-e", ".")
    manifest = FILES["pyproject.toml"]
    versions = iter([manifest.replace(":main", ":nope"), manifest.replace("{shop =", "{till =")])
    shop.script["work"] = lambda turn: turn.write("pyproject.toml", next(versions))
    check = "if command -v till; then till && ! command -v shop; else shop; fi"
    goal = shop.create(check=check, variables=activated(shop.root / ".venv")).work()
    assert "has no attribute 'nope'" in shop.had("work")[-1].prompt
    assert (goal.status, "\ntotal 1\n" in goal.result) == ("done", True)
    assert not (shop.root / ".venv/bin/till").exists()


def test_an_editable_installs_version_is_the_one_that_the_branch_declares(shop):
    project.make_environment(shop.root / ".venv")
    project.pip_install(shop.root / ".venv", shop.root, "-e", ".")
    manifest = FILES["pyproject.toml"].replace('"1"', '"2.0-rc1"')
    shop.script["work"] = lambda turn: turn.write("pyproject.toml", manifest)
    check = "python -c 'import importlib.metadata as m; print(m.version(\"shop\"))'"
    goal = shop.create(check=check, variables=activated(shop.root / ".venv")).work()
    assert (goal.status, "\n2.0rc1\n" in goal.result) == ("done", True)
    assert "Version: 1\n" in next(shop.root.glob(".venv/**/shop-*/METADATA")).read_text()


def test_an_environment_outside_the_project_leads_to_the_branch(shop, tmp_path):
    variables = activated(editable(shop, tmp_path / "envs/shop"))
    assert_tests_the_branch(shop, f'python -I -c "{TOTAL}"', variables=variables)


def test_a_full_path_in_the_check_leads_to_the_branch(shop):
    editable(shop, shop.root / ".venv")
    assert_tests_the_branch(shop, f'cd {shop.root} && {shop.root}/.venv/bin/python -c "{TOTAL}"')


def test_a_variable_that_reaches_the_checkout_through_a_link_leads_to_the_branch(shop, tmp_path):
    (tmp_path / "link").symlink_to(shop.root)
    variables = {"PYTHONPATH": f"{tmp_path}/link/src"}
    assert_tests_the_branch(shop, f'{sys.executable} -c "{TOTAL}"', variables=variables)


def test_a_goal_from_a_linked_worktree_does_not_test_the_main_one(shop, tmp_path):
    variables = activated(editable(shop, shop.root / ".venv"))
    shop.git("worktree", "add", "--quiet", "--detach", str(tmp_path / "other"))
    check = f'python -c "{TOTAL}"'
    assert_tests_the_branch(shop, check, variables=variables, folder=tmp_path / "other")


def test_a_workspace_in_node_modules_leads_to_the_branch(shop):
    shop.commit_all({".gitignore": "node_modules\n", "packages/a/index.js": "old"})
    modules = shop.root / "node_modules"
    (modules / "left-pad").mkdir(parents=True)
    (modules / "left-pad/index.js").write_text("padded ")
    (modules / "near").symlink_to("../packages/a")
    (modules / "far").symlink_to(shop.root / "packages/a")
    shop.script["work"] = lambda turn: turn.write("packages/a/index.js", "new ")
    check = "cd node_modules; cat left-pad/* near/* far/*; echo changed > left-pad/index.js"
    assert "\npadded new new\n" in shop.create(check=check).work().result
    assert (modules / "left-pad/index.js").read_text() == "padded "


def test_the_copy_has_a_generated_version_and_a_package_that_is_installed_later(shop):
    shop.commit_all({".gitignore": ".venv/\n_version.py\n"})
    (shop.root / "src/shop/_version.py").write_text("")
    site = project.make_environment(shop.root / ".venv")
    (site / "shop.pth").write_text(f"{shop.root}/src\n")
    check = ".venv/bin/python -c 'import shop._version, extra'"
    assert shop.create(check=check, options={"attempts": "1"}).work().status == "paused"
    (site / "extra.py").touch()
    assert shop.resume().status == "done"
    assert set(shop.files()) - set(shop.files("main")) == {"a.txt"}


def test_what_an_earlier_check_has_built_cannot_carry_the_whole(shop):
    check = "mkdir -p build; cp a.txt build/; test -f build/a.txt"
    assert shop.create(check=check).work().status == "done"
    shop.script["work"] = lambda turn: turn.write(f"{len(shop.turns)}.txt")
    assert shop.create(check=check).work().reason == "the check still fails on the merged work"


def test_a_compiled_module_needs_a_setup(shop):
    (shop.root / "src/shop/fast.abi3.so").touch()
    with pytest.raises(
        Refused, match=r"fast.abi3.so was compiled from your checkout. Add a --setup"
    ):
        shop.create()


def link_a_program(shop, folder):
    (folder / "tool").symlink_to(shop.root / MODULE)


def wrap_a_program(shop, folder):
    (folder / "tool").write_text(f"#!/bin/sh\nexec python3 {shop.root}/{MODULE}\n")
    (folder / "tool").chmod(0o755)


def install_for_another_python(shop, folder):
    """As `pipx install -e` does."""
    (folder / "tool").write_text(f"#!{editable(shop, folder.parent / 'pipx')}/bin/python\n")
    (folder / "tool").chmod(0o755)


def commit_a_full_path(shop, _):
    shop.commit("conftest.py", f"sys.path.insert(0, '{shop.root}/src')\n")


@pytest.mark.parametrize(
    ("open_a_route", "fix"),
    [
        (link_a_program, "tool points to your checkout. Remove the program from PATH"),
        (wrap_a_program, "tool points to your checkout. Remove the program from PATH"),
        (install_for_another_python, "shop.pth points to your checkout. Install the project in an"),
        (
            commit_a_full_path,
            "conftest.py contains the full path of your checkout. Make that path relative",
        ),
    ],
)
def test_a_route_that_only_a_sandbox_could_close_is_refused(shop, tmp_path, open_a_route, fix):
    (tmp_path / "bin").mkdir()
    open_a_route(shop, tmp_path / "bin")
    with pytest.raises(Refused, match=fix):
        shop.create(check="tool", variables={"PATH": f"{tmp_path}/bin:{os.defpath}"})


def test_a_route_that_opens_later_pauses_the_goal_before_the_check(shop, tmp_path):
    (tmp_path / "bin").mkdir()
    shop.create(check="true", variables={"PATH": f"{tmp_path}/bin:{os.defpath}"})
    shop.work(until=lambda: shop.had("work"))
    link_a_program(shop, tmp_path / "bin")
    assert ("could test your checkout" in shop.work().reason, shop.commands) == (True, [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/my code/src:/my code", "/tree/src:/tree"),
        (
            "{'shop': '/my code/src'} file:///my code -I/my code",
            "{'shop': '/tree/src'} file:///tree -I/tree",
        ),
        ("/my code2 /my code.old /other/my code ./my code", None),
        ("/my code/state/tokens", None),
    ],
)
def test_only_paths_into_the_folder_are_redirected(text, expected):
    state = Path("/my code/state")
    assert Redirect({Path("/my code"): Path("/tree"), state: state}).text(text) == (
        expected or text
    )
