"""A paste that Telegram's apps have cut into several messages."""

import pytest

from csp.telegram import api_types, pastes
from csp.telegram.api_types import Update

LINES = "\n".join(f"line {number} 😀" for number in range(900))


def cut(text, at):
    """Cut as the apps do: at the last such character that fits, or else at the limit."""
    parts = []
    while len(text) > 4096:
        end = text.rindex(at, 0, 4096) if at else 4096
        parts.append(text[:end])
        text = text[end:].lstrip()
    return [*parts, text]


def updates(*messages):
    for number, given in enumerate(messages, 1):
        facts = {"text": given} if isinstance(given, str) else dict(given)
        user = facts.pop("user", 1)
        facts |= {"message_id": number, "chat": {"id": user, "type": "private"}}
        message = {"date": 0, "from": {"id": user}} | facts
        yield Update.read({"update_id": number, "message": message})


def lines(*messages):
    return [api_types.line_of(each.update.message) for each in pastes.joined(updates(*messages))]


@pytest.mark.parametrize(
    ("text", "at"), [(LINES, "\n"), ("some words " * 900 + "end", " "), ("字" * 9000, "")]
)
def test_the_parts_give_the_text_again(text, at):
    assert lines(*cut(text, at), "next") == [text, "next"]


def test_a_code_block_across_a_cut_is_one_block_and_later_styles_stay_in_place():
    code = {"text": "😀" + "a" * 3000, "entities": [{"type": "pre", "offset": 0, "length": 3002}]}
    styles = [{"type": "pre", "offset": 0, "length": 2000}]
    styles.append({"type": "italic", "offset": 2001, "length": 4})
    assert lines(code, {"text": "b" * 2000 + " init", "entities": styles}) == [
        f"```\n😀{'a' * 3000}\n{'b' * 2000}\n``` __init__"
    ]


@pytest.mark.parametrize(
    "after",
    [
        {"text": "/approve"},
        {"text": "b" * 3000, "date": 60},
        {"text": "b" * 3000, "user": 2},
        {"text": "b" * 3000, "forward_origin": {"type": "user"}},
    ],
)
def test_what_cannot_be_its_next_part_stays_apart(after):
    assert len(lines("a" * 3000, after)) == 2


def test_another_users_message_between_two_parts_does_not_part_them():
    found = pastes.joined(updates("a" * 4096, {"text": "hi", "user": 2}, "b"))
    assert [(each.update.update_id, each.last_id) for each in found] == [(1, 3), (2, 2)]


def test_only_a_paired_users_long_message_is_waited_on():
    assert pastes.may_go_on(updates("a" * 2100), [1])
    assert not pastes.may_go_on(updates("a" * 2100), [2])
    assert not pastes.may_go_on(updates("a" * 4096, "b"), [1])


def test_parts_that_come_in_separate_polls_reach_the_room_as_one_message(sandbox, phone, tui):
    phone.up(tui("ann"))
    phone.pair()
    for part in cut(LINES, "\n"):
        polls = phone.server.polls
        phone.user.write(part)
        phone.until(lambda polls=polls: phone.server.polls > polls, "the bot to have seen it")
    phone.until(lambda: phone.user.reactions and not phone.server.updates, "it to be stored")
    sent = sandbox.call("message.list", sender="human")["messages"]
    assert [message["content"] for message in sent] == [LINES]
