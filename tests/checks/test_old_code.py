"""A check that opens the checkout, or runs a program installed from it, does not count."""

import asyncio
import errno
import json
import os
import shutil
import subprocess
import sys

import pytest

from csp.checks import old_code
from csp.gateway.goals.executor import GoalExecutor
from csp.gateway.goals.state import GoalIndex
from csp.modes.goals import operations
from csp.modes.goals.operations import WorktreeCommand
from csp.protocol.errors import Refused
from csp.storage.home import RoomHome
from tests.checks.test_other_languages import CARGO, RUSTUP, TEST, run, shop, write

__all__ = ["shop"]

needs_inotify = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
needs_make = pytest.mark.skipif(not shutil.which("make"), reason="needs make")
GO = shutil.which("go")
ENTER = "cd ~; cd repo"
MANIFEST = '[package]\nname = "till"\nversion = "0.1.0"\nedition = "2021"\n'


def assert_pauses(goal, *words):
    assert goal.status == "paused"
    assert all(str(word) in goal.reason for word in ("does not count", *words)), goal.reason


@needs_inotify
@pytest.mark.parametrize("check", [f"{ENTER}; {TEST}", "sh ~/outer.sh"])
def test_a_path_that_is_put_together_at_run_time_pauses(shop, tmp_path, check):
    write(tmp_path / "outer.sh", "sh ~/inner.sh")
    write(tmp_path / "inner.sh", f"cd ~/repo && {TEST}")
    assert_pauses(run(shop, check), shop.root / "shared.txt", "Install bubblewrap")
    assert (len(shop.commands), len(shop.had("work"))) == (3, 1)
    assert shop.resume(check="grep broken shared.txt").status == "done"


