import pytest

from tests.support.desk import CommandContext


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "diary").write_text("dear diary\n")
    (tmp_path / "project" / "a.py").write_text("one\ntwo\ntwo\n")
    return CommandContext(tmp_path / "project")
