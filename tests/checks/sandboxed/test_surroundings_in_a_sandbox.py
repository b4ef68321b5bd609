"""The sandbox hides the checkout and the worktrees' folder, and these must still be found."""

from tests.checks import test_surroundings as surroundings


def test_a_check_loads_env_files(shop):
    surroundings.assert_a_check_loads_env_files(shop)


def test_a_check_finds_sibling_folders(shop):
    surroundings.assert_a_check_finds_sibling_folders(shop)


def test_a_shared_build_folder_shows_the_worktrees_own_builds(shop, user, monkeypatch):
    (user / "builds").mkdir()
    (user / "builds/app").write_text("the user's")
    monkeypatch.setenv("CARGO_TARGET_DIR", str(user / "builds"))
    script = 'echo branch > "$CARGO_TARGET_DIR/app" && grep -x branch ~/builds/app'
    shop.commit_all({"Cargo.toml": "", "test.sh": script})
    assert shop.create(check="sh test.sh").work().status == "done"
    assert (user / "builds/app").read_text() == "the user's"
