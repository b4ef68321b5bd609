"""Which project and room a folder has, in real repositories, and after they move."""

import os
import shutil
from pathlib import Path

import pytest

from csp.cli.main import main
from csp.config import csp_toml
from csp.memory.instructions import Instructions
from csp.memory.store import MemoryStore
from csp.protocol.errors import CspError
from csp.storage import files, home
from csp.storage.home import RoomHome
from tests.support.repositories import git, make_repository, write_files


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "code" / "shop", {"CSP.md": "Be brief.", "src/a.py": ""})


def room_in(folder, name=None):
    """Return the name and the project of the room that a command in this folder would open."""
    os.chdir(folder)
    assert main(["rooms", *(["--room", name] if name else [])]) == 0
    room = RoomHome.create(name)
    return room.name, room.project()


def bare_layout(source, folder, git_folder=".bare"):
    git(source, "clone", "-q", "--bare", ".", folder / git_folder)
    if git_folder != ".git":
        (folder / ".git").write_text(f"gitdir: ./{git_folder}\n")
    git(folder, "worktree", "add", "-q", "feature")
    git(folder, "worktree", "add", "-q", "main")
    return folder


def as_an_earlier_release_stored(name, project):
    files.write_private(RoomHome(name).project_tracker.path_file, str(project))


@pytest.mark.parametrize("git_folder", [".bare", ".git", "store.git"])
def test_a_bare_layout_is_one_project_whose_files_are_in_its_default_worktree(
    shop, tmp_path, git_folder
):
    store = bare_layout(shop, tmp_path / "store", git_folder)
    for folder in ("feature/src", "main", ".", git_folder):
        assert room_in(store / folder) == ("store", store / "main")
    assert "Be brief." in Instructions().read().text
    assert home.memory_folder() == store / "main/.csp/memory"


def test_a_bare_repository_beside_its_worktrees_names_the_room(shop, tmp_path):
    git(shop, "clone", "-q", "--bare", ".", tmp_path / "store.git")
    git(tmp_path / "store.git", "worktree", "add", "-q", "../trunk", "main")
    assert room_in(tmp_path / "trunk") == ("store", tmp_path / "trunk")


def test_a_submodule_and_its_worktrees_are_a_project_of_their_own(shop, tmp_path):
    git(shop, "submodule", "add", "-q", make_repository(tmp_path / "origin"), "lib")
    git(shop / "lib", "worktree", "add", "-q", tmp_path / "fix")
    assert room_in(tmp_path / "fix") == ("lib", shop / "lib")
    assert room_in(shop / "lib") == ("lib", shop / "lib")
    assert room_in(shop / "src") == ("shop", shop)


def test_a_separate_git_folder_is_not_the_project(shop, tmp_path):
    git(shop, "init", "-q", "--separate-git-dir", tmp_path / "kept")
    git(shop, "worktree", "add", "-q", tmp_path / "fix")
    assert room_in(shop) == room_in(tmp_path / "fix") == ("shop", shop)


def test_a_git_folder_that_git_skips_is_skipped(shop):
    (shop / "src/.git").mkdir()
    assert room_in(shop / "src")[1] == Path(git(shop / "src", "rev-parse", "--show-toplevel"))


def test_the_search_stops_at_gits_ceiling(shop, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(shop))
    assert room_in(shop / "src") == ("src", shop / "src")


@pytest.mark.parametrize("is_a_repository", [True, False])
@pytest.mark.parametrize("new_name", ["code/store", "elsewhere/shop", "code/shop-2/inner"])
def test_every_room_of_a_project_follows_its_move(shop, tmp_path, new_name, is_a_repository):
    if not is_a_repository:
        shutil.rmtree(shop / ".git")
    room_in(shop, "aside")
    room_in(shop)
    os.renames(shop, moved := tmp_path / new_name)
    assert room_in(moved) == ("shop", moved)
    assert room_in(moved, "aside") == ("aside", moved)


def test_a_renamed_project_is_found_from_another_folder(shop, tmp_path):
    room_in(shop)
    shop.parent.rename(tmp_path / "work")
    assert room_in(tmp_path / "project", "shop") == ("shop", tmp_path / "work/shop")


def test_a_link_in_the_old_place_leads_to_the_same_room(shop, tmp_path):
    room_in(shop)
    shop.rename(moved := tmp_path / "store")
    shop.symlink_to(moved)
    assert room_in(shop) == ("shop", moved)


def test_a_new_project_in_the_old_place_does_not_take_the_room(shop):
    room_in(shop)
    shop.rename(moved := shop.with_name("store"))
    assert room_in(make_repository(shop))[0] != "shop"
    assert room_in(moved) == ("shop", moved)


def test_a_copy_is_no_move_even_once_the_original_is_gone(shop, tmp_path):
    room_in(shop)
    copy = shutil.copytree(shop, tmp_path / "backup/shop")
    shop.rename(moved := tmp_path / "store")
    assert room_in(copy)[0] != "shop"
    assert room_in(moved) == ("shop", moved)


