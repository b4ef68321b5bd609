from tests.rig.dialogue import Reply


def test_each_built_in_profile_passes_its_check(rig, cli):
    slow = Reply("".join(f"{number}\n\n" for number in range(100)), seconds=40)
    rig.script = lambda turn: slow if turn.newest.endswith("a line.") else Reply("marmalade")
    report = rig.csp("profiles", "check", cli).stdout
    passed = {line[6:17].strip() for line in report.splitlines() if line.startswith("ok ")}
    abilities = {"ready", "draft", "reply", "long text", "interrupt", "state"}
    assert passed == abilities | ({"resume"} if cli != "aider" else set()), report
    assert "Exact, from its" in report
    assert not list(rig.root.glob("csp/rooms/*"))
