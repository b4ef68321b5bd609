"""Which files are listed, with git itself as the judge."""

import os
import random
import shutil
import subprocess

import pytest

from csp.workspace.listing import files_under, is_secret

NAMES = ("a", "b", "build", "x.log", "é y", "#c")
PATTERNS = (
    *("*", "!*/", "*.log", "!x.log", "build/", "!build/", "/a", "!a", "a/**", "a/*", "!a/b", "b"),
    *("**/b", "a/**/x.log", "a/**/", "é y", "\\#c", "#c", "[ab]", "[z-a]", "!", "*/", "b  "),
)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def grow(folder, chance, depth=3):
    folder.mkdir()
    if chance.random() < 0.6:
        (folder / ".gitignore").write_text("\n".join(chance.sample(PATTERNS, 3)))
    for name in chance.sample(NAMES, 4):
        if depth and chance.random() < 0.5:
            grow(folder / name, chance, depth - 1)
        else:
            (folder / name).touch()


@pytest.mark.skipif(not shutil.which("git"), reason="git is the judge")
def test_it_lists_what_git_lists(tmp_path):
    (root := tmp_path / "repository").mkdir()
    for seed in range(60):
        grow(root / str(seed), random.Random(seed))
    git = ["git", "-C", root, "-c", f"core.excludesFile={os.devnull}"]
    subprocess.run([*git, "init", "-q"], check=True)
    listed = subprocess.check_output([*git, "ls-files", "-zo", "--exclude-standard"], text=True)
    assert files_under(root) == sorted(listed.split("\0")[:-1])


def test_a_subfolder_has_the_rules_above_it_unless_they_ignore_it_whole(tmp_path):
    names = ("src/a.py", "src/a.log", "src/mine", "src/made/b.py", "env/lib/c.log")
    write(tmp_path, dict.fromkeys(names, ""))
    write(tmp_path, {".gitignore": "\ufeff*.log\r\n/src/made\r\nenv/", ".git/info/exclude": "mine"})
    assert files_under(tmp_path / "src") == ["a.py"]
    assert files_under(tmp_path / "env" / "lib") == ["c.log"]


def test_a_plain_folder_lists_no_link_and_no_pipe(tmp_path):
    write(root := tmp_path / "plain", {".gitignore": "b", "a": "", "b": "", "sub/c": ""})
    (root / "link").symlink_to(root / "a")
    (root / "linked").symlink_to(root / "sub")
    os.mkfifo(root / "pipe")
    assert files_under(root) == [".gitignore", "a", "sub/c"]


def test_secrets_are_known_by_name():
    secret = ".env a/.env.local prod.env id_rsa a/tls.KEY .aws/config secrets.yaml secrets/db"
    harmless = ".env.example env.py id_rsa.pub keys.py secrets.py secrets/vault.go monkey"
    assert [name for name in f"{secret} {harmless}".split() if is_secret(name)] == secret.split()
