"""What `csp send --wait` says while it waits."""

from csp.cli.main import main
from csp.client import http_sync


def test_send_names_a_seat_that_starts_and_says_once_how_to_answer_an_approval(monkeypatch, capsys):
    held = [("held", {"ann": cause}) for cause in ("offline", "starting")]
    steps = iter([*held, *[("submitted", {})] * 2, ("answered", {})])
    approvals = [
        {"id": "a1", "seat": "bob", "summary": "ls", "verdicts": ["allow"]},
        {"id": "a2", "seat": "ann", "summary": "touch x", "verdicts": ["allow", "deny"]},
    ]
    results = {
        "message.send": {"seq": 4, "wakes": ["ann"]},
        "room.status": {"approvals": ["a1", "a2"]},
        "approval.list": {"approvals": approvals},
        "journal.wait": {},
    }

    def call(room, method, params=None, timeout=None):
        if method != "message.get":
            return results[method]
        state, reasons = next(steps)
        message = {"seq": 4, "deliveries": {"ann": state}, "reasons": reasons, "causes": reasons}
        return {"message": message, "replies": [], "head": 9}

    monkeypatch.setattr(http_sync, "call", call)

    assert main(["send", "--wait", "hello"]) == 0
    assert capsys.readouterr().err.splitlines() == [
        "csp: ann: held (offline). `csp explain ann` says what to do.",
        "csp: ann needs approval: touch x",
        "In another terminal, run `csp approve a2` or `csp deny a2`.",
        "csp: Waiting for ann to start.",
    ]
