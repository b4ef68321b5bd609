"""Bubblewrap hides the checkout, but not a program that was installed from it."""

from tests.checks.test_old_code import assert_pauses, install_by_hand
from tests.checks.test_other_languages import run


def test_a_check_that_runs_such_a_program_does_not_count(shop, user, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(user / ".cargo"))
    install_by_hand(shop, user / ".cargo", "cargo")
    assert_pauses(run(shop, "true && ~/.cargo/bin/till"), "by `cargo install`")
    assert shop.resume(setup="cd ~/.cargo/bin; cp till new; mv new till").status == "done"
