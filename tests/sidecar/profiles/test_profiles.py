import json
import re
import shlex
from datetime import UTC, datetime

import pytest

from csp.protocol.errors import CspError
from csp.sidecar import profiles
from csp.sidecar.profiles import adapter, command_line
from csp.storage import files, locations
from tests.support.seat import Bench


def write(name, text):
    path = locations.config_folder() / "profiles" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def test_a_users_file_changes_single_keys_of_a_built_in_profile():
    write("Codex.YML", '\ufeffkeys:\r\n  submit: "\\r"\r\n')
    keys = profiles.load("codex").keys
    assert (keys.submit, keys.interrupt) == ("\r", "\x1b")


def test_a_profiles_own_keys_have_any_case_and_its_patterns_keep_theirs():
    write(
        "mine.yaml",
        "Extends: Claude\nTitles: {Ready: Idle}\nScreen: {Box: {Glyph: X}}\n"
        "Hooks: {Done: {Means: Reply, Text: lastWords}}",
    )
    mine = profiles.load("mine")
    assert (mine.adapter, mine.screen.box.glyph.pattern) == ("claude", "X")
    assert (mine.titles[re.compile("Ready")], mine.hooks["Done"].text) == ("idle", "lastWords")


def test_a_users_name_for_a_dialog_wins_over_an_inherited_pattern():
    write("mine.yaml", "screen: {dialogs: {'Allow this': 'allow a tool?'}}")
    observed = Bench("mine").seat.observed
    assert observed.dialog_in("Allow this? (y/n)") == "allow a tool?"
    assert observed.dialog_in("Overwrite? (y/n)") == "a yes-or-no question"


def test_a_new_profile_is_found_by_its_programs_name_and_extends_another():
    write("mycli.yaml", "kind: agent")
    write("wrapper.yaml", "extends: claude")
    assert profiles.for_command(["/opt/mycli"]).screen == profiles.load("generic").screen
    assert profiles.for_command(["wrapper"]).adapter == "claude"
    assert profiles.for_command(["claude"]).name == "claude"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("keys: {sumbit: x}", "keys.sumbit: unknown key. Did you mean submit?"),
        ("screen: {busy: '('}", "screen.busy: Input should be a valid regular expression"),
        ("kind: agent\nkind: shell", "line 2, column 1"),
        ("- a list", "a mapping"),
        ("extends: mine", "in a circle"),
        ("extends: claud", "mine.yaml: extends: There is no profile 'claud'. Did you mean claude?"),
        ("kind: agent\nKind: shell", "kind is set twice"),
        ("screen:\n\tbusy: x", "Indent with spaces"),
        ("screen:\n\u00a0\u00a0busy: x", "Line 2 has a no-break space"),
        ("kind:\u00a0agent\ninstall: x", "Line 1 has a no-break space"),
    ],
)
def test_a_mistake_in_a_profile_is_named(text, cause):
    write("mine.yaml", text)
    with pytest.raises(CspError, match=re.escape(cause)):
        profiles.load("mine")


@pytest.mark.parametrize(
    ("command", "resumed"),
    [
        ("claude 'fix the bug' --model x", "claude --model x --resume S"),
        (
            "claude --resume old --append-system-prompt 'Be brief'",
            "claude --append-system-prompt 'Be brief' --resume S",
        ),
        ("codex resume old", "codex resume S"),
        ("gemini --session-id=old", "gemini --resume S"),
    ],
)
def test_resuming_replaces_the_session_and_drops_the_opening_prompt(command, resumed):
    words = shlex.split(command)
    assert command_line.for_resume(profiles.for_command(words), words, "S") == shlex.split(resumed)


def test_gemini_follows_its_own_clear_and_no_other_session(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    cli = adapter.adapter_class(profiles.load("gemini"))(
        adapter.LaunchContext([], "", None, tmp_path)
    )
    chats = tmp_path / ".gemini" / "tmp" / "project" / "chats"
    chats.mkdir(parents=True)

    def session(name, said):
        header = {"sessionId": name, "startTime": datetime.now(UTC).isoformat()}
        lines = (
            json.dumps(record) + "\n" for record in (header, {"type": "gemini", "content": said})
        )
        (chats / f"session-x-{name[:8]}.jsonl").write_text("".join(lines))
        return [event.text for event in cli.poll()]

    assert session(cli.arguments([])[1], "ours") == ["ours"]
    assert session("stranger", "theirs") == []
    cli.note_new_conversation()
    assert session("cleared", "ours again") == ["ours again"]
    assert session("neighbour", "theirs") == []


def test_flags_go_after_the_clis_name_and_before_its_own_arguments(tmp_path):
    context = adapter.LaunchContext(["Stop"], "the hook", "Brief.", tmp_path)
    own = [
        "env",
        "A=/x/codex",
        "codex",
        "resume",
        "-c",
        "developer_instructions='Mine.'",
        "--",
        "-c",
    ]
    profile = profiles.load("codex")
    line = command_line.for_launch(profile, adapter.adapter_class(profile)(context), own)
    assert line[:4] == ["env", "A=/x/codex", "codex", "-c"]
    assert line[-4:] == ['developer_instructions="Mine.\\n\\nBrief."', "resume", "--", "-c"]


def test_opencodes_call_to_a_server_is_sure_only_once_its_arguments_have_come(tmp_path):
    cli = adapter.adapter_class(profiles.load("opencode"))(
        adapter.LaunchContext([], "", None, tmp_path)
    )
    asked = {"id": "p", "permission": "mine_go", "patterns": ["*"], "tool": {"callID": "c"}}
    list(cli.translate({"type": "permission.asked", "properties": asked}))
    assert not cli.calls["p"].is_whole
    part = {"callID": "c", "state": {"status": "running", "input": {"to": "prod"}}}
    list(cli.translate({"type": "message.part.updated", "properties": {"part": part}}))
    assert (cli.calls["p"].is_whole, cli.calls["p"].detail) == (True, 'to: "prod"')


def test_a_pattern_that_lacks_its_groups_is_refused():
    answers = "screen: {answers: {menu: {shows: x, option: '(\\d)'}}}"
    files.write_private(locations.config_folder() / "profiles" / "mine.yaml", answers)
    with pytest.raises(CspError, match="option: it needs 2 groups"):
        profiles.load("mine")


def test_the_quick_list_of_programs_is_what_the_whole_profiles_say():
    whole = {program for name in profiles.names() for program in profiles.load(name).programs}
    assert {"sh", "ksh"} < whole == profiles.all_programs()
