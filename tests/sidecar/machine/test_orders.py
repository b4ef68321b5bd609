"""Dialogs that are answered from the room and granted keys, without a terminal."""

import pytest

from csp.protocol.sidecar import Mail, StateReport
from csp.protocol.terminals import Order, OrderResult
from csp.sidecar.pending_call import PendingCall
from tests.support.seat import Bench, box, screen


def dialog(command, selected=1):
    options = ("1. Yes, proceed (y)", "2. No (esc)")
    marked = [f"{'›' if n == selected else ' '} {text}" for n, text in enumerate(options, 1)]
    return screen(
        "  Would you like to run the following command?", *f"  $ {command}".split("\n"), *marked
    )


def offered(bench):
    bench.wait(3)
    return bench.of(StateReport)[-1].dialog


def give(bench, lent=0, **fields):
    """The same mail comes twice, as after a lost connection."""
    given = Order(id=str(len(bench.effects)), **fields)
    for _ in range(2):
        bench.seat.on_mail(Mail(version=0, urgent=None, orders=[given], lent=lent))
        bench.step()
        bench.wait(0.5)
    return given


def order(bench, lent=0, **fields):
    """Return its refusal."""
    given = give(bench, lent, **fields)
    (done,) = [done for done in bench.of(OrderResult) if done.order == given.id]
    return done.refusal


@pytest.fixture
def asking():
    bench = Bench()
    bench.show(dialog("rm -r ./build"), "blocked")
    return bench


def test_an_answer_is_pressed_once_and_a_moved_selection_is_the_same_dialog(asking):
    request = offered(asking)
    assert request.summary == "rm -r ./build"
    asking.press(b"\x1b[B")
    asking.show(dialog("rm -r ./build", selected=2))
    give(asking, kind="answer", dialog=request.key, verdict="allow")
    assert asking.typed == b"\x1b[By"


@pytest.mark.parametrize("sign", ["it works", "another dialog"])
def test_an_answer_succeeds_only_once_the_cli_has_taken_it(asking, sign):
    request = offered(asking)
    give(asking, kind="answer", dialog=request.key, verdict="allow")
    assert (asking.of(OrderResult), asking.of(StateReport)[-1].dialog) == ([], request)
    asking.show(*((box(), "working") if sign == "it works" else (dialog("ls"),)))
    done, report = asking.effects[-2:]  # in this order, or the room would call the dialog gone
    assert (done.refusal, report.dialog) == ("", None)


@pytest.mark.parametrize("by_its_adapter", [False, True])
def test_an_answer_that_the_cli_ignores_fails_and_the_dialog_is_offered_again(
    asking, by_its_adapter
):
    asking.seat.observed.calls = (
        PendingCall("1", "shell", {"cmd": "rm -r ./build"}, by_its_adapter),
    )
    asking.step()
    first = offered(asking)
    given = give(asking, kind="answer", dialog=first.key, verdict="allow")
    if by_its_adapter:
        asking.effects += asking.seat.on_answer_given(given, "", asking.time)
    asking.seat.observed.calls = ()
    asking.step()
    asking.wait(10)
    (done,) = asking.of(OrderResult)
    assert "still shows that dialog" in done.refusal
    assert offered(asking).key != first.key


@pytest.mark.parametrize("change", ["by a dot", "by a space", "closed", "answered and asked again"])
def test_nothing_is_pressed_at_any_other_dialog(asking, change):
    key = offered(asking).key
    if change == "by a dot":
        asking.show(dialog("rm -r /build"))
    elif change == "by a space":
        asking.show(dialog("rm -r . /build"))
    elif change == "closed":
        asking.show(box(), "working")
    else:
        asking.press(b"y")
    typed = asking.typed
    asking.wait(5)
    assert "has gone" in order(asking, kind="answer", dialog=key, verdict="allow")
    assert asking.typed == typed


def test_an_answer_waits_for_a_look_at_the_screen_as_it_is(asking):
    given = Order(id="1", kind="answer", dialog=offered(asking).key, verdict="allow")
    asking.seat.on_mail(Mail(version=0, urgent=None, orders=[given]))
    asking.step(is_current=False)
    asking.show(dialog("rm -r /"))
    assert asking.typed == b""


@pytest.mark.parametrize(
    ("shown", "calls", "meant"),
    [
        ("rm -r ./build", ["ls", "rm -r ./build"], "rm -r ./build"),
        ("ls\n  [… 9 lines] view all", ["pwd", "ls\nrm -r ~"], "ls\nrm -r ~"),
        ("ls\n  [… 9 lines] view all", ["ls\npwd", "ls\nrm -r ~"], None),
        ("rm -r ~/tools", ["ls"], None),
        ("rm -r /build", ["rm -r ./build"], None),
        ("rm -r / tmp", ["rm -r /tmp"], None),
        ("ls; rm -r ~", ["ls"], None),
        ("ls", ["ls", "rm -r ~\nWould you like to run\n$ ls"], None),
    ],
)
def test_a_call_gives_the_facts_only_if_it_fits_and_no_other_could(shown, calls, meant):
    bench = Bench()
    bench.seat.observed.calls = tuple(
        PendingCall(c, "shell", {"cmd": c, "description": "Tidy"}) for c in calls
    )
    bench.show(dialog(shown), "blocked")
    request = offered(bench)
    assert (request.tool and request.detail) == (f"$ {meant}" if meant else "")


def test_every_argument_of_a_servers_tool_is_shown():
    call = PendingCall("1", "mcp__tracker__update", {"description": "Gone", "command": "close"})
    assert call.detail == 'description: "Gone"\n$ close'
    assert call.summary.startswith("mcp__tracker__update ")


@pytest.mark.parametrize(("then", "keys"), [("Go on? [y/N] y", b"y\r"), ("Really? [Y/n]", b"y")])
def test_enter_follows_only_an_answer_that_stands_on_the_line(then, keys):
    bench = Bench("generic")
    bench.show(screen("Go on? [y/N]"))
    give(bench, kind="answer", dialog=offered(bench).key, verdict="allow")
    bench.show(screen(then))
    assert not bench.of(OrderResult)  # the echo of a key is no sign that it was taken
    assert bench.typed == keys


def test_lent_keys_stop_at_the_humans_key_and_at_a_dialog():
    bench = Bench("generic")
    bench.show(screen("(Pdb)"))
    assert order(bench, 5, kind="press", text="p x\x1b[2J", keys=["Enter"], grant=5) == ""
    assert bench.typed == b"p x\r"
    bench.press(b"q")
    assert bench.of(StateReport)[-1].reclaimed == 5
    assert "taken" in order(bench, 5, kind="press", text="c", grant=5)
    bench.press(b"\r")
    bench.show(screen("Password:"))
    bench.wait(3)
    assert "asks the human" in order(bench, 9, kind="press", text="guess", grant=9)
    assert bench.typed == b"p x\rq\r"


def test_a_pane_too_small_for_the_command_gets_the_only_open_call_and_no_rule():
    bench = Bench()
    bench.seat.observed.calls = (PendingCall("1", "shell", {"cmd": "rm -r build"}),)
    rows = (
        "  Would you like to run the following",
        "  [… 9 lines] view all",
        "› 1. Yes, proceed (y)",
    )
    bench.show(screen(*rows), "blocked")
    assert (offered(bench).summary, offered(bench).tool) == ("rm -r build", "")
