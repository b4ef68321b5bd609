"""A review of what is piped in claims no more than that text shows."""

from pathlib import Path

import pytest

from csp.gateway.room.runs import run_control
from csp.modes.review import changes
from csp.protocol.runs import StartRun
from tests.support.repositories import git, make_repository, write_files
from tests.support.room import PureRoom


@pytest.fixture
def shop(tmp_path):
    folder = make_repository(tmp_path / "shop", {"a.py": "good\n", "lib/b.py": "good\n"})
    write_files(folder, {"a.py": "bad\n", "lib/b.py": "bad\n"})
    return folder


def review(text):
    room = PureRoom("ann", "bob")
    room.do(run_control.start, room.seat("human"), StartRun(mode="code-review", context=text))
    heard = room.play(lambda seat, prompt: "NONE")
    return room.run, heard


@pytest.mark.parametrize(
    "command",
    [
        "diff --stat",
        "diff --stat --color=always",
        "diff --numstat",
        "diff --name-only",
        "diff --name-status",
        "diff --raw",
        "show --stat --summary",
        "status",
        "status --short",
    ],
)
def test_a_list_of_files_is_refused_before_any_turn(shop, command):
    run, heard = review(git(shop, *command.split()))
    assert (run.status, heard) == ("failed", [])
    assert "none of their changes" in run.reason
    assert "Findings" not in run.result


def test_no_source_file_of_ours_is_taken_for_a_list_of_files():
    root = Path(changes.__file__).parents[1]
    sources = [*root.rglob("*.py"), *root.rglob("*.yaml"), *root.rglob("*.md")]
    assert len(sources) > 30
    assert not [path for path in sources if changes.is_a_list_of_files(path.read_text())]


def test_a_snippet_is_reviewed_and_the_result_says_that_it_was_no_diff():
    run, heard = review("def half(x):\n    return x | 2")
    assert run.status == "complete"
    assert "return x | 2" in heard[0][1]
    assert "None in the text that was given." in run.result
    assert "is not a diff" in run.result


def test_a_file_that_has_only_its_header_is_named_as_not_reviewed(shop):
    patch = git(shop, "diff")
    run, _ = review(patch[: patch.rindex("@@ -")])
    assert (run.status, run.reason) == ("failed", "not every file was reviewed")
    assert "`lib/b.py`: the text names it" in run.result
    run, heard = review("\n".join(line for line in patch.split("\n") if line.startswith("diff")))
    assert (run.reason, heard) == ("nothing was reviewed", [])


def test_a_change_that_has_no_lines_is_still_reviewed(shop):
    git(shop, "checkout", ".")
    git(shop, "mv", "lib/b.py", "lib/c.py")
    (shop / "a.py").chmod(0o755)
    write_files(shop, {"empty.py": ""})
    git(shop, "add", ".")
    run, _ = review(git(shop, "diff", "--stat", "--patch", "HEAD"))
    assert run.status == "complete"
    assert "Findings\n\nNone.\n" in run.result
