"""Whose files are searched: a worktree's own, and those of a project that has moved."""

import contextlib
from pathlib import Path

import pytest

from csp.protocol.search import SearchQuery, SearchRequest
from csp.search import store
from csp.search.code import Code
from csp.search.searcher import Searcher
from csp.storage import locations
from csp.storage.home import RoomHome
from tests.support.hub import open_gateway
from tests.support.repositories import git, make_repository, write_files


@pytest.fixture
def project():
    write_files(locations.config_folder(), {"csp.toml": '[search]\nmodel = ""'})
    return make_repository(Path.cwd(), {"old.txt": "zebra"})


@pytest.fixture
def worktree(project):
    git(project, "worktree", "add", "-q", folder := RoomHome.create().worktrees / "ann")
    return folder


def found_by(finder, folder=""):
    wanted = SearchQuery(query="zebra", folder=str(folder))
    hits = finder.answer(SearchRequest(wanted=wanted, kinds=["code"], tools={})).hits
    return sorted(hit.path for hit in hits)


async def test_a_seat_in_a_worktree_searches_its_own_files(worktree):
    (worktree / "old.txt").rename(worktree / "new.txt")
    async with open_gateway() as gateway:
        await gateway.call("seat.add", name="ann", profile="any")
        await gateway.call("sidecar.attach", "ann", sidecar="first", pid=1, folder=str(worktree))
        paths = {}
        for caller in ("human", "ann"):
            found = await gateway.call("search.query", caller, query="zebra", kinds=["code"])
            paths[caller] = [hit["path"] for hit in found["hits"]]
        await gateway.parts.search.close()
    assert paths == {"human": ["old.txt"], "ann": ["new.txt"]}


def test_a_worktrees_index_begins_as_the_main_checkouts(worktree):
    with contextlib.closing(Code()) as main:
        list(main.refresh())
    with contextlib.closing(Code(worktree)) as own:
        list(own.refresh())
        assert (own.index.size(), own.changed) == ((1, 1), 0)


def test_naming_another_repository_does_not_open_it(project, tmp_path):
    other = make_repository(tmp_path / "other", {"theirs.txt": "zebra"})
    with contextlib.closing(Searcher(None)) as finder:
        assert found_by(finder, other) == ["old.txt"]


def test_a_running_search_follows_a_move_and_keeps_its_other_folders(project, tmp_path):
    RoomHome.create()
    write_files(tmp_path, {"api/far.txt": "zebra"})
    store.keep_folders(project, [project, tmp_path / "api"])
    with contextlib.closing(Searcher(None)) as finder:
        before = found_by(finder)
        project.rename(tmp_path / "store")
        assert found_by(finder) == before == [f"{tmp_path}/api/far.txt", "old.txt"]
