"""The reader of CSP's own JSON files."""

import json
from typing import Literal

import pytest

from csp.protocol.errors import CspError
from csp.protocol.model import Model
from csp.storage.stored_json import read_stored


class Kept(Model):
    version: Literal[1] = 1
    folder: str = ""


def test_a_missing_file_is_none_and_any_path_comes_back_whole(tmp_path):
    path = tmp_path / "kept.json"
    assert read_stored(path, Kept, "") is None
    path.write_text(json.dumps({"folder": "caf\udce9"}))
    assert read_stored(path, Kept, "").folder == "caf\udce9"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "line 1"), ('{"version": 2}', "version"), ("[" * 200_000, "")],
    ids=["empty", "newer", "deep"],
)
def test_an_unreadable_file_is_named_with_its_cause_and_fix(tmp_path, text, cause):
    (path := tmp_path / "kept.json").write_text(text)
    with pytest.raises(CspError, match=rf"kept.json is damaged.*{cause}.*\. Delete it\.$"):
        read_stored(path, Kept, "Delete it.")
    assert path.read_text() == text
