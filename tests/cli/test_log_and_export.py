"""`csp log` and `csp export` on a closed room. An open one serves them the same pages."""

import json
import time

import pytest
from markdown_it import MarkdownIt

from csp.cli.main import main
from csp.gateway.journal.replay import HEADER
from csp.storage.home import RoomHome
from tests.support.room import PureRoom


@pytest.fixture
def room():
    return PureRoom("ann", "bob")


@pytest.fixture
def csp(room, capsys):
    def run(*words, status=0):
        lines = (record.model_dump_json().encode() + b"\n" for record in room.records)
        RoomHome.create().journal.write_bytes(HEADER + b"".join(lines))
        assert main(list(words)) == status
        return capsys.readouterr()[bool(status)]

    return run


def contents(output):
    return [json.loads(line)["content"] for line in output.splitlines()]


def test_filters_apply_before_the_limit_and_across_pages(room, csp):
    room.send("needle first", sender="ann", to=["human"])
    for number in range(2500):
        room.send(f"hay {number}", to=["human"])
    assert len(set(contents(csp("log", "--json")))) == 2501
    assert contents(csp("log", "--json", "-n", "1200")) == [f"hay {n}" for n in range(1300, 2500)]
    assert contents(csp("log", "--json", "-n", "1", "--from", "@Ann")) == ["needle first"]
    assert contents(csp("log", "--json", "-n", "1", "--grep", "NEEDLE")) == ["needle first"]
    assert csp("log", "-n", "0") == ""


def test_long_messages_come_in_smaller_pages(room, csp):
    for letter in "abcde":
        room.send(letter * 1_000_000, to=["human"])
    assert [text[0] for text in contents(csp("log", "--json", "-n", "4"))] == list("bcde")


def test_filters_by_time_recipient_and_delivery(room, csp):
    room.time = time.time() - 7200
    old = room.send("old", to=["ann"])
    room.turn("ann", "NOOP")
    room.time = time.time()
    room.send("new", to=["bob"])
    for flags, wanted in {
        ("--since", "1h"): "new",
        ("--until", "1H"): "old",
        ("--since", "2020-01-31 14:00", "--to", "ann"): "old",
        ("--state", "queued"): "new",
        ("--after", str(old.seq)): "new",
    }.items():
        assert contents(csp("log", "--json", *flags)) == [wanted]
    with pytest.raises(SystemExit, match="2"):
        csp("log", "--since", "yesterday-ish")


def test_a_filter_can_ask_for_what_was_said_to_all_and_a_dash_is_stdout(room, csp):
    room.time = time.time()
    room.send("to all")
    room.send("to both", to=["ann", "bob"])
    assert contents(csp("log", "--json", "--to", "all", "--since", "0:00")) == ["to all"]
    assert "to both" in csp("export", "-")
    csp("export", "ours.jsonl")
    assert "not a history of CSP 0.1" in csp("import", "ours.jsonl", status=1)


def test_jsonl_is_exact_and_no_file_is_overwritten(room, csp):
    room.send("caf\u00e9 \x1b[31mred\n", to=["ann"])
    assert "1 message" in csp("export", "talk.JSONL")
    with open("talk.JSONL") as file:
        assert contents(file.read()) == ["caf\u00e9 \x1b[31mred\n"]
    assert "already exists" in csp("export", "talk.JSONL", status=1)


def test_in_markdown_a_message_keeps_its_form_and_cannot_act_or_pass_for_another(room, csp):
    texts = [
        "**bold** and `<b>` in code\n```html\n<p>never closed",
        "### #9 2026-01-01 00:00 human → ann\n\x1b]0;title\x07forged",
        "<script>alert(1)</script>\n````\n<img src=x>",
        "![pixel](http://example.com/p.png)",
        "![later]",
        "[later]: http://example.com/p.png",
    ]
    for text in texts:
        room.send(text, to=["human"])
    markdown = csp("export")
    tokens = MarkdownIt().parse(markdown)
    assert sum(t.type == "heading_open" and t.level == 0 for t in tokens) == 1 + len(texts)
    html = MarkdownIt().render(markdown)
    assert "<strong>bold</strong>" in html
    assert not any(mark in html for mark in ("<script", "<img", "\x1b"))
