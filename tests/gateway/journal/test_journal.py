import asyncio
import errno
import gc
import json
import os
import sys

import pytest

from csp.cli.main import main
from csp.gateway.extensions import FOLDS
from csp.gateway.journal import repair
from csp.gateway.journal.replay import HEADER, replay
from csp.gateway.journal.writer import JournalWriter
from csp.gateway.state.room_state import RoomState
from csp.protocol.errors import CspError, Refused
from csp.protocol.records import RECORD, Message, Notice
from csp.storage.home import RoomHome
from tests.support.room import PureRoom


def notice(seq):
    return Notice(seq=seq, text=f"line\u2028{seq}\n")


def line(seq):
    return notice(seq).model_dump_json().encode() + b"\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "journal.jsonl"


@pytest.fixture
async def journal(path):
    journal, _ = JournalWriter.open(path)
    writing = asyncio.create_task(journal.keep_writing())
    yield journal
    writing.cancel()
    await asyncio.gather(writing, return_exceptions=True)
    journal.close()


async def test_records_that_arrive_together_share_a_sync_and_count_only_after_it(
    journal, path, monkeypatch
):
    heads_at_write = []
    write = journal._write
    monkeypatch.setattr(
        journal, "_write", lambda d: (write(d), heads_at_write.append(journal.head))
    )
    for seq in range(1, 51):
        journal.append([notice(seq)])
    await journal.synced(50)
    assert heads_at_write == [0]
    assert journal.reader.lines(48) == [line(49).strip(), line(50).strip()]
    assert replay(path).state.seq == 50
    assert path.stat().st_mode & 0o777 == 0o600


async def test_a_full_disk_refuses_the_record_and_keeps_the_file_whole(journal, path, monkeypatch):
    def write_half(data):
        os.write(journal._descriptor, data[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    journal.append([notice(1)])
    await journal.synced(1)
    monkeypatch.setattr(journal, "_write", write_half)
    journal.append([notice(2)])
    with pytest.raises(Refused, match=r"Nothing was stored.*No space left"):
        await journal.synced(2)
    assert path.read_bytes() == HEADER + line(1)


async def test_a_torn_last_line_is_set_aside(path):
    path.write_bytes(HEADER + line(1) + line(2)[:20])
    journal, replayed = JournalWriter.open(path)
    journal.close()
    assert replayed.state.seq == journal.head == 1
    assert path.read_bytes() == HEADER + line(1)
    assert path.with_suffix(".torn").read_bytes() == line(2)[:20] + b"\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER + line(1) + b"{oops\n" + line(2), "damaged at line 3"),
        (HEADER + line(1) + line(3), "line 3: seq 3 follows seq 1"),
        (HEADER + b'{"seq":1,"kind":"left","seat":"zed"}\n', "the seat 'zed'"),
        (b'{"format":"csp-journal","version":3}\n', "journal format 3"),
        (line(1), "not a CSP journal"),
    ],
)
def test_a_journal_that_cannot_be_trusted_is_refused_and_left_alone(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(CspError, match=cause):
        JournalWriter.open(path)
    assert path.read_bytes() == content


def a_journal_with_a_run():
    room = PureRoom("ann", "bob")
    room.send("hello")
    room.play(lambda seat, _: f"{seat} here")
    room.start("debate", rounds="1")
    room.play(lambda seat, _: f"{seat} argues")
    return [HEADER, *(record.model_dump_json().encode() + b"\n" for record in room.records)]


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: b"",
        lambda line: line[:-1],
        lambda line: line[:20] + b"\xff\0" + line[30:],
        lambda line: line.replace(b'"seq":', b'"seq":9'),
        lambda line: line + line,
    ],
    ids=["gone", "joined", "garbled", "renumbered", "doubled"],
)
def test_repair_fixes_damage_to_any_line_and_keeps_all_else_that_was_said(damage):
    lines = a_journal_with_a_run()
    said = [json.loads(line) for line in lines if b'"kind":"message","from":"csp"' not in line]
    said = {record["seq"]: record["content"] for record in said if record.get("kind") == "message"}
    for at in range(len(lines) - 2):
        damaged = b"".join([*lines[:at], damage(lines[at]), *lines[at + 1 :]])
        room = PureRoom()
        room.records = repair.rebuild(damaged.split(b"\n"), FOLDS)
        room.restart()
        kept = {seq: entry.message.content for seq, entry in room.state.transcript.items()}
        assert all(kept[seq] == text for seq, text in said.items() if seq not in (at, at + 1))
        assert [record.seq for record in room.records] == list(range(1, len(room.records) + 1))


def test_the_refusal_names_the_command_that_repairs_and_the_original_is_kept(capsys):
    room = RoomHome.create()
    damaged = HEADER + line(1) + b"{oops\n" + line(3)
    room.journal.write_bytes(damaged)
    assert main(["log"]) == 1
    assert "`csp repair`" in capsys.readouterr().err
    assert (main(["repair"]), main(["repair"]), replay(room.journal).state.seq) == (0, 0, 3)
    assert [path.read_bytes() for path in room.path.glob("journal.damaged-*")] == [damaged]


def test_a_replayed_room_keeps_no_old_words_in_memory_and_can_still_show_them(path):
    lines = a_journal_with_a_run()
    whole = RoomState()
    for record in map(RECORD.validate_json, lines[1:]):
        whole.apply(record)
    path.write_bytes(b"".join(lines))

    replayed = replay(path).state
    assert not [found for found in reachable_from(replayed) if isinstance(found, Message)]
    assert replayed.transcript == whole.transcript
    (run,) = replayed.runs.record_seqs
    assert replayed.runs.get(run) == whole.runs.get(run)
    assert "ann argues" in [task.text for task in replayed.runs.get(run).tasks.values()]


def reachable_from(root):
    found, pending = {}, [root]
    while pending:
        if id(item := pending.pop()) not in found and not callable(item):
            found[id(item)] = item
            pending += gc.get_referents(item)
    return found.values()


async def test_a_record_counts_only_once_the_system_has_synced_all_of_it(
    journal, path, monkeypatch
):
    synced = []

    def sync(descriptor, *_):
        synced.append((os.fstat(descriptor).st_size, journal.head))

    monkeypatch.setattr("fcntl.fcntl" if sys.platform == "darwin" else "os.fdatasync", sync)
    journal.append([notice(1)])
    await journal.synced(1)
    assert synced == [(path.stat().st_size, 0)]
