"""`csp invite` and `csp join`, over TLS between two machines."""

import json

import pytest
from mcp import Client, StdioServerParameters

from tests.remote.network import NEAR
from tests.support.sandbox import Pane, until


@pytest.fixture
def room(sandbox, far):
    sandbox.configure(f'[remote]\nlisten = "{NEAR}:8766"\n[timeouts]\nheartbeat = 3\n')
    sandbox.process = sandbox.gateway()
    return sandbox


def invite(room, *words):
    return room.csp("invite", *words).stdout.strip()


def seat_in_a_terminal(guest, *words):
    return guest.terminal("csp", "join", *words, "--", "tui", "ann.jsonl", "reports")


def test_an_invited_seat_outlives_a_cut_link_a_restart_and_its_own_end(room, far, guest, tui):
    terminal = seat_in_a_terminal(guest, invite(room, "--seat", "ann"))
    room.await_state("ann", "idle")
    assert room.seat("ann") | {"profile": "tui", "via": "link", "pid": None} == room.seat("ann")
    assert "belongs to another seat" in room.csp("invite", "--seat", "ann", status=1).stderr

    far.cut()
    room.await_state("ann", "offline")
    waiting = room.call("message.send", content="say:after the cut", to=["ann"])["seq"]
    room.await_delivery(waiting, "ann", "held", "offline")
    assert room.call("seat.add", name="ann", profile="tui")["seat"] == "ann-2"
    room.process.kill()
    room.process.wait()
    room.up("shell", wait=False)  # which dismisses the absent seats of this machine
    far.mend()
    room.await_delivery(waiting, "ann", "answered")

    terminal.process.terminate()
    terminal.process.wait()
    waiting = room.call("message.send", content="say:back again", to=["ann"])["seq"]
    seat_in_a_terminal(guest)
    room.await_delivery(waiting, "ann", "answered")
    assert tui.heard("ann") == ["[from human] say:after the cut", "[from human] say:back again"]

    room.call("seat.remove", seat="ann")
    refusal = guest.csp("status", "--room", "work-ann", status=1).stderr
    assert "Ask for a new invitation" in refusal
    assert "is already running" in guest.csp("join", invite(room, "--seat", "ann")).stdout
    room.await_state("ann", "idle")
    assert room.ask("say:once more", to="ann") == {"ann": "once more"}


async def test_an_invited_seat_has_the_rooms_tools_and_no_more(room, guest):
    guest.csp("join", "-", stdin=invite(room, "--seat", "ann"))
    (token_file,) = guest.root.glob("csp/rooms/work-ann/tokens/*")
    seat = {"CSP_ROOM": "work-ann", "CSP_SEAT": "ann", "CSP_SEAT_FILE": str(token_file)}
    command = {"command": str(guest.bin / "csp"), "args": ["mcp"]}
    async with Client(StdioServerParameters(**command, env=guest.env | seat)) as client:
        assert not (await client.call_tool("send", {"to": "human", "content": "hi"})).is_error
    assert json.loads(guest.csp("log", "--json", env=seat).stdout)["from"] == "ann"
    refusal = guest.csp("approvals", "--room", "work-ann", status=1).stderr
    assert "ann has the role agent" in refusal


def test_a_second_human_chats_under_their_own_name(room, guest, tui):
    room.terminal("csp", "wrap", "--name", "ann", "--", "tui", "ann.jsonl", "reports")
    room.await_state("ann", "idle")
    command = ("csp", "join", invite(room, "Dana"))
    chat = Pane(guest, guest.tmux("new-session", "-dP", "-x100", "-y70", *command).strip())
    chat.see("You are dana.")
    chat.see("ann idle")
    chat.enter("say:hello")
    room.until(lambda: len(room.call("message.list")["messages"]) == 2)
    assert [(m["from"], m["to"]) for m in room.log()] == [("dana", ["ann"]), ("ann", ["dana"])]
    chat.see("✓✓ ann answered")
    room.ask("say:hello", to="ann")
    chat.see("ann → human")
    assert not chat.shows("→ dana")
    chat.enter("/add shell")
    chat.see("/add works only in the room's own chat pane")

    for command in (["down"], ["up"], ["remove", "ann"]):
        refusal = guest.csp(*command, "--room", "work-dana", status=1).stderr
        assert "runs on another machine" in refusal
    assert guest.csp("join", "--leave").stdout == "Left room work-dana.\n"
    assert [token["seat"] for token in room.call("token.list")["tokens"]] == ["ann", "human"]
    until(lambda: not chat.shows("ann idle"))

    command = ("csp", "join", invite(room, "erin"))
    chat = Pane(guest, guest.tmux("new-session", "-dP", "-x100", "-y70", *command).strip())
    chat.see("ann idle")
    room.csp("remove", "erin")
    chat.see("Ask for a new invitation")


def test_an_invitation_works_once_and_only_with_its_own_certificate(room, guest):
    link = invite(room, "dana")
    head, _, tail = link.partition("?pin=")

    def refusal(*words):
        return guest.csp("join", *words, status=1).stderr

    assert "certificate that does not match" in refusal(f"{head}?pin={'0' * 64}{tail[64:]}")
    assert "certificate verify failed" in refusal(head + tail[64:])
    assert "not a complete invitation" in refusal(link.strip()[:-5])
    assert "nope is not on PATH" in refusal(link, "--", "nope")
    assert "Joined as dana" in guest.csp("join", link).stdout
    assert "used already" in refusal(link)

    report = room.csp("doctor").stdout
    assert f"serves TLS on port 8766 of {NEAR}" in report
    assert "loopback only" not in report
