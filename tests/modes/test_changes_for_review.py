"""Which changes a code review takes."""

import pytest

from csp.git import changes
from csp.modes.review.operations import ReadChanges
from tests.support.repositories import git, make_repository, write_files


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", {"a.py": "first\n"})


def commit(folder, name):
    write_files(folder, {name: "text\n"})
    git(folder, "add", name)
    git(folder, "commit", "-qm", name)


def taken(folder, commits="", rooms_folder="", **seats):
    seats = {name: str(place) for name, place in seats.items()}
    wanted = ReadChanges(commits, not commits, 10_000)
    sources = changes.read(wanted, str(folder), seats, str(rooms_folder)).sources
    return {source.name: [file.path for file in source.files] for source in sources}


@pytest.mark.parametrize(
    ("commits", "paths"),
    [
        ("trunk..HEAD", ["mine.py"]),
        ("trunk..", ["mine.py"]),
        ("trunk...HEAD", ["mine.py"]),
        ("trunk", ["mine.py"]),
        ("HEAD..trunk", ["theirs.py"]),
        ("HEAD~^!", ["a.py"]),
    ],
)
def test_a_range_is_what_its_commits_add(shop, commits, paths):
    git(shop, "checkout", "-qb", "trunk")
    commit(shop, "theirs.py")
    git(shop, "checkout", "-qb", "feature", "HEAD~")
    commit(shop, "mine.py")
    assert list(taken(shop, commits).values()) == [paths]


@pytest.mark.parametrize(
    ("on_disk", "expected"),
    [
        ("first\n", ["the staged version of the uncommitted work"]),
        ("other\n", ["the uncommitted work", "the staged version of the uncommitted work"]),
        ("staged\n", ["the uncommitted work"]),
        ("staged\nmore\n", ["the uncommitted work"]),
    ],
)
def test_a_staged_change_is_shown_once_even_if_the_file_has_lost_it(shop, on_disk, expected):
    write_files(shop, {"a.py": "staged\n"})
    git(shop, "add", "a.py")
    write_files(shop, {"a.py": on_disk})
    assert taken(shop) == {name: ["a.py"] for name in expected}


def test_the_users_other_checkouts_are_no_seats_work(shop):
    feature, opened, own = (shop.parent / name for name in ("feature", "opened", "own"))
    git(shop, "worktree", "add", "-q", feature)
    commit(shop, "later.py")
    for folder in (opened, own):
        git(shop, "worktree", "add", "-q", folder)
    for folder in (shop, feature, opened, own):
        write_files(folder, {f"{folder.name}.py": "text\n"})
    assert taken(feature, rooms_folder=opened, ann=shop, bob=opened, cyd=own) == {
        "the uncommitted work": ["feature.py"],
        "cyd's worktree": ["own.py"],
    }
