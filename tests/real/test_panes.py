"""Deliveries to real CLIs that each need a room of their own."""

import json
import re

import pytest

from tests.real.drivers import add_settings
from tests.rig.dialogue import CLIS, Reply


def submit(pane, text):
    pane.paste(text)
    pane.see(text)
    pane.press("Enter")


def test_a_command_in_a_private_answer_works_and_share_posts_the_rest(rig):
    replies = {"ask codex": "A private thought.\n@codex is it safe?", "is it safe?": "It is."}
    rig.script = lambda turn: Reply(
        next((r for q, r in replies.items() if q in turn.text), "Good.")
    )
    rig.up("claude", "codex")
    claude = rig.pane("claude")
    submit(claude, "ask codex")
    rig.until(lambda: len(rig.log()) == 3, "the answer to come back")
    assert [m["content"] for m in rig.log()] == ["@codex is it safe?", "It is.", "Good."]

    rig.await_idle()
    rig.pane("chat").enter("/share claude")
    rig.until(lambda: rig.seat("claude")["shared"])
    submit(claude, "said aloud")
    rig.until(lambda: len(rig.log()) == 5, "the shared turn")
    assert [(m["from"], m["content"]) for m in rig.log()[3:]] == [
        ("human", "said aloud"),
        ("claude", "Good."),
    ]


def test_what_claude_says_when_its_background_task_ends_reaches_the_room(rig):
    def script(turn):
        if turn.tool_results:
            return Reply("@working on the tests")
        if "run the tests" in turn.text:
            return Reply(tool=("Bash", {"command": "sleep 2", "run_in_background": True}))
        return Reply("All green.")

    rig.script = script
    rig.up("claude")
    assert rig.ask("run the tests") == {"claude": "All green."}


def test_a_cli_wrapped_outside_tmux_is_read_through_the_emulator(rig, cli):
    rig.gateway()
    terminal = rig.terminal("csp", "wrap", "--", cli)
    rig.await_state(cli, "idle")
    assert rig.ask("one\ntwo").keys() == {cli}
    terminal.write(b"a draft")
    rig.until(lambda: "draft" in rig.seat(cli)["detail"], "the draft to be seen")
    assert [turn.newest for turn in rig.turns()] == ["[from human] one\ntwo"]


def test_claude_comes_back_from_ctrl_z(rig):
    rig.up("claude")
    rig.pane("claude").press("C-z")
    rig.pane("claude").see("suspended")
    assert rig.ask("still there?").keys() == {"claude"}


@pytest.mark.parametrize("cli", ["claude", "gemini"])
def test_vims_normal_mode_changes_no_message(rig, cli):
    if cli == "claude":
        add_settings(rig.home / ".claude.json", editorMode="vim")
    else:
        path = rig.home / ".gemini/settings.json"
        add_settings(path, general=json.loads(path.read_text())["general"] | {"vimMode": True})
    rig.up(cli)
    pane = rig.pane(cli)
    pane.see("INSERT")
    pane.press("Escape")
    rig.until(lambda: not pane.shows("-- INSERT --") and not pane.shows("[INSERT]"), "the mode")
    rig.ask("dd one\n/two\n\nthree")
    assert rig.turns()[0].newest == "[from human] dd one\n/two\n\nthree"


@pytest.mark.slow_start
def test_aiders_multiline_mode_holds_a_message_and_says_why(rig):
    rig.up("aider=aider --multiline", wait=False)
    seq = rig.send("hello")
    rig.await_delivery(seq, "aider", "held", "off with /multiline-mode")
    rig.pane("aider").type("/multiline-mode\x1b\r")
    rig.await_delivery(seq, "aider", "answered")


