import pytest

from csp.checks import sandbox


def pytest_itemcollected(item):
    item.add_marker("needs_more")


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    assert sandbox.available() == "bubblewrap"
    (tmp_path / "home/.cache").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"
