"""The `@` grammar: any text can be read, only seats are addressed, and code commands nothing."""

import contextlib

from csp.parsing import at_commands, run_controls
from csp.protocol.errors import Refused
from csp.protocol.text import plain

SEATS = {"ann", "bob-2"}


def examples():
    yield b"@ann **@bob-2**: look\n```\n@all no\n```\n> @send.cyd\n\\@working on it\nNOOP"
    yield b"@query.log 5 from=ann to=bob-2."
    yield "@mode.set debate \"a b\" --rounds=2 --agents 'ann,bob' “c”\n@turn.next @ann".encode()
    yield b"@mode.status\n- a\n  ~~~\n  @ann\n  ~~~\n[a]: b\n1. c"


def check(data):
    text = data.decode(errors="ignore")
    names, rest = at_commands.split_addresses(text)
    assert text.endswith(rest)
    assert names or rest == text
    at_commands.says_working(text)
    reply = at_commands.parse_reply(text, SEATS)
    assert set(reply.addressed) <= SEATS | {"all"}
    assert reply.addressed_text in plain(text)
    assert bool(reply.addressed_text) == bool(reply.addressed or reply.controls)
    for line in (*reply.controls, text, f"@mode.set {text}"):
        with contextlib.suppress(Refused):
            run_controls.parse_control(line).params.model_dump_json()
    fence = "`" * (text.count("`") + 3)
    assert (
        at_commands.parse_reply(f"{fence}\n{text}\n{fence}", SEATS) == at_commands.ReplyCommands()
    )
