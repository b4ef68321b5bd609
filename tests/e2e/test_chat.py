"""The chat pane and its popup, driven by keys and read with `tmux capture-pane`."""

import re

import pytest

from csp.slash.help import TOPICS

pytestmark = [pytest.mark.chat, pytest.mark.no_supervisor]


@pytest.fixture
def chat(sandbox, tui):
    sandbox.up(tui("ann"), tui("bob"))
    pane = sandbox.pane("chat")
    pane.see("ann idle")
    return pane


@pytest.mark.quick
def test_the_address_stays_until_all(chat, sandbox):
    chat.enter("@bob one")
    chat.see("─to bob─")
    chat.enter("two")
    chat.enter("@all three")
    chat.see("─to all─")
    sent = [(m["content"], m["to"]) for m in sandbox.log() if m["from"] == "human"]
    assert sent == [("one", ["bob"]), ("two", ["bob"]), ("three", ["ann", "bob"])]


def test_a_slip_gets_a_suggestion_and_stays_in_the_input(chat, sandbox):
    for slip, suggestion in (("/stauts", "/status"), ("@bobb hi", "@bob")):
        chat.enter(slip)
        chat.see(f"Did you mean {suggestion}?")
        chat.see(f"› {slip}")
        chat.press("C-c")
        sandbox.until(lambda slip=slip: not chat.shows(f"› {slip}"), "the input to clear")
    assert sandbox.log() == []


def test_completion_several_lines_and_history(chat, sandbox):
    chat.type("@b")
    chat.see("@bob")
    chat.type("\tone\ntwo\\\rthree ")
    chat.paste("four\nfi\x07ve")
    chat.press("Enter")
    chat.see("heard 1")
    chat.press("Up")
    chat.see("› @bob one")
    chat.press("Enter")
    chat.see("heard 2")
    sent = [m["content"] for m in sandbox.log() if m["from"] == "human"]
    assert sent == ["one\ntwo\nthree four\nfive"] * 2
    chat.type("/mode cons\t")
    chat.see("/mode consensus")


def test_marks_reasons_and_who_is_working(chat, sandbox):
    chat.enter("/pause bob")
    chat.enter("hang")
    chat.see("✓ ann submitted")
    chat.see("bob held (paused: until /resume in the chat)")
    sandbox.until(lambda: re.search(r"ann busy [2-9]s", chat.screen()), "the stopwatch")
    (sandbox.work / "release").touch()
    chat.enter("/resume")
    chat.see("✓✓ ann answered  ✓✓ bob answered")


def test_markdown_is_drawn_and_can_be_copied(chat, sandbox):
    sandbox.ask(r"say:**bold** List<T> __init__\n```python\ndef f(): pass\n```", to="ann")
    chat.see("ann answered")
    rows = [row.rstrip(" ▁▂▃▄▅▆▇") for row in chat.screen().splitlines()]
    y = rows.index("bold List<T> __init__")
    assert re.search(r"\x1b\[[\d;]+mdef", chat.screen("-e").splitlines()[y + 2])

    chat.type(f"\x1b[<0;6;{y + 1}M\x1b[<32;9;{y + 1}M\x1b[<32;12;{y + 1}M\x1b[<0;12;{y + 1}m")
    chat.see("Copied.")
    assert sandbox.tmux("show-buffer") == "List<T>"
    chat.enter("/copy")
    chat.see("Copied #")
    assert sandbox.tmux("show-buffer") == sandbox.log()[-1]["content"]


def test_scrollback_stays_where_it_is_being_read(chat, sandbox):
    sandbox.send("\n".join(f"row {number}." for number in range(80)), to="human")
    chat.see("row 79.")
    assert not chat.shows("row 5.")
    chat.press("PageUp")
    chat.see("row 5.")
    sandbox.send("hang", to="ann")
    chat.see("ann busy")
    chat.see("↓ new messages")
    assert chat.shows("row 5.")
    chat.press("PageDown", "PageDown")
    chat.see("ann submitted")
    sandbox.until(lambda: not chat.shows("↓ new messages"), "the mark to go")


def test_commands_show_and_change_the_room(chat, sandbox, tui):
    chat.enter("/add " + tui("cy"))
    chat.see("cy idle")
    chat.enter("/remove ann")
    chat.see("ann left")
    chat.enter("/agents")
    chat.see("agent, profile tui")
    chat.enter("/status")
    chat.see(sandbox.status()["url"])
    chat.enter("/share")
    chat.see("cy idle, shared")
    chat.enter("/noshare cy")
    sandbox.until(lambda: [s["shared"] for s in sandbox.status()["seats"]] == [True, False])
    sandbox.send("an old remark", to="human")
    chat.enter("@query.log 5")
    chat.see("From the log, 1 message:")
    sandbox.send("\n\n".join(["the top", *["a line"] * 40, "the bottom"]), to="human")
    chat.see("the bottom")
    chat.enter("@query.log 1")
    chat.see("↓ more: PgDn")
    chat.see("the top")
    sandbox.send("a new remark", to="human")
    chat.see("↓ new messages: PgDn")
    sandbox.until(lambda: chat.shows("a new remark") or chat.press("PageDown"), "the end")
    chat.enter("/down")
    chat.see("`csp down` in a shell")


def test_help_fits_the_chat_of_a_small_terminal(sandbox, tui):
    sandbox.up(tui("ann"), tui("bob"), size=(80, 24))
    chat = sandbox.pane("chat")
    chat.see("bob idle")
    chat.enter("/help")
    chat.see("lists the keys.")
    assert all(re.search(f"^{topic} ", chat.screen(), re.MULTILINE) for topic in TOPICS)
    assert not chat.shows("↓ more")


@pytest.mark.tmux
def test_the_hotkey_opens_a_line_to_the_room_and_leaves_the_draft_alone(sandbox, tui):
    sandbox.configure('hotkey = "Ctrl-G"')
    terminal = sandbox.terminal("csp", "up", tui("ann"), tui("bob"))
    sandbox.until(lambda: b"joined" in terminal.output, "the room")
    sandbox.await_idle()
    ann = sandbox.pane("ann")
    sandbox.tmux("select-pane", "-t", ann.id)
    terminal.write(b"my draft\x07")
    sandbox.until(lambda: b"Esc closes" in terminal.output, "the popup")
    terminal.write(b"@bob from the popup\r")
    sandbox.until(lambda: tui.heard("bob") == ["[from human] from the popup"], "the message")
    ann.see("> my draft")
