"""A branch that changes scripts or plugins which only a build works out needs an install."""

from pathlib import Path

import pytest

from csp.checks.missing_packages import built_entry_points
from tests.checks.test_isolation import shop
from tests.checks.test_new_dependencies import setup_in
from tests.support import python_project as project

__all__ = ["shop"]

SETUP_PY = """from setuptools import setup
setup(name="shop", version="1", entry_points={"console_scripts": ["shop = shop.cli:main"]})
"""
SETUP_CFG = "[options.entry_points]\npytest11 =\n  shop = shop.plugin\n"
DYNAMIC = """project = {name = "shop", dynamic = ["scripts"]}
tool.setuptools.dynamic.entry-points.file = "points.ini"
"""
COMPUTED = "from meta import POINTS\nsetup(entry_points=POINTS, long_description=read('README.md'))"


def test_a_goal_pauses_for_an_install_and_the_check_then_has_the_branchs_script(shop):
    shop.commit_all({"pyproject.toml": None, "setup.py": SETUP_PY})
    project.make_environment(shop.root / ".venv")
    project.pip_install(shop.root / ".venv", shop.root, "-e", ".")
    versions = iter([SETUP_PY.replace(":main", ":nope"), f"{SETUP_PY}# As it was\n"])
    shop.script["work"] = lambda turn: turn.write("setup.py", next(versions))
    goal = shop.create(check="shop", variables=project.activated(shop.root / ".venv")).work()
    assert (goal.status, setup_in(goal.result).endswith(" -e .")) == ("paused", True)
    pip = f"PYTHONPATH={project.build_tools()} python -m pip"
    goal = shop.resume(setup=f"{pip} install --no-index --no-build-isolation --use-pep517 -e .")
    assert (goal.status, "nope" in shop.had("work")[1].prompt) == ("done", True)


@pytest.mark.parametrize(
    ("before", "after", "is_changed"),
    [
        ({"setup.py": SETUP_PY}, {"setup.py": SETUP_PY.replace('"1"', '"2"')}, False),
        ({"setup.py": SETUP_PY}, {"src/shop/cli.py": ""}, False),
        ({"setup.py": "setup(scripts=['bin/a'])", "bin/a": "1"}, {"bin/a": "2"}, True),
        ({"setup.py": COMPUTED}, {"meta.py": "POINTS = {}"}, True),
        ({"setup.py": COMPUTED}, {"README.md": "More"}, False),
        ({"setup.cfg": SETUP_CFG}, {"setup.cfg": SETUP_CFG.replace("plugin", "other")}, True),
        ({"setup.cfg": SETUP_CFG}, {"setup.cfg": f"{SETUP_CFG}[mypy]\nplugins = a\n"}, False),
        ({"pyproject.toml": DYNAMIC}, {"points.ini": "[console_scripts]"}, True),
        ({"pyproject.toml": ""}, {"pyproject.toml": "tool.poetry.scripts.a = 'a:b'"}, True),
        ({"README.md": ""}, {"pyproject.toml": "project.scripts.a = 'a:b'"}, False),
    ],
)
def test_only_a_change_to_what_declares_them_counts(shop, before, after, is_changed):
    shop.commit_all(before)
    shop.commit_all(after)
    assert built_entry_points.are_changed(shop.git, "HEAD~", "HEAD", Path(), True) is is_changed
