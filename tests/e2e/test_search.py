"""`csp search`, `csp index` and the method behind them, against a real gateway."""

import json

import pytest

pytestmark = pytest.mark.no_supervisor


@pytest.fixture(autouse=True)
def project(sandbox):
    sandbox.configure('[search]\nmodel = ""')
    sandbox.write("work/.git/HEAD", "")
    sandbox.write("work/shop.py", "import os\n\n\ndef rebate():\n    return 5\n")


def found(sandbox, *words):
    return json.loads(sandbox.csp("search", "--json", *words).stdout)


def test_an_open_and_a_closed_room_give_the_same_hits(sandbox):
    gateway = sandbox.gateway()
    seq = sandbox.send("Who owns the rebates?")
    sandbox.csp("memory", "add", "Rebates end in May.")
    hits = found(sandbox, "rebate")
    assert sorted(hit["kind"] for hit in hits) == ["code", "history", "memory"]
    assert {"kind": "history", "seq": seq, "from": "human", "text": "Who owns the rebates?"} in hits
    assert "shop.py:4" in json.dumps(sandbox.call("line.enter", text="/search --code rebate"))
    gateway.terminate()
    gateway.wait()
    assert found(sandbox, "rebate") == hits
    assert "Nothing matches" in sandbox.csp("search", "--", '"zebra* OR (').stderr


async def test_a_caller_finds_only_what_it_could_read_anyway(sandbox, api):
    sandbox.send("Who owns the rebates?")
    viewer = await api.token(role="viewer")
    hits = (await api.call("search.query", viewer, query="rebate"))["hits"]
    assert [hit["kind"] for hit in hits] == ["history"]
    refusal = await api.call("search.query", viewer, query="rebate", kinds=["code"])
    assert "Only the room's owner" in refusal["message"]
    narrow = await api.token(role="viewer", scopes=["search.query"])
    assert "message.list" in (await api.call("search.query", narrow, query="rebate"))["message"]


async def test_a_sealed_answer_is_found_only_once_it_is_revealed(sandbox, api, tui):
    sandbox.up(tui("ann"), tui("bob"))
    prompt = "{{ 'say:zebra' if seat == 'ann' else 'hang' }}"
    sandbox.write("csp/modes/m.yaml", f'steps: [{{ask: agents, sealed: true, prompt: "{prompt}"}}]')
    sandbox.call("run.start", mode="m", topic="x")
    sandbox.until(lambda: "withheld" in sandbox.room.journal.read_text(), "ann's answer")

    async def senders(token):
        found = await api.call("search.query", token, query="zebra", kinds=["history"])
        return [hit["from"] for hit in found["hits"]]

    spy = await api.token(role="agent", name="spy")
    assert (await senders(api.owner), await senders(spy)) == ([], [])
    (sandbox.work / "release").touch()
    sandbox.until(lambda: "revealed" in sandbox.room.journal.read_text(), "the reveal")
    assert "ann" in await senders(spy)


def test_a_stored_key_in_a_file_is_masked(sandbox):
    sandbox.csp("keys", "set", "SHOP_KEY", stdin="opensesame99")
    sandbox.write("work/login.py", "zebra = 'opensesame99'")
    assert found(sandbox, "zebra")[0]["text"] == "zebra = '[key:SHOP_KEY]'"
    sandbox.gateway()
    assert found(sandbox, "zebra")[0]["text"] == "zebra = '[key:SHOP_KEY]'"


def test_another_repository_is_indexed_watched_and_forgotten(sandbox):
    other = sandbox.write("api/zoo.txt", "zebra").parent
    done = sandbox.csp("index", other)
    assert ("Reading the code: 2 of 2" in done.stderr, "2 files" in done.stdout) == (True, True)
    watch = sandbox.start("csp", "index", "--watch")
    assert ", 0 changed" in watch.stdout.readline()
    assert "Watching" in watch.stdout.readline()
    sandbox.write("api/deep/er.txt", "zebra")
    assert "3 files" in watch.stdout.readline()
    assert [len(found(sandbox, "zebra", "--in", at)) for at in (other, ".")] == [2, 0]
    sandbox.csp("index", "--forget", other)
    assert found(sandbox, "zebra") == []


def test_a_seats_summary_is_indexed_and_paid_for_once(sandbox, tui):
    sandbox.write("work/.git/info/exclude", "ann.jsonl")
    sandbox.up(tui("ann"))
    assert "summarised 1 file." in sandbox.csp("index", "--summarise", "ann").stdout
    assert found(sandbox, "--code", "summary")[0]["path"] == "shop.py"
    assert "summarised 0 files." in sandbox.csp("index", "--summarise", "ann", "--rebuild").stdout
