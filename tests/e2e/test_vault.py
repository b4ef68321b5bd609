"""Keys, from `csp keys` to a seat, a program and a mask; and what `csp doctor` finds open."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from csp.protocol.errors import Code
from tests.support.api import open_api

SECRET, OTHER = "sk-first-0123456789", "sk-other-9876543210"

LAST_WORDS = {"method": "message.send", "params": {"content": "last words"}}


def state_of(sandbox):
    files = (path for path in (sandbox.root / "csp").rglob("*") if path.is_file())
    return {path.name: path.read_text() for path in files}


@pytest.fixture
def keychain(sandbox):
    sandbox.env |= {
        "PYTHON_KEYRING_BACKEND": "fake_keychain.Keychain",
        "PYTHONPATH": str(Path(__file__).parents[1] / "support"),
        "CSP_TEST_KEYCHAIN": str(sandbox.home),
    }
    return sandbox.home


def test_without_a_keychain_keys_go_into_a_private_file_and_it_says_so(sandbox):
    stored = sandbox.csp("keys", "set", "First", stdin=f"\ufeff{SECRET}\r\n").stdout
    file = sandbox.root / "csp" / "keys.json"
    assert str(file) in stored
    assert file.stat().st_mode & 0o777 == 0o600
    assert json.loads(file.read_text())["keys"] == {"First": {"store": "file", "value": SECRET}}
    refused = sandbox.csp("keys", "set", "second", OTHER, status=1).stderr
    assert "command line" in refused
    assert "sk-" not in stored + refused + sandbox.csp("keys", "list").stdout
    sandbox.csp("keys", "remove", "FIRST")
    assert SECRET not in str(state_of(sandbox))

    file.write_text(json.dumps({"format": "csp-keys", "version": 2}))
    assert "newer CSP" in sandbox.csp("keys", "set", "x", stdin=OTHER, status=1).stderr


async def test_with_a_keychain_no_file_has_a_key_and_a_locked_one_is_an_error(sandbox, keychain):
    assert "keychain" in sandbox.csp("keys", "set", "FIRST", stdin=SECRET).stdout
    (keychain / "locked").touch()
    assert "it is locked" in sandbox.csp("keys", "set", "OTHER", stdin=OTHER, status=1).stderr
    async with open_api(sandbox) as api:
        await api.call("message.send", content="the room goes on")
        assert "Some keys cannot be masked" in state_of(sandbox)["journal.jsonl"]
        (keychain / "locked").unlink()

        def is_masked():  # by an error, which is not stored
            return "[key:FIRST]" in sandbox.csp("send", "--to", SECRET, "x", status=1).stderr

        sandbox.until(is_masked, "the keychain to be tried again")
        sandbox.csp("keys", "set", "OTHER", stdin=OTHER)
        async with api.connect() as socket:  # closed while the keychain is being read
            await socket.send_json({"jsonrpc": "2.0", **LAST_WORDS})
        sandbox.until(lambda: "last words" in sandbox.room.journal.read_text())
        await api.call("message.send", content=f"{SECRET} and {OTHER}")
    assert "sk-" not in str(state_of(sandbox))
    sandbox.csp("keys", "remove", "FIRST")
    assert list(json.loads((keychain / "items.json").read_text()).values()) == [OTHER]


async def test_a_program_gets_only_the_key_that_its_token_names_and_it_is_audited(api):
    for name, value in (("FIRST", SECRET), ("OTHER", OTHER)):
        api.sandbox.csp("keys", "set", name, stdin=value)
    made = await api.call("token.create", role="viewer", scopes=["key:first"])
    assert (await api.call("key.get", made["token"], name="FIRST"))["value"] == SECRET
    assert (await api.call("key.get", made["token"], name="OTHER"))["code"] == Code.FORBIDDEN
    assert (await api.call("key.get", name="FIRST"))["code"] == Code.FORBIDDEN
    trail = [(e["event"], e["who"]) for e in api.audit() if e["what"] == "key.get"]
    assert trail == [("secret", made["id"]), ("refused", made["id"]), ("refused", "human")]

    trail_file = api.sandbox.root / "csp" / "audit.jsonl"
    assert "sk-" not in trail_file.read_text()
    trail_file.unlink()
    trail_file.mkdir()
    assert "must be audited" in (await api.call("key.get", made["token"], name="FIRST"))["message"]
    assert "must be audited" in (await api.call("token.create", scopes=["room.*"]))["message"]
    await api.call("token.revoke", id=made["id"])
    assert [token["id"] for token in (await api.call("token.list"))["tokens"]] == ["human"]


async def test_a_line_of_a_long_key_and_a_token_of_the_room_are_masked_too(api):
    lines = ["A1" * 32, "B2" * 32]
    api.sandbox.csp("keys", "set", "PEM", stdin="\n".join(["-----BEGIN KEY-----", *lines]))
    sent = await api.call("message.send", content=f"  {lines[1]} and {api.owner}.")
    assert api.sandbox.message(sent["seq"])["content"] == "  [key:PEM] and [token]."


def test_a_seat_gets_only_its_own_keys_and_they_are_masked_wherever_they_turn_up(sandbox):
    shell = 'profile = "shell"\ncommand = "sh"\n'
    sandbox.configure(f'[seats.trusted]\n{shell}keys = ["FIRST"]\n[seats.plain]\n{shell}')
    assert "csp keys set FIRST" in sandbox.csp("up", "--detach", status=1).stderr
    for name, value in (("FIRST", SECRET), ("OTHER", OTHER)):
        sandbox.csp("keys", "set", name, stdin=value)
    sandbox.up()
    replies = sandbox.ask('echo "<$FIRST|$OTHER>"', to="trusted,plain")
    assert replies == {"trusted": "<[key:FIRST]|>", "plain": "<|>"}
    sandbox.csp("add", "trusted")
    assert sandbox.ask('echo "<$FIRST>"', to="trusted-2") == {"trusted-2": "<[key:FIRST]>"}
    assert "sk-" not in sandbox.tmux("show-environment", "-g")

    coloured = f"{OTHER[:6]}\x1b[1m{OTHER[6:]}"
    assert sandbox.message(sandbox.send(f"a {coloured}", "human"))["content"] == "a [key:OTHER]"
    mode = sandbox.write("work/leak.yaml", "steps: [{run: 'cat ../csp/keys.json'}]")
    assert "[key:OTHER]" in sandbox.csp("run", mode, SECRET, "--agents", "human", "--json").stdout
    assert [name for name, text in state_of(sandbox).items() if "sk-" in text] == ["keys.json"]
    assert "seat start" in sandbox.csp("audit", "--event", "secret").stdout


def test_doctor_finds_open_files_ports_and_risky_flags_and_fixes_only_the_files(sandbox):
    sandbox.write("csp/profiles/careless.yaml", "risky_flags: {'--mode wild': asks nothing}")
    # Bound and listening, with nothing accepted or served.
    server = "import socket; s = socket.create_server(('0.0.0.0', 0)); input('> ')"
    command = json.dumps(shlex.join([sys.executable, "-c", server, "--mode=wild"]))
    sandbox.configure(f'[seats.wild]\nprofile = "careless"\ncommand = {command}')
    sandbox.up(wait=False)
    sandbox.pane("wild").see(">")
    assert "No other user can read" in sandbox.csp("doctor").stdout

    exposed = {sandbox.room.tokens / "human": 0o644, sandbox.root / "csp" / "csp.toml": 0o666}
    for path, mode in exposed.items():
        path.chmod(mode)
    found = sandbox.csp("doctor", status=1).stdout
    assert all(f"FAULT  {path} is open to others" in found for path in exposed)
    found = sandbox.csp("doctor", "--fix").stdout
    assert [path.stat().st_mode & 0o777 for path in exposed] == [0o600, 0o644]
    assert "--mode wild, which asks nothing" in found
    assert "of 0.0.0.0, which other machines can reach" in found
