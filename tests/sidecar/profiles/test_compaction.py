"""A CLI's compaction is no turn, and what it loses is told again."""

import json
import threading
import urllib.error
import urllib.request

import pytest

from csp.protocol.sidecar import Claim
from csp.sidecar.events import Event
from csp.sidecar.profiles.adapter import LaunchContext
from csp.sidecar.profiles.aider import adapter as aider
from csp.sidecar.profiles.gemini import adapter as gemini
from csp.sidecar.profiles.gemini import telemetry, transcript
from csp.sidecar.profiles.opencode import adapter as opencode
from csp.sidecar.profiles.telemetry import TelemetryReceiver
from tests.sidecar.observation.test_events import hear, replies, title
from tests.support.seat import TEXT, Bench

BRIEFED = "[from csp] You are gemini.\n[from human] first"
SAVED, REOPENED = {"$set": {"lastUpdated": "now"}}, {"$set": {"sessionId": "s"}}
HEAD = [{"sessionId": "s", "startTime": "now"}]


def user(name, text):
    return {"id": name, "type": "user", "content": [{"text": text}]}


def model(name, text, tokens=100):
    return {"id": name, "type": "gemini", "content": text, "tokens": {"input": tokens}}


def copy(name, text):
    return {"id": name, "type": "gemini", "content": [{"text": text}]}


def first_turn(tokens=100):
    context = user("c", "<session_context>")
    return [*HEAD, context, SAVED, user("1", BRIEFED), SAVED, model("2", "one", tokens), SAVED]


def heard(records):
    """Each line is read by itself, as the sidecar may look between any two."""
    reader = transcript.GeminiTurnReader()
    return [event[:2] for record in records for event in reader.events_in([json.dumps(record)])]


COPIES = [user("3", "summary"), copy("4", "Got it."), user("5", BRIEFED), copy("6", "one")]
REMOVAL = {"$patch": {"removeIds": ["1", "2"]}}
COMPRESSED = [REOPENED, *COPIES, REMOVAL, SAVED]
TRUNCATED = [
    *(line for record in (user("d", "<session_context>"), *COPIES) for line in (record, SAVED)),
    REMOVAL,
]
SECOND_TURN = [user("7", "second"), SAVED, model("8", "two"), SAVED]


@pytest.mark.parametrize("rewriting", [COMPRESSED, TRUNCATED])
def test_what_gemini_writes_down_again_is_not_said_again(rewriting):
    assert heard([*first_turn(), *rewriting, *SECOND_TURN]) == [
        ("prompt", BRIEFED),
        ("said", "one"),
        ("forgot", ""),
        ("prompt", "second"),
        ("said", "two"),
    ]


@pytest.mark.parametrize("tokens", [300_000, 600_000])
def test_a_filling_window_counts_as_forgotten_before_the_next_prompt_and_only_once(tokens):
    means = [each for each, _ in heard([*first_turn(tokens), *COMPRESSED, *SECOND_TURN])]
    assert means == ["prompt", "forgot", "said", "prompt", "said"]


def test_the_first_prompt_after_a_resume_that_changed_no_line_is_heard():
    assert heard([REOPENED, *SECOND_TURN]) == [("prompt", "second"), ("said", "two")]


def test_a_turn_goes_on_when_a_hook_sends_gemini_back_even_across_a_compression():
    shown = {"displayContent": [{"text": "second"}]}
    sent_back = [user("9", "Run the tests.") | shown, SAVED, model("10", "three")]
    again = [user("11", "second<hook_context>now</hook_context>") | shown]
    assert heard([*SECOND_TURN, *COMPRESSED, *sent_back, *again])[-4:] == [
        ("note", "two"),
        ("unsaid", ""),
        ("said", "three"),
        ("prompt", "second"),
    ]


@pytest.mark.parametrize(("last", "reply"), [("End.", "Start.\n\nEnd."), ("NOOP", "NOOP")])
@pytest.mark.parametrize(
    "between",
    [
        [model("8", "Start.") | {"toolCalls": [{"id": "call"}]}, *COMPRESSED],
        [user("9", "Please continue.") | {"displayContent": [{"text": "second"}]}],
    ],
    ids=["a call and a compression", "it tells itself to go on"],
)
def test_geminis_reply_has_all_that_it_wrote_in_the_turn(between, last, reply):
    turn = [user("7", "second"), SAVED, model("8", "Start."), *between, model("10", last)]
    assert heard([*first_turn(), *turn])[-1] == ("said", reply)


