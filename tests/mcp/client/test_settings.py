"""The table `[servers.NAME]`: what it refuses, and which rule decides."""

import re
import tomllib
from pathlib import Path

import pytest
from pydantic import TypeAdapter, ValidationError

from csp.config.mcp_servers import ServerConfig, ServerName
from csp.mcp.client import listing
from csp.protocol.model import describe
from csp.protocol.tools import Tool

KEY = {"Authorization": "Bearer ${TOKEN}"}


def config(**settings):
    return ServerConfig.model_validate({"command": "serve", **settings})


def tool(name, risk="write"):
    return Tool(name=f"files__{name}", description="", parameters={}, risk=risk, server="files")


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({}, "either `command` or `url`"),
        ({"command": "a", "url": "https://a.example"}, "either `command` or `url`"),
        ({"command": " "}, "command: name the program"),
        ({"command": [""]}, "command: name the program"),
        ({"command": "a 'b"}, "command: No closing quotation"),
        ({"command": "a", "headers": KEY}, "`headers` needs `url`"),
        ({"command": "a", "keys": ["sk-123"]}, "keys.0: A key is named like"),
        ({"command": "a", "env": {"A": "${B"}}, "env.A: write a key from `csp keys` as ${NAME}"),
        ({"command": "a", "env": {"A=B": ""}}, "cannot be empty, or contain ="),
        ({"command": "a", "timeout": 0}, "timeout"),
        ({"command": "a", "risk": {"x": "safe"}}, "'read', 'write' or 'danger'"),
        ({"command": "a", "seat_policy": {"codex": {"x": "no"}}}, "'allow', 'ask' or 'deny'"),
        ({"url": "a.example/mcp"}, "url: write a URL"),
        ({"url": "https://a.example:x/"}, "url: Port"),
        ({"url": "https://a.example/?key=${TOKEN}"}, "Send the key in `headers`"),
        ({"url": "https://a.example", "keys": ["A"]}, "need `command`"),
        ({"url": "https://a.example", "headers": {"A: b": ""}}, "name a header like"),
        ({"url": "http://a.example", "headers": KEY}, "Use https"),
        ({"url": "HTTP://192.0.2.1", "headers": {"X-Key": "written-out"}}, "Use https"),
        ({"url": "http://localhost.a.example", "headers": KEY}, "Use https"),
        ({"url": "http://localhost:pass@a.example"}, "Use https"),
        ({"url": "http://a.example/?key=1"}, "Use https"),
    ],
)
def test_a_mistake_is_named(table, complaint):
    with pytest.raises(ValidationError) as raised:
        ServerConfig.model_validate(table)
    assert complaint in describe(raised.value)


@pytest.mark.parametrize(
    "url", ["https://a.example", "http://localhost:1/mcp", "http://127.0.0.1", "http://[::1]:1"]
)
def test_keys_may_travel_encrypted_or_on_loopback(url):
    assert ServerConfig(url=url, headers=KEY).keys_needed == ["TOKEN"]


@pytest.mark.parametrize("name", ["", "a__b", "a_", "1a", "a.b", "a" * 21])
def test_a_servers_name_cannot_blur_where_the_tools_begins(name):
    with pytest.raises(ValidationError, match="name a server like"):
        TypeAdapter(ServerName).validate_python(name)


def test_a_command_is_split_like_a_shells_words():
    assert config(command="serve 'my files' $HOME").arguments == ["serve", "my files", "$HOME"]


def test_by_default_reading_is_allowed_and_the_rest_asks():
    decided = [config().policy_for(["a"], tool("x", risk)) for risk in ("read", "write", "danger")]
    assert decided == ["allow", "ask", "ask"]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({"*": "deny"}, "deny"),
        ({"*": "deny", "write": "allow"}, "allow"),
        ({"write": "allow", "move*": "deny"}, "deny"),
        ({"m*": "deny", "move_*": "allow", "*e": "deny"}, "allow"),
        ({"*move_file*": "deny", "MOVE_file": "allow"}, "allow"),
        ({"files__move_file": "deny"}, "deny"),
        ({"files__move*": "deny"}, "deny"),
        ({"files*": "allow", "read": "deny", "move": "deny"}, "ask"),
    ],
)
def test_a_name_beats_a_glob_which_beats_a_tier(policy, expected):
    assert config(policy=policy).policy_for(["claude"], tool("Move_File")) == expected


def test_a_tool_cannot_take_a_tiers_policy_by_its_name():
    assert config(policy={"read": "allow"}).policy_for(["a"], tool("read", "danger")) == "ask"


def test_the_table_of_the_most_specific_seat_goes_first():
    server = config(
        policy={"x": "deny", "y": "deny"},
        seat_policy={"Claude": {"x": "ask", "danger": "allow"}, "claude-2": {"write": "allow"}},
    )
    assert server.policy_for(["claude-2", "claude"], tool("x")) == "allow"
    assert server.policy_for(["claude-3", "CLAUDE"], tool("x")) == "ask"
    assert server.policy_for(["claude"], tool("y")) == "deny"


def test_seats_leaves_out_other_agents_but_not_the_human_or_a_mode():
    server = config(seats=["Claude"], seat_policy={"codex": {"*": "allow"}, "csp": {"*": "ask"}})
    callers = (["claude-2", "claude"], ["codex"], [], ["human"], ["csp"])
    decided = [server.policy_for(names, tool("x", "read")) for names in callers]
    assert decided == ["allow", "deny", "deny", "allow", "ask"]
    assert config(seats=[]).policy_for(["claude"], tool("x", "read")) == "deny"


def test_rules_hold_for_a_tool_whose_name_was_cut_and_respelled():
    server = config(risk={"admin.*": "read"}, policy={"*.delete": "deny"})
    listed = [{"name": f"admin.{'x' * 60}.delete", "inputSchema": {}}]
    (offered,) = listing.offered("files", server, listed).values()
    assert "delete" not in offered.name
    assert (offered.risk, server.policy_for(["a"], offered)) == ("read", "deny")


def test_the_manuals_examples_are_valid():
    manual = (Path(__file__).parents[3] / "docs/guides/mcp-servers.md").read_text()
    examples = tomllib.loads("\n".join(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)))
    assert TypeAdapter(dict[ServerName, ServerConfig]).validate_python(examples["servers"])
