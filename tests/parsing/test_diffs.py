"""A diff is split into parts that fit, and that together make the same change."""

import subprocess

import pytest

from csp.parsing import diffs

LIMIT = 1000


@pytest.fixture
def git(tmp_path):
    def run(*words, stdin=None):
        command = ["git", "-C", tmp_path, "-c", "user.name=T", "-c", "user.email=t@localhost"]
        return subprocess.check_output([*command, *words], input=stdin, text=True)

    run("init", "-q")
    return run


def test_a_large_hunk_is_split_into_hunks_that_git_can_apply(git, tmp_path):
    old = [f"line {number}\n" for number in range(400)]
    new = [f"changed {line}" if number % 3 else line for number, line in enumerate(old)]
    (tmp_path / "a.py").write_text("".join(old))
    git("add", ".")
    (tmp_path / "a.py").write_text("".join(new))
    parts = diffs.parts_of(git("diff"), LIMIT)
    git("checkout", "--", "a.py")

    assert len(parts) > 5
    for part in parts:
        assert len(part.text) <= LIMIT
        assert part.paths == ("a.py",)
        git("apply", "--unidiff-zero", stdin=f"{part.text}\n")
    assert (tmp_path / "a.py").read_text() == "".join(new)


def test_each_file_is_named_whatever_was_done_to_it(git, tmp_path):
    for name in ("gone.py", "old.py"):
        (tmp_path / name).write_text(f"-- {name}\n")
    git("add", ".")
    git("commit", "-qm", "Start")
    git("rm", "-q", "gone.py")
    git("mv", "old.py", "new.py")
    (tmp_path / "a b.png").write_bytes(b"\0")
    (tmp_path / "empty é").touch()
    (tmp_path / "x é.patch").write_text("diff --git a/y b/y\nBinary files a/y and b/y differ\n")
    git("add", ".")

    files = diffs.files_in(git("diff", "--cached"))
    assert [(file.path, file.is_binary) for file in files] == [
        ("a b.png", True),
        ("empty é", False),
        ("gone.py", False),
        ("new.py", False),
        ("x é.patch", False),
    ]


def test_a_diff_that_git_did_not_make_is_split_by_file_too():
    patch = "".join(f"--- {n}\t2026\n+++ {n}\t2026\n@@ -1 +1 @@\n-a\n+{'b' * 600}\n" for n in "xy")
    assert [part.paths for part in diffs.parts_of(patch, LIMIT)] == [("x",), ("y",)]


def test_text_with_a_line_longer_than_a_part_is_kept_whole():
    text = "first\n" + "0123456789" * 300 + "\nlast"
    parts = diffs.parts_of(text, LIMIT)
    assert max(len(part.text) for part in parts) <= LIMIT
    assert "\n".join(part.text for part in parts).replace("\n\\", "") == text
