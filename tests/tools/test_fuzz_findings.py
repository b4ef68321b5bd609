"""What fuzzing and hostile texts have found. Where it was slowness, the timeout is the check."""

import json

import pytest

from csp.gateway.journal import repair
from csp.parsing.at_commands import parse_reply
from csp.parsing.run_controls import parse_start
from csp.protocol.text import MAX_MESSAGE_BYTES, plain
from tools.fuzz import commands, journal, text

pytestmark = pytest.mark.generated


def filling_a_message(unit):
    return unit * (MAX_MESSAGE_BYTES // len(unit.encode()))


@pytest.mark.parametrize("target", [commands, journal, text])
def test_each_fuzzer_passes_its_own_examples(target):
    for example in target.examples():
        target.check(example)


@pytest.mark.timeout(60)
def test_a_reply_full_of_short_quotes_is_read_in_linear_time():
    reply = filling_a_message("> # a\nb\n") + "```\n@bob no\n```\n@ann yes"
    assert parse_reply(reply, {"ann", "bob"}).addressed == ("ann",)


@pytest.mark.timeout(60)
def test_a_topic_full_of_open_quotes_is_read_in_linear_time():
    topic = filling_a_message("“a ")
    assert parse_start(f"debate {topic}").topic == topic.strip()


@pytest.mark.timeout(60)
@pytest.mark.parametrize(("start", "left"), [("\x1b]", "]"), ("\x1bP\x1b", "P"), ("\x1b[0", "[0")])
def test_escape_sequences_that_never_end_are_filtered_in_linear_time(start, left):
    hostile = filling_a_message(start)
    assert plain(hostile) == left * hostile.count(start)


@pytest.mark.timeout(60)
@pytest.mark.parametrize("seqs", [(500, 501), (10**12, 10**13)])
def test_two_wrong_seqs_in_a_row_cost_only_their_own_records(seqs):
    lines = list(journal.whole_journal())
    for at, seq in enumerate(seqs, start=4):
        lines[at] = json.dumps(json.loads(lines[at]) | {"seq": seq}).encode()
    mended = repair.rebuild(lines)
    assert [record.seq for record in mended if repair.is_lost(record)] == [5, 6]
    assert len(mended) == len(lines)


@pytest.mark.parametrize(
    ("like", "change"),
    [
        (b'"state":"submitted"', {"messages": []}),
        (b'"kind":"claimed"', {"messages": [1]}),
        (b'"from":"csp"', {"to": []}),
    ],
)
def test_a_record_that_refers_to_nothing_is_refused_or_harmless(like, change):
    whole = journal.whole_journal()
    for at in (at for at, line in enumerate(whole) if like in line):
        changed = json.dumps(json.loads(whole[at]) | change).encode()
        journal.check_lines([*whole[:at], changed, *whole[at + 1 :]])
        journal.check_lines([*whole[:at], changed])