@pytest.mark.parametrize(("to", "is_lost"), [("1", True), ("7", False)])
def test_a_prompt_that_gemini_takes_back_is_forgotten_if_it_told_anything(to, is_lost):
    assert (("forgot", "") in heard([*first_turn(), *SECOND_TURN, {"$rewindTo": to}])) == is_lost


def test_after_a_crash_the_answer_is_found_past_a_compression(tmp_path):
    new = {"timestamp": "2030-01-01T00:00:00.000Z"}
    later = [record | new if "id" in record else record for record in (*SECOND_TURN, *COMPRESSED)]
    (path := tmp_path / "t").write_text("".join(f"{json.dumps(r)}\n" for r in first_turn() + later))
    turns = gemini.GeminiAdapter.read_turns(str(path), 1_800_000_000)
    assert list(turns) == [Event("prompt", "second"), Event("said", "two")]


def adapter(kind, tmp_path, **variables):
    environment = {"HOME": str(tmp_path / "home")} | variables
    return kind(LaunchContext([], "", "The briefing.", tmp_path / "scratch", None, environment))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_geminis_transcript_is_found_where_its_macos_sandbox_puts_it(tmp_path):
    cli = adapter(gemini.GeminiAdapter, tmp_path, GEMINI_TELEMETRY_ENABLED="false")
    session = cli.arguments([])[1]
    records = [{"sessionId": session, "startTime": "now"}, *SECOND_TURN]
    path = tmp_path / f"home/.cache/.gemini/tmp/work/chats/session-1-{session[:8]}.jsonl"
    write(path, "".join(f"{json.dumps(record)}\n" for record in records))
    assert cli.poll()[-1] == Event("said", "two")
    assert (cli.is_ready, cli.session) == (True, session)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("home/.gemini/settings.json", '{"telemetry": {"enabled": false}} // no, thanks'),
        ("home/.gemini/.env", "GEMINI_TELEMETRY_OUTFILE=mine"),
    ],
)
def test_the_users_own_choice_of_telemetry_stands(tmp_path, name, text):
    write(tmp_path / name, text)
    (cli := adapter(gemini.GeminiAdapter, tmp_path)).arguments([])
    assert not [name for name in cli.environment if "TELEMETRY" in name]


def test_only_housekeeping_is_billed_from_telemetry_and_only_with_the_secret():
    def record(role):
        facts = {"event.name": "gemini_cli.api_response", "event.timestamp": "t", "role": role}
        counts = {"duration_ms": 1, "input_token_count": 90, "cached_content_token_count": 30}
        texts = [
            {"key": k, "value": {"stringValue": v}} for k, v in (facts | {"model": "m"}).items()
        ]
        return {
            "attributes": texts + [{"key": k, "value": {"intValue": n}} for k, n in counts.items()]
        }

    records = [record("main"), record("utility_compressor")]
    body = json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).encode()
    post, usage_reports = urllib.request.build_opener(urllib.request.ProxyHandler({})).open, []
    with TelemetryReceiver(telemetry.usage_of) as receiver:
        reading = threading.Thread(
            target=lambda: usage_reports.extend(receiver.next_usage()), daemon=True
        )
        reading.start()
        url = receiver.environment(telemetry.PREFIX)["GEMINI_TELEMETRY_OTLP_ENDPOINT"]
        with pytest.raises(urllib.error.HTTPError, match="404") as refusal:
            post(f"{url}x/v1/logs", b"")
        refusal.value.close()
        post(f"{url}/v1/logs", iter([body[:9], body[9:]])).close()  # in chunks, as it sends them
        reading.join()
    assert [(b.spending.input_tokens, b.spending.cache_read_tokens) for b in usage_reports] == [
        (60, 30)
    ]


def asks(name, **part):
    yield "message.updated", {"info": {"id": name, "role": "user"}}
    yield "message.part.updated", {"part": {"messageID": name, "type": "text"} | part}


def answers(parent, text, finish="stop", **more):
    info = {"id": f"to {parent}", "role": "assistant", "parentID": parent} | more
    part = {"messageID": info["id"], "type": "text", "text": text, "time": {"end": 1}}
    yield "message.updated", {"info": info}
    yield "message.part.updated", {"part": part}
    if finish == "tool-calls":
        yield "message.part.updated", {"part": {"messageID": info["id"], "type": "tool"}}
    yield "message.updated", {"info": info | {"finish": finish}}