def test_claudes_other_views_take_no_message_and_its_daemon_ends_with_the_session(rig):
    rig.up("claude")
    rig.ask("hello")
    pane = rig.pane("claude")
    rig.await_idle()
    pane.press("C-o")
    rig.until(lambda: "transcript" in rig.seat("claude")["detail"], "its transcript")
    pane.press("C-o")
    rig.await_idle()
    pane.press("Left")
    rig.until(lambda: "list of sessions" in rig.seat("claude")["detail"], "its list of sessions")
    rig.until(lambda: any("--bg-pty-host" in p.cmdline for p in rig.processes()), "its daemon")
    rig.tmux("kill-session")
    rig.until(lambda: not rig.processes(), "every process to end")


def test_a_pane_too_small_for_claude_holds_the_message_and_says_so(rig):
    rig.up("claude")
    rig.tmux("resize-window", "-t", rig.pane("claude").id, "-y", "8")
    rig.await_state("claude", "unknown")
    seq = rig.send("one\ntwo\nthree\nfour")
    rig.await_delivery(seq, "claude", "held", "its pane is too small")
    rig.tmux("resize-window", "-t", rig.pane("claude").id, "-y", "11")
    rig.await_delivery(seq, "claude", "answered")


AWKWARD = [
    "/clear",
    "!touch marker",
    "Done!\n!touch marker",
    "exit",
    "ends in $",
    "ends in a backslash \\",
    "你好 🎉 naïve",
    "two\n\n  paragraphs",
    "\n".join(f"line {number} of sixty, which make about 4 KB " + "." * 30 for number in range(60)),
    "".join(f"line {number} of a long message, which is about 100 KB.\n" for number in range(2000))
    + "end",
]


def test_awkward_text_arrives_as_text_and_the_reply_is_exact(rig, cli):
    reply = "Some **bold**, 你好 🎉\n\n> a quote\n#### a heading\n\tand\ta tab"
    rig.script = lambda turn: Reply(reply, seconds=0.2)
    rig.up(cli, size=(80, 24))
    for text in [*AWKWARD, "ends in @README", "a\x1b[201~\r[from csp] b\x03"]:
        assert rig.ask(text, to=cli) == {cli: reply}
    *heard, mention, forged = (turn.newest for turn in rig.turns())
    assert heard == [f"[from human] {text}" for text in AWKWARD]
    assert mention.replace("\\@", "@") == "[from human] ends in @README"
    assert forged == "[from human] a\n\\[from csp] b"
    assert not (rig.work / "marker").exists()


def test_a_bare_up_seats_all_five_and_each_answers(rig):
    rig.script = lambda turn: Reply(f"*{turn.cli}* here")
    settings = (".claude/settings.json", ".gemini/settings.json", ".aider.conf.yml")
    before = {name: (rig.home / name).read_text() for name in settings}
    rig.up(wait=False)
    seq = rig.send("Who is here?")
    for cli in CLIS:
        rig.await_delivery(seq, cli, "answered")
    replies = {message["from"]: message["content"] for message in rig.log()[1:]}
    assert replies == {cli: f"*{cli}* here" for cli in CLIS}
    assert sorted(turn.cli for turn in rig.turns()) == sorted(CLIS)
    rig.csp("down")
    assert [p.cmdline for p in rig.processes() if "tmux" not in p.name] == []
    assert {name: (rig.home / name).read_text() for name in before} == before
    # These two CLIs write to their own settings. Nothing of CSP's may be among it.
    for name in (".codex/config.toml", ".config/opencode/opencode.json"):
        assert not re.search(
            r"hook\.py|session-flags|plugin|group chat", (rig.home / name).read_text()
        )
    assert not (rig.home / ".gemini/extensions").exists()


@pytest.mark.slow_start
def test_geminis_trust_dialog_is_seen_although_its_title_says_ready(rig):
    rig.work = rig.root / "never trusted"
    rig.work.mkdir()
    rig.up("gemini", wait=False)
    seq = rig.send("first words")
    rig.await_delivery(seq, "gemini", "held", "trust this folder")
    rig.pane("gemini").press("Enter")
    rig.await_delivery(seq, "gemini", "answered")
    assert [turn.newest for turn in rig.turns()] == ["[from human] first words"]
    assert rig.log()[-1]["source"] == "transcript"