def test_a_folder_that_gets_a_deleted_projects_inode_is_another_project(shop, tmp_path):
    room_in(shop)
    other = make_repository(tmp_path / "other")
    record = (room := RoomHome("shop")).project_tracker.record()
    reused = record.identity._replace(inode=(other / ".git").stat().st_ino, born=1)
    record._replace(identity=reused).write(room.project_tracker.record_file)
    shutil.rmtree(shop)
    assert room_in(other) == ("other", other)


def test_a_project_that_is_cloned_again_keeps_its_room_and_can_move(shop, tmp_path):
    room_in(shop)
    git(shop, "clone", "-q", ".", tmp_path / "origin")
    shutil.rmtree(shop)
    git(tmp_path, "clone", "-q", "origin", shop)
    assert room_in(shop) == ("shop", shop)
    shop.rename(moved := tmp_path / "store")
    assert room_in(moved) == ("shop", moved)


def test_a_move_repairs_the_worktrees(shop, tmp_path):
    room_in(shop)
    git(shop, "worktree", "add", "-q", seats := RoomHome("shop").worktrees / "ann")
    shop.rename(moved := tmp_path / "store")
    room_in(moved)
    assert git(seats, "rev-parse", "--git-common-dir") == str(moved / ".git")


def test_a_bare_layout_is_followed_though_its_move_breaks_every_link(shop, tmp_path):
    room_in(bare_layout(shop, tmp_path / "store") / "main")
    (tmp_path / "store").rename(moved := tmp_path / "code/depot")
    assert room_in(moved / "feature") == ("store", moved / "main")
    assert git(moved / "feature", "branch", "--show-current") == "feature"
    assert (
        RoomHome("store").project_tracker.relocated(f"{tmp_path}/store/feature")
        == f"{moved}/feature"
    )


def test_trust_follows_a_move_only_for_files_that_are_unchanged(shop, tmp_path):
    write_files(shop, {"csp.toml": "hop_limit = 3", ".csp/modes/mine.yaml": "one"})
    room_in(shop)
    csp_toml.trust(shop / "csp.toml")
    csp_toml.trust(shop / ".csp/modes/mine.yaml")
    shop.rename(moved := tmp_path / "store")
    (moved / ".csp/modes/mine.yaml").write_text("another")
    room_in(moved)
    assert csp_toml.load().hop_limit == 3
    assert not csp_toml.is_trusted(moved / ".csp/modes/mine.yaml")


def test_an_earlier_releases_room_opens_and_then_follows_a_move(shop, tmp_path):
    as_an_earlier_release_stored("shop", shop)
    assert room_in(shop) == ("shop", shop)
    shop.rename(moved := tmp_path / "store")
    assert room_in(moved) == ("shop", moved)


def test_an_earlier_releases_room_in_a_bare_layout_keeps_its_history_and_memory(shop, tmp_path):
    store = bare_layout(shop, tmp_path / "store")
    as_an_earlier_release_stored("bare", store / ".bare")
    write_files(store, {".bare/.csp/memory/MEMORY.md": "- Tabs."})
    assert room_in(store / "main") == ("bare", store / "main")
    assert [fact.text for fact in MemoryStore().facts()] == ["Tabs."]


def test_a_named_room_keeps_its_memory_in_its_own_project(shop, tmp_path):
    room_in(shop)
    os.chdir(other := make_repository(tmp_path / "other"))
    assert main(["memory", "add", "--room", "shop", "Tabs."]) == 0
    assert "Tabs." in (shop / ".csp/memory/MEMORY.md").read_text()
    assert not (other / ".csp").exists()


def test_trust_is_only_ever_for_the_folder_that_the_user_is_in(shop, tmp_path, monkeypatch):
    write_files(shop, {"csp.toml": ""})
    room_in(shop)
    os.chdir(other := make_repository(tmp_path / "other", {"csp.toml": ""}))
    monkeypatch.setenv("CSP_ROOM", "shop")
    assert main(["trust"]) == 0
    assert csp_toml.is_trusted(other / "csp.toml")
    assert not csp_toml.is_trusted(shop / "csp.toml")


def test_the_memory_does_not_make_a_deleted_project_again(shop, tmp_path, monkeypatch):
    room_in(shop)
    shutil.rmtree(shop)
    monkeypatch.setenv("CSP_ROOM", "shop")
    with pytest.raises(CspError, match="is gone"):
        MemoryStore().remember("Tabs.", "ann", "today")
    assert not shop.exists()


def test_a_terminal_in_a_deleted_folder_is_told_so(shop, monkeypatch, capsys):
    room_in(shop)
    monkeypatch.setenv("PWD", str(shop))
    shutil.rmtree(shop)
    make_repository(shop)
    assert main(["up", "--detach", "cat"]) == 1
    assert f"was deleted. Run `cd {shop}` again." in capsys.readouterr().err


def test_a_damaged_record_stops_only_its_own_room(shop, tmp_path):
    room_in(shop)
    RoomHome("shop").project_tracker.record_file.write_text("{")
    with pytest.raises(CspError, match=r"project\.json is damaged"):
        RoomHome.find()
    os.chdir(make_repository(tmp_path / "other"))
    assert RoomHome.create().name == "other"
