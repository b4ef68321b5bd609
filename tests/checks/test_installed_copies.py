"""A copy of the project in `site-packages` never stands in for the branch."""

import json
import os
import shutil
import zipfile

import pytest

from csp.checks.python import sources
from csp.gateway.goals.state import GoalIndex
from csp.protocol.errors import Refused
from tests.checks.test_isolation import TOTAL, assert_tests_the_branch, shop
from tests.support import python_project as project
from tests.support.python_project import BROKEN, MODULE, UNFINISHED, activated

__all__ = ["shop"]

CHECK = f'python -c "{TOTAL}"'
ONCE = {"attempts": "1"}


def install(site, name="shop", files=None, origin=None):
    """Leave what pip does. With no origin, it came from an index."""
    files = {"shop/__init__.py": UNFINISHED} if files is None else files
    record = f"{name}-1.dist-info"
    files = files | {f"{record}/METADATA": f"Name: {name}\nVersion: 1\n"}
    files |= {f"{record}/direct_url.json": json.dumps(origin)} if origin else {}
    files[f"{record}/RECORD"] = "".join(f"{path},,\n" for path in files)
    for path, text in files.items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(text)


def is_paused_for_a_copy(goal):
    told = "".join(moment.detail for moment in goal.timeline)
    return goal.status == "paused" and "It is not the branch's code" in told


@pytest.fixture
def site(shop):
    return project.make_environment(shop.root / ".venv")


@pytest.fixture
def active(shop):
    return activated(shop.root / ".venv")