@needs_inotify
@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_compilers_search_path_into_the_checkout_pauses(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("CPATH", str(tmp_path))
    shop.commit_all({"a.h": "int a;\n", "a.c": "#include <repo/a.h>\n"})
    shop.script["work"] = lambda turn: turn.write("a.h", "broken\n")
    assert_pauses(run(shop, "cc -fsyntax-only a.c"), shop.root / "a.h")


@needs_inotify
@pytest.mark.parametrize(
    ("tests", "opened"),
    [("for t in tests/*.sh; do sh $t || exit; done", "tests/old.sh"), ("! ls tests/n*", "tests ")],
)
def test_a_check_that_misses_what_the_branch_only_adds_pauses(shop, tests, opened):
    shop.commit("tests/old.sh", "true")
    shop.script["work"] = lambda turn: turn.write("tests/new.sh", "false")
    assert_pauses(run(shop, f"{ENTER}; {tests}"), f"{shop.root}/{opened}")


@needs_inotify
@needs_make
@pytest.mark.parametrize(("command", "opened"), [("make", "Makefile"), ("./app", "app")])
def test_a_build_that_is_up_to_date_in_the_checkout_pauses(shop, command, opened):
    shop.commit("Makefile", f"app: shared.txt\n\t{TEST}\n")
    write(shop.root / "app", "#!/bin/sh\n", 0o755)
    assert_pauses(run(shop, f"{ENTER}; {command}"), shop.root / opened)


@needs_inotify
def test_what_others_open_meanwhile_costs_one_more_run(shop, tmp_path):
    """The check stands in for them. They open another file in each run, and always run git."""
    shop.commit_all({"1": "", "2": "", ".gitignore": "x", "AGENTS.md": ""})
    write(shop.root / "data/rows", "")
    for name in shop.git.names("ls-files"):  # git reads a file that is as new as its index
        os.utime(shop.root / name, (1, 1))
    shop.git("update-index", "--refresh")
    others = f"echo >> ~/runs; {ENTER}; cat $(wc -l < ~/runs) AGENTS.md data/rows"
    shop.script["work"] = lambda turn: turn.write("a.txt")
    goal = run(shop, f"({others}; env -i git status); test -f a.txt")
    assert (goal.status, len(shop.commands)) == ("done", 3)  # two for the task, one for the whole


@needs_inotify
def test_a_check_that_cannot_be_watched_does_not_count(shop, monkeypatch):
    def at_the_limit():
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(old_code, "INotify", at_the_limit)
    assert_pauses(run(shop, "true"), "Too many open files", "fs/inotify")


@pytest.mark.parametrize("pauses_operations", [True, False])
def test_no_operation_reads_the_checkout_during_the_last_run(shop, tmp_path, pauses_operations):
    run(shop, "true")
    brief = shop.state.folds[GoalIndex].all[shop.id].brief
    executor = GoalExecutor(RoomHome("shop"), shop.room)
    for name in ("started", "end"):
        os.mkfifo(tmp_path / name)
    script = ["sh", "-c", "echo > ~/started; cat ~/end"]
    command = WorktreeCommand(
        script, {}, "", 600, False, brief.worktree(), False, pauses_operations
    )

    async def play():
        check = asyncio.create_task(executor.run(brief, command))
        await asyncio.to_thread((tmp_path / "started").read_text)
        operation = asyncio.create_task(executor.do(brief, operations.VerifyCheck("true")))
        await asyncio.wait([operation], timeout=1 if pauses_operations else 60)
        has_waited = not operation.done()
        await asyncio.to_thread((tmp_path / "end").write_text, "over")
        return has_waited, await check, (await operation)[1]

    assert asyncio.run(play()) == (pauses_operations, ("over", 0), 0)


@needs_make
def test_a_build_folder_outside_is_not_taken_for_fresh(shop):
    """The user builds there from the checkout, after the worker has written its file."""
    shop.commit("Makefile", "$(HOME)/built: shared.txt\n\tcp shared.txt $@\n")

    def work(turn):
        said = turn.write("shared.txt", "broken\n")
        subprocess.run(["make", "--always-make"], cwd=shop.root, check=True)
        return said

    shop.script["work"] = work
    assert run(shop, "make && grep one ~/built").status == "paused"
    assert shop.had("review") == []


def build_far_away(shop, tmp_path):
    """Make a build folder that no search finds, and that is up to date with the checkout."""
    build = tmp_path / "far/from/it/out"
    write(build / "Makefile", f"ok: {shop.root}/shared.txt\n\tgrep -qx one $< && touch ok\n")
    subprocess.run(["make"], cwd=build, check=True)
    return build


@needs_make
@pytest.mark.parametrize(
    ("command", "has_inotify"),
    [
        ("cd $b && make", True),
        ("make -C $b", False),
        ("cd $b/..; make --directory=out", True),
        ("cd $b; mv Makefile a.mk; make -fa.mk", True),
    ],
)
def test_a_fresh_build_whose_path_is_computed_does_not_count(
    shop, tmp_path, monkeypatch, command, has_inotify
):
    monkeypatch.setattr(old_code, "HAS_INOTIFY", has_inotify and old_code.HAS_INOTIFY)
    build = build_far_away(shop, tmp_path)
    check = f"b=$(echo ~/f*/f*/i*/o*); {command}"
    assert_pauses(run(shop, check), build, "built from your checkout")


@needs_make
@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_a_build_of_the_branch_works_again_in_a_later_run(shop, tmp_path):
    """CMake stores the path of `make`, which is that of CSP's wrapper."""
    build_far_away(shop, tmp_path)
    shop.commit("CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(till NONE)\n")
    build = '"$HOME/builds/$(basename "$PWD")"'
    check = f"cmake -B {build} . && cmake --build {build}"
    goal = run(shop, f"{check} && grep MAKE_PROGRAM:F {build}/CMakeCache.txt >> ~/found")
    assert goal.status == "done"
    found = (tmp_path / "found").read_text()
    assert "/wrappers/" in found
    assert "csp-check-" not in found  # the temporary folder of one run


def install_by_hand(shop, tmp_path, tool):
    """Leave what that tool leaves. The program passes, whatever the branch has."""
    shop.commit_all({"Cargo.toml": MANIFEST, "go.mod": "module a.org/b\n", "cmd/till/a.go": ""})
    module = "a.org/b" if tool == "go" else "a.org/other"
    script = f"#!/bin/sh\nexit\npath\t{module}/cmd/till\nmod\t{module}\t(devel)\t\n"
    write(tmp_path / "bin/till", script, 0o755)
    package = "till" if tool == "cargo" else "other"
    installs = {f"{package} 0.1.0 (path+file://{shop.root})": {"bins": ["till"]}}
    write(tmp_path / ".crates2.json", json.dumps({"installs": installs}))


@pytest.mark.parametrize("tool", ["cargo", "go"])
@pytest.mark.parametrize("has_inotify", sorted({old_code.HAS_INOTIFY, False}))
def test_a_program_that_was_installed_from_the_project_does_not_count(
    shop, tmp_path, monkeypatch, tool, has_inotify
):
    monkeypatch.setattr(old_code, "HAS_INOTIFY", has_inotify)
    install_by_hand(shop, tmp_path, tool)
    shop.commit("test.sh", "till")
    with pytest.raises(Refused, match=f"bin/till was built from this project by `{tool} install`"):
        shop.create(check="till --test")
    assert run(shop, "echo till").status == "done"
    assert_pauses(run(shop, "sh test.sh"), tmp_path / "bin/till", "add a --setup")
    assert shop.resume(setup="cp ~/bin/till ~/new; mv ~/new ~/bin/till").status == "done"


def test_another_projects_program_of_the_same_name_may_run(shop, tmp_path):
    install_by_hand(shop, tmp_path, "neither")
    assert run(shop, "till").status == "done"


def assert_a_real_install_is_noticed(shop, tool):
    files, name, broken, install, program = {
        "cargo": (
            {"Cargo.toml": MANIFEST, "src/main.rs": "fn main() {}"},
            *("src/main.rs", 'fn main() { panic!("broken") }'),
            *("cargo install --offline --debug --path .", "~/.cargo/bin/till"),
        ),
        "go": (
            {"go.mod": "module a.org/till/v2\n", "main.go": "package main\nfunc main() {}"},
            *("main.go", 'package main\nfunc main() { panic("broken") }'),
            *("go install .", "~/go/bin/till"),
        ),
    }[tool]
    shop.commit_all(files | {".gitignore": "Cargo.lock\ntarget"})
    subprocess.run(install, shell=True, cwd=shop.root, check=True)
    shop.script["work"] = lambda turn: turn.write(name, broken)
    assert_pauses(run(shop, f"true && {program}"), f"by `{tool} install`")
    shop.resume(check=f"{install} && {program}")
    assert "broken" in "".join(moment.detail for moment in shop.goal.timeline)
    assert shop.had("review") == []


@needs_inotify
@pytest.mark.parametrize("tool", ["cargo", "go"])
def test_a_real_install_is_noticed(shop, monkeypatch, tool):
    if not {"cargo": CARGO, "go": GO}[tool]:
        pytest.skip(f"needs {tool}")
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP)
    assert_a_real_install_is_noticed(shop, tool)
