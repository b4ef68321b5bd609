"""A branch that needs a package which nothing installs pauses at once, and names the setup."""

import os
import re
import shlex
import zipfile
from pathlib import Path

import pytest

from csp.checks import commands
from csp.checks.missing_packages import manifests
from csp.gateway.goals import creation
from csp.protocol.goals import CreateGoal
from tests.checks.test_isolation import shop
from tests.support import python_project as project
from tests.support.python_project import FILES

__all__ = ["shop"]

WITH_PAD = FILES["pyproject.toml"] + 'dependencies = ["pad>=1"]\n'
SITE = "lib/*/site-packages"


def offer_a_wheel(folder, monkeypatch):
    with zipfile.ZipFile(folder / "pad-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("pad.py", "")
        wheel.writestr("pad-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: pad\nVersion: 1\n")
        wheel.writestr("pad-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("pad-1.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))


def setup_in(text):
    return shlex.split(re.search(r"`csp goal resume g1 --setup (.*?)`", text)[1])[0]


@pytest.mark.parametrize("is_active", [True, False])
def test_the_setup_that_is_named_finishes_the_goal(shop, tmp_path, monkeypatch, is_active):
    project.add_pip(project.make_environment(shop.root / ".venv"))
    offer_a_wheel(tmp_path, monkeypatch)

    def add_and_install(turn):
        (next(turn.folder.glob(f".venv/{SITE}")) / "pad.py").touch()
        return turn.write("pyproject.toml", WITH_PAD)

    shop.script["work"] = add_and_install
    variables = project.activated(shop.root / ".venv") if is_active else {}
    goal = shop.create(check=".venv/bin/python -c 'import pad'", variables=variables).work()
    assert goal.status == "paused"
    assert "changes the project's dependencies in pyproject.toml" in goal.result
    assert "does not get the packages that a worker installs" in goal.result
    assert "`csp goal resume g1`" not in goal.result  # which would not help
    assert shop.resume(setup=setup_in(goal.result)).status == "done"
    assert [turn.step for turn in shop.turns] == ["plan", "work", "review"]
    assert not list(shop.root.glob(f".venv/{SITE}/pad*"))


def test_a_plain_resume_sends_the_failure_to_the_worker(shop):
    project.make_environment(shop.root / ".venv")
    without = FILES["pyproject.toml"]
    files = iter([("pyproject.toml", WITH_PAD), ("a.txt", ""), ("pyproject.toml", without)])
    shop.script["work"] = lambda turn: turn.write(*next(files))
    assert (shop.create().work().status, len(shop.had("work"))) == ("paused", 1)
    assert shop.resume().status == "done"
    assert "passed without what the branch asks for" in shop.had("work")[2].prompt


PIP = "uv pip install -q -p .venv/bin/python"
UV_LOCK = 'package = [{name = "already-here", version = "2.0"}, {name = "pad", version = "1"}]'
NODE = '{"devDependencies": {"pad": "1"}}'


@pytest.mark.parametrize(
    ("before", "after", "setup", "advised"),
    [
        ({}, {"requirements-dev.txt": "pad  # why\n"}, "", f"{PIP} -r ./requirements-dev.txt"),
        ({}, {"setup.py": "setup(extras_require={'a': ['pad']})"}, "", f"{PIP} pad"),
        ({}, {"setup.cfg": "[options]\ninstall_requires =\n  pad\n"}, "", f"{PIP} pad"),
        ({}, {"pyproject.toml": "[dependency-groups]\ndev = ['pad']"}, "", f"{PIP} pad"),
        ({"poetry.lock": ""}, {"pyproject.toml": WITH_PAD}, "", "poetry lock && poetry install"),
        ({"yarn.lock": ""}, {"app/package.json": NODE}, "make", "make && yarn install"),
        ({}, {"web/package.json": NODE}, "", "(cd web && npm install)"),
        ({}, {"package.json": NODE}, "npm ci", ""),
        ({}, {"package.json": NODE}, "uv sync", "uv sync && npm install"),
        ({}, {"package.json": '{"version": "2"}'}, "", ""),
        ({}, {"requirements.txt": "Already.Here\n"}, "", ""),
        ({"requirements.txt": "already-here"}, {"requirements.txt": "already-here>=1"}, "", ""),
        ({}, {"requirements.txt": "pad; python_version < '3'\n-r base.txt\n-e ."}, "", ""),
        ({}, {"constraints.txt": "pad==1\nalready-here<1"}, "", f"{PIP} 'already-here<1'"),
        ({}, {"uv.lock": UV_LOCK}, "", f"{PIP} already_here==2.0"),
        (
            {},
            {"uv.lock": UV_LOCK},
            ".venv/bin/pip install a",
            f".venv/bin/pip install a && {PIP} already_here==2.0",
        ),
        ({}, {"tests/fixtures/package.json": NODE}, "", ""),
    ],
)
def test_the_setup_fits_the_project(shop, before, after, setup, advised):
    (project.make_environment(shop.root / ".venv") / "already_here-1.0.dist-info").mkdir()
    shop.commit_all(before | {"README": ""})
    brief = creation.brief_for(shop.room, CreateGoal(text="x", setup=setup), shop.site())
    shop.commit_all(after)
    advice, named = commands.advice_on_dependencies(brief, "true", "HEAD", str(shop.root))
    quoted = advice.partition(f"resume {brief.id} --setup ")[2].removesuffix("`")
    assert shlex.split(quoted) == ([advised] if advised else [])
    assert named == (advised or "")


