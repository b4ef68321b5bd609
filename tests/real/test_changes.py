"""Real Claude Code and Codex edit one project, and the human edits it too."""

import threading

from tests.real.drivers import DRIVERS, replying
from tests.real.test_goal import approving
from tests.rig.dialogue import Reply, lasting_a_minute
from tests.support.sandbox import PATIENCE


def reply_to(rig, seq, cli):
    approving(rig, lambda: rig.message(seq)["deliveries"] == {cli: "answered"})
    return rig.call("message.get", seq=seq)["replies"][-1]


def test_each_diff_is_right_and_an_undo_spares_the_humans_edit(pair):
    replies = {}
    for cli in ("claude", "codex"):
        pair.write(f"work/{cli}.txt", "one\ntwo\n")
        by_shell = DRIVERS[cli].command(f"echo new > {cli}-new.txt")
        replying(pair, *DRIVERS[cli].edit(str(pair.work / f"{cli}.txt")), by_shell)
        replies[cli] = reply = reply_to(pair, pair.send("Edit it.", to=cli), cli)
        assert reply["changes"] == [
            {"path": f"{cli}-new.txt", "added": 1, "removed": 0},
            {"path": f"{cli}.txt", "added": 1, "removed": 1},
        ]
        assert reply["shared"] == {}
        assert "-two\n+three\n" in pair.csp("diff", str(reply["seq"])).stdout
    pair.write("work/mine.txt", "mine\n")

    pair.csp("undo", str(replies["claude"]["seq"]))
    texts = [(pair.work / f"{name}.txt").read_text() for name in ("claude", "codex", "mine")]
    assert texts == ["one\ntwo\n", "one\nthree\n", "mine\n"]
    assert not (pair.work / "claude-new.txt").exists()
    pair.ask("And now?", to="claude")
    assert f"has undone #{replies['claude']['seq']}" in pair.turns("claude")[-1].text


def test_what_the_human_saves_during_a_turn_is_shared_and_is_not_undone(pair):
    has_saved = threading.Event()

    def model(turn):
        if turn.tool_results:
            return Reply("Done.")
        has_saved.wait(PATIENCE)
        return Reply(shell="echo new > agents.txt")

    pair.script = model
    seq = pair.send("Write it.", to="claude")
    pair.until(pair.turns)
    pair.write("work/humans.txt", "mine\n")
    has_saved.set()
    reply = reply_to(pair, seq, "claude")
    assert reply["shared"] == {"humans.txt": ["someone else"]}
    assert "humans.txt may also have" in pair.csp("undo", str(reply["seq"]), status=1).stderr


def test_the_changes_of_an_interrupted_turn_can_be_undone(pair):
    replying(pair, Reply(shell="echo new > half.txt"), lasting_a_minute("rambling"))
    pair.send("Begin it.", to="codex")
    approving(pair, lambda: pair.pane("codex").shows("rambling 1"))
    pair.pane("codex").type(DRIVERS["codex"].interrupt)

    def last_notice():
        (item,) = pair.call("timeline.list", limit=1)["items"]
        return item["remark"] and item["remark"]["changes"] and item

    pair.csp("undo", str(pair.until(last_notice)["seq"]))
    assert not (pair.work / "half.txt").exists()
