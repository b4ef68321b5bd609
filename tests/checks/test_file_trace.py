"""With no sandbox, a trace shows each path that a check looks up, and changes nothing else."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from csp.checks import file_trace, sandbox, tracer
from csp.protocol.errors import Refused
from tests.checks.test_old_code import ENTER, assert_pauses, build_far_away, needs_make
from tests.checks.test_other_languages import run, write
from tests.support.sandbox import PATIENCE
from tests.support.shop import Shop

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's ptrace")


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(sandbox, "available", lambda: None)
    shop = Shop(tmp_path)
    shop.script["work"] = lambda turn: turn.write("shared.txt", "broken\n")
    return shop


def traced(folder, *command, under=(), **options):
    log = folder / "log"
    words = [*under, *file_trace.command_line(log), *command]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False, **options)
    return done, file_trace.read(log)


@pytest.mark.parametrize(
    "lookup",
    [
        "os.path.exists('inner/wanted')",
        "os.access('inner/wanted', os.F_OK)",
        "os.access('wanted', os.F_OK, dir_fd=os.open('inner', 0))",
        "os.chdir('inner'); os.path.exists('/proc/self/cwd/wanted')",
        "os.symlink('inner', 'link'); os.path.exists('link/wanted'); os.unlink('link')",
        "os.path.exists(f'/dev/fd/{os.open(\"inner\", 0)}/wanted')",
        "os.path.exists('link/wanted'); os.symlink('inner', 'link'); os.path.exists('link/wanted')",
        "os.symlink('inner/..', 'link'); os.path.exists('link/inner/wanted')",
        "os.symlink('/', 'inner/wanted'); os.path.exists('inner/wanted/etc')",
        "os.symlink('loop', 'loop'); os.path.exists('loop'); os.path.exists('inner/wanted')",
        "os.path.exists('/proc/1/exe'); os.path.exists('/proc/2/exe'); os.mkdir('inner/wanted')",
        "ctypes.CDLL(None).link(b'inner/wanted', b'copy')",
        "ctypes.CDLL(None).rename(b'inner/wanted', b'moved')",
        "ctypes.CDLL(None).unlink(b'inner/wanted')",
        "words = ['sh', '-c', '! test -e inner/wanted']\n"
        "threading.Thread(target=os.execv, args=['/bin/sh', words]).start()",
        "threading.Thread(target=os.path.exists, args=['inner/wanted']).start()",
        "subprocess.run(['/bin/sh', '-c', 'test -e inner/wanted'], env={}, start_new_session=True)",
    ],
)
def test_a_lookup_of_a_missing_file_is_logged_by_its_real_path(tmp_path, lookup):
    (tmp_path / "inner").mkdir()
    script = f"import ctypes, os, subprocess, threading; {lookup}"
    done, trace = traced(tmp_path, sys.executable, "-I", "-S", "-c", script)
    assert (done.returncode, trace.is_complete) == (0, True), done.stderr
    assert trace.has_looked_up(tmp_path / "inner/wanted")


@pytest.mark.parametrize(
    ("processor", "header"), [("x86_64", "**/asm/unistd_64.h"), ("aarch64", "asm-generic/unistd.h")]
)
def test_the_numbers_of_the_calls_are_the_kernels(processor, header):
    if not (path := next(Path("/usr/include").glob(header), None)):
        pytest.skip("needs the headers of Linux")
    defined = re.findall(r"#define __NR(?:3264)?_(?:new)?(\w+)\s+(\d+)", path.read_text())
    numbers = {name: int(number) for name, number in defined}
    assert tracer.system_calls(processor).items() <= numbers.items()


@pytest.mark.parametrize("step", ["ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)", "os.setuid(65534)"])
def test_a_process_that_protects_itself_is_followed_in_a_container(tmp_path, step):
    """Root has no CAP_SYS_PTRACE there. The steps are those of ssh-agent and of apt."""
    is_root = os.getuid() == 0
    if not (shutil.which("setpriv") and (is_root or "setuid" not in step)):
        pytest.skip("needs setpriv, and root to change the user")
    container = ["setpriv", "--bounding-set", "-sys_ptrace"] if is_root else []
    script = f"import ctypes, os; {step}; os.path.exists('/wanted')"
    done, trace = traced(tmp_path, sys.executable, "-I", "-S", "-c", script, under=container)
    assert (done.returncode, trace.is_complete) == (0, True), done.stderr
    assert trace.has_looked_up(Path("/wanted"))


def test_a_log_that_does_not_fit_on_the_disk_is_not_complete(tmp_path):
    done, trace = traced(tmp_path, "/bin/sh", "-c", "ln -s /dev/full log.part")
    assert (done.returncode, trace.is_complete) == (0, False)
    assert "No space left" in done.stderr


@pytest.mark.parametrize(
    "script",
    [
        "cat; exit 3",
        "env | sort",
        "yes | head -n 1",
        "ls /proc/self/fd",
        "trap 'echo caught' TERM; kill $$; echo over",
        "sleep 60 & kill -STOP $!; kill -CONT $!; kill $!; wait $! 2> /dev/null; echo $?",
    ],
)
def test_a_command_behaves_as_it_does_without_the_trace(tmp_path, script):
    options = {"env": {"PATH": os.defpath}, "input": "given"}
    command = ["/bin/sh", "-c", script]
    plain = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=False, **options
    )
    done, _ = traced(tmp_path, *command, **options)
    assert (done.returncode, done.stdout) == (plain.returncode, plain.stdout)


def test_a_background_process_ends_with_the_command(tmp_path):
    """The output ends only when every process that has the pipe is gone."""
    script = "setsid sleep 600 & echo started"
    done, _ = traced(tmp_path, "/bin/sh", "-c", script, timeout=PATIENCE)
    assert done.stdout == "started\n"


def test_a_check_that_only_asks_whether_a_deleted_file_exists_does_not_count(shop):
    def delete(turn):
        (turn.folder / "shared.txt").unlink()
        return "Deleted."

    shop.script["work"] = delete
    assert_pauses(run(shop, f"{ENTER}; test -f shared.txt"), f"looked for {shop.root}/shared.txt")
    assert shop.resume(check="! test -f shared.txt").status == "done"


def test_a_check_that_misses_an_added_file_does_not_count(shop):
    shop.script["work"] = lambda turn: turn.write("core.dump")
    assert_pauses(run(shop, f"{ENTER}; ! test -e core.dump"), shop.root / "core.dump")


def test_a_check_may_look_at_the_users_own_files_and_use_git(shop):
    write(shop.root / "data/rows", "1")
    assert run(shop, f"git status && git log && ({ENTER}; cat data/rows)").status == "done"


@needs_make
@pytest.mark.parametrize("part", ["check", "setup"])
def test_a_fresh_build_elsewhere_does_not_count_if_make_is_run_by_its_path(shop, tmp_path, part):
    build_far_away(shop, tmp_path)
    wanted = {"check": "true", part: f"{shutil.which('make')} -C $(echo ~/f*/f*/i*/o*)"}
    assert_pauses(run(shop, **wanted), shop.root / "shared.txt")


@pytest.mark.skipif(not (shutil.which("cmake") and shutil.which("ninja")), reason="needs both")
@pytest.mark.parametrize("command", ["ninja", "test -f ok"])
def test_a_fresh_build_by_cmake_elsewhere_does_not_count(shop, tmp_path, command):
    rules = """project(till NONE)
        add_custom_command(OUTPUT ok DEPENDS shared.txt
            COMMAND grep -qx one ${CMAKE_SOURCE_DIR}/shared.txt COMMAND touch ok)
        add_custom_target(tests ALL DEPENDS ok)"""
    shop.commit("CMakeLists.txt", f"cmake_minimum_required(VERSION 3.10)\n{rules}\n")
    build = tmp_path / "far/from/it/out"
    making = f"cmake -G Ninja -S repo -B {build} && ninja -C {build}"
    subprocess.run(making, shell=True, cwd=tmp_path, check=True)
    assert_pauses(run(shop, f"cd ~/f*/f*/i*/o* && {command}"), build, "built from your checkout")
    assert shop.resume(check="grep broken shared.txt").status == "done"


def test_a_check_that_copies_old_code_only_in_its_first_run_does_not_count(shop):
    check = f"test -f ~/cache || ({ENTER}; cp shared.txt ~/cache); grep one ~/cache"
    assert_pauses(run(shop, check), shop.root / "shared.txt")


def test_a_listing_counts_while_another_program_opens_gits_index(shop):
    shop.script["work"] = lambda turn: turn.write("core.dump")
    check = f"{ENTER}; cat .git/index > /dev/null; ! ls | grep dump"
    assert_pauses(run(shop, check), f"looked for {shop.root} ")


def test_a_check_that_reads_the_checkouts_version_of_a_submodule_does_not_count(shop):
    library = shop.git.at(str(shop.root / "library"))
    write(shop.root / "library/version", "old")
    library("init", "--quiet")
    library("add", ".")
    library(*library.identity(), "commit", "--quiet", "--message", "old")
    shop.git("add", "library")
    shop.commit("a.txt", "")
    shop.create(check=f"{ENTER}; cat library/version", options={"attempts": "1"})
    library(*library.identity(), "commit", "--quiet", "--allow-empty", "--message", "other")
    assert_pauses(shop.work(), shop.root / "library/version")


def test_a_check_that_empties_the_temporary_folder_still_counts(shop):
    check = "rm -r $(dirname $(tr '\\0' '\\n' < /proc/$PPID/cmdline | grep /lookups$))"
    assert run(shop, check).status == "done"


def test_a_check_whose_trace_is_lost_does_not_count(shop):
    check = "mkdir $(tr '\\0' '\\n' < /proc/$PPID/cmdline | grep /lookups$).part"
    assert_pauses(run(shop, check), "could not see which files")


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_check_that_fails_without_ptrace_pauses_with_the_fix(shop):
    assert_pauses(run(shop, "strace true"), "cannot run while CSP traces it")
    assert shop.resume(check="strace true || echo skipped").status == "done"


def test_a_goal_is_refused_where_nothing_can_be_traced(shop, monkeypatch):
    monkeypatch.setattr(file_trace, "is_available", lambda: False)
    with pytest.raises(Refused, match="neither bubblewrap nor ptrace"):
        shop.create()
