import pytest

from csp.parsing.at_commands import HistoryQuery
from csp.protocol.errors import CspError
from csp.slash.entry import CommandEntry, MessageEntry, completions, next_address, read

SEATS, COMMANDS = ["ann", "ann-2", "bob"], ["status", "share", "pause"]


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("go ahead", MessageEntry(["bob"], "go ahead")),
        ("  indented\ncode", MessageEntry(["bob"], "  indented\ncode")),
        ("@ann @ann-2 hi", MessageEntry(["ann", "ann-2"], "hi")),
        ("@all hi", MessageEntry([], "hi")),
        ("@ann", MessageEntry(["ann"], "")),
        ("!stop", MessageEntry(["bob"], "stop", urgent=True)),
        ("!@ann stop", MessageEntry(["ann"], "stop", urgent=True)),
        ("@ann !stop", MessageEntry(["ann"], "stop", urgent=True)),
        ("@ann /status", MessageEntry(["ann"], "/status")),
        ("/usr/bin is a path", MessageEntry(["bob"], "/usr/bin is a path")),
        ("/Pause ann", CommandEntry("pause", "ann")),
        ("@query.log 3", HistoryQuery(3)),
    ],
)
def test_a_line_is_read(line, meaning):
    assert read(line, ["bob"], SEATS, COMMANDS) == meaning


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("/stauts", "Did you mean /status"),
        ("/", "/help lists them"),
        ("@bobb hi", "Did you mean @bob"),
        ("@ann @zed hi", "Present: ann, ann-2, bob"),
        ("@qeury.log", "Did you mean @query.log"),
        ("@query.log all", "Usage: @query.log"),
        ("@src/app.py is broken", "put @all first"),
        ("!", "after the !"),
    ],
)
def test_a_slip_is_refused_with_advice(line, advice):
    with pytest.raises(CspError, match=advice):
        read(line, [], SEATS, COMMANDS)


def test_an_address_that_has_left_sends_nothing():
    with pytest.raises(CspError, match="Start with @all"):
        read("go ahead", ["zed"], SEATS, COMMANDS)


def test_a_shell_stays_the_address_only_if_named_on_its_own():
    assert next_address(MessageEntry(["sh"], "ls"), ["ann"], shells=["sh"]) == ["ann"]
    assert next_address(MessageEntry(["sh"], ""), ["ann"], shells=["sh"]) == ["sh"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("@a", ["@ann", "@ann-2", "@all", "@auto"]),
        ("!@B", ["@bob"]),
        ("/s", ["/status", "/share"]),
        ("/pause b", ["bob"]),
        ("see /s", []),
    ],
)
def test_completion(typed, offered):
    assert completions(typed, SEATS, COMMANDS) == offered