@pytest.fixture
def shared(tmp_path):
    """A Python of which CSP makes no copy: its `site-packages`, and the variables that find it."""
    site = project.make_environment(tmp_path / "system")
    (tmp_path / "bin").mkdir()
    for name in ("python", "python3"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\nexec {tmp_path}/system/bin/python "$@"')
        (tmp_path / "bin" / name).chmod(0o755)
    return site, {"PATH": f"{tmp_path}/bin:{os.defpath}"}


def test_a_real_wheel_gives_way_to_the_branch_and_keeps_its_program(shop, site, active, tmp_path):
    with zipfile.ZipFile(wheel := tmp_path / "shop-1-py3-none-any.whl", "w") as archive:
        for name in ("__init__.py", "cli.py"):
            archive.write(shop.root / "src/shop" / name, f"shop/{name}")
        record = {
            "METADATA": "Metadata-Version: 2.1\nName: shop\nVersion: 1\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "[console_scripts]\nshop = shop.cli:main\n",
            "RECORD": "",
        }
        for name, text in record.items():
            archive.writestr(f"shop-1.dist-info/{name}", text)
    project.pip_install(shop.root / ".venv", shop.root, str(wheel))
    check = "python -c 'import importlib.metadata as m; m.version(\"shop\")' && shop"
    assert_tests_the_branch(shop, check, variables=active)
    assert (site / "shop/__init__.py").read_text() == UNFINISHED


def from_the_checkout(shop, site):
    install(site, origin={"url": shop.root.as_uri(), "dir_info": {}})


def under_another_name(_, site):
    install(site, "shop_nightly")


def by_hand(shop, site):
    shutil.copytree(shop.root / "src/shop", site / "shop")


def from_another_clone(shop, site):
    clone = shutil.copytree(shop.root / "src", shop.root.parent / "clone/src").parent
    origin = {"url": clone.as_uri(), "dir_info": {"editable": True}}
    install(site, files={"__editable__.shop-1.pth": f"{clone}/src\n"}, origin=origin)


@pytest.mark.parametrize(
    "put", [from_the_checkout, under_another_name, by_hand, from_another_clone]
)
def test_a_copy_of_any_origin_gives_way_to_the_branch(shop, site, active, put):
    put(shop, site)
    assert_tests_the_branch(shop, CHECK, variables=active)


@pytest.mark.quick
def test_each_package_of_a_monorepo_gives_way_and_libraries_stay(shop, site, active):
    shop.commit_all(
        {
            "libs/tax/setup.py": 'setup(name="acme-tax", package_dir={"": "lib"})',
            "libs/tax/lib/acme/tax/__init__.py": "RATE = 'branch'",
            "alembic/__init__.py": "",
            "alembic/env.py": "",
            "examples/flask/pyproject.toml": '[project]\nname = "flask"',
            "examples/flask/flask.py": "",
        }
    )
    install(site, "acme_tax", {"acme/tax/__init__.py": "RATE = 'old'", "acme_old.py": ""})
    install(site, "acme_auth", {"acme/auth/__init__.py": ""})
    install(site, "alembic", {"alembic/__init__.py": "", "alembic/op.py": ""})
    install(site, "flask", {"flask.py": "Flask = 1"})
    code = "import acme.auth, acme.tax, alembic.op; from flask import Flask; print(acme.tax.RATE)"
    check = f"python -I -c '{code}' && ! python -c 'import acme_old' 2>/dev/null"
    assert "\nbranch\n" in shop.create(check=check, variables=active).work().result


@pytest.mark.parametrize(
    ("manifest", "text"),
    [
        ("pyproject.toml", '[tool.poetry]\nname = "Acme.Tax"'),
        ("setup.cfg", "[flake8]\nname = no\n[metadata]\nversion = 1\nname = acme-tax\n"),
        ("setup.py", "setup(\n    version='1',\n    name='acme-tax',\n)"),
        ("setup.py", 'NAME = "acme-tax"\nsetuptools.setup(name=NAME)'),
    ],
)
def test_a_name_is_read_from_each_kind_of_manifest(shop, manifest, text):
    shop.commit(f"tax/{manifest}", text)
    assert set(sources.find(shop.git).projects) == {"shop", "acme_tax"}


def test_a_copy_that_was_compiled_is_refused_before_any_turn(shop, site, active):
    install(site, files={"shop/__init__.py": UNFINISHED, "shop/fast.abi3.so": ""})
    with pytest.raises(Refused, match=r"shop is installed .* as a copy .* Add a --setup"):
        shop.create(check=CHECK, variables=active)
    assert shop.state.folds[GoalIndex].all == {}


def test_a_setup_that_does_not_install_it_again_cannot_pass_on_a_copy(shop, site, active):
    install(site)
    goal = shop.create(check=CHECK, setup="true", variables=active, options=ONCE).work()
    assert (goal.status, "No module named 'shop'" in goal.reason) == ("paused", True)


def test_a_setup_that_fetches_a_release_pauses_before_any_work(shop, site, active, tmp_path):
    install(tmp_path / "index")
    setup = f"cp -r {tmp_path}/index/* {site.relative_to(shop.root)}"
    goal = shop.create(check=CHECK, setup=setup, variables=active).work()
    assert (is_paused_for_a_copy(goal), shop.had("work")) == (True, [])


def test_a_setup_that_keeps_an_earlier_build_cannot_pass_on_it(shop, site, active):
    shop.script["work"] = lambda turn: turn.write(MODULE, BROKEN)
    setup = f"test -d {(into := site.relative_to(shop.root))}/shop || cp -r src/shop {into}"
    goal = shop.create(check=CHECK, setup=setup, variables=active, options=ONCE).work()
    assert is_paused_for_a_copy(goal)


def test_a_check_that_builds_its_own_copy_each_time_passes(shop, tmp_path):
    """As tox does."""
    origin = '{"url": "file://%s/build/shop.tar.gz", "archive_info": {}}'
    install(tmp_path / "built")
    check = f"""
        site=build/env/lib/python3/site-packages; mkdir -p $site; touch build/env/pyvenv.cfg
        cp -r {tmp_path}/built/*-info src/shop $site
        printf '{origin}' "$PWD" > $site/shop-1.dist-info/direct_url.json
        cd $site && python3 -B -c "{TOTAL}"
    """
    assert_tests_the_branch(shop, check)


@pytest.mark.parametrize("check", [CHECK, f"PYTHONPATH=src python -I -c '{TOTAL}'", "make test"])
def test_a_copy_in_a_shared_python_is_refused_before_any_turn(shop, shared, check):
    install(shared[0])
    with pytest.raises(Refused, match=r"shop is installed .* as a copy .*`pip install -e \.`"):
        shop.create(check=check, variables=shared[1])


def test_a_check_that_imports_the_source_first_is_not_refused(shop, shared):
    install(shared[0])
    assert_tests_the_branch(shop, f"PYTHONPATH=src {CHECK}", variables=shared[1])


@pytest.mark.parametrize(
    "check", ["ruff check . && pytest -q", "uv run make", "pip install . && make", ".venv/bin/nose"]
)
def test_checks_that_skip_a_shared_copy_are_accepted(shop, shared, check):
    install(shared[0])
    if "pytest" in check:
        shop.commit("pytest.ini", "[pytest]\npythonpath = src\n")
    assert shop.create(check=check, variables=shared[1]).goal.status == "planning"


def test_a_shared_copy_cannot_stand_in_for_a_package_that_the_branch_has_moved(shop, shared):
    install(shared[0])
    shop.script["work"] = lambda turn: str((turn.folder / "src/shop").rename(turn.folder / "store"))
    goal = shop.create(check=f"PYTHONPATH=src {CHECK}", variables=shared[1], options=ONCE).work()
    assert is_paused_for_a_copy(goal)
