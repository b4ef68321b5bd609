"""`csp add --ssh`, with a real sshd on the other side of a cable that can be cut."""

import os
import signal
from unittest import mock

import pytest

from csp.client import http_sync
from csp.launcher.tmux import Session
from csp.protocol.errors import Code, Refused
from tests.support.sandbox import Pane


@pytest.fixture
def room(sandbox, far, tui):
    """A gateway and an empty session. A keeper and a chat would double what these tests cost."""
    sandbox.configure("[timeouts]\nheartbeat = 3\n")
    sandbox.gateway()
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        Session.create(sandbox.room, mouse=False, size=(200, 50))
    return sandbox


def add(room, guest, seat, **options):
    return room.csp("add", "--ssh", "box", "--folder", guest.work, seat, **options)


def programs(guest):
    return [p.pid for p in guest.processes() if "scripted_tui.py" in " ".join(p.cmdline[:2])]


def test_a_seat_outlives_a_cut_link_and_gets_its_mail_once(room, far, guest, tui):
    far.serve_ssh(room)
    assert add(room, guest, tui("ann")).stdout == f"Added ann, on box in {guest.work}.\n"
    working = room.call("message.send", content="hang", to=["ann"])["seq"]
    room.await_delivery(working, "ann", "submitted")
    pane, before = room.pane("ann"), programs(guest)
    pane.see("a scripted program")
    assert (room.seat("ann")["via"], room.seat("ann")["pid"]) == ("ssh", None)

    token = (room.room.tokens / "ann").read_text()
    everywhere = [word for p in (*room.processes(), *guest.processes()) for word in p.cmdline]
    assert not any(token in word for word in everywhere)
    (there,) = guest.root.glob("csp/rooms/*/tokens/*")
    assert there.read_text() == token

    far.cut()
    pane.see("The connection to box is lost.")
    pane.type("typed blind")
    room.await_state("ann", "offline")
    waiting = room.call("message.send", content="say:after the cut", to=["ann"])["seq"]
    room.await_delivery(waiting, "ann", "held", "offline")
    (guest.work / "release").touch()  # so it answers while nobody can hear it
    far.mend()

    room.await_delivery(waiting, "ann", "answered")
    said = [m["content"] for m in room.call("message.list")["messages"] if m["from"] == "ann"]
    assert said == ["released", "after the cut"]
    assert tui.heard("ann") == ["[from human] hang", "[from human] say:after the cut"]
    assert programs(guest) == before
    pane.enter("typed in its pane")
    room.until(lambda: tui.heard("ann")[2:] == ["typed in its pane"])

    room.csp("remove", "ann")
    room.until(lambda: not guest.processes(), "all to end on the other machine")
    assert not there.exists()
    with pytest.raises(Refused) as refusal:
        http_sync.call_once(room.room, "room.status", token=token)
    assert refusal.value.code == Code.UNAUTHENTICATED


def test_a_sidecar_that_hangs_there_is_restarted_and_its_reply_is_posted(room, far, guest, tui):
    far.serve_ssh(room)
    add(room, guest, tui("ann"))
    seq = room.call("message.send", content="hang", to=["ann"])["seq"]
    room.await_delivery(seq, "ann", "submitted")
    (sidecar,) = (process for process in guest.processes() if "wrap" in process.cmdline)
    os.kill(sidecar.pid, signal.SIGSTOP)
    (guest.work / "release").touch()

    room.await_delivery(seq, "ann", "answered")
    assert [m["content"] for m in room.call("message.list")["messages"]] == ["hang", "released"]
    assert tui.heard("ann") == ["[from human] hang"]


def test_a_seat_that_is_removed_while_its_link_is_cut_ends_once_that_is_back(room, far, guest, tui):
    def is_pausing():
        return any(process.cmdline[:1] == ["sleep"] for process in room.processes())

    far.serve_ssh(room)
    add(room, guest, tui("ann"))
    room.pane("ann").see("a scripted program")
    far.cut()
    room.csp("remove", "ann")
    room.until(is_pausing, "the first try to fail")
    assert programs(guest)
    far.mend()
    room.until(lambda: not guest.processes(), "all to end on the other machine")


def test_a_seat_speaks_as_itself_and_starts_again_like_any_other(room, far, guest):
    far.serve_ssh(room)
    folder = guest.root / "it's $(here);"
    folder.mkdir()
    script = 'csp send --to human -- "$PWD $1"; csp token; read line; exit 3'
    seat = f"bob=sh -c '{script}' - '`text`; $HOME'"
    room.csp("add", "--ssh", "box", "--folder", folder, seat)

    def has_spoken(times):
        said = [(m["from"], m["content"]) for m in room.call("message.list")["messages"]]
        return said == [("bob", f"{folder} `text`; $HOME")] * times

    room.until(lambda: has_spoken(1))
    pane = room.pane("bob")
    pane.see("`csp token` is not allowed inside a seat")
    pane.press("Enter")
    pane.see("Exited with status 3")
    assert pane.shows("`csp token` is not allowed inside a seat")
    assert room.seat("bob")["detail"] == "exited with status 3"
    pane.press("r")
    room.until(lambda: has_spoken(2))

    room.csp("down")
    room.until(lambda: not guest.processes(), "all to end on the other machine")
    assert room.csp("up", "--dry-run").stdout.endswith(" on box (resumed)\n")


def test_what_is_wrong_with_the_other_machine_is_named(room, far, guest, tui):
    far.serve_ssh(room, "AllowStreamLocalForwarding no")

    def refusal(*words):
        return room.csp("add", *words, status=1).stderr

    assert "On box: Seat nope needs the program 'nope'" in refusal("--ssh", "box", "nope")
    assert "is not a valid ssh host" in refusal("--ssh=-oProxyCommand=true", "shell")
    assert "cannot log in to nobody@box: " in refusal("--ssh", "nobody@box", "shell")
    assert room.call("room.status")["seats"] == []

    add(room, guest, tui("ann"))
    pane = room.tmux("list-panes", "-aF#{pane_id}", "-f#{==:#{@csp_purpose},ann}").strip()
    Pane(room, pane).see("It must allow AllowStreamLocalForwarding")

    (guest.bin / "csp").unlink()
    assert "csp is not on a login shell's PATH" in refusal("--ssh", "box", "shell")
