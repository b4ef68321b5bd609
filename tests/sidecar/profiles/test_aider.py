"""The edits and commands in aider's replies: what its dialogs are about, and what it changed."""

import os
import time
from datetime import datetime
from pathlib import Path

import pytest

from csp.protocol.sidecar import StateReport
from csp.sidecar.profiles.adapter import LaunchContext
from csp.sidecar.profiles.aider import adapter as aider
from csp.sidecar.profiles.aider.calls import calls_in
from tests.support.seat import Bench, screen

SWAP = "<<<<<<< SEARCH\ntwo\n=======\nthree\n>>>>>>> REPLACE"
SWAPPED = "@@\n-two\n+three"
SCRIPT = "\n".join(["rm -r build", *(f"echo {n}" for n in range(9))])
MAY_EDIT = "Allow edits to file that has not been added to the chat? (Y)es/(N)o [Yes]: "
MAY_RUN = "Run shell commands? (Y)es/(N)o/(D)on't ask again [Yes]: "


@pytest.mark.parametrize(
    ("reply", "diffs"),
    [
        (f"So:\n\na.py\n```python\n{SWAP}\n```\n\nDone.", {"a.py": SWAPPED}),
        (f"```python\na.py\n{SWAP}\n```", {"a.py": SWAPPED}),
        (f"**a.sh**\n```bash\n{SWAP}\n```", {"a.sh": SWAPPED}),
        (f"a.py\n<source>\n{SWAP}\n</source>", {"a.py": SWAPPED}),
        (f"a.py\n```\n{SWAP}\n{SWAP}\n```\n\n```\n{SWAP}\n```", {"a.py": "\n".join([SWAPPED] * 3)}),
        (f"a\n```\n{SWAP}\n```\nb\n```\n{SWAP}\n```", {"a": SWAPPED, "b": SWAPPED}),
        (
            "a.md\n````\n<<<<<<< SEARCH\n=======\n```sh\nls\n```\n>>>>>>> REPLACE\n````",
            {"a.md": "@@\n+```sh\n+ls\n+```"},
        ),
        (
            f"```diff\n--- a/a.py\n+++ b/a.py\n{SWAPPED}\n--- b\n+++ b\n+x\n```",
            {"a.py": SWAPPED, "b": "+x"},
        ),
        ("old.py\n```\nthree\n```", {"old.py": "@@ -1,2 +1,2 @@\n-two\n+three\n "}),
        ("Nothing to change.", {}),
    ],
)
def test_each_file_gets_all_of_its_changes_in_any_format(reply, diffs):
    Path("old.py").write_text("two\n")
    calls = calls_in(reply, "1", ".")
    assert [call.detail for call in calls] == [f'path: "{p}"\n{diff}' for p, diff in diffs.items()]


def offered(reply, *rows):
    bench = Bench("aider")
    bench.seat.observed.calls = calls_in(reply, "1", ".")
    bench.show(screen(">"))
    bench.show(screen(*rows))
    bench.wait(3)
    return bench.of(StateReport)[-1].dialog


@pytest.mark.parametrize("asked", [[MAY_EDIT], [MAY_EDIT[:50], MAY_EDIT[50:]]])
def test_an_edit_is_offered_with_its_diff_or_cannot_be_allowed(asked):
    reply = f"a.py\n```\n{SWAP}\n```\n\n```sh\nls\n```"
    known, unknown = offered(reply, "a.py", *asked), offered(reply, "b.py", *asked)
    assert (known.summary, known.verdicts) == ("edit a.py", ["allow", "deny"])
    assert SWAPPED in known.detail
    assert unknown.verdicts == ["deny"]


def test_a_command_is_shown_whole_and_never_as_an_edit():
    edit = f"a.py\n```\n{SWAP}\n```\n"
    rows = (*SCRIPT.split("\n"), MAY_RUN)
    assert offered(f"{edit}```sh\nls\n```\n```bash\n{SCRIPT}\n```", *rows).detail == f"$ {SCRIPT}"
    assert "three" not in offered(edit, *rows).detail


def test_a_file_counts_as_edited_once_the_change_is_in_it(tmp_path, monkeypatch):
    (file := Path.cwd() / "a.py").write_text("two\n")
    (same := Path.cwd() / "b.py").write_text("two\nthree\n")
    os.utime(same, (0, 0))
    (below := Path.cwd() / "below").mkdir()
    monkeypatch.chdir(below)  # its paths begin at the root of the repository
    adapter = aider.AiderAdapter(LaunchContext([], "", "", tmp_path))
    said = [f"ASSISTANT {line}" for line in f"a.py\n{SWAP}\nb.py\n{SWAP}".split("\n")]
    stamp = datetime.fromtimestamp(time.time() - 60).isoformat(timespec="seconds")
    Path(adapter.transcript).write_text("\n".join([f"LLM RESPONSE {stamp}", *said, ""]))
    for text, edits in (("another's work\n", []), ("three\n", [(str(file),)])):
        file.write_text(text)
        adapter.poll()
        adapter.poll()
        assert [usage.edits for usage in adapter.usage_reports] == edits
