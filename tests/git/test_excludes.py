"""A CLI's own files stay out of `git status`, in every worktree."""

from csp.git import excludes
from csp.sidecar import profiles
from tests.support.repositories import git, make_repository, write_files

AIDERS = (".aider.chat.history.md", ".aider.input.history", ".aider.tags.cache.v4/cache.db")


def test_only_the_clis_own_files_are_hidden_and_the_users_lines_stay(tmp_path):
    shop = make_repository(tmp_path / "shop", {"app/a.py": ""})
    git(shop, "worktree", "add", "--detach", str(other := tmp_path / "other"))
    write_files(shop, {".git/info/exclude": "mine"})
    for folder in (other / "app", shop):
        excludes.add(str(folder), profiles.load("aider").git_excludes)
        write_files(folder, dict.fromkeys([*AIDERS, "mine", ".aider.conf.yml"], ""))
        (line,) = git(folder, "status", "--short").splitlines()
        assert line == "?? .aider.conf.yml"
    assert (shop / ".git/info/exclude").read_text().count(AIDERS[0]) == 1


def test_outside_a_repository_nothing_is_written(tmp_path):
    (folder := tmp_path / "plain").mkdir()
    excludes.add(str(folder), ["x"])
    assert not list(folder.iterdir())
