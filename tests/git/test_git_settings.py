"""A user's git settings change nothing that CSP reads from git, or commits with it."""

import os
import time

import pytest

from csp.config.triggers import Trigger
from csp.gateway.triggers import watcher
from csp.git import repository
from tests.support.desk import CommandContext
from tests.support.repositories import git
from tests.support.shop import plan

SETTINGS = {
    "blame.ignoreRevsFile": ".git-blame-ignore-revs",
    "color.diff": "always",
    "color.grep": "always",
    "color.status": "always",
    "core.autocrlf": "input",
    "core.ignoreStat": "true",
    "core.safecrlf": "true",
    "diff.autoRefreshIndex": "false",
    "diff.context": "0",
    "diff.noprefix": "true",
    "diff.orderFile": "missing",
    "grep.column": "true",
    "grep.lineNumber": "true",
    "i18n.logOutputEncoding": "ISO-8859-1",
    "log.showSignature": "true",
    "pull.twohead": "ours",
    "status.showUntrackedFiles": "no",
}


@pytest.fixture
def shop(shop, monkeypatch):
    shop.commit("shared.txt", "one\n1\n2\n3\ntwo\n")
    for key, value in SETTINGS.items():
        git(shop.root, "config", key, value)
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=0")
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    return shop


def test_a_goal_keeps_the_work_of_each_task(shop):
    def work(turn):
        text = (turn.folder / "shared.txt").read_text()
        turn.write("shared.txt", text.replace({"a": "one", "b": "two"}[turn.task], turn.task))
        return turn.write(f"{turn.task}.txt", "from Windows\r\n")

    shop.script |= {"plan": lambda _: plan("a", "b"), "work": work}
    assert shop.create().work().status == "done"
    assert (shop.files(), shop.read("shared.txt")) == (
        ["a.txt", "b.txt", "shared.txt"],
        "a\n1\n2\n3\nb",
    )
    assert "+++ b/shared.txt\n@@ -1,5 +1,5 @@" in repository.diff(
        shop.git, "main", shop.goal.branch
    )


def test_a_signed_commit_on_another_branch_fires_a_trigger(shop):
    trigger = Trigger(git="commit", message="Look.", budget={"turns": 1})
    mark, _ = watcher.look_at_branch(shop.git, trigger, "", time.time())
    person = f"Zoë <z@example.com> {int(time.time())} +0000"
    signed = shop.git(
        *("hash-object", "-w", "-t", "commit", "--stdin"),
        stdin=f"tree {shop.git.tree_of('HEAD')}\nparent {shop.git.commit_of('HEAD')}\n"
        f"author {person}\ncommitter {person}\n"
        "gpgsig -----BEGIN SSH SIGNATURE-----\n x\n -----END SSH SIGNATURE-----\n\nCafé\n",
    )
    git(shop.root, "config", "gpg.ssh.allowedSignersFile", os.devnull)
    git(shop.root, "config", "gpg.ssh.program", "false")
    git(shop.root, "switch", "--quiet", "--create", "side", signed)
    _, cause = watcher.look_at_branch(shop.git, trigger, mark, time.time())
    assert cause.data == f"{signed[:7]} Zoë: Café"


def test_a_search_of_the_tracked_files_has_its_usual_form(shop):
    assert shop.git("grep", "-z", "two", "--", ":!*.md") == "shared.txt\0two"


async def test_an_api_seat_sees_new_files_and_who_wrote_a_line(shop):
    (shop.root / "new.txt").write_text("")
    bench = CommandContext(shop.root).bench
    assert (await bench.use("git", {"action": "status"})).text == "## main\n?? new.txt"
    assert (await bench.use("git", {"action": "blame", "path": "shared.txt"})).text.endswith(
        "5) two"
    )
