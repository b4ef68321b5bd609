"""An address is read in any script, with or without a space after it."""

import pytest

from csp.parsing.at_commands import HistoryQuery, SkillQuery, parse_reply
from csp.protocol.errors import CspError, Refused
from csp.slash import entry
from tests.support.hub import open_gateway

SEATS = {"ann", "bob", "bob-2"}
TO_BOB = [
    ("@bob：请看一下", "请看一下"),
    ("@bob请看一下", "请看一下"),
    ("@bob，请看一下", "请看一下"),
    ("@bob。look", "look"),
    ("@bob-请看", "请看"),
    ("@bob（急）请看", "（急）请看"),
    ("**@bob**：请看", "请看"),
    ("**@bob：**请看", "请看"),
    ("＠bob\u3000見てください", "見てください"),
    ("＠ｂｏｂ、ＰＲを見て", "ＰＲを見て"),
    ("\u3000@bobさん、見て", "さん、見て"),
    ("@bob님 봐주세요", "님 봐주세요"),
    ("@bobช่วยดู", "ช่วยดู"),
    ("\u200f@bob\u200f، انظر", "انظر"),
    ("@bob\u00a0regarde", "regarde"),
    ("@bob:look", "look"),
    ("@bob,look", "look"),
    ("@bob...look", "look"),
    ("@bob–look", "look"),
    ("@bob👀", "👀"),
    ("\n@bob look", "look"),
]


async def test_only_the_seat_that_a_human_names_is_woken():
    async with open_gateway() as gateway:
        for seat in SEATS:
            await gateway.add(seat)
        for line, text in TO_BOB:
            sent = await gateway.call("message.send", content=line)
            stored = await gateway.call("message.get", seq=sent["seq"])
            assert (sent["wakes"], stored["message"]["content"]) == (["bob"], text), line
        with pytest.raises(Refused, match="No seat is called 'bobé'"):
            await gateway.call("message.send", content="@bobé regarde")


@pytest.mark.parametrize(("line", "text"), TO_BOB)
def test_the_chat_and_a_reply_read_it_the_same_way(line, text):
    assert entry.read(line, [], SEATS, []) == entry.MessageEntry(["bob"], text)
    assert parse_reply(f"好的。\n{line}", SEATS).addressed == ("bob",)


@pytest.mark.parametrize("line", ["@ann、@bob-2请看", "@ann，@bob-2：请看", "@ann@bob-2请看"])
def test_several_addresses_need_no_space_between_them(line):
    assert entry.read(line, [], SEATS, []) == entry.MessageEntry(["ann", "bob-2"], "请看")
    assert parse_reply(line, SEATS).addressed == ("ann", "bob-2")


@pytest.mark.parametrize(
    "text", ["@bob’s idea", "@bob@example.net", "@bob(1)", "请@bob看", "```\n＠bob请看\n```"]
)
def test_a_mere_mention_in_a_reply_wakes_nobody(text):
    assert parse_reply(text, SEATS).addressed == ()


@pytest.mark.parametrize("line", ["！@bob停", "@bob ！停"])
def test_a_full_width_mark_makes_a_message_urgent(line):
    assert entry.read(line, [], SEATS, []) == entry.MessageEntry(["bob"], "停", urgent=True)


@pytest.mark.parametrize("line", ["＠张三请看", "@bobb请看"])
def test_the_chat_does_not_send_to_all_what_names_nobody_here(line):
    with pytest.raises(CspError, match=r"is not an address|Nobody here"):
        entry.read(line, [], SEATS, [])


def test_the_commands_of_a_reply_take_full_width_punctuation():
    for line in ("@working：还在看", "＠working还在看"):
        assert parse_reply(line, SEATS).working == "还在看"
    assert parse_reply("＠query.log 5。", SEATS).query == HistoryQuery(5)
    assert parse_reply("@query.skill release。", SEATS).query == SkillQuery("release")
    assert parse_reply("@mode.status。", SEATS).controls == ("@mode.status",)
