"""Which files are listed, with git itself as the judge."""

import os
import shutil

import pytest

from csp.git.listing import files_under, is_secret
from csp.protocol.errors import Refused
from tests.support.desk import CommandContext
from tests.support.repositories import git, make_repository, write_files


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return make_repository(tmp_path / "shop", {".gitignore": "build/", "build/tracked.py": ""})


def test_the_global_ignore_file_and_the_index_count(shop, tmp_path):
    write_files(tmp_path, {"config/git/ignore": "*.local.json"})
    write_files(shop, dict.fromkeys(["settings.local.json", "build/made.py", "é y/new\n.py"], ""))
    assert files_under(shop) == [".gitignore", "build/tracked.py", "é y/new\n.py"]


def test_a_worktree_has_the_repositorys_own_ignore_file(shop, tmp_path):
    git(shop, "worktree", "add", "-q", worktree := tmp_path / "fix")
    write_files(shop, {".git/info/exclude": "mine"})
    write_files(worktree, {"mine": ""})
    assert files_under(worktree) == [".gitignore", "build/tracked.py"]


def test_a_submodule_goes_by_its_own_rules(shop, tmp_path):
    origin = make_repository(tmp_path / "origin", {".gitignore": "*.o"})
    git(shop, "submodule", "add", "-q", origin, "lib")
    write_files(shop / "lib", {"a.o": "", "build/b.c": ""})
    inside = [name for name in files_under(shop) if name.startswith("lib/")]
    assert inside == ["lib/.gitignore", "lib/build/b.c"]


def test_a_worktree_inside_the_checkout_is_not_listed_with_it(shop):
    git(shop, "worktree", "add", "-q", "trees/fix")
    assert files_under(shop) == [".gitignore", "build/tracked.py"]


def test_a_tracked_file_that_is_gone_or_behind_a_link_is_not_listed(shop, tmp_path):
    (shop / ".gitignore").unlink()
    (shop / "build").rename(tmp_path / "outside")
    (shop / "build").symlink_to(tmp_path / "outside")
    assert files_under(shop) == []


def test_a_subfolder_has_the_rules_above_it_unless_they_ignore_it_whole(shop):
    names = ("src/a.py", "src/a.log", "src/made/b.py", "env/lib/c.log", "logs/d.log")
    write_files(shop, dict.fromkeys(names, "") | {".gitignore": "*.log\n/src/made\nenv/"})
    assert files_under(shop / "src") == ["a.py"]
    assert files_under(shop / "logs") == []
    assert files_under(shop / "env" / "lib") == ["c.log"]


def test_a_repository_that_git_cannot_read_is_not_guessed_at(shop):
    (shop / ".git/index").write_text("damaged")
    with pytest.raises(Refused, match="index"):
        files_under(shop)


def test_outside_a_repository_the_ignore_files_decide(shop):
    names = ("a.log", "keep/a.log", "keep/b.log", "build/x", "src/a.py", "src/top", "top")
    rules = {".gitignore": "\ufeff*.log\r\n[z-a]\r\nbuild/\r\n/top", "keep/.gitignore": "!a.log"}
    write_files(shop, dict.fromkeys(names, "") | rules)
    by_git = set(files_under(shop)) - {"build/tracked.py"}
    shutil.rmtree(shop / ".git")
    assert set(files_under(shop)) == by_git


async def test_an_api_seats_tools_list_what_git_lists(shop, tmp_path):
    write_files(tmp_path, {"config/git/ignore": "*.local.json"})
    write_files(
        shop, {"a.local.json": "zebra", "build/tracked.py": "zebra", "build/made.py": "zebra"}
    )
    bench = CommandContext(shop).bench
    assert (await bench.use("grep", {"pattern": "zebra"})).text == "build/tracked.py:1:zebra"
    assert (await bench.use("glob", {"pattern": "*.{py,json}"})).text == "build/tracked.py"
    listed = await bench.use("list", {})
    assert listed.text == ".gitignore\nbuild/\n[Left out: 1 that git ignores.]"


def test_a_plain_folder_lists_no_link_and_no_pipe(tmp_path):
    write_files(root := tmp_path / "plain", {".gitignore": "b", "a": "", "b": "", "sub/c": ""})
    (root / "link").symlink_to(root / "a")
    (root / "linked").symlink_to(root / "sub")
    os.mkfifo(root / "pipe")
    assert files_under(root) == [".gitignore", "a", "sub/c"]


def test_secrets_are_known_by_name():
    secret = ".env a/.env.local prod.env id_rsa a/tls.KEY .aws/config secrets.yaml secrets/db"
    harmless = ".env.example env.py id_rsa.pub keys.py secrets.py secrets/vault.go monkey"
    assert [name for name in f"{secret} {harmless}".split() if is_secret(name)] == secret.split()