def compacts(**more):
    yield from asks("c", type="compaction", auto=True, **more)
    yield from answers("c", "The summary.", summary=True)


def fails(name):
    return "session.error", {"error": {"name": name, "data": {"message": "no"}}}


COMPACTED, IDLE = ("session.compacted", {}), ("session.status", {"status": {"type": "idle"}})
GOES_ON = [*compacts(), *asks("k", text="Continue", synthetic=True), COMPACTED]
TOO_LONG = [next(answers("p", "")), fails("ContextOverflowError"), *compacts(overflow=True)]


@pytest.mark.parametrize(
    ("events", "posted"),
    [
        ([*answers("p", "42"), *GOES_ON, *answers("k", "More.")], ["42", "More."]),
        ([*answers("p", "42"), *GOES_ON, fails("APIError")], ["42"]),
        ([*answers("p", "Wait.", "tool-calls"), *GOES_ON, *answers("k", "42")], ["Wait.\n\n42"]),
        ([*GOES_ON, *answers("k", "42")], ["42"]),
        ([*TOO_LONG, *asks("again", text=TEXT), COMPACTED, *answers("again", "42")], ["42"]),
        (TOO_LONG, []),
    ],
    ids=["after", "after-and-fails", "amid", "before", "refused", "refused-for-good"],
)
def test_opencodes_answer_is_the_reply_wherever_it_compacts(tmp_path, events, posted):
    cli, bench = (
        adapter(opencode.OpencodeAdapter, tmp_path),
        Bench("gemini"),
    )  # their turns end alike
    title(bench, "idle", " >")
    bench.mail()
    bench.offer()
    hear(bench, "prompt", TEXT)
    title(bench, "working")
    for kind, facts in (*asks("p", text=TEXT), *events, IDLE):
        for event in cli.translate({"type": kind, "properties": facts | {"sessionID": "s"}}):
            if event[:2] != ("prompt", TEXT):
                hear(bench, event.means, event.text)
    bench.wait(1)
    assert replies(bench) == [(text, [] if n else [7], False) for n, text in enumerate(posted)]
    assert bench.trail == (["submitted"] if posted else ["submitted", "failed"])


def test_a_delivery_does_not_restore_what_a_compaction_during_it_has_lost():
    bench = Bench("gemini")
    title(bench, "idle", " >")
    bench.mail()
    bench.offer()
    for means, text in (("forgot", ""), ("prompt", TEXT), ("said", "ok")):
        hear(bench, means, text)
    title(bench, "idle", " >")
    bench.wait(1)
    bench.mail(version=2)
    assert [claim.roster for claim in bench.of(Claim)] == [["human"], None]


@pytest.mark.parametrize(
    ("files", "given", "read"),
    [
        ({"home/.aider.conf.yml": "read: [A.md, B.md]"}, [], ["A.md", "B.md"]),
        ({"home/.aider.conf.yml": "read: A.md", ".aider.conf.yml": "read: B.md"}, [], ["B.md"]),
        ({".aider.conf.yml": "read: A.md", ".env": "AIDER_READ='B.md'"}, [], ["B.md"]),
        ({".aider.conf.yml": "read: A.md"}, ["--read=B.md"], ["B.md"]),
        ({"other.yml": "read: A.md"}, ["-c", "other.yml"], ["A.md"]),
    ],
)
def test_aider_reads_the_briefing_beside_the_users_files(tmp_path, monkeypatch, files, given, read):
    monkeypatch.chdir(tmp_path)
    for name, text in files.items():
        write(tmp_path / name, text)
    cli = adapter(aider.AiderAdapter, tmp_path)
    named = [word.partition("=")[2] for word in cli.arguments(given) if word.startswith("--read=")]
    named.remove(str(cli.briefing_file))
    assert (named, cli.briefing_file.read_text()) == (read, "The briefing.\n")


def test_aider_has_forgotten_once_a_request_is_no_longer_than_the_last(tmp_path):
    (cli := adapter(aider.AiderAdapter, tmp_path)).arguments([])

    def has_forgotten(messages):
        with open(cli.transcript, "a") as log:
            log.write(
                "TO LLM 1\n" + "-------\nUSER x\n" * messages + "LLM RESPONSE 1\nASSISTANT a\n"
            )
        events = cli.poll()
        assert events[-1] == Event("said", "a")
        return Event("forgot") in events

    assert [has_forgotten(n) for n in (3, 5, 7, 5, 7)] == [False, False, False, True, False]