def test_a_check_that_passes_with_the_old_version_pauses_until_the_new_one_is_there(
    shop, tmp_path, monkeypatch
):
    site = project.make_environment(shop.root / ".venv")
    project.add_pip(site)
    (record := site / "pad-0.5.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: pad\nVersion: 0.5\n")
    (record / "RECORD").write_text("pad-0.5.dist-info/METADATA,,\npad-0.5.dist-info/RECORD,,\n")
    offer_a_wheel(tmp_path, monkeypatch)
    shop.commit("pyproject.toml", WITH_PAD.replace(">=1", ""))
    shop.script["work"] = lambda turn: turn.write("pyproject.toml", WITH_PAD)
    goal = shop.create(check=".venv/bin/python -V").work()
    assert (goal.status, "the check lacks pad>=1" in goal.result) == ("paused", True)
    assert (shop.resume(setup=setup_in(goal.result)).status, len(shop.had("work"))) == ("done", 1)


def test_a_lock_file_counts_for_a_package_at_any_depth(shop):
    shop.commit(".gitignore", "node_modules\n")
    (pad := shop.root / "node_modules/a/node_modules/pad").mkdir(parents=True)
    (pad / "package.json").write_text('{"version": "1.0.0"}')
    lock = '{"packages": {"node_modules/a/node_modules/pad": {"version": "%s"}}}'
    versions = iter(["1.0.1", "1.0.0"])
    shop.script["work"] = lambda turn: turn.write("package-lock.json", lock % next(versions))
    assert setup_in(shop.create(check="true").work().result) == "rm -rf node_modules && npm install"
    assert shop.resume().status == "done"
    assert "the check lacks pad@1.0.1" in shop.had("work")[1].prompt


def test_a_new_dependency_pauses_a_goal_with_no_virtual_environment(shop):
    shop.script["work"] = lambda turn: turn.write("pyproject.toml", WITH_PAD)
    goal = shop.create(check="true", variables={"PATH": os.defpath, "VIRTUAL_ENV": ""}).work()
    assert (goal.status, "is missing, or give a --setup" in goal.result) == ("paused", True)


@pytest.mark.parametrize(
    ("name", "text", "fits", "does_not"),
    [
        *(
            ("package.json", f'{{"dependencies": {{"pad": "{wanted}"}}}}', fits, does_not)
            for wanted, fits, does_not in [
                ("^1.2.3", "1.9.0", "2.0.0"),
                ("^0.2.3", "0.2.9", "0.3.0"),
                ("~1.2.3", "1.2.9", "1.3.0"),
                ("1.x || >= 3 <4", "3.1.0", "2.0.0"),
                ("1.2 - 2", "2.9.0", "3.0.0"),
                ("npm:other@1.0.0-next.2", "1.0.0-next.2", "1.0.0"),
            ]
        ),
        ("pyproject.toml", "[tool.poetry.dependencies]\npython = '3'\npad = '^1.2'", "1.9", "1.1"),
        ("Pipfile", "[packages]\npad = {version = '==1.2'}", "1.2.0", "1.2.1"),
        ("requirements.txt", "pad==1.2 \\\n  --hash=sha256:00\n", "1.2", "1.3"),
        ("Pipfile.lock", '{"_meta": {"a": 6}, "default": {"pad": {"version": "==2"}}}', "2", "1"),
        ("yarn.lock", '"@a/pad@^1", "@a/pad@1":\n  version "1.2.0"\n', "1.2.0", "1.1.0"),
        (
            "pnpm-lock.yaml",
            "packages:\n\n  '@a/pad@1.2.0':\n    resolution: {}\n",
            "1.2.0",
            "1.1.0",
        ),
    ],
)
def test_each_way_to_ask_for_a_version_is_read(name, text, fits, does_not):
    (wanted,) = manifests.read(Path(name), text)
    assert (wanted.allows(fits), wanted.allows(does_not)) == (True, False)
