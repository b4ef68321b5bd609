"""With no sandbox, shell, make, Go and Rust checks test the branch, or are refused."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from csp.modes.engine.actions import RunCommand
from csp.protocol.errors import Refused
from tests.support.shop import Shop

TEST = "grep -qx one shared.txt"  # passes in the checkout, and not on the broken branch
CARGO = shutil.which("cargo")
RUSTUP = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CODE", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    for name in ("CARGO_HOME", "CARGO_TARGET_DIR", "GOPATH", "GOWORK"):
        monkeypatch.delenv(name, raising=False)
    shop = Shop(tmp_path, settings={"goals": {"sandbox": False}})
    shop.script["work"] = lambda turn: turn.write("shared.txt", "broken\n")
    return shop


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def run(shop, check, **wanted):
    return shop.create(check=check, options={"attempts": "1"}, **wanted).work()


@pytest.mark.parametrize(
    ("name", "text", "check"),
    [
        ("test.sh", f"cd ~/repo && {TEST}", "sh test.sh"),
        ("ci/test.sh", f'cd "$CODE/repo" && {TEST}', "sh ci/*.sh"),
        ("run-tests", f"cd ${{HOME}}/link && {TEST}", "sh run-tests"),
        ("Makefile", f"test:\n\tcd $(HOME)/repo && {TEST}\n", "make test"),
        ("test.sh", "~/repo/build/app", "sh test.sh"),
    ],
)
def test_a_tracked_script_that_names_the_checkout_is_refused(shop, tmp_path, name, text, check):
    (tmp_path / "link").symlink_to(shop.root)
    write(shop.root / "build/app", "#!/bin/sh\n", 0o755)
    shop.commit(name, text)
    with pytest.raises(Refused, match=f"{name} contains the path of your checkout"):
        shop.create(check=check)


@pytest.mark.parametrize(
    ("name", "text", "check"),
    [
        ("bin/run-tests", f"#!/bin/sh\ncd ~/repo && {TEST}", "run-tests"),
        ("ci/test.sh", f"cd ~/repo && {TEST}", "sh ~/ci/test.sh"),
        ("out/build.ninja", "build a.o: cc ../repo/shared.txt", "ninja -C ~/out"),
        ("e2e/Cargo.toml", 'a = { path = "../repo" }', "cd ../e2e && cargo test"),
        (".cargo/config.toml", '[patch.crates-io]\na = { path = "repo" }', "cargo test"),
        ("go.work", "use ./repo", "go test example.com/a/..."),
        ("work/all.work", "use ../repo", "go test example.com/a/..."),
    ],
)
def test_an_outside_file_that_names_the_checkout_is_refused(
    shop, tmp_path, monkeypatch, name, text, check
):
    shop.commit_all({"Cargo.toml": "", "go.mod": ""})
    write(tmp_path / name, text, 0o755 if name.startswith("bin/") else 0o644)
    if name == "work/all.work":
        monkeypatch.setenv("GOWORK", str(tmp_path / name))
    with pytest.raises(Refused, match=f"{name} contains the path of your checkout"):
        shop.create(check=check)


def test_go_without_modules_is_refused_in_gopath(tmp_path, monkeypatch):
    monkeypatch.setenv("GOPATH", str(tmp_path))
    (tmp_path / "src").mkdir()
    shop = Shop(tmp_path / "src", settings={"goals": {"sandbox": False}})
    shop.commit("main.go", "")
    with pytest.raises(Refused, match="GOPATH"):
        shop.create(check="go test ./...")
    shop.commit("go.mod", "")
    shop.create(check="go test ./...")


@pytest.mark.parametrize(
    "check", [f"cd $CODE/repo && {TEST}", f'. ./.env; cd "$TOP" && {TEST}', f"eval cd $TOP; {TEST}"]
)
def test_a_path_that_begins_with_a_variable_leads_to_the_branch(shop, monkeypatch, check):
    monkeypatch.setenv("TOP", "~/repo")
    write(shop.root / ".env", "TOP=$HOME/repo\n")
    assert run(shop, check).status == "paused"
    shop.script["work"] = lambda turn: turn.write("a.txt")
    assert run(shop, check).status == "done"


def test_a_script_that_the_branch_points_at_the_checkout_fails(shop):
    shop.commit("test.sh", TEST)
    shop.script["work"] = lambda turn: turn.write("test.sh", f"cd {shop.root} && {TEST}")
    goal = run(shop, "sh test.sh")
    assert (goal.status, "test.sh contains the path" in goal.result) == ("paused", True)


def test_a_copied_build_file_that_leads_to_the_checkout_pauses(shop):
    write(shop.root / "config.mk", f"TOP={shop.root}\n")
    check = f'. ./*.mk; cd "$TOP" && {TEST}'
    goal = run(shop, check, setup="cp ~/repo/*.mk .")
    assert (goal.status, f"opened {shop.root}/shared.txt" in goal.reason) == ("paused", True)


def test_ordinary_scripts_and_settings_are_accepted(shop, tmp_path):
    script = f'# Clone it to ~/repo.\ncd "$(dirname "$0")/.." && ls ~/repo/.env $HOME && {TEST}'
    shop.commit_all({"ci/test.sh": script, "Cargo.toml": "", "ci.yml": "run: cd ~/repo"})
    write(shop.root / ".env", "")
    write(tmp_path / ".cargo/config.toml", '[alias]\nt = "test -p repo"')
    write(tmp_path / "go.work", "use ./repo")  # this is no Go project
    write(tmp_path / "other.sh", "cd ~/repo")  # and the check does not run this
    shop.script["work"] = lambda turn: turn.write("a.txt")
    write(tmp_path / "last.log", f"{shop.root}/shared.txt")
    assert run(shop, "ls ~ .git > ~/last.log && sh ci/test.sh").status == "done"


def test_a_script_that_names_a_shared_build_folder_is_refused(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "builds"))
    shop.commit_all({"Cargo.toml": "", "test.sh": "cargo build && ~/builds/debug/a"})
    with pytest.raises(Refused, match="names the folder of your own builds"):
        shop.create(check="sh test.sh")


@pytest.mark.skipif(not CARGO, reason="needs Cargo")
@pytest.mark.parametrize("is_a_variable", [True, False])
def test_cargo_does_not_reuse_what_was_built_from_the_checkout(
    shop, tmp_path, monkeypatch, is_a_variable
):
    """In a shared folder, Cargo takes any build that is newer than the sources for theirs."""
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP)
    if is_a_variable:
        monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "builds"))
    else:
        write(tmp_path / ".cargo/config.toml", '[build]\ntarget-dir = "builds"')
    manifest = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n'
    files = {"Cargo.toml": manifest, "src/main.rs": "fn main() {}", ".gitignore": "Cargo.lock"}
    shop.commit_all(files)
    shop.script["work"] = lambda turn: turn.write("src/main.rs", "fn main() { panic!() }")
    shop.create(check="cargo build --offline && ~/builds/debug/a", options={"attempts": "1"})
    shop.work(until=lambda: any(isinstance(job, RunCommand) for job in shop.running()))
    subprocess.run([CARGO, "build", "--offline", "--quiet"], cwd=shop.root, check=True)
    assert "panicked" in shop.work().result
    assert shop.had("review") == []
    subprocess.run([tmp_path / "builds/debug/a"], check=True)  # the user's build is still theirs
