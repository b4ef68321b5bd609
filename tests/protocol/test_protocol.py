import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from csp.parsing import markdown
from csp.parsing.at_commands import HistoryQuery, parse_reply
from csp.protocol.text import plain

SEATS = {"ann", "ann-2", "bob"}


@pytest.mark.parametrize(
    ("text", "addressed"),
    [
        ("@bob hi", ("bob",)),
        ("intro\r\n  @Bob: hi", ("bob",)),
        ("**@bob** hi", ("bob",)),
        ("**@bob:** hi", ("bob",)),
        ("@bob—hi", ("bob",)),
        ("\x1b[1;32m@bob\x1b[0m hi", ("bob",)),
        ("@send.ann-2 hi", ("ann-2",)),
        ("@ann, @bob hi\n@all too", ("ann", "bob", "all")),
        ("```\ncode\n```\n@bob after", ("bob",)),
        ("> quote\n@bob after", ("bob",)),
        ("ask @bob", ()),
        ("`@bob` is how", ()),
        ("@bob's idea", ()),
        ("@bob.example @ann/package", ()),
        ("> @bob hi", ()),
        ("    @bob hi", ()),
        ("~~~\n@bob hi\n~~~", ()),
        ("````md\n```\n@bob hi\n```\n````", ()),
        ("- item\n  ```\n  @bob hi\n  ```", ()),
        ("```\n@bob never closed", ()),
    ],
)
def test_an_address_starts_a_line_outside_code_and_quotes(text, addressed):
    assert parse_reply(text, SEATS).addressed == addressed


@pytest.mark.parametrize(
    ("text", "says_something", "interim"),
    [
        ("NOOP", False, False),
        ("**noop**.\n", False, False),
        ("NOOP is what I would say", True, False),
        ("@working on it", False, True),
        ("@working on it\nand here is a result", True, False),
        ("@query.log", False, True),
        ("@query.log is a command", True, False),
        ("WORKING late today", True, False),
    ],
)
def test_only_a_bare_command_keeps_a_reply_out_of_the_room(text, says_something, interim):
    reply = parse_reply(text, SEATS)
    assert (reply.says_something, reply.interim) == (says_something, interim)


def test_a_query_takes_its_filters_in_any_order():
    assert parse_reply("@query.log to=bob 5 from=Ann", SEATS).query == HistoryQuery(5, "ann", "bob")


def test_plain_keeps_text_and_drops_what_a_terminal_would_act_on():
    assert plain("a\x1b[1;31mb\x1b]8;;url\x1b\\c\x1b(Bd\x9b\r\ne\t👨‍👩❤️") == "abcd\ne\t👨‍👩❤️"
    assert plain("stray \x1b] introducer\nnext \x07line") == "stray ] introducer\nnext line"


@given(st.text(st.sampled_from("\x1b[]P_\\\x07\x9b\r\n\x00201~am;")) | st.text())
def test_nothing_that_leaves_plain_is_a_control_character(text):
    cleaned = plain(text)
    assert all(c in "\t\n" or (c >= " " and not "\x7f" <= c <= "\x9f") for c in cleaned)
    assert plain(cleaned) == cleaned


def test_only_so_many_quotes_are_parsed_as_quotes():
    def quotes(text):
        tokens = markdown.bounded(MarkdownIt()).parse(text)
        return sum(token.type == "blockquote_open" for token in tokens)

    assert quotes("> a\n> > b\n\ntext\n" * 30) == 60
    assert quotes("> # a\nb\n" * 5000) < 20
