"""What a person types is read as they meant it, or refused with the cause."""

import pytest

from csp.gateway.room.seats import roster
from csp.protocol.errors import Refused
from csp.protocol.seats import Configure
from tests.support.hub import open_gateway
from tests.support.room import PureRoom

TWO_TURNS = "steps: [{id: one, ask: agents, prompt: a}, {id: two, ask: agents, prompt: b}]"


@pytest.fixture
async def gateway():
    async with open_gateway() as gateway:
        await gateway.add("ann")
        yield gateway


@pytest.mark.parametrize(
    ("unit", "typed", "limit"),
    [
        ("tokens", "2M", 2_000_000),
        ("tokens", " 1,500k ", 1_500_000),
        ("tokens", 5e9, 5_000_000_000),
        ("cost", "$1,200.50", 1200.5),
        ("cost", 0.25, 0.25),
        ("minutes", "none", None),
    ],
)
async def test_a_budget_is_read_from_text_or_a_number(gateway, unit, typed, limit):
    meter = await gateway.call("budget.set", limits={unit: typed})
    assert meter["budgets"]["room"][unit] == limit


@pytest.mark.parametrize(
    ("unit", "typed", "cause"),
    [
        ("cost", "2,50", "like 2.50"),
        ("cost", "2k", "like 2.50"),
        ("tokens", "2,5M", "like 500k"),
        ("tokens", "0,500M", "like 500k"),
        ("tokens", "$5", "like 500k"),
        ("minutes", "1h", "like 90"),
        ("cost", "2000000000", "too large"),
        ("cost", 2e9, "too large"),
        ("minutes", -1, "0 or more"),
    ],
)
async def test_a_budget_that_could_be_misread_is_refused(gateway, unit, typed, cause):
    assert cause in await gateway.refusal("budget.set", limits={unit: typed})


@pytest.mark.parametrize("start", ["@ann\n", "@ann  \n\n", "!@ann\n", "@ann !\n", "!\n"])
async def test_code_below_an_address_keeps_its_indentation(gateway, start):
    code = "    if a:\n        b()"
    entered = await gateway.call("line.enter", text=start + code)
    assert (await gateway.call("message.get", seq=entered["sent"]))["message"]["content"] == code


async def test_a_search_ignores_accents_and_finds_phrases(gateway):
    texts = ["Le Café\n  noir", "noir cafe\u0301", 'a "quoted" word', "한국"]
    for text in texts:
        await gateway.call("message.send", content=text)

    async def found(words):
        messages = (await gateway.call("message.list", words=words))["messages"]
        return [message["content"] for message in messages]

    assert await found("cafe") == await found("CAFÉ") == texts[:2]
    for phrase in ('"cafe noir"', "“café noir” le", '"cafe no'):
        assert await found(phrase) == [texts[0]]
    assert await found("하") == []


@pytest.mark.parametrize("emoji", ["👨‍👩‍👧", "🇫🇷", "👍🏽"])
@pytest.mark.parametrize("start", ["a", "ab"])
async def test_a_title_is_not_cut_within_an_emoji(gateway, start, emoji):
    await gateway.call("message.send", content=start + emoji * 200)
    (conversation,) = (await gateway.call("conversation.list"))["conversations"]
    assert conversation["title"].replace(emoji, "") == f"{start}…"


async def test_next_with_a_name_spares_a_turn_that_was_not_in_view(gateway):
    await gateway.call("run.start", mode="m", topic="t", source=TWO_TURNS)
    (holder,) = (await gateway.call("room.status"))["mode"]["holders"]
    line = {"text": "/next ann", "in_view": {"turns": [holder["turn"]]}}
    await gateway.call("sidecar.claim", "ann", roster=None)
    await gateway.call("sidecar.progress", "ann", messages=[holder["turn"]], state="submitted")
    reply = {"key": "k", "reply": "Done.", "source": "hook", "messages": [holder["turn"]]}
    await gateway.call("sidecar.reply", "ann", **reply)
    assert "after you began" in await gateway.refusal("line.enter", **line)
    assert (await gateway.call("room.status"))["mode"]["step"] == "two"


async def test_end_spares_a_run_that_was_not_in_view(gateway):
    first = await gateway.call("run.start", mode="m", topic="t", source=TWO_TURNS)
    line = {"text": "/end", "in_view": first}
    await gateway.call("line.enter", **line)
    second = await gateway.call("run.start", mode="m", topic="t", source=TWO_TURNS)
    assert "not ended" in await gateway.refusal("line.enter", **line)
    assert (await gateway.call("room.status"))["mode"]["run"] == second["run"]


@pytest.mark.parametrize(("doing", "state"), [("busy", "paused"), ("asking", "asking")])
async def test_a_paused_seat_also_shows_what_it_is_doing(gateway, doing, state):
    await gateway.call("sidecar.report", "ann", state=doing)
    await gateway.call("seat.configure", paused=True)
    (seat,) = (await gateway.call("room.status"))["seats"]
    assert (seat["state"], seat["paused"], seat["activity"]) == (state, True, doing)


@pytest.mark.parametrize("doing", ["idle", "asking"])
def test_a_run_names_the_paused_seat_that_it_leaves_out(doing):
    room = PureRoom("ann", "bob")
    room.report("bob", doing)
    room.do(roster.configure, Configure(seats=["bob"], paused=True))
    with pytest.raises(Refused, match="bob cannot take part: it is paused"):
        room.start("m", source=TWO_TURNS, agents="ann,bob")
    room.start("m", source=TWO_TURNS)
    assert room.notices() == ["bob is left out of this run: it is paused."]
