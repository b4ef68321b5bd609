"""The check on the whole does not get a package that the branch no longer asks for."""

import pytest

from tests.checks.test_isolation import shop
from tests.checks.test_new_dependencies import WITH_PAD
from tests.support import python_project as project
from tests.support.python_project import FILES

__all__ = ["shop"]


def install(site, name, *needs):
    (record := site / f"{name}-1.dist-info").mkdir()
    lines = [f"Name: {name}", "Version: 1", *(f"Requires-Dist: {each}" for each in needs)]
    (record / "METADATA").write_text("\n".join(lines) + "\n")
    (record / "RECORD").write_text(f"{name}.py,,\n")
    (site / f"{name}.py").touch()


@pytest.fixture
def site(shop):
    shop.commit_all({"pyproject.toml": WITH_PAD, "use.py": "import pad\n"})
    install(site := project.make_environment(shop.root / ".venv"), "pad")
    return site


def run(shop):
    variables = project.activated(shop.root / ".venv")
    return shop.create(check="python use.py", variables=variables).work()


def test_code_that_still_imports_it_goes_back_and_is_done_once_it_is_listed_again(shop, site):
    install(site, "other", "pad; extra == 'unused'")
    versions = iter([FILES["pyproject.toml"] + "# pad is gone\n", f"{WITH_PAD}# It is needed\n"])
    shop.script["work"] = lambda turn: turn.write("pyproject.toml", next(versions))
    assert (run(shop).status, len(shop.had("work"))) == ("done", 2)
    assert "no longer asks for: pad" in shop.had("work")[1].prompt
    assert "No module named 'pad'" in shop.had("work")[1].prompt
    assert (site / "pad.py").exists()


@pytest.mark.parametrize(
    ("need", "more"),
    [
        ("", {"use.py": ""}),
        ("", {"environment.yml": "dependencies: [Pad=1]"}),
        ("pad>=1", {}),
        ("pad; extra == 'all'", {"tox.ini": "deps = other[all]"}),
    ],
)
def test_a_right_removal_costs_no_turn(shop, site, need, more):
    install(site, "other", *filter(None, [need]))

    def work(turn):
        for name, text in more.items():
            turn.write(name, text)
        return turn.write("pyproject.toml", FILES["pyproject.toml"])

    shop.script["work"] = work
    assert (run(shop).status, len(shop.had("work"))) == ("done", 1)


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ('const pad = require("pad");', "paused"),
        ("import left from 'pad/left';", "paused"),
        ('import "padding"; // pad is gone', "done"),
    ],
)
def test_a_node_package_that_is_dropped_and_still_imported_needs_an_install(shop, code, status):
    listed = '{"dependencies": {"pad": "1"}}'
    shop.commit_all({".gitignore": "node_modules\n", "package.json": listed, "use.js": code})
    (shop.root / "node_modules/pad").mkdir(parents=True)
    shop.script["work"] = lambda turn: turn.write("package.json", "{}")
    goal = shop.create(check="true").work()
    assert goal.status == status
    assert ("takes pad out of package.json" in goal.result) == (status == "paused")
    assert ("--setup 'npm install'" in goal.result) == (status == "paused")
