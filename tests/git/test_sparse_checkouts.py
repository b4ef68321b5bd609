"""The check sees the whole branch, and a commit all the work, whatever git is told to skip."""

import shutil

import pytest

from csp.git.runner import Git
from csp.git.worktree import Worktree
from csp.protocol.errors import Refused

pytestmark = pytest.mark.whole_goal

FILES = {"app/a": "old", "lib/b": "old", "lib/c": "old"}


@pytest.mark.parametrize("how", ["--cone", "--sparse-index", "by hand"])
def test_the_worktrees_of_a_sparse_checkout_are_full(shop, how):
    shop.commit_all(FILES)
    if how == "by hand":
        shop.git("config", "core.sparseCheckout", "true")
        (shop.root / ".git/info/sparse-checkout").write_text("/app/\n")
        shop.git("read-tree", "-mu", "HEAD")
    else:
        shop.git("sparse-checkout", "set", how, "app")
    settings = shop.git("config", "--list")
    shop.script["work"] = lambda turn: turn.write("lib/b", "new") and turn.write("lib/d")
    goal = shop.create(check="grep new lib/b && test -f lib/c").work()
    assert goal.status == "done"
    assert shop.git("diff", "--name-only", "main", goal.branch).split() == ["lib/b", "lib/d"]
    assert (shop.git("config", "--list"), (shop.root / "lib").exists()) == (settings, False)


@pytest.mark.parametrize(
    "command",
    [
        "sparse-checkout set --sparse-index app",
        "update-index --skip-worktree lib/b",
        "update-index --assume-unchanged lib/b",
    ],
)
def test_a_worker_cannot_hide_a_file_from_the_commit_or_the_check(shop, command):
    shop.commit_all(FILES)

    def work(turn):
        Git(str(turn.folder))(*command.split())
        return turn.write("lib/b", "new")

    shop.script["work"] = work
    goal = shop.create(check="test -f lib/c").work()
    assert (goal.status, shop.git("diff", "--name-only", "main", goal.branch)) == ("done", "lib/b")


def test_a_partial_clone_fetches_what_it_lacks_or_says_why_it_cannot(shop):
    shop.commit_all({"lib/b": "b"})
    shop.git("config", "uploadpack.allowFilter", "true")
    online, offline = (shop.root.parent / name for name in ("online", "offline"))
    for clone in (online, offline):
        shop.git("clone", "--sparse", "--filter=blob:none", shop.root.as_uri(), str(clone))
    Worktree(Git(str(online)), str(shop.worktrees / "one")).enter("HEAD", "")
    assert (shop.worktrees / "one/lib/b").read_text() == "b"
    shutil.rmtree(shop.root)
    with pytest.raises(Refused, match="this partial clone must fetch"):
        Worktree(Git(str(offline)), str(shop.worktrees / "two")).enter("HEAD", "")
